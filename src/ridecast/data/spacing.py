"""Rows on a grid of equal steps."""

from datetime import timedelta

import numpy as np
import pandas as pd

from ridecast.base.data_settings import DataSettings
from ridecast.base.durations import parse_duration, spell
from ridecast.base.errors import RidecastError, require
from ridecast.data import limits
from ridecast.data.clock import DAY, EPOCH, HOUR, Grid, localise, ticks_in, usual_distance
from ridecast.data.findings import Finding, counted, option
from ridecast.data.reading.cells import Cells
from ridecast.data.table import REPEAT, SERIES, TARGET, TIME, in_order, series_codes, ticks

MONDAY = pd.Timestamp("2001-01-01")  # where steps start: on the hour, at midnight, on a Monday
LEAST_CUT, CHANCE_OF_CUT = 0.1, 1e-4  # the former is a share of a step's usual times
HABIT_SHARE, HABIT_WEEKS = 0.95, 8
CUT_STEP = "cut_step"


def refuse_strays(rows: pd.DataFrame, cells: Cells) -> None:
    """A mistyped year would be the start of the forecast, and the grid would have to reach it."""
    if len(strays := _strays(rows, few=max(0.05 * len(rows), 1), days=300, spans=2)):
        raise RidecastError(
            f"{cells.place(rows.index[strays[0]])}: {rows[TIME].iloc[strays[0]]} lies far from "
            f"the other times ({counted(len(strays), 'such row')}): correct its year, or remove it"
        )


def without_stray_events(rows: pd.DataFrame, cells: Cells, findings: list[Finding]) -> pd.DataFrame:
    """Large logs have a few, from meters with a wrong clock. Each would add weeks of zeros."""
    strays = rows.index[_strays(rows, few=0.001 * len(rows), days=7, spans=0.25)]
    if strays.empty:
        return rows
    text = f"Left out {counted(len(strays), 'event')} far in time from the rest, first "
    findings += [Finding("stray_events", len(strays), f"{text}{cells.place(strays[0])}.")]
    rows = rows.drop(strays)
    return rows.assign(**{SERIES: rows[SERIES].cat.remove_unused_categories()})


def _strays(rows: pd.DataFrame, few: float, days: int, spans: float) -> np.ndarray:
    """The places of a few rows beyond a gap of so many days, and so many spans of the others."""
    dates = ticks(rows) // ticks_in(DAY)
    dates -= dates.min()
    counts = np.bincount(dates)
    used = np.flatnonzero(counts)
    middle = counts[used].cumsum().searchsorted([few, len(rows) - few - 1], "right")
    first, last = middle.clip(max=len(used) - 1)
    gaps = np.flatnonzero(np.diff(used) > max(days, spans * (used[last] - used[first])))
    start, end = (
        gaps[gaps < first].max(initial=-1) + 1,
        gaps[gaps >= last].min(initial=len(used) - 1),
    )
    return np.flatnonzero((dates < used[start]) | (dates > used[end]))


def without_cut_step(rows: pd.DataFrame, step: timedelta, findings: list[Finding]) -> pd.DataFrame:
    """An export that ends within a step would show a slump there, just before the forecast.

    The sign is that the same step of earlier weeks went on for longer than chance explains.
    """
    has_target, length = rows[TARGET].notna().to_numpy(), ticks_in(step)
    times = ticks(rows) - ticks_in(MONDAY - EPOCH)
    steps = times // length
    back = steps[has_target].max() - steps
    is_last = has_target & (back == 0)
    is_like = has_target & (back > 0) & (back % Grid(MONDAY, step).week == 0)
    # Distinct times, since the lines of one order do not come by chance.
    earlier, last = (pd.unique(times[which]) % length for which in (is_like, is_last))
    later = earlier[earlier > last.max()]
    chance = (len(earlier) / (len(earlier) + len(last))) ** len(later)
    # Dates alone are too few for that. There, one that was nearly always present is the sign.
    most = np.unique(later, return_counts=True)[1].max(initial=0)
    is_habit = most >= max(HABIT_SHARE * len(pd.unique(steps[is_like])), HABIT_WEEKS)
    if len(later) < LEAST_CUT * len(earlier) or not (chance < CHANCE_OF_CUT or is_habit):
        return rows
    count, end = int(is_last.sum()), rows[TIME][is_last].max()
    text = f"Took the last step as unknown, as its {counted(count, 'row')} stop early, at {end}."
    findings += [Finding(CUT_STEP, count, text)]
    return rows.assign(**{TARGET: rows[TARGET].mask(is_last)})


