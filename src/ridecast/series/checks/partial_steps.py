"""Blanking the target of steps that the rows cover only in part, whose sum would be too low.

The rows of such steps are also flagged in the column PARTIAL.
"""

from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from ridecast.series.grid import DAY, HOUR, WEEK, Grid, Mask, ticks_in
from ridecast.series.months import month_numbers
from ridecast.series.rows import PARTIAL, SERIES, TARGET, TIME, Finding, series_codes
from ridecast.series.steps import are_whole_steps, months_apart
from ridecast.series.timezones import possible_zones
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import counted

LEAST_CUT = 0.1  # of a step's usual times
CHANCE_OF_CUT, CHANCE_OF_BROKEN_HABIT = 1e-4, 0.1
MANY_MISSED = 12  # expected events in the missing part, from which weaker evidence will do
REGULAR = 0.8  # the share of a series' steps that must have the same number of values
FEWEST_WEEKS = 3  # in which a time of the week shows its own number of values


def without_cut_steps(rows: pd.DataFrame, grid: Grid, findings: list[Finding]) -> pd.DataFrame:
    """Blank the target in a first or last step that the raw rows cover only in part."""
    if grid.months and are_whole_steps(rows[TIME], grid):
        return rows
    has_target = rows[TARGET].notna().to_numpy()
    ends = [("last", "stop early", 1, np.max), ("first", "start late", -1, np.min)]
    for which, how, direction, edge in ends:
        is_cut = _in_cut_step(rows[TIME].to_numpy(), has_target, grid, direction)
        if count := int(is_cut.sum()):
            text = f"Took the {which} step as unknown, as its {counted(count, 'row')} {how}, at "
            findings += [Finding("cut_step", count, f"{text}{edge(rows[TIME][is_cut])}.")]
            rows, has_target = _marked(rows, is_cut), has_target & ~is_cut
    if count := int((is_cut := _in_opening_step(rows, grid) & has_target).sum()):
        text = f"Took the step in which a series opens as unknown, for {counted(count, 'row')}."
        findings += [Finding("cut_step", count, text)]
        rows = _marked(rows, is_cut)
    return rows


