"""Rows on a grid of equal steps."""

from datetime import timedelta

import numpy as np
import pandas as pd

from ridecast.base.data_settings import DataSettings
from ridecast.base.durations import parse_duration, spell
from ridecast.base.errors import RidecastError, require
from ridecast.data import limits
from ridecast.data.clock import DAY, HOUR, localise, ticks_in, usual_distance
from ridecast.data.findings import Finding, counted, option
from ridecast.data.reading.cells import Cells
from ridecast.data.table import REPEAT, SERIES, TARGET, TIME, in_order, series_codes, ticks

MONDAY = pd.Timestamp("2001-01-01")  # where steps start: on the hour, at midnight, on a Monday
STRAY_SHARE, STRAY_GAP = 0.05, 300 * DAY


def refuse_strays(rows: pd.DataFrame, cells: Cells) -> None:
    """A few times that lie years from the rest, and twice as far as those span, are mistyped.

    The forecast would start from there, and the grid would have to reach it.
    """
    days = ticks(rows) // ticks_in(DAY)
    days -= days.min()
    counts = np.bincount(days)
    used = np.flatnonzero(counts)
    so_far, few = counts[used].cumsum(), max(STRAY_SHARE * len(rows), 1)
    first, last = so_far.searchsorted([few, len(rows) - few - 1], "right").clip(max=len(used) - 1)
    far = max(STRAY_GAP.days, 2 * (used[last] - used[first]))
    for gap in np.flatnonzero(np.diff(used) > far):
        if gap < first or gap >= last:
            stray = int(np.argmax(days == used[gap + (gap >= last)]))
            raise RidecastError(
                f"{cells.place(rows.index[stray])}: {rows[TIME].iloc[stray]} lies "
                f"{np.diff(used)[gap]:,} days from the other times: correct its year, or remove it"
            )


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
        off = np.flatnonzero(past != pd.Series(past).mode()[0])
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
