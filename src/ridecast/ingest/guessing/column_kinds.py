"""Guessing what a column holds: numbers, categories, demand, or nothing of use."""

import re

import numpy as np
import pandas as pd

from ridecast.ingest.cells import NO_NUMBER, NO_VALUE, SAMPLE_ROWS, Cells, sample_positions
from ridecast.ingest.guessing.time_columns import YEARS, is_another_time
from ridecast.ingest.row_times import MONTHS
from ridecast.ingest.values.numbers import looks_numeric
from ridecast.ingest.values.text import bare_text, words
from ridecast.settings.errors import RidecastError

IDENTIFIER = {"id", "uuid", "guid", "key"}
MAX_GUESSED_LEVELS = 200
FORECAST_OR_PLANNED = re.compile(
    "temp|hum|wind|rain|snow|precip|cloud|weather|visib|solar|sun|dew|pressure|holiday|work|season|"
    "school|event|promo|price|discount|open|closed|function|forecast|plan|capacity|^(t|rh)$"
)


def is_named_as_planned(name: str) -> bool:
    """Whether a column's name is that of something people plan or forecast, such as a price."""
    return bool(FORECAST_OR_PLANNED.search(name.lower()))


def is_identifier(name: str) -> bool:
    return bool({*words(name)[-1:], *words(name)[:1]} & IDENTIFIER)


def is_number(cells: Cells, name: str) -> bool:
    """Whether at least half of a column's distinct values are numbers, whatever the rest are."""
    text = cells.sample(name).drop_duplicates()
    text = text[~bare_text(text).isin(NO_VALUE + NO_NUMBER + cells.missing)]
    return bool(2 * looks_numeric(text).sum() >= len(text))


def is_row_counter(cells: Cells, name: str) -> bool:
    """Whether a column is a row number: it rises by 1, or is unique integers with few gaps."""
    values = cells.numbers(name)
    some = pd.Series(values[sample_positions(len(cells))]).dropna()
    if len(some) < 10 or (some % 1).any():
        return False
    goes_by_one = np.mean(np.diff(values[:SAMPLE_ROWS]) == 1) > 0.99
    return bool(goes_by_one or (some.is_unique and some.max() - some.min() < 1.2 * len(cells)))


def why_unused(cells: Cells, name: str, clock: pd.Series, series: np.ndarray) -> str:
    """Return the reason why a column is of no use as a covariate, or "" if it may be one."""
    if is_identifier(name):
        return "an identifier"
    if cells.sample(name).empty:
        return "empty"
    if is_another_time(cells, name, clock):
        return "another time"
    values: np.ndarray
    if is_number(cells, name):
        try:
            values = cells.checked_numbers(name, clock.notna().to_numpy())
        except RidecastError as error:
            return str(error)
        if is_row_counter(cells, name):
            return "a row counter"
    else:
        levels = cells.levels(name).cat
        if len(levels.categories) > min(MAX_GUESSED_LEVELS, max(len(cells) / 2, 2)):
            return f"text with {len(levels.categories):,} different values"
        values = levels.codes.to_numpy()
    if clock.hasnans:  # a row of units or totals is no part of the table
        values, series = values[clock.notna()], series[clock.notna()]
        clock = clock.dropna()
    if _is_constant(values[:SAMPLE_ROWS], series[:SAMPLE_ROWS]) and _is_constant(values, series):
        return "the same throughout a series"
    return "says what the time says" if _is_calendar(values, clock) else ""


def may_be_demand(cells: Cells, name: str, clock: pd.Series) -> bool:
    if not is_number(cells, name) or is_row_counter(cells, name):
        return False
    is_named_as_date = " ".join(words(name)) in YEARS | MONTHS
    return not (is_named_as_date or _is_calendar(cells.numbers(name), clock))


def _is_constant(values: np.ndarray, series: np.ndarray) -> bool:
    """Whether each series has a single value throughout."""
    one_of_each = np.empty(int(series.max()) + 2)  # the last is for -1, which is no series
    one_of_each[series] = values
    return np.array_equal(one_of_each[series], values, equal_nan=True)


def _is_calendar(column: np.ndarray, clock: pd.Series) -> bool:
    """Whether a column maps one to one onto a part of the time, such as the month or the hour."""
    times = clock.iloc[some := sample_positions(len(clock))]
    values = pd.Series(column[some], times.index)[times.notna()]
    if not 1 < (count := values.nunique()) <= 60:
        return False
    time = times.dropna().dt
    return any(
        part.nunique() == count == values.groupby([part, values]).ngroups
        for part in (time.year, time.month, time.day, time.day_of_week, time.hour, time.minute)
    )
