"""Dividing the steps into training, validation and test periods, and into backtest folds."""

import math

import numpy as np

from ridecast.series.panel import Panel
from ridecast.series.table import Table
from ridecast.settings.errors import RidecastError, require
from ridecast.settings.run import AUTO, Settings
from ridecast.settings.spans import parse_span

FOLD_WEEKS, FOLD_HORIZONS = 4, 4  # by default a fold is the longer of these,
FOLDS_IN_A_TABLE = 12  # unless the table is too short for this many
FOLDS_OF_VALIDATION = 2
MOST_HELD_OUT, MOST_TESTED = 1 / 3, 1 / 2  # by default: of the steps so far, and of the table
FEWEST_TO_TRAIN_ON = 2  # times
FEWEST_TO_FIT, FEWEST_TO_TEST = 4, 3  # times, or half a horizon if that is more


def to_panel(table: Table, settings: Settings) -> Panel:
    """Return the table as a Panel, with the horizon and the delay of the settings."""
    horizon = table.grid.whole_steps(settings.forecast.horizon, "forecast.horizon")
    return Panel(table, horizon, table.grid.whole_steps(settings.forecast.delay, "forecast.delay"))


def split_periods(panel: Panel, settings: Settings) -> dict[str, range]:
    """Return the training, validation (if any) and test periods. The test period has all folds."""
    split = settings.split
    test = backtest_folds(panel, settings)[0].start
    if split.test != AUTO:
        test = min(test, _start(panel, panel.end, split.test))
    valid = _start(panel, test, split.valid)
    if split.valid == AUTO:
        valid = _across_gaps(panel, valid, test)
    _require_training_rows(panel, valid, settings)
    periods = {"train": range(valid), "valid": range(valid, test), "test": range(test, panel.end)}
    if valid == test:
        del periods["valid"]
    else:
        require(
            ((panel.observed >= valid) & (panel.observed < test)).any(),
            f"split.valid={split.valid} holds no rows: lengthen it, or set it to auto",
        )
    return periods


def holdout_period(panel: Panel, settings: Settings) -> range:
    """Return the newest steps, which are held out for calibration before the final refit."""
    _require_times(panel, _fewest_to_fit(panel), settings)
    start = _start(panel, panel.end, settings.split.valid)
    if start == panel.end:
        start = _start(panel, panel.end, AUTO)
    start = _across_gaps(panel, start, panel.end)
    _require_training_rows(panel, start, settings)
    return range(start, panel.end)


def backtest_folds(panel: Panel, settings: Settings) -> list[range]:
    """Return the backtest's folds, oldest first. By default they divide up the test period."""
    backtest, test, valid = settings.backtest, settings.split.test, settings.split.valid
    count = backtest.folds
    if backtest.fold != AUTO:
        length = panel.grid.whole_steps(backtest.fold, "backtest.fold")
    elif test == AUTO:
        fewest = _fewest_to_fit(panel) + panel.delay
        _require_times(panel, fewest + max(FEWEST_TO_TEST, panel.horizon // 2), settings)
        most = min(int(MOST_TESTED * len(panel.observed)), len(panel.observed) - fewest)
        length = min(_fitted_to(panel, _usual_fold(panel), panel.end), most)
        count = min(count, most // length)
    else:
        steps = panel.end - _start(panel, panel.end, test)
        count = min(count, steps)
        length = min(steps // count, _whole_horizons(panel, steps // count))
    first = panel.end - count * length
    # The oldest fold must have room for a holdout period in its own past.
    holdout = _start(panel, first - panel.delay, valid or AUTO)
    _require_training_rows(panel, holdout, settings)
    return [range(start, start + length) for start in range(first, panel.end, length)]


def _across_gaps(panel: Panel, start: int, end: int) -> int:
    """Move a period's start back, by whole horizons, until gaps leave it enough observations."""
    earlier = panel.observed[panel.observed < end]
    fewest = min(end - start, len(earlier) // 2) // 2
    if fewest and (short := start - int(earlier[-fewest])) > 0:
        start -= math.ceil(short / panel.horizon) * panel.horizon
    return start


def _usual_fold(panel: Panel) -> int:
    steps = max(FOLD_WEEKS * panel.grid.week, FOLD_HORIZONS * panel.horizon)
    return _whole_horizons(panel, min(steps, len(panel.observed) // FOLDS_IN_A_TABLE))


def _fewest_to_fit(panel: Panel) -> int:
    return max(FEWEST_TO_FIT, panel.horizon // 2) + panel.delay


def _fitted_to(panel: Panel, steps: int, end: int) -> int:
    """Shorten a period to a third of the times before `end`: in whole horizons, if one fits."""
    most = max(int(MOST_HELD_OUT * np.sum(panel.observed < end - panel.delay)), 1)
    return min(steps, most, _whole_horizons(panel, most))


def _whole_horizons(panel: Panel, steps: int) -> int:
    return max(steps // panel.horizon, 1) * panel.horizon


def _start(panel: Panel, end: int, length: int | str) -> int:
    """Return the start of the period that has this length and stops before the step `end`."""
    if length == AUTO:
        return end - _fitted_to(panel, FOLDS_OF_VALIDATION * _usual_fold(panel), end)
    if isinstance(length, str) and panel.grid.months:
        return end - panel.grid.whole_steps(length, "a length in split")
    if isinstance(length, str):
        return end - math.ceil(panel.grid.steps_per(parse_span(length)))
    earlier = panel.observed[panel.observed < end]
    if not length:
        return end
    return int(earlier[-length - 1]) + 1 if length < len(earlier) else len(earlier) - length


def _require_training_rows(panel: Panel, end: int, settings: Settings) -> None:
    """Refuse a table with too few rows before the step `end`, which may lie before its start."""
    end -= panel.delay
    lacking = FEWEST_TO_TRAIN_ON - int(np.sum(panel.observed < end)) - min(end, 0)
    _require_times(panel, len(panel.observed) + lacking, settings)


def _require_times(panel: Panel, needed: int, settings: Settings) -> None:
    if len(panel.observed) >= needed:
        return
    first, last = panel.grid.times(panel.observed[[0, -1]])
    lengths = {"split.valid": settings.split.valid, "split.test": settings.split.test}
    lengths |= {"backtest.fold": settings.backtest.fold}
    chosen = [f"{key}={value}" for key, value in lengths.items() if value not in (AUTO, 0)]
    chosen += ["the horizon"] if panel.horizon > 1 else []
    raise RidecastError(
        f"too few rows for the split: the {len(panel.observed):,} times from {first} to {last} are "
        f"fewer than the {needed:,} needed to train, and then to test "
        f"forecasts of {settings.forecast.horizon} on later rows. Add rows"
        + (f", or shorten {' or '.join(chosen)}" if chosen else "")
    )