def gathered(rows: pd.DataFrame, step: timedelta) -> pd.DataFrame:
    """Each row at the start of its step, unless all are whole steps apart as they are."""
    past = (rows[TIME] - MONDAY).to_numpy() % np.timedelta64(step)
    if past.min() == past.max():
        return rows
    return rows.assign(**{TIME: rows[TIME] - past, REPEAT: rows[REPEAT] & (step <= HOUR)})


def checked_step(rows: pd.DataFrame, cells: Cells, settings: DataSettings) -> timedelta | None:
    """The given step or else the usual one, if any series has two rows. All times must be on it."""
    times = ticks(rows)
    usual = usual_distance(times, np.diff(series_codes(rows)) == 0)
    step = parse_duration(settings.step) if settings.step else usual
    if not step:
        return None
    past = times % ticks_in(step)
    if past.min() < past.max():
        off = np.flatnonzero(past != pd.Series(past).mode()[0]).tolist()
        raise RidecastError(
            f"{cells.place(rows.index[off[0]])}: {rows[TIME].iloc[off[0]]} lies between the "
            f"table's steps of {spell(step)} ({counted(len(off), 'row')} in all). Steps must be "
            f"equal on the local clock, which months are not. To gather rows into steps, set "
            f"{option('step')}, and {option('duplicates')} to sum or mean"
        )
    require(
        settings.fills_zeros or usual in (step, None),
        f"{option('step')} is {spell(step)}, but the rows of {cells.name} are "
        f"{spell(usual or step)} apart",
    )
    limits.require_grid(len(rows[SERIES].cat.categories), rows[TIME].min(), rows[TIME].max(), step)
    return step


def with_zeros(
    rows: pd.DataFrame, step: timedelta, settings: DataSettings, findings: list[Finding]
) -> pd.DataFrame:
    """Every series at every step from the table's first time to its last target."""
    labelled = rows[TIME][rows[TARGET].notna()]
    grid = pd.Series(pd.date_range(rows[TIME].min(), labelled.max(), freq=step, unit="us"))
    is_absent = np.ones((len(rows[SERIES].cat.categories), len(grid)), bool)
    there = rows[(rows[TIME] <= grid.iloc[-1]) & ~rows[REPEAT]]
    is_absent[there[SERIES].cat.codes, (there[TIME] - grid[0]) // step] = False
    if settings.timezone and step <= HOUR:  # the hour that clocks skip did not happen
        is_absent &= localise(grid, settings.timezone, False).notna().to_numpy()
    series, steps = np.nonzero(is_absent)
    if not len(steps):
        return rows
    require(
        not settings.known,
        f"{option('known')} cannot go with zeros for absent rows: a known column would be empty "
        "just where the target is 0, and so give it away. Add those rows to the table",
    )
    findings += [Finding("zeros", len(steps), f"Took {counted(len(steps), 'empty step')} as 0.")]
    names = pd.Categorical.from_codes(series, rows[SERIES].cat.categories, ordered=True)
    zeros = {SERIES: names, TIME: grid.to_numpy()[steps], REPEAT: False, TARGET: 0.0}
    filled = pd.DataFrame(zeros).reindex(columns=rows.columns).astype(rows.dtypes)
    return in_order(pd.concat([rows, filled], ignore_index=True))
