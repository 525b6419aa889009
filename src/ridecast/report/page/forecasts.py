"""The sections that show forecasts: the next horizon, and the backtest beside the actuals."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ridecast.forecasting.calibration import WITHOUT_FUTURE
from ridecast.forecasting.quantities.groups import TOTAL
from ridecast.report.deliver import coverages, forecaster_names, level_scores
from ridecast.report.page.blocks import BarTable, Block, Bullets, Group, Text
from ridecast.report.page.charts import Trace, line_chart
from ridecast.report.page.pipeline_outputs import MOST_POINTS, PipelineOutputs
from ridecast.report.page.words import amount, capitalised, day_and_time, period, signed
from ridecast.series.grid import Grid
from ridecast.settings.errors import counted

MOST_CHARTS, MOST_ROWS = 3, 10


def forecast_section(outputs: PipelineOutputs) -> Iterator[Block]:
    """Show the forecast of the total or else of the largest series, and a table of all series."""
    table, panel, grid = outputs.forecast.table, outputs.panel, outputs.panel.grid
    names = _largest_first(outputs.without_total(table), "mean")
    has_total = TOTAL not in names and bool((table["series"] == TOTAL).any())
    rows = table[table["series"] == (TOTAL if has_total else names[0])]
    length = min(max(outputs.chart_steps(4), 3 * panel.horizon), MOST_POINTS)
    past = outputs.history(names if has_total else names[:1], panel.end - length, panel.end)
    ahead = _at_every_step(rows, grid)
    if len(ahead) == 1:  # draw it on to the middle of its step, or it would be a dot at the edge
        middle = grid.times(grid.position(ahead.index[0]) + np.arange(2)).mean()
        ahead = pd.concat([ahead, ahead.set_axis([middle])])
    title = f"{outputs.target_name}, past and forecast"
    which = "All series together" if has_total else f"{names[0]}, the largest series"
    title = f"{which}: {title}" if len(names) > 1 else capitalised(title)
    yield line_chart(title, *_forecast_traces(ahead), Trace(past, label="actual"))
    yield Bullets([("", note) for note in outputs.forecast.notes])
    cells = [
        [day_and_time(row["time"], grid), amount(row["forecast"]), _range(row, 80), _range(row, 95)]
        for row in rows.to_dict("records")
    ]
    yield Group([BarTable("", ["", "Forecast", "80%", "95%"], cells)], "That forecast as numbers")
    yield from _totals(outputs)
    if len(names) > 1:
        yield _series_table("The forecast by series", table, names[:MOST_ROWS])
    if rest := names[MOST_ROWS:]:
        yield Group([_series_table("", table, rest)], f"The other {len(rest):,} series")


def backtest_section(outputs: PipelineOutputs) -> Iterator[Block]:
    """Show the backtest's scores, and the last days of its largest series."""
    scores, table, panel = outputs.backtest.scores, outputs.backtest.table, outputs.panel
    text = f"From {period(scores['from'], scores['to'], panel.grid)} the model was trained anew "
    text += f"{counted(scores['folds'], 'time')}, and forecast {panel.grid.in_words(panel.horizon)}"
    text += " at a time from what was known by then."
    by_name = {name: scores[key] for key, name in forecaster_names(outputs.backtest).items()}
    for name, own in by_name.items():
        gain = own.get("gain_over", {}).get(outputs.baseline, {})
        if gain.get("lower_95") is not None:
            text += f" Its error {name}" if WITHOUT_FUTURE in scores else " Its error"
            text += f" was {1 - gain['upper_95']:.2f} to {1 - gain['lower_95']:.2f} times that of "
            text += f"{outputs.baseline_title}, with 95% confidence."
    yield Text(text)
    yield BarTable(
        "Error is the mean absolute error. Bias is the forecast minus the actual",
        ["", "Error", "Bias", "In 80%", "In 95%"],
        [[name, amount(s["mae"]), signed(s["bias"]), *coverages(s)] for name, s in by_name.items()],
        [own["mae"] for own in by_name.values()],
    )
    levels = level_scores(scores)
    yield BarTable(
        "Single steps and their totals. Here the bias is that of the expected value",
        ["", "Error", "Bias", "In 80%", "In 95%"],
        [
            [name, amount(s["mae"]), signed(s["mean_bias"]), *coverages(s)]
            for name, s in levels.items()
        ],
    )
    for name in _largest_first(outputs.without_total(table), "actual")[:MOST_CHARTS]:
        rows = _at_every_step(table[table["series"] == name], panel.grid)
        rows = rows.loc[: rows["actual"].last_valid_index()].tail(outputs.chart_steps(10))
        title = f"the backtest from {period(rows.index[0], rows.index[-1], panel.grid)}"
        title += outputs.covariate_note
        actual = Trace(rows["actual"], label="actual")
        yield line_chart(outputs.chart_title(title, name), *_forecast_traces(rows), actual)


def _totals(outputs: PipelineOutputs) -> Iterator[Block]:
    """Tabulate the totals of the largest groups or, without any, of the largest series."""
    totals, grid = outputs.forecast.totals, outputs.panel.grid
    of_groups = totals[~totals["series"].isin(outputs.panel.series)]
    names = _largest_first(of_groups if len(of_groups) else totals, "mean")[:MOST_ROWS]
    rows = totals.set_index("series").loc[names].reset_index()[:MOST_POINTS].to_dict("records")
    cells = [
        [
            row["series"],
            period(row["start"], row["end"], grid),
            amount(row["mean"]),
            _range(row, 80),
        ]
        for row in rows
    ]
    table = BarTable("", ["", "Period", "Expected", "80%"], cells)
    yield Group([table], "Totals to plan with")


def _largest_first(rows: pd.DataFrame, column: str) -> list[str]:
    """List the series that have values in a column, by descending sum of absolute values."""
    sizes = rows[column].dropna().abs().groupby(rows["series"]).sum()
    return list(sizes.sort_values(ascending=False, kind="stable").index)


def _at_every_step(rows: pd.DataFrame, grid: Grid) -> pd.DataFrame:
    """Reindex a series' rows to every step, with NaN in gaps and duplicate times dropped."""
    steps = grid.floor(rows["time"])
    times = grid.times(np.arange(steps.min(), steps.max() + 1))
    return rows.drop_duplicates("time").set_index("time").reindex(times)


def _forecast_traces(rows: pd.DataFrame) -> list[Trace]:
    bands = [Trace(rows[f"lower_{n}"], f"band{n}", f"{n}%", rows[f"upper_{n}"]) for n in (95, 80)]
    return [*bands, Trace(rows["forecast"], "forecast", "forecast")]


def _series_table(title: str, rows: pd.DataFrame, names: list[str]) -> BarTable:
    by_series = rows.groupby("series")
    means = by_series["mean"].mean()[names]
    peaks = rows.loc[by_series["forecast"].idxmax()[names]].to_dict("records")
    cells = [
        [peak["series"], amount(mean), amount(peak["forecast"]), _range(peak, 80)]
        for mean, peak in zip(means, peaks, strict=True)
    ]
    return BarTable(title, ["Series", "Mean", "Peak", "Its 80%"], cells, list(means))


def _range(row: dict[Any, float], level: int) -> str:
    return f"{amount(row[f'lower_{level}'])} to {amount(row[f'upper_{level}'])}"
