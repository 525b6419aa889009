"""The section "Where it fails": the backtest's errors by time, covariate and series."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ridecast.display.wording import amount, month_quarter_or_year
from ridecast.features.calendar import WEEKDAYS
from ridecast.models.metrics import Errors
from ridecast.report.page.blocks import BarTable, Block, Group, Heatmap, Text, on_one_scale
from ridecast.report.page.causes import possible_causes
from ridecast.report.page.pipeline_outputs import PipelineOutputs
from ridecast.report.page.sections.worst_days import worst_days
from ridecast.report.page.words import capitalised, in_quotes, signed, step_noun
from ridecast.series.grid import Grid

MOST_COVARIATES, MOST_GROUPS, MOST_SERIES = 3, 6, 10  # in the tables of errors
SHADES = 5  # in the heat map's scale


def error_section(outputs: PipelineOutputs) -> Iterator[Block]:
    panel, grid = outputs.panel, outputs.panel.grid
    rows = outputs.without_groups(outputs.backtest_rows).dropna(subset="actual")
    rows = rows[["series", "origin", "time", "actual", "forecast"]].reset_index(drop=True)
    text = f"The backtest's error of {amount(_errors(rows).mae)} {outputs.unit} per {outputs.step}"
    text += " in a single series" if len(panel.series) > 1 else ""
    text += " is split up here. It is usually larger where demand is."
    yield Text(text + _confounding(rows["origin"], grid, panel.horizon))
    if grid.is_subdaily:
        yield from _by_weekday_and_hour(rows)

    tables = [_beside_baseline(outputs, "weekday", "By weekday")] if grid.is_daily else []
    if 0 < grid.months < 12:
        tables += [_by_time_of_year(rows, grid)]
    if len(outputs.breakdown("holiday")) > 1:
        tables += [_beside_baseline(outputs, "holiday", "On a public holiday")]
    columns = possible_causes(panel, outputs.settings.data)
    tables += _by_covariates(outputs, rows, columns)
    if len(panel.series) == 1:
        yield Group(on_one_scale(tables))
    else:
        text, by_series = _by_series(outputs)
        *tables, by_series = on_one_scale([*tables, by_series])
        yield from (Group(tables), Text(text), by_series)
    parts = rows[~rows["series"].isin(outputs.sums.own_totals)]
    yield from worst_days(panel, outputs.settings.data.country, columns, parts, outputs.unit)


def _errors(rows: pd.DataFrame) -> Errors:
    return Errors(rows["actual"].to_numpy(), rows["forecast"].to_numpy())


def _confounding(origins: pd.Series, grid: Grid, horizon: int) -> str:
    """Warn if the backtest's forecasts all began at one time of the day, the week or the year."""
    times, first = origins.drop_duplicates().dt, origins.iloc[0]
    is_one_weekday = times.day_of_week.nunique() == 1 and horizon > grid.per_day
    if 0 < grid.months < 12 and times.month.nunique() == 1:
        start, unit = f"in {_time_of_year(first, grid)}", step_noun(grid)
    elif grid.has_times_of_week and is_one_weekday:
        start, unit = f"on a {WEEKDAYS[first.day_of_week]}", "weekday"
    elif grid.is_subdaily and times.time.nunique() == 1:
        start, unit = f"at {first:%H:%M}", "hour"
    else:
        return ""
    text = f" Every forecast began {start}, so each later {unit} was also forecast further ahead."
    return f"{text} The next section measures that effect alone." if horizon > 1 else ""


def _by_weekday_and_hour(rows: pd.DataFrame) -> Iterator[Block]:
    times = rows["time"].dt
    mae = _errors(rows).scores_by([times.day_of_week.rename("day"), times.hour], "mae")["mae"]
    (weekday, hour), worst = mae.index[int(mae.argmax())], mae.max()
    yield Text(f"It was largest on {WEEKDAYS[weekday]}s at {hour:02}:00, at {amount(worst)}.")

    def cell(error: float) -> tuple[str, float]:
        return amount(np.round(error, 0 if worst >= 20 else 2)), np.nan_to_num(error / (worst or 1))

    table = mae.unstack()
    cells = {WEEKDAYS[at][:3]: [*map(cell, values)] for at, *values in table.itertuples()}
    scale = [*map(cell, np.unique(np.linspace(0, worst, SHADES)))]
    yield Heatmap("Error by weekday and hour", [*map(str, table)], cells, scale)


