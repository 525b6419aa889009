"""The notes of a forecast: what its reader should know about how it was made.

Each function named `on_...` yields the warnings on one topic, and none if all is well.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ridecast.features.calendar import NEARBY
from ridecast.features.regions import find_region
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.series.grid import Mask
from ridecast.series.panel import Panel
from ridecast.series.rows import PARTIAL, TARGET, times_of
from ridecast.settings.errors import FLAGS, require, some


def on_cut_step(panel: Panel) -> Iterator[str]:
    rows, first_unknown = panel.rows, panel.grid.time(panel.end)
    if PARTIAL in rows and rows[PARTIAL][times_of(rows) == first_unknown].any():
        yield (
            f"Took the last step as unknown, as the rows cover only part of it. It starts at "
            f"{first_unknown}."
        )


def on_past_horizon(panel: Panel, timezone: str, is_refused: bool) -> Iterator[str]:
    """Warn, or refuse, if the horizon is over by the table's own clock."""
    end = panel.grid.time(panel.end + panel.delay + panel.horizon)
    if end <= pd.Timestamp.now(timezone or None).tz_localize(None):
        time = panel.grid.time(panel.end - 1)
        last = time.date() if panel.grid.is_whole_days else time
        cause = f"horizon is already past: the history ends at {last}, so it lacks the newest rows"
        require(not is_refused, f"the {cause}")
        yield f"The {cause}."


def on_broken_steps(panel: Panel, is_broken: Mask) -> Iterator[str]:
    runs = []
    for series in np.flatnonzero(is_broken.any(axis=1)):
        steps = np.flatnonzero(is_broken[series])
        first, last = panel.grid.times(steps[[0, -1]])
        value = panel.target[series, steps[-1]]
        runs += [f"{panel.series[series]} ({value:.10g} from {first} to {last})"]
    yield (
        "Took these values as missing, as they are all 0 or stuck, unlike the series' past. "
        f"Check the feed: {some(runs)}."
    )


def on_missing_covariates(gaps: dict[str, Mask]) -> Iterator[str]:
    names = [
        name if gap.all() else f"{name} ({gap.sum():,} of {len(gap):,} rows)"
        for name, gap in gaps.items()
        if gap.any()
    ]
    or_file = ", or give a file with --future" if "future" in FLAGS.get() else ""
    if names:
        yield (
            f"Forecast without future values of {some(names)}. Such rows have the intervals and "
            "the error of forecasts without future covariates. To supply them, end the table with "
            f"rows that have an empty target, or extend a schedule{or_file}."
        )


def on_closed_times(is_usual: Mask) -> Iterator[str]:
    never = "times of the week that have had no value for weeks"
    if not is_usual.any():
        yield f"The whole horizon lies at {never}, so this is a guess."
    elif not is_usual.all():
        yield f"Left out {(~is_usual).sum():,} rows at {never}."


def on_series(
    panel: Panel, ended: Mask, ends: dict[str, pd.Timestamp], has_groups: bool
) -> Iterator[str]:
    """Name the series that have ended, at the times `ends`, and those that are late or new."""
    last = panel.last_seen[:, panel.end]
    is_late = ~ended & (last >= 0) & (last < panel.end - 1 - panel.grid.steps_in(1))
    kinds = {"Left out, as they have ended": ends, "Silent of late": last_times(panel, is_late)}
    for what, times in kinds.items():
        if names := [f"{name} ({time:%Y-%m-%d})" for name, time in sorted(times.items())]:
            yield f"{what}: {some(names)}."
    if new := [panel.series[index] for index in np.flatnonzero(last < 0)]:
        model = "member of its group" if has_groups else "series"
        yield f"Forecast as a typical {model}, for want of any history: {some(new)}."


def on_inputs(model: TrainedModel, panel: Panel) -> Iterator[str]:
    grid, times, origin = panel.grid, times_of(panel.rows), panel.end + panel.delay
    trained_through = pd.Timestamp(model.ranges.last_time)
    if trained_through >= grid.time(origin):
        yield f"The model was trained through {trained_through}, so it has seen this horizon."
    is_near = (times >= grid.time(panel.end - grid.week)) & (
        times < grid.time(origin + panel.horizon)
    )
    # The panel's array has gaps where a feed was broken, which `rows` has not.
    near = panel.rows.assign(**{TARGET: panel.gather(panel.target)})[is_near]
    yield from model.ranges.out_of_range(near)


def on_calendar(model: TrainedModel, panel: Panel) -> Iterator[str]:
    if not (country := model.settings.country_in_use):
        return
    if panel.grid.start.year < (first := find_region(country).years[0]):
        yield (
            f"The holidays of {country} are known only from {first} on, so the history before "
            "that year counts as having none."
        )
    horizon_ends = panel.grid.time(panel.end + panel.delay + panel.horizon)
    last_felt, record = horizon_ends + panel.grid.by_day().span(NEARBY), model.ranges.calendar
    if record and (note := record.note_on_changes(country, last_felt.date())):
        yield note


def last_times(panel: Panel, which: Mask) -> dict[str, pd.Timestamp]:
    """Return the time of the last target of each selected series."""
    last = panel.last_seen[:, panel.end]
    return {panel.series[index]: panel.grid.time(last[index]) for index in np.flatnonzero(which)}
