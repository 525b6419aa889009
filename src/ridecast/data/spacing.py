"""Rows on a grid of equal steps."""

from datetime import timedelta

import numpy as np
import pandas as pd

from ridecast.base.data_settings import DataSettings
from ridecast.base.durations import parse_duration, spell
from ridecast.base.errors import RidecastError, require
from ridecast.data import limits
from ridecast.data.clock import DAY, HOUR, MONDAY, WEEK, ticks_in
from ridecast.data.findings import Finding, counted, option
from ridecast.data.reading.cells import Cells
from ridecast.data.steps import are_months, infer_step, longest_step
from ridecast.data.table import REPEAT, SERIES, TIME, series_codes, ticks
from ridecast.data.zeros import absent_means_zero

MANY_OFF_GRID = 0.2  # of the rows. Fewer are mistakes, and no sign of a finer step


def refuse_months(rows: pd.DataFrame, cells: Cells) -> None:
    require(
        not are_months(rows[TIME]),
        f"{cells.name} has a row for each month, quarter or year. Steps must be of equal length, "
        "which months are not: export the table by week or by day",
    )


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


def gathered(rows: pd.DataFrame, step: timedelta) -> pd.DataFrame:
    """Each row at the start of its step, unless all are whole steps apart as they are."""
    past = (rows[TIME] - MONDAY).to_numpy() % np.timedelta64(step)
    if past.min() == past.max():
        return rows
    return rows.assign(**{TIME: rows[TIME] - past, REPEAT: rows[REPEAT] & (step <= HOUR)})


def checked_step(
    rows: pd.DataFrame, cells: Cells, settings: DataSettings, expected: timedelta | None
) -> timedelta | None:
    """The table's step, on whose grid all times must lie. None if no series has two rows.

    That is the step of the settings; else the `expected` one, if the times fit it; else their own.
    """
    times = ticks(rows)
    own = infer_step(times, np.diff(series_codes(rows)) == 0)

    def fits(step: timedelta) -> bool:
        return settings.fills_zeros or own in (step, None) or longest_step(times) == step

    step = own
    if settings.step:
        step = parse_duration(settings.step)
    elif expected and fits(expected):
        step = expected
    if not step:
        return None
    if len(off := _off_grid(times, step)):
        # The days on which a slow product sold have no usual distance.
        finer = longest_step(times)
        may_be_finer = not (settings.step or expected) and finer >= HOUR
        if not (
            may_be_finer
            and len(off) >= MANY_OFF_GRID * len(rows)
            and absent_means_zero(rows, finer, settings)
        ):
            raise _between_steps(rows, cells, off, step)
        step = finer
    require(
        fits(step),
        f"{option('step')} is {spell(step)}, but the rows of {cells.name} are "
        f"{spell(own or step)} apart",
    )
    limits.require_grid(len(rows[SERIES].cat.categories), rows[TIME].min(), rows[TIME].max(), step)
    return step


def _off_grid(times: np.ndarray, step: timedelta) -> list[int]:
    past = times % ticks_in(step)
    if past.min() == past.max():
        return []
    return list(np.flatnonzero(past != pd.Series(past).mode()[0]))


def _between_steps(
    rows: pd.DataFrame, cells: Cells, off: list[int], step: timedelta
) -> RidecastError:
    advice = "Steps must be equal on the local clock: correct such times"
    if step < WEEK:  # gathering longer periods would shift their dates, and add two into one
        advice += f" or, to gather the rows into steps, set {option('step')}, and "
        advice += f"{option('duplicates')} to sum or mean"
    return RidecastError(
        f"{cells.place(rows.index[off[0]])}: {rows[TIME].iloc[off[0]]} lies between the table's "
        f"steps of {spell(step)} ({counted(len(off), 'row')} in all). {advice}"
    )
