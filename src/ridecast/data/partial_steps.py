"""Steps that the rows cover only in part. Their count or sum would show a slump, so it is unknown.

Both functions mark such rows in the column PARTIAL, and empty their target.
"""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from ridecast.base.data_settings import DataSettings
from ridecast.base.durations import parse_duration
from ridecast.data.clock import EPOCH, HOUR, MONDAY, WEEK, Grid, Mask, possible_zones, ticks_in
from ridecast.data.findings import Finding, counted
from ridecast.data.table import PARTIAL, SERIES, TARGET, TIME, ticks

LEAST_CUT = 0.1  # of a step's usual times
CHANCE_OF_CUT, CHANCE_OF_BROKEN_HABIT = 1e-4, 0.1
REGULAR = 0.8  # the share of a series' steps that must have the same number of values
FEWEST_WEEKS = 3  # in which a time of the week shows its own number of values


def without_cut_steps(rows: pd.DataFrame, step: timedelta, findings: list[Finding]) -> pd.DataFrame:
    """For an export that starts or ends within a step. The rows are not yet gathered into steps."""
    has_target = rows[TARGET].notna().to_numpy()
    times = ticks(rows) - ticks_in(MONDAY - EPOCH)
    ends = [("last", "stop early", times, np.max), ("first", "start late", ~times, np.min)]
    for which, how, onwards, edge in ends:  # ~ runs time backwards, with the same steps
        if count := int((is_cut := _in_cut_last_step(onwards, has_target, step)).sum()):
            text = f"Took the {which} step as unknown, as its {counted(count, 'row')} {how}, at "
            findings += [Finding("cut_step", count, f"{text}{edge(rows[TIME][is_cut])}.")]
            rows, has_target = _marked(rows, is_cut), has_target & ~is_cut
    return rows


def _in_cut_last_step(times: np.ndarray, has_target: Mask, step: timedelta) -> Mask:
    """The rows of the last step, if like steps went on for longer than chance explains.

    Like steps are the same step of earlier weeks or, in a table without any, all earlier steps.
    """
    length = ticks_in(step)
    steps = times // length
    back = steps[has_target].max() - steps
    is_last, is_earlier = has_target & (back == 0), has_target & (back > 0)
    is_like = is_earlier & (back % Grid(MONDAY, step).week == 0)
    is_like = is_like if is_like.any() else is_earlier
    # Distinct times, since the lines of one order do not come by chance.
    earlier, last = (pd.unique(times[which]) % length for which in (is_like, is_last))
    later = earlier[earlier > last.max()]
    if not len(later) or len(later) < LEAST_CUT * len(earlier):
        return np.zeros(len(times), bool)
    is_unlikely = (len(earlier) / (len(earlier) + len(last))) ** len(later) < CHANCE_OF_CUT
    # Dates, or readings on the hour, are too few for that. But they recur from step to step.
    shares = np.unique(later, return_counts=True)[1] / len(pd.unique(steps[is_like]))
    breaks_habit = np.isin(last, earlier).all() and (1 - shares).prod() <= CHANCE_OF_BROKEN_HABIT
    return np.asarray(is_last & (is_unlikely or breaks_habit))


def without_short_sums(
    steps: pd.DataFrame, counts: np.ndarray, settings: DataSettings, findings: list[Finding]
) -> pd.DataFrame:
    """For sums of regular readings, such as four quarters of an hour, that lack some readings.

    `counts` has the number of values in each sum. A short Sunday that comes every week is whole,
    and so is the day that loses an hour to daylight saving.
    """
    count, series = pd.Series(counts, steps.index).where(counts > 0), steps[SERIES]
    usual = count.groupby(series).transform("median")
    is_regular = (count == usual).where(count.notna()).groupby(series).transform("mean") >= REGULAR
    if not (is_short := is_regular & (count < usual)).any():
        return steps
    weekly = count.groupby([series, pd.Series(ticks(steps) % ticks_in(WEEK), steps.index)])
    is_short &= (count < weekly.transform("median")) | (weekly.transform("count") < FEWEST_WEEKS)
    if settings.step:
        step = parse_duration(settings.step)
        lacks_an_hour = is_short & np.isclose(count / usual, 1 - HOUR / step)
        shortened = _losing_an_hour(steps[TIME][lacks_an_hour], step, settings.timezone)
        is_short &= ~(lacks_an_hour & steps[TIME].isin(shortened))
    if not (total := int(is_short.sum())):
        return steps
    text = f"Took {counted(total, 'sum')} of fewer than the usual {usual[is_short].iloc[0]:g} "
    findings += [Finding("partial_steps", total, f"{text}values as unknown.")]
    return _marked(steps, is_short.to_numpy())


def _losing_an_hour(starts: pd.Series, step: timedelta, timezone: str) -> list[datetime]:
    """The starts of those steps in which the clocks go forward."""
    distinct = list(starts.drop_duplicates().dt.to_pydatetime())
    zones = possible_zones(timezone) if distinct else []
    return [
        start
        for start in distinct
        if any(
            (start + step).replace(tzinfo=zone).timestamp() - start.replace(tzinfo=zone).timestamp()
            < step.total_seconds()
            for zone in zones
        )
    ]


def _marked(rows: pd.DataFrame, is_partial: Mask) -> pd.DataFrame:
    flags = rows.get(PARTIAL, False) | is_partial
    return rows.assign(**{TARGET: rows[TARGET].mask(is_partial), PARTIAL: flags})
