"""Checking that the rows' times have no far outliers, and lie on a grid of equal steps."""

import numpy as np
import pandas as pd

from ridecast.series.checks.zeros import meaning_of_absent
from ridecast.series.grid import DAY, HOUR, WEEK, Grid, Mask, MonthGrid
from ridecast.series.limits import require_grid
from ridecast.series.rows import SERIES, TIME, Finding, Source, series_codes
from ridecast.series.steps import coarsest_grid, infer_grid, months_apart
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import RidecastError, counted, option, require
from ridecast.settings.spans import MONTH, spell

MANY_OFF_GRID = 0.2  # of the rows. Fewer are mistakes, and no sign of a finer step


def refuse_days_for_months(rows: pd.DataFrame, source: Source, settings: DataSettings) -> None:
    """Refuse a step such as 30d for a table of months, from which it would drift away."""
    if not settings.step or Grid.of(settings.step).months:
        return
    if (months := months_apart(rows[TIME])) and rows[TIME].nunique() > 2:
        raise RidecastError(
            f"{option('step')} is {settings.step}, but the rows of {source.name} are calendar "
            f"months apart: set it to {spell(months * MONTH)}"
        )


def without_stray_times(
    rows: pd.DataFrame, source: Source, settings: DataSettings, findings: list[Finding]
) -> pd.DataFrame:
    """Refuse far outlying times. In an event log, drop a few such events."""
    if settings.count_rows:  # each stray event would add weeks of zeros
        events = rows.index[_strays(rows, few=0.001 * len(rows), days=7, spans=0.25)]
        if len(events):
            text = f"Left out {counted(len(events), 'event')} far in time from the rest, first "
            findings += [Finding("stray_events", len(events), f"{text}{source.place(events[0])}.")]
            rows = rows.drop(events)
            rows = rows.assign(**{SERIES: rows[SERIES].cat.remove_unused_categories()})
    few = max(0.05 * len(rows), len(settings.target))
    strays = rows.iloc[_strays(rows, few, days=300, spans=2)]
    if len(strays) and months_apart(rows[TIME]) >= 12:  # a year is no gap
        strays = rows.iloc[_strays(rows, few, days=3000, spans=2)]
    if len(strays):
        raise RidecastError(
            f"{source.place(strays.index[0])}: {strays[TIME].iloc[0]} lies far from the other "
            f"times ({counted(strays.index.nunique(), 'such row')}): correct its year, or remove it"
        )
    return rows


def _strays(rows: pd.DataFrame, few: float, days: int, spans: float) -> np.ndarray:
    """Find up to `few` rows at either end that a long gap parts from the rest.

    The gap must exceed `days`, and `spans` times the period that the other rows cover.
    """
    dates = Grid.of(DAY).floor(rows[TIME])
    dates -= dates.min()
    counts = np.bincount(dates)
    used = np.flatnonzero(counts)
    middle = counts[used].cumsum().searchsorted([few, len(rows) - few - 1], "right")
    first, last = middle.clip(max=len(used) - 1)
    gaps = np.flatnonzero(np.diff(used) > max(days, spans * (used[last] - used[first])))
    start = gaps[gaps < first].max(initial=-1) + 1
    end = gaps[gaps >= last].min(initial=len(used) - 1)
    return np.flatnonzero((dates < used[start]) | (dates > used[end]))


def checked_grid(
    rows: pd.DataFrame, source: Source, settings: DataSettings, expected: Grid | None
) -> Grid | None:
    """Find the grid of sorted rows, and refuse times off it. None if no series has two rows.

    Its step is that of the settings; else the `expected` one, if the times fit it; else their own.
    """
    times, continues = rows[TIME].to_numpy(), np.diff(series_codes(rows)) == 0
    own = infer_grid(times, continues)

    def fits(grid: Grid) -> bool:
        if settings.fills_zeros or not own:
            return True
        if grid.months and not own.months:  # a few months may happen to be equally long
            return round(grid.steps_per(own.step)) == 1
        return grid.step == own.step or grid.step == coarsest_grid(times).step

    grid = own
    if settings.step:
        grid = Grid.of(settings.step)
    elif expected and fits(expected):
        grid = expected
    if not grid:
        return None
    grid = grid.dated_like(times)
    if len(off := _off_grid(times, continues, grid)):
        # A slow product's days have no usual distance, and markets may each have their own day.
        finer = coarsest_grid(times).dated_like(times)
        may_be_finer = not (settings.step or expected) and finer.steps_per(HOUR) <= 1
        may_be_finer &= len(off) >= MANY_OFF_GRID * len(rows)
        may_be_finer &= not len(_off_grid(times, continues, finer))
        are_markets = finer.is_daily and not np.diff(grid.divide(times)[1])[continues].any()
        is_sparse = may_be_finer and meaning_of_absent(rows, finer, settings) != "unknown"
        if not (is_sparse or (may_be_finer and are_markets)):
            raise _between_steps(rows.iloc[off], source, grid)
        grid = finer
    apart = f"the rows of {source.name} are {own} apart"
    require(fits(grid), f"{option('step')} is {grid}, but {apart}")
    grid = grid.starting_at(rows[TIME].min())
    require_grid(len(rows[SERIES].cat.categories), grid, grid.position(rows[TIME].max()) + 1)
    return grid


def on_moved_dates(rows: pd.DataFrame, source: Source, grid: Grid) -> list[Finding]:
    """Report the months that are dated near the table's usual day, and will be moved to it."""
    if not grid.months or (moved := rows[TIME][grid.divide(rows[TIME])[1] != 0]).empty:
        return []
    time = moved.iloc[0]
    text = f"Moved {counted(len(moved), 'row')} to the table's usual day of the month, first "
    text += f"{source.place(moved.index[0])}: {time} to {grid.time(grid.position(time))}."
    return [Finding("moved_dates", len(moved), text)]


def _off_grid(times: np.ndarray, continues: Mask, grid: Grid) -> np.ndarray:
    """Find the times that are not a whole number of steps from most of the others."""
    if isinstance(grid, MonthGrid):
        is_second = continues & (np.diff(grid.floor(times)) == 0)
        return np.flatnonzero(~grid.is_near_step(times) | np.append(False, is_second))
    _, into_step = grid.divide(times)
    if into_step.min() == into_step.max():
        return np.array([], np.intp)
    return np.flatnonzero(into_step != pd.Series(into_step).mode()[0])


def _between_steps(off: pd.DataFrame, source: Source, grid: Grid) -> RidecastError:
    advice = "Steps must be equal on the local clock: correct such times"
    # Gathering weeks would shift their dates, and add two into one.
    if grid.months or grid.steps_per(WEEK) > 1:
        advice += f" or, to gather the rows into steps, set {option('step')}, and "
        advice += f"{option('duplicates')} to sum or mean"
    return RidecastError(
        f"{source.place(off.index[0])}: {off[TIME].iloc[0]} lies between the table's steps of "
        f"{grid} ({counted(len(off), 'row')} in all). {advice}"
    )