def _time_of_year(time: pd.Timestamp, grid: Grid) -> str:
    return month_quarter_or_year(time, grid.months).split()[0]


def _by_time_of_year(rows: pd.DataFrame, grid: Grid) -> BarTable:
    times = rows["time"].drop_duplicates()
    names = {time.month: _time_of_year(time, grid) for time in times}
    scores = _errors(rows).scores_by(rows["time"].dt.month, "mae", "bias").rename(names)
    return _error_table("By time of the year", scores)


def _by_series(outputs: PipelineOutputs) -> tuple[str, BarTable]:
    own, baseline = outputs.breakdown("series"), outputs.breakdown("series", outputs.baseline)
    worst, wins = list(own["mae"].nlargest(MOST_SERIES).index), own["mae"] < baseline["mae"]
    text = f"It beats {outputs.baseline_title} in {wins.sum():,} of {len(own):,} series."
    if len(sums := own["mae"] * own["rows"]) > MOST_SERIES:
        text += f" Those below have {sums[worst].sum() / (sums.sum() or 1):.0%} of all the error."
    return text, _beside_baseline(outputs, "series", "The series with the largest error", *worst)


def _beside_baseline(outputs: PipelineOutputs, by: str, title: str, *only: str) -> BarTable:
    """Tabulate the errors of the model and the baseline, in all groups or `only` in some."""
    own, other = outputs.breakdown(by), outputs.breakdown(by, outputs.baseline)["mae"]
    own = own.loc[list(only or own.index), ["mae", "bias"]]
    cells = [[k, amount(mae), amount(other[k]), signed(bias)] for k, mae, bias in own.itertuples()]
    header = ["", "Error", capitalised(outputs.baseline_label), "Bias"]
    return BarTable(title, header, cells, list(own["mae"]))


def _error_table(title: str, scores: pd.DataFrame) -> BarTable:
    cells = [
        [str(label), amount(mae), signed(bias), f"{count:,}"]
        for label, count, mae, bias in scores.itertuples()
    ]
    return BarTable(title, ["", "Error", "Bias", "Values"], cells, list(scores["mae"]))


def _by_covariates(
    outputs: PipelineOutputs, rows: pd.DataFrame, columns: list[str]
) -> Iterator[BarTable]:
    panel, data = outputs.panel, outputs.settings.data
    series = pd.Index(panel.series).get_indexer(pd.Index(rows["series"]))
    table = panel.rows.iloc[panel.places[series, panel.grid.floor(rows["time"])]]
    names = [name for name in outputs.drivers.shuffled_mae if name in columns]
    # Known columns with many values, such as the weather, come first.
    names.sort(key=lambda name: (name not in data.known, table[name].nunique() <= 2))
    for name in names[:MOST_COVARIATES]:
        groups = _binned(table[name].set_axis(rows.index))
        scores = _errors(rows).scores_by(groups, "mae", "bias")
        scores = scores[scores["rows"].rank(method="first", ascending=False) <= MOST_GROUPS]
        if len(scores) > 1:
            yield _error_table(f"By {in_quotes(name)}", scores)


def _binned(values: pd.Series) -> pd.Series:
    """Label numbers by quartile. A minimum that most rows have, such as no rain, is its own bin."""
    if not pd.api.types.is_numeric_dtype(values):
        return values
    if values.nunique() <= MOST_GROUPS:
        return values.astype("category").cat.rename_categories("{:.10g}".format)
    is_floor = (values == values.min()) & (values.median() == values.min())
    ranks = values.mask(is_floor).rank(method="min", pct=True).fillna(0).where(values.notna())
    groups = pd.Series(np.ceil(4 * ranks))
    labels = {
        group: " to ".join(dict.fromkeys(f"{end:.10g}" for end in np.round(ends, 4)))
        for group, *ends in values.groupby(groups).agg(["min", "max"]).itertuples()
    }
    return pd.Series(pd.Categorical(groups.map(labels), pd.unique(pd.Series(labels))), values.index)
