"""ridecast on DataFrames. The commands call these functions too. See docs/python.md."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, fields, replace
from datetime import timedelta
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ridecast.forecasting.backtest import Backtest, run_backtest
from ridecast.forecasting.comparison.user_frames import user_spellings
from ridecast.forecasting.comparison.user_model import OwnModels, by_name, fit_user_model
from ridecast.forecasting.fit import fit_model
from ridecast.forecasting.model_file import require_model_folder
from ridecast.forecasting.predict import Forecast, make_forecast
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.ingest.cells import Cells
from ridecast.ingest.read import cells_of, read_table, read_to_learn
from ridecast.series.quality import refuse_marker
from ridecast.series.rows import LABEL
from ridecast.series.table import Table
from ridecast.settings.data import DataSettings, TableOptions
from ridecast.settings.errors import KEYWORDS, require
from ridecast.settings.run import Settings
from ridecast.system.files import replace_folder
lazy from ridecast.config.defaults import default_settings
lazy from ridecast.config.overrides import values_of
lazy from ridecast.config.validation import validate
lazy from ridecast.display.progress_bar import shown_progress
lazy from ridecast.ingest.guessing.column_kinds import is_number
lazy from ridecast.ingest.guessing.frame_columns import ColumnChoice
lazy from ridecast.ingest.guessing.horizon import with_horizon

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
    overrides: Names = (),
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
        values | {"forecast.horizon": horizon, "forecast.delay": delay}, _listed(overrides)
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


def forecast(
    table: pd.DataFrame | pd.Series,
    horizon: str | int | timedelta | None = None,
    *,
    future: pd.DataFrame | None = None,
    total: bool = False,
    time: Names = (),
    target: Names = (),
    series: Names = (),
    known: Names | None = None,
    past: Names | None = None,
    categories: Names = (),
    delay: str = "0h",
    country: str = "",
    timezone: str = "",
    overrides: Names = (),
    progress: bool = True,
) -> Forecast:
    """Train a model on a table, and forecast the horizon after its last actual.

    `horizon` is a span such as "14d" or "6mo", or a number of steps. By default it suits the step.
    The other keywords are those of `configure` and `predict`. Columns that they leave unnamed are
    guessed, and the forecast's `notes` say how. A guessed covariate counts as known in advance only
    if it has future values: in `future`, or in last rows whose target is empty.
    """
    require(
        isinstance(table, pd.DataFrame | pd.Series),
        "forecast takes a DataFrame: read a file with pandas.read_csv first",
    )
    frame = table.to_frame(table.name or "value") if isinstance(table, pd.Series) else table
    named = {"time": time, "target": target, "series": series, "known": known or ()}
    given = {key: _listed(names) for key, names in named.items()} | {"timezone": timezone}
    typed = values_of(overrides := _listed(overrides))
    keys = (one.name for one in fields(TableOptions))
    given |= {key: typed[f"data.{key}"] for key in keys if f"data.{key}" in typed}
    options, horizon = validate(TableOptions, given), typed.get("forecast.horizon", horizon)

    def read_with(data: DataSettings) -> tuple[Table, Settings]:
        values = {f"data.{key}": value for key, value in asdict(data).items()}
        values |= {"data.country": country, "forecast.delay": delay}
        settings = default_settings(values, overrides)
        return _to_learn_from(Cells.of_frame(frame, settings.data, "the table"), settings)

    with KEYWORDS.set(frozenset([*named, "timezone"])):
        cells = Cells.of_frame(frame, options, "the table")
        choice = ColumnChoice.of(
            cells, None if past is None else _listed(past), _listed(categories)
        )
        rows, settings = read_with(choice.guessed.settings)
        if known is None and not options.known:
            choice = choice.with_known(rows, settings.data, _future_cells(future, settings))
        if (data := choice.data) != choice.guessed.settings:
            rows, settings = read_with(data)
    settings, on_horizon = with_horizon(settings, rows, horizon, _future_cells(future, settings))
    with shown_progress("Fitting", progress) as shown:
        model = fit_model(rows, settings, progress=shown)
        result = make_forecast(model, rows, _future_cells(future, settings), total)
    notes = [*choice.notes(), *on_horizon, *(finding.text for finding in rows.findings)]
    return replace(result, notes=notes + result.notes)


def fit(table: pd.DataFrame, settings: Settings, *, progress: bool = True) -> TrainedModel:
    """Train a model on all rows, with intervals calibrated on a holdout of the newest ones.

    A long fit shows a progress bar in a terminal or a notebook, unless `progress` is False.
    """
    with shown_progress("Fitting", progress) as shown:
        return fit_model(*_to_learn_from(cells_of(table, settings.data), settings), progress=shown)


def predict(
    model: TrainedModel,
    history: pd.DataFrame,
    future: pd.DataFrame | None = None,
    total: bool = False,
) -> Forecast:
    """Forecast the horizon after the last actual. `future` holds known covariates for it."""
    data, cells = model.settings.data, _future_cells(future, model.settings)
    past = read_table(cells_of(history, data), data, model.ranges.grid, model.ranges.targets)
    return make_forecast(model, past, cells, total)


def backtest(
    table: pd.DataFrame,
    settings: Settings,
    map_folds: Callable[..., Any] = map,
    *,
    compare: OwnModels = (),
    each_model: bool = False,
    progress: bool = True,
) -> Backtest:
    """Run a rolling-origin backtest. Pass an executor's `map` to run the folds in parallel.

    `compare` takes models of your own, as in `{"mine": model}`, and scores them on the same rows.
    Each is a function `(history, future)` of two DataFrames that returns a number for each row of
    `future`, or an object with the methods `fit(history)` and `predict(history, future)`.
    With `each_model`, the table has a column for each baseline and each model of the blend.
    """
    models, cells = by_name(compare), cells_of(table, settings.data)
    spellings = user_spellings(cells, settings.data) if models else {}
    rivals = {name: partial(fit_user_model, name, one, spellings) for name, one in models.items()}
    with shown_progress("Backtest", progress) as shown:
        rows, settings = _to_learn_from(cells, settings)
        return run_backtest(
            rows, settings, map_folds, rivals=rivals, each_model=each_model, progress=shown
        )


def save(model: TrainedModel, folder: File) -> None:
    """Save a model in a new folder, or in place of the model that a folder holds."""
    require_model_folder(Path(folder))
    replace_folder(Path(folder).absolute(), model.stored.files())


def load(folder: File) -> TrainedModel:
    """Load the model that `save`, or a project's pipeline, wrote to a folder."""
    return TrainedModel.load(Path(folder))


def _future_cells(future: pd.DataFrame | None, settings: Settings) -> Cells | None:
    return None if future is None else Cells.of_frame(future, settings.data, "the future rows")


def _to_learn_from(cells: Cells, settings: Settings) -> tuple[Table, Settings]:
    table, settings = _read(cells, settings)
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
