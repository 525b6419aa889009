"""ridecast on DataFrames. The commands call these functions too. See docs/python.md."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ridecast.forecasting.backtest import Backtest, run_backtest
from ridecast.forecasting.fit import fit_model
from ridecast.forecasting.model_file import require_model_folder
from ridecast.forecasting.predict import Forecast, make_forecast
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.ingest.cells import Cells
from ridecast.ingest.read import cells_of, read_table, read_to_learn
from ridecast.series.quality import refuse_marker
from ridecast.series.rows import LABEL
from ridecast.series.table import Table
from ridecast.settings.run import Settings
from ridecast.system.files import replace_folder
lazy from ridecast.config.defaults import default_settings
lazy from ridecast.ingest.guessing.column_kinds import is_number

Names = str | Sequence[str]
File = str | PathLike[str]


def configure(
    *,
    time: Names,
    target: Names,
    series: Names = (),
    known: Names = (),
    past: Names = (),
    categories: Names = (),
    horizon: str = "24h",
    delay: str = "0h",
    country: str = "",
    timezone: str = "",
    overrides: Sequence[str] = (),
) -> Settings:
    """Return the default settings for a table with these columns.

    Covariates are `known` in advance, or `past`-only. One that holds text is a category, and so is
    any that `categories` names too.
    `overrides` are as on the command line: `["experiment=fast", "backtest.folds=6"]`.
    """
    known, categories = _listed(known), _listed(categories)
    numbers = [name for name in known + _listed(past) if name not in categories]
    data = {
        "path": "",
        "time": _listed(time),
        "target": _listed(target),
        "series": _listed(series),
        "unit": "",
    }
    data |= {"numbers": numbers, "categories": categories, "known": known}
    data |= {"country": country, "timezone": timezone}
    values = {f"data.{key}": value for key, value in data.items()}
    return default_settings(
        values | {"forecast.horizon": horizon, "forecast.delay": delay}, overrides
    )


def read(files: File | Sequence[File], settings: Settings) -> pd.DataFrame:
    """Read files, however they were saved, as one checked table for the other functions."""
    paths = [Path(files)] if isinstance(files, str | PathLike) else list(map(Path, files))
    table = _read(Cells.read(paths, settings.data), settings)[0]
    index: Any = table.rows.index
    labels = table.labels.reindex(index.levels[0]).astype("category").add_prefix(LABEL)
    rows = table.rows.assign(
        **{str(k): one.array.take(index.codes[0]) for k, one in labels.items()}
    )
    rows.attrs = {"absent": table.absent}  # tells whether the rows hold their zeros
    return rows


def fit(table: pd.DataFrame, settings: Settings) -> TrainedModel:
    """Train a model on all rows, with intervals calibrated on a holdout of the newest ones."""
    return fit_model(*_to_learn_from(table, settings))


def predict(
    model: TrainedModel,
    history: pd.DataFrame,
    future: pd.DataFrame | None = None,
    total: bool = False,
) -> Forecast:
    """Forecast the horizon after the last actual. `future` holds known covariates for it."""
    data = model.settings.data
    cells = None if future is None else Cells.of_frame(future, data, "the future rows")
    past = read_table(cells_of(history, data), data, model.ranges.grid, model.ranges.targets)
    return make_forecast(model, past, cells, total)


def backtest(
    table: pd.DataFrame, settings: Settings, map_folds: Callable[..., Any] = map
) -> Backtest:
    """Run a rolling-origin backtest. Pass an executor's `map` to run the folds in parallel."""
    return run_backtest(*_to_learn_from(table, settings), map_folds)


def save(model: TrainedModel, folder: File) -> None:
    """Save a model in a new folder, or in place of the model that a folder holds."""
    require_model_folder(Path(folder))
    replace_folder(Path(folder).absolute(), model.stored.files())


def load(folder: File) -> TrainedModel:
    return TrainedModel.load(Path(folder))


def _to_learn_from(rows: pd.DataFrame, settings: Settings) -> tuple[Table, Settings]:
    table, settings = _read(cells_of(rows, settings.data), settings)
    refuse_marker(table, settings.data)
    return table, settings


def _read(cells: Cells, settings: Settings) -> tuple[Table, Settings]:
    """Read the table, and infer which covariates are categories and if absent rows mean 0."""
    data, held = settings.data, cells.sheets[0].rows.attrs.get("absent")
    text = tuple(name for name in data.numbers if cells.has(name) and _holds_text(cells, name))
    numbers = tuple(name for name in data.numbers if name not in text)
    data = replace(data, numbers=numbers, categories=data.categories + text)
    table = read_to_learn(cells, data)
    if not data.absent and "sparse" in (table.absent, held):  # a short history might not show it
        data = replace(data, absent="sparse")
    return table, replace(settings, data=data)


def _holds_text(cells: Cells, name: str) -> bool:
    return bool(np.isnan(cells.numbers(name)).any()) and not is_number(cells, name)


def _listed(names: Names) -> list[str]:
    return list(filter(None, [names] if isinstance(names, str) else names))
