"""DVC's stages, a module each. A stage loads, calls the library and saves."""

NAMES = (
    "version",
    "config",
    "ingest",
    "features",
    "split",
    "train",
    "evaluate",
    "backtest",
    "refit",
    "forecast",
    "report",
)
