"""Names, intervals and spans of time as they are written in the page's sentences."""

import math
from collections.abc import Sequence
from datetime import datetime

import numpy as np

from ridecast.display.wording import Time, amount, day, day_and_time, period
from ridecast.nn import Array
from ridecast.series.grid import Grid

# What the baselines with a less obvious name are.
BASELINE_DEFINITIONS = {
    "weekly profile": "the mean of the same time in the last four weeks",
    "the seasonal naive forecast": "the value of one season earlier",
}


def decimals(values: Array) -> int:
    """Choose the decimals of exact figures: none if all are whole, and else at least two."""
    if (values == values.round()).all():
        return 0
    return max(2, 3 - math.floor(math.log10(np.abs(values).max())))


def interval(lower: float, upper: float) -> str:
    return f"{amount(lower)} to {amount(upper)}"


def signed(value: float) -> str:
    return f"+{amount(value)}" if value > 0 else amount(value)


def in_quotes(value: object) -> str:
    """Put a name or a category in quotation marks. A float is written without them."""
    return f"{value:.6g}" if isinstance(value, float) else f"\u201c{value}\u201d"


def listed(items: Sequence[str]) -> str:
    """Join items for a sentence: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def explained(baseline: str) -> str:
    """Return a baseline's title, with what it is in brackets unless the title says so."""
    return (
        f"{baseline} ({BASELINE_DEFINITIONS[baseline]})"
        if baseline in BASELINE_DEFINITIONS
        else baseline
    )


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def step_noun(grid: Grid) -> str:
    """Name the length of a step so that it can follow "per": hour, month, or 15 minutes."""
    return grid.in_words(1).removeprefix("1 ")


def span_name(first: datetime, last: datetime, grid: Grid) -> str:
    """Name a run of steps by its dates, and by its times too unless it fills those days."""
    before, after = grid.times(grid.floor([first, last]) + np.array([-1, 1]))
    is_one_day = first.date() == last.date() and not grid.months
    if not grid.is_subdaily or (before.date() < first.date() and last.date() < after.date()):
        return day(first) if is_one_day else period(first, last, grid)
    end = day_and_time(last, grid)
    return f"{day_and_time(first, grid)} to {end.partition(', ')[2] if is_one_day else end}"


def during(first: Time, last: Time, grid: Grid) -> str:
    """Write a range of dates for a sentence: "from 1 May 2024 to 7 May 2024", "on 1 May 2024"."""
    dates = period(first, last, grid)
    return f"{'from' if ' to ' in dates else 'in' if grid.months else 'on'} {dates}"
