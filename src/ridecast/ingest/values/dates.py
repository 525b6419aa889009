"""Parsing dates as people write them, and finding out whether the day or month comes first."""

import numpy as np
import pandas as pd

from ridecast.series.months import are_first_or_last_days, month_numbers
from ridecast.series.steps import MOSTLY
from ridecast.settings.errors import RidecastError, option

GAP = "[-/., 年月년월]+"
PART = r"(?:\d{1,4}(?:st|nd|rd|th)?|[a-z]{3,9})"
DATE = rf"\d{{8}}|{PART}{GAP}{PART}{GAP}{PART}"

UNAMBIGUOUS = ["%Y %m %d", "%Y%m%d", "%Y %b %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%b %d %y"]
ORDERS = {
    "day-first": ["%d %m %Y", "%d %m %y"],
    "month-first": ["%m %d %Y", "%m %d %y"],
    "year-first": ["%y %m %d"],
}
NEEDS_ORDER = rf"\d\d?{GAP}\d\d?{GAP}\d+"


def to_dates(text: pd.Series, order: str) -> pd.Series:
    """Parse dates, with NaT where a text is not one or is not written like most of the others.

    Mixed formats signal damage: a spreadsheet may convert 01/02 wrongly and leave 13/02 as text.
    """
    needs_order = text.str.fullmatch(NEEDS_ORDER)
    is_usual = needs_order.sum() > (~needs_order & (text != "")).sum()
    return _parse(text.where(needs_order == is_usual), ORDERS[order] if is_usual else UNAMBIGUOUS)


def date_order(text: pd.Series, column: str) -> str:
    """Return the order, such as day-first, that parses the most dates, or "" if none needs one."""
    if text.empty or (text := text[text.str.fullmatch(NEEDS_ORDER)].drop_duplicates()).empty:
        return ""
    readings = {order: _parse(text, formats) for order, formats in ORDERS.items()}
    most = max(dates.count() for dates in readings.values())
    readings = {order: dates for order, dates in readings.items() if dates.count() == most}
    # Read the other way, the firsts of a year's months are twelve days of January.
    readings = {order: dates for order, dates in readings.items() if _are_months(dates)} or readings
    # Any 31/01/24 could be in 2031. Consider that only if it puts the dates closer together.
    spans = {order: dates.max() - dates.min() for order, dates in readings.items()}
    if any(span <= spans.get("year-first", span) for o, span in spans.items() if o != "year-first"):
        readings.pop("year-first", None)
    (order, dates), *others = readings.items()
    for other, rival in others:
        if not dates.equals(rival):
            raise RidecastError(
                f"column {column!r}: {text[dates != rival].iloc[0]!r} may be {order} or {other}, "
                f"and no other date settles it: set {option('dates')} to one of those"
            )
    return order


def _are_months(dates: pd.Series) -> bool:
    """Whether dates are first or last days of evenly spaced months, over more than a year."""
    times = np.unique(dates.dropna())
    if len(times) < 3 or not are_first_or_last_days(times):
        return False
    apart = np.diff(month_numbers(times))
    return bool(apart.sum() >= 12 and np.mean(apart == apart.min()) >= MOSTLY and apart.min())


def _parse(text: pd.Series, formats: list[str]) -> pd.Series:
    spaced = text.str.replace(GAP, " ", regex=True)
    spaced = spaced.str.replace(r"(\d)[a-z]{2}|([a-z]{3})[a-z]+", r"\1\2", regex=True)
    dates = pd.Series(pd.NaT, text.index, "datetime64[us]")
    for layout in formats:
        dates = dates.fillna(pd.to_datetime(spaced[dates.isna()], format=layout, errors="coerce"))
    return dates
