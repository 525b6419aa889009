"""ridecast on DataFrames. The commands call these functions too. See docs/python.md."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ridecast.base.files import replace_folder
from ridecast.base.settings import Settings
from ridecast.data.giveaways import refuse_giveaways
from ridecast.data.ingest import read_frame, read_table, tidy
from ridecast.data.reading.cells import Cells
from ridecast.forecasting import backtesting, forecaster, model_file, outlook
from ridecast.forecasting.backtesting import Backtest
from ridecast.forecasting.model import Model
from ridecast.forecasting.outlook import Forecast
lazy from ridecast.config.defaults import default_settings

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
    """The default settings for a table with these columns.

    Covariates are `known` in advance, or `past`-only. They are numbers unless in `categories` too.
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
    """Files, however they were saved, as one table for the functions below."""
    paths = [Path(files)] if isinstance(files, str | PathLike) else list(map(Path, files))
    return read_table(Cells.read(paths, settings.data), settings.data).table


def fit(table: pd.DataFrame, settings: Settings) -> Model:
    """A model trained through the newest rows, with intervals from errors on unseen ones."""
    return forecaster.fit(_to_learn_from(table, settings), settings)


def predict(
    model: Model, history: pd.DataFrame, future: pd.DataFrame | None = None, total: bool = False
) -> Forecast:
    """The next horizon after the history's last target. `future` holds its known covariates."""
    data = model.settings.data
    cells = None if future is None else Cells.of_frame(future, data, "the future rows")
    return outlook.forecast(model, read_frame(history, data), cells, total)


def backtest(
    table: pd.DataFrame, settings: Settings, map_folds: Callable[..., Any] = map
) -> Backtest:
    """Forecast the newest folds, each from its own past. An executor's `map` spreads them."""
    return backtesting.backtest(_to_learn_from(table, settings), settings, map_folds)


def save(model: Model, folder: File) -> None:
    """Write a new folder, or replace the model in one."""
    model_file.require_room(Path(folder))
    replace_folder(Path(folder).absolute(), model_file.model_files(model))


def load(folder: File) -> Model:
    return model_file.load_model(Path(folder))


def _to_learn_from(rows: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    refuse_giveaways(table := tidy(rows, settings.data), settings.data)
    return table


def _listed(names: Names) -> list[str]:
    return list(filter(None, [names] if isinstance(names, str) else names))
