"""Finding what looks wrong in a table: gaps, outliers, stuck values. Nothing here changes it."""

from collections.abc import Iterator
from datetime import timedelta

import numpy as np
import pandas as pd

from ridecast.nn import Array
from ridecast.series.grid import Grid
from ridecast.series.leakage import leaking_columns
from ridecast.series.rows import TARGET, Finding, continues_series, times_of
from ridecast.series.table import Table
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import FLAGS, RidecastError, counted, option, quoted, some

SAMPLE = 100_000
FAR = 3  # times the range of the other values
STUCK_FOR, STUCK_STEPS = timedelta(hours=18), 7  # whichever is longer
RARE = 0.05  # of the targets, for negative ones to stand out
FEWEST_MARKERS = 3


def review(checked: Table, settings: DataSettings) -> Iterator[Finding]:
    table, grid = checked.rows, checked.grid
    yield from _on_gaps(table, grid)
    yield from _on_blanks(table)
    is_continued = continues_series(table)
    marked: dict[float, dict[str, int]] = {}
    for name in (TARGET, *settings.numbers):
        column = table[name]
        if (value := marker(column.to_numpy())) is not None:
            marked.setdefault(value, {})[_title(column)] = int((column == value).sum())
            column = column.where(column != value)
        yield from _on_outliers(column)
        if not (name == TARGET and checked.absent != "unknown"):
            yield from _on_stuck_values(column, is_continued, grid)
    for value, counts in marked.items():
        count = sum(counts.values())
        text = f"{value:g} stands apart in {counted(count, 'cell')} ({some(counts)}). "
        text += f"If it means no value, name it with {option('missing')}."
        yield Finding("marker", count, text)
    is_negative = (table[TARGET] < 0).to_numpy()
    if 0 < (count := int(is_negative.sum())) <= RARE * len(table):
        text = f"The target is below 0 in {counted(count, 'row')}, first "
        yield Finding("negative", count, f"{text}{_where(table, is_negative.argmax())}.")
    if names := leaking_columns(table, settings.numbers, settings):
        text = f"The target follows from {quoted(names)}: do not name that as known in advance."
        yield Finding("giveaway", len(names), text)


def refuse_marker(table: Table, settings: DataSettings) -> None:
    """Refuse to learn from a target in which a value such as -200 may stand for no value."""
    if settings.missing or (value := marker(table.rows[TARGET].to_numpy())) is None:
        return
    say = "give --missing {}" if "missing" in FLAGS.get() else "set data.missing to {}"
    raise RidecastError(
        f"the target is often {value:g}, apart from all its other values: "
        f"{say.format(f'{value:g}')} if that means no value, or {say.format('NA')} if it is real"
    )


def marker(values: Array) -> float | None:
    """Find a likely missing-value code, such as -200 or 9999: a recurring, far extreme."""
    distinct, counts = np.unique(_sample(values), return_counts=True)
    if len(distinct) < 10:
        return None
    low, high = _usual_range(distinct)
    is_lone_negative = distinct[1] >= 0 and distinct[0] < -10 * np.diff(distinct).min()
    is_low = distinct[0] < min(low, 0) or is_lone_negative
    if is_low and counts[0] >= FEWEST_MARKERS and distinct[0] % 1 == 0:
        return float(distinct[0])
    is_nines = not f"{distinct[-1]:.10g}".strip("9.")
    is_high = is_nines and distinct[-1] > high and counts[-1] >= FEWEST_MARKERS
    return float(distinct[-1]) if is_high else None


def _on_gaps(table: pd.DataFrame, grid: Grid) -> Iterator[Finding]:
    absent = np.diff(grid.floor(times_of(table)))
    absent -= 1
    absent[(absent < 0) | ~continues_series(table)] = 0
    if count := int(absent.sum()):
        text = f"{counted(count, 'step')} without a row, in {counted((absent > 0).sum(), 'gap')}. "
        text += f"The longest has {absent.max():,}, after {_where(table, absent.argmax())}."
        if count > len(table) / 10 and not (table[TARGET] == 0).any():
            text += f" If they mean 0, set {option('absent')} to zero."
        yield Finding("gaps", count, text)


def _on_blanks(table: pd.DataFrame) -> Iterator[Finding]:
    blanks = len(table) - table.count()
    if count := int(blanks.pop(TARGET)):
        text = f"{counted(count, 'row')} without a target, which are not learned from or scored."
        yield Finding("no_target", count, text)
    for name, count in blanks[blanks > 0].items():
        yield Finding("no_value", count, f"{name!r} has no value in {counted(count, 'row')}.")


def _on_outliers(column: pd.Series) -> Iterator[Finding]:
    values = column.to_numpy()
    distinct = np.unique(_sample(values))
    low, high = _usual_range(distinct) if len(distinct) >= 10 else (-np.inf, np.inf)
    if len(odd := np.flatnonzero((values < low) | (values > high))):
        text = f"{_title(column)} is far from its other values in {counted(len(odd), 'row')}, "
        text += f"first {values[odd[0]]:g} at {_where(column, odd[0])}."
        yield Finding("outliers", len(odd), text)


def _on_stuck_values(column: pd.Series, is_continued: np.ndarray, grid: Grid) -> Iterator[Finding]:
    """Report long runs of one value, but only in a column that mostly changes, unlike rain."""
    values = column.to_numpy()
    repeats = (values[1:] == values[:-1]) & is_continued
    if 2 * repeats.sum() > column.count():
        return
    starts, stops = np.flatnonzero(np.diff(repeats, prepend=False, append=False)).reshape(-1, 2).T
    lengths = stops - starts + 1
    if count := int(lengths[lengths >= max(grid.steps_per(STUCK_FOR), STUCK_STEPS)].sum()):
        longest = starts[lengths.argmax()]
        text = f"{_title(column)} is stuck in {counted(count, 'row')}, longest at "
        text += f"{values[longest]:g} for {lengths.max():,} steps from {_where(column, longest)}."
        yield Finding("stuck", count, text)


def _sample(values: Array) -> Array:
    if len(values) > SAMPLE:
        values = values[np.random.default_rng(0).integers(len(values), size=SAMPLE)]
    return np.asarray(values[~np.isnan(values)])


def _usual_range(distinct: Array) -> tuple[float, float]:
    """Return the range beyond which a value is an outlier. Each distinct value counts once."""
    margin = max(len(distinct) // 100, 1)
    low, high = distinct[margin], distinct[-1 - margin]
    return low - FAR * (high - low), high + FAR * (high - low)


def _title(column: pd.Series) -> str:
    return "The target" if column.name == TARGET else repr(column.name)


def _where(table: pd.DataFrame | pd.Series, place: np.intp) -> str:
    series, time = table.index[int(place)]
    is_one = table.index[0][0] == table.index[-1][0]
    return f"{time}" if is_one else f"{time} in {series!r}"
