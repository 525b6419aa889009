"""The data that the model learned from."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ridecast.features.calendar import WEEKDAYS
from ridecast.features.windows import average
from ridecast.forecasting.opening_hours import is_open
from ridecast.report.page.blocks import Block, Items, Table, Text
from ridecast.report.page.charts import Chart, Trace
from ridecast.report.page.pipeline_outputs import MOST_POINTS, Evidence
from ridecast.report.page.words import amount, lasting, period
from ridecast.series.grid import DAY
from ridecast.series.rows import TARGET, times_of
from ridecast.settings.errors import counted

HOURS_A_WEEK = 168


def sources(evidence: Evidence) -> Iterator[Block]:
    panel, seen = evidence.panel, evidence.inspection
    target = panel.target[:, panel.observed[0] : panel.end]
    is_there = ~np.isnan(target)
    # Only within each series' life, and at times of the week when it is open.
    is_due = (
        np.maximum.accumulate(is_there, 1) & np.maximum.accumulate(is_there[:, ::-1], 1)[:, ::-1]
    )
    series, steps = np.ogrid[: len(target), panel.observed[0] : panel.end]
    is_due &= is_open(panel, series, steps, panel.end, evidence.settings.data.country)
    gaps = np.where(is_due, 100.0 * ~is_there, np.nan)
    absent = np.count_nonzero(is_due & ~is_there)
    yield Text(
        f"{counted(seen['observations'], 'value')} in {seen['series']:,} series, in steps of "
        f"{lasting(panel.grid.step)} from {period(seen['first'], seen['last'])}. "
        + (f"Gaps hold {counted(absent, 'step')} more." if absent else "There are no gaps.")
    )
    times = panel.grid.times(np.arange(panel.observed[0], panel.end))
    # Whole days or weeks, whose means do not wobble with the time of day or the weekday.
    days = -(-(times[-1] - times[0]) // (MOST_POINTS * DAY)) or 1
    length = max(DAY * (days if days == 1 else 7 * -(-days // 7)), panel.grid.step)

    def overall(title: str, values: np.ndarray) -> Chart:
        means = pd.Series(values, times).resample(length).mean()
        return Chart.of(
            f"{title}, by {lasting(length).removeprefix('1 ')}", [Trace("", "actual", means)]
        )

    yield overall(f"Mean of {evidence.subject}", average(target))
    if absent:
        yield overall("Gaps: the percentage of steps without a value", average(gaps))
    yield _first_weeks(evidence)
    if panel.grid.step <= DAY:
        yield _weekly_profile(panel.rows[TARGET].dropna(), is_daily=panel.grid.step == DAY)
    if seen["findings"]:
        yield Text("What reading the table found:")
        yield Items([("", finding["text"]) for finding in seen["findings"]])


def _first_weeks(evidence: Evidence) -> Chart:
    panel = evidence.panel
    start, length = int(panel.observed[0]), evidence.points(14)
    sizes = np.nan_to_num(np.abs(panel.target[:, start : start + length]) + 1).sum(axis=1)
    name = panel.series[sizes.argmax()]
    values = evidence.history([name], start, start + length)
    title = evidence.titled(f"the start, {period(values.index[0], values.index[-1])}", name)
    return Chart.of(title, [Trace("", "actual", values)])


def _weekly_profile(values: pd.Series, is_daily: bool) -> Block:
    times = times_of(values.to_frame())
    means = values.groupby(24 * times.day_of_week + times.hour).mean()
    if is_daily:
        rows = [
            [WEEKDAYS[hour // 24], amount(mean)]
            for hour, mean in zip(means.index, means, strict=True)
        ]
        return Table("The mean week", ["", ""], rows, list(means))
    usual = np.diff(means.index).min(initial=24)
    means = means.reindex(range(means.index[0] % usual, HOURS_A_WEEK, usual))
    noons = {24 * at + 12: name[:3] for at, name in enumerate(WEEKDAYS)}
    return Chart.of("The mean week", [Trace("", "actual", means)], ticks=noons)
