"""Which steps train, validate and test, and which make each fold: one rule for every caller."""

import math

import numpy as np

from ridecast.base.durations import parse_duration
from ridecast.base.errors import RidecastError, require
from ridecast.base.settings import AUTO
from ridecast.data.panel import Panel

FOLD_WEEKS, FOLD_HORIZONS = 4, 4  # by default a fold is the longer of these,
FOLDS_IN_A_TABLE = 12  # unless the table is too short for this many
FOLDS_OF_VALIDATION = 2
FEWEST_TO_TRAIN_ON = 2  # times


def periods(panel: Panel) -> dict[str, range]:
    """Train, valid if any, and test. Test holds every fold, so validation never sees one."""
    split = panel.settings.split
    test = backtest_folds(panel)[0].start
    if split.test != AUTO:
        test = min(test, _start(panel, panel.end, split.test))
    valid = _start(panel, test, split.valid)
    if split.valid == AUTO:
        valid = _across_gaps(panel, valid, test)
    _require_training_rows(panel, valid)
    found = {"train": range(valid), "valid": range(valid, test), "test": range(test, panel.end)}
    if valid == test:
        del found["valid"]
    else:
        is_valid = (panel.labelled >= valid) & (panel.labelled < test)
        require(
            is_valid.any(),
            f"split.valid={split.valid} holds no rows: lengthen it, or set it to auto",
        )
    return found


def held_out(panel: Panel) -> range:
    """The newest steps, on which a model that is then refitted measures its errors."""
    start = _start(panel, panel.end, panel.settings.split.valid)
    if start == panel.end:
        start = _start(panel, panel.end, AUTO)
    start = _across_gaps(panel, start, panel.end)
    _require_training_rows(panel, start)
    return range(start, panel.end)


def backtest_folds(panel: Panel) -> list[range]:
    """The blocks that end with the table, oldest first. Unless told, they share the test period."""
    backtest, test = panel.settings.backtest, panel.settings.split.test
    count = backtest.folds
    if backtest.fold != AUTO:
        length = panel.grid.whole_steps(backtest.fold, "backtest.fold")
    elif test == AUTO:
        length = _usual_fold(panel)
    else:
        steps = panel.end - _start(panel, panel.end, test)
        count = min(count, steps)
        length = min(steps // count, _whole_horizons(panel, steps // count))
    first = panel.end - count * length
    valid = panel.settings.split.valid  # which the oldest fold holds out of its own past
    least = first - panel.delay - FOLDS_OF_VALIDATION * panel.horizon
    _require_training_rows(panel, least if valid in (AUTO, 0) else _start(panel, first, valid))
    return [range(start, start + length) for start in range(first, panel.end, length)]


def _across_gaps(panel: Panel, start: int, end: int) -> int:
    """Early enough for a period to be half full. A few rows after a gap would say little."""
    earlier = panel.labelled[panel.labelled < end]
    fewest = min(end - start, len(earlier) // 2) // 2
    if fewest and (short := start - int(earlier[-fewest])) > 0:
        start -= math.ceil(short / panel.horizon) * panel.horizon
    return start


def _usual_fold(panel: Panel) -> int:
    steps = max(FOLD_WEEKS * panel.grid.week, FOLD_HORIZONS * panel.horizon)
    return _whole_horizons(panel, min(steps, len(panel.labelled) // FOLDS_IN_A_TABLE))


def _whole_horizons(panel: Panel, steps: int) -> int:
    return max(steps // panel.horizon, 1) * panel.horizon


def _start(panel: Panel, end: int, length: int | str) -> int:
    """Of the period of this length that stops at `end`."""
    if length == AUTO:
        return end - FOLDS_OF_VALIDATION * _usual_fold(panel)
    if isinstance(length, str):
        return end - math.ceil(parse_duration(length) / panel.grid.step)
    earlier = panel.labelled[panel.labelled < end]
    if not length:
        return end
    return int(earlier[-length - 1]) + 1 if length < len(earlier) else len(earlier) - length


def _require_training_rows(panel: Panel, end: int) -> None:
    """Refuse a table with too few rows before the step `end`, which may lie before its start."""
    end -= panel.delay
    if (lacking := FEWEST_TO_TRAIN_ON - np.sum(panel.labelled < end) - min(end, 0)) <= 0:
        return
    settings, first, last = panel.settings, *panel.grid.times(panel.labelled[[0, -1]])
    lengths = {"split.valid": settings.split.valid, "split.test": settings.split.test}
    lengths |= {"backtest.fold": settings.backtest.fold}
    chosen = [f"{key}={value}" for key, value in lengths.items() if value not in (AUTO, 0)]
    chosen += ["the horizon"] if panel.horizon > 1 else []
    raise RidecastError(
        f"too few rows for the split: the {len(panel.labelled):,} times from {first} to {last} are "
        f"fewer than the {len(panel.labelled) + lacking:,} needed to train, and then to test "
        f"forecasts of {settings.forecast.horizon} on later rows. Add rows"
        + (f", or shorten {' or '.join(chosen)}" if chosen else "")
    )
