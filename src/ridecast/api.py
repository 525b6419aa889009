"""ridecast on DataFrames. The commands call these functions too. See docs/python.md."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ridecast.base.files import replace_folder
from ridecast.base.settings import Settings
from ridecast.data.ingest import cells_of, read_table, read_to_learn
from ridecast.data.quality import refuse_marker
from ridecast.data.reading.cells import Cells
from ridecast.forecasting import backtesting, forecaster, model_file, outlook
from ridecast.forecasting.backtesting import Backtest
from ridecast.forecasting.model import Model
from ridecast.forecasting.outlook import Forecast
lazy from ridecast.config.defaults import default_settings
lazy from ridecast.data.inference.kinds import is_number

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
    """Files, however they were saved, as one table for the functions below."""
    paths = [Path(files)] if isinstance(files, str | PathLike) else list(map(Path, files))
    return _read(Cells.read(paths, settings.data), settings)[0]


def fit(table: pd.DataFrame, settings: Settings) -> Model:
    """A model trained through the newest rows, with intervals from errors on unseen ones."""
    return forecaster.fit(*_to_learn_from(table, settings))


def predict(
    model: Model, history: pd.DataFrame, future: pd.DataFrame | None = None, total: bool = False
) -> Forecast:
    """The next horizon after the history's last target. `future` holds its known covariates."""
    data = model.settings.data
    cells = None if future is None else Cells.of_frame(future, data, "the future rows")
    past = read_table(cells_of(history, data), data, model.experience.step)
    return outlook.forecast(model, past, cells, total)


def backtest(
    table: pd.DataFrame, settings: Settings, map_folds: Callable[..., Any] = map
) -> Backtest:
    """Forecast the newest folds, each from its own past. An executor's `map` spreads them."""
    return backtesting.backtest(*_to_learn_from(table, settings), map_folds)


def save(model: Model, folder: File) -> None:
    """Write a new folder, or replace the model in one."""
    model_file.require_room(Path(folder))
    replace_folder(Path(folder).absolute(), model_file.model_files(model))


def load(folder: File) -> Model:
    return model_file.load_model(Path(folder))


def _to_learn_from(rows: pd.DataFrame, settings: Settings) -> tuple[pd.DataFrame, Settings]:
    table, settings = _read(cells_of(rows, settings.data), settings)
    refuse_marker(table, settings.data)
    return table, settings


def _read(cells: Cells, settings: Settings) -> tuple[pd.DataFrame, Settings]:
    """The tidy table, and the settings with what only the table could settle."""
    data = settings.data
    text = tuple(name for name in data.numbers if cells.has(name) and _holds_text(cells, name))
    numbers = tuple(name for name in data.numbers if name not in text)
    data = replace(data, numbers=numbers, categories=data.categories + text)
    reading = read_to_learn(cells, data)
    if reading.absent == "zero" and not data.fills_zeros:  # a short history might not show it
        data = replace(data, absent="zero")
    return reading.table, replace(settings, data=data)


def _holds_text(cells: Cells, name: str) -> bool:
    return bool(np.isnan(cells.numbers(name)).any()) and not is_number(cells, name)


def _listed(names: Names) -> list[str]:
    return list(filter(None, [names] if isinstance(names, str) else names))