def _in_opening_step(rows: pd.DataFrame, grid: Grid) -> Mask:
    """Mask the rows of a series' first step, if the series evidently opened partway into it."""
    steps, into_step = grid.divide(rows[TIME])
    firsts = rows[TIME].groupby(series := series_codes(rows)).min()
    opening, opens_at = grid.divide(firsts.reindex(range(series.max() + 1)))
    is_first = (steps == opening[series]) & (steps > steps.min())
    usual = np.sort(into_step[:: max(len(rows) // 100_000, 1)])
    share_later = 1 - usual.searchsorted(opens_at) / len(usual)
    chance = share_later ** np.bincount(series[is_first], minlength=len(opening))
    return np.asarray(
        is_first & ((share_later < 1 - 2 * LEAST_CUT) & (chance < CHANCE_OF_CUT))[series]
    )


def _in_cut_step(times: np.ndarray, has_target: Mask, grid: Grid, direction: int) -> Mask:
    """Mask the last step's rows, if they stop improbably early compared with similar steps.

    Those are the same step of earlier weeks or, in a table without any, all earlier steps. With a
    direction of -1 time runs backwards, so that the first step is judged.
    """
    steps = direction * grid.floor(times)
    back = steps[has_target].max() - steps
    is_last, is_earlier = has_target & (back == 0), has_target & (back > 0)
    is_like = is_earlier & (back % grid.week == 0)
    is_like = is_like if is_like.any() else is_earlier
    if grid.months and _lacks_a_weekly_time(times[has_target], grid, direction):
        return np.asarray(is_last)
    # Distinct times, since the lines of one order do not come by chance.
    distinct = pd.unique(times[is_like | is_last])
    offsets = _offsets(distinct, grid, direction)
    in_last = direction * grid.floor(distinct) == steps[has_target].max()
    earlier, last = offsets[~in_last], offsets[in_last]
    later = earlier[earlier > last.max()]
    if not len(later) or len(later) < LEAST_CUT * len(earlier):
        return np.zeros(len(times), bool)
    alike = len(pd.unique(steps[is_like]))
    chance = CHANCE_OF_BROKEN_HABIT if len(later) >= MANY_MISSED * alike else CHANCE_OF_CUT
    is_unlikely = (len(earlier) / (len(earlier) + len(last))) ** len(later) < chance
    # Dates, or readings on the hour, are too few for that. But they recur from step to step.
    shares = np.unique(later, return_counts=True)[1] / alike
    breaks_habit = np.isin(last, earlier).all() and (1 - shares).prod() <= CHANCE_OF_BROKEN_HABIT
    return np.asarray(is_last & (is_unlikely or breaks_habit))


def _offsets(times: np.ndarray, grid: Grid, direction: int) -> np.ndarray:
    """Measure how far into its step each time lies, so that steps of any length end alike."""
    steps, into_step = grid.divide(times)
    if grid.months and months_apart(pd.Series(times)):
        return direction * (month_numbers(times) % grid.months)
    return into_step - grid.lengths(steps) if direction > 0 else -into_step


def _lacks_a_weekly_time(times: np.ndarray, grid: Grid, direction: int) -> bool:
    """Whether a time that came in each of the latest weeks is due again within the last step."""
    ticks, week = direction * pd.unique(times).view(np.int64), ticks_in(WEEK)
    newest = ticks[ticks > ticks.max() - week]
    recurs = np.isin(newest - week * np.arange(1, FEWEST_WEEKS + 1)[:, None], ticks).all(axis=0)
    due = direction * np.append(ticks.max(), newest[recurs] + week)
    last, *steps = grid.floor(due.view("datetime64[us]"))
    return last in steps


def without_short_sums(
    steps: pd.DataFrame, counts: np.ndarray, settings: DataSettings, findings: list[Finding]
) -> pd.DataFrame:
    """Blank the target of a sum that lacks a reading, such as an hour with 3 of 4 quarters.

    `counts` has the number of values in each sum. A short Sunday that comes every week is whole,
    and so are February and the day that loses an hour to daylight saving.
    """
    count, series = pd.Series(counts, steps.index).where(counts > 0), steps[SERIES]
    usual, is_regular = _usual_counts(count, series)
    grid = Grid.of(settings.step or WEEK)
    lengths = grid.lengths(grid.floor(steps[TIME])) if grid.months else ticks_in(grid.step)
    if grid.months:  # daily or hourly readings are regular for each day, and not for each month
        days = lengths / ticks_in(DAY)
        daily, is_daily = _usual_counts(count / days, series)
        usual, is_regular = usual.mask(is_daily, (daily * days).round()), is_regular | is_daily
    if not (is_short := is_regular & (count < usual)).any():
        return steps
    if not grid.months:
        in_week = pd.Series(Grid.of(WEEK).divide(steps[TIME])[1], steps.index)
        alike = count.groupby([series, in_week])
        is_short &= (count < alike.transform("median")) | (alike.transform("count") < FEWEST_WEEKS)
    if settings.step:
        lacks_an_hour = is_short & np.isclose(count / usual, 1 - ticks_in(HOUR) / lengths)
        shortened = _losing_an_hour(steps[TIME][lacks_an_hour], grid, settings.timezone)
        is_short &= ~(lacks_an_hour & steps[TIME].isin(shortened))
    if not (total := int(is_short.sum())):
        return steps
    text = f"Took {counted(total, 'sum')} of fewer than the usual {usual[is_short].iloc[0]:g} "
    findings += [Finding("partial_steps", total, f"{text}values as unknown.")]
    return _marked(steps, is_short.to_numpy())


def _usual_counts(count: pd.Series, series: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return for each step its series' median count, and whether most of its steps have that."""
    usual = count.groupby(series).transform("median")
    share = (count == usual).where(count.notna()).groupby(series).transform("mean")
    return usual, share >= REGULAR


def _losing_an_hour(starts: pd.Series, grid: Grid, timezone: str) -> list[datetime]:
    """Return the starts of those steps in which the clocks go forward."""
    distinct = list(starts.drop_duplicates().dt.to_pydatetime())
    zones: list[Any] = possible_zones(timezone) if distinct else []
    ends = {at: grid.starting_at(pd.Timestamp(at)).time(1).to_pydatetime() for at in distinct}
    return [at for at in ends if any(z.utcoffset(at) < z.utcoffset(ends[at]) for z in zones)]


def _marked(rows: pd.DataFrame, is_partial: Mask) -> pd.DataFrame:
    flags = rows.get(PARTIAL, False) | is_partial
    return rows.assign(**{TARGET: rows[TARGET].mask(is_partial), PARTIAL: flags})
