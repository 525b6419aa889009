"""The days on which the backtest missed most, each with what may explain it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ridecast.display.wording import amount, day_and_time
from ridecast.report.page.blocks import Block, Bullets, Text
from ridecast.report.page.causes import Cause, UnusualDay
from ridecast.report.page.words import in_quotes, step_noun
from ridecast.series.panel import Panel

WORST_DAYS, MOST_CAUSES = 5, 2
MOST_SERIES = 20  # in which a day's cause is sought
FEW_VALUES = 0.75  # of a usual day's


def worst_days(
    panel: Panel, country: str, columns: list[str], rows: pd.DataFrame, unit: str
) -> Iterator[Block]:
    """Rank the days of a backtest's `series`, `time`, `actual` and `forecast` by summed error.

    The country's holidays and the covariates in `columns` are tried as causes.
    """
    grid = panel.grid.by_day()
    noun = step_noun(grid) if grid.in_words(1).startswith("1 ") else "period"
    rows = rows.assign(
        error=(rows["actual"] - rows["forecast"]).abs(), day=grid.floor(rows["time"])
    )
    by_day = rows.groupby("day")
    sums, usual_rows = by_day["error"].sum(), by_day.size().median()
    worst = sums[sums > 0].nlargest(min(WORST_DAYS, len(sums) // 2))
    if worst.empty:
        return
    items, can_explain = [], bool(columns or (country and not grid.months))
    for day in worst.index:
        own = by_day.get_group(day)
        sentences = [*_errors(own, unit)]
        sentences += _explanation(panel, country, columns, own, noun) if can_explain else []
        if len(own) < FEW_VALUES * usual_rows:
            sentences += [f"It has only {len(own):,} of the usual {usual_rows:,.0f} values."]
        items += [(day_and_time(grid.time(day), grid), " ".join(sentences))]
    yield Text(f"The worst {noun}s", "h3")
    text = f"Of {len(sums):,} {noun}s, these hold {worst.sum() / sums.sum():.0%} of all the error. "
    if can_explain:
        text += f"A holiday or a column is named only if demand was also unusual on other {noun}s "
        text += "like it, or if there was none like it. That is a hint, and no proof of a cause."
    else:
        text += "The table has no further column, such as the weather, that could explain them."
    yield Text(text)
    yield Bullets(items)


def _errors(rows: pd.DataFrame, unit: str) -> Iterator[str]:
    error = f"{amount(rows['error'].sum())} {unit}"
    yield f"Its errors add up to {error}." if len(rows) > 1 else f"It was off by {error}."
    forecast, actual = (amount(rows[name].sum()) for name in ("forecast", "actual"))
    yield f"The forecast was {forecast}{' in all' * (len(rows) > 1)}, and the actual {actual}."
    sums = rows.groupby("series")["error"].sum()
    if len(sums) > 1 and (share := sums.max() / sums.sum()) > max(0.5, 1.5 / len(sums)):
        yield f"{in_quotes(sums.idxmax())} has {share:.0%} of the error."


def _explanation(
    panel: Panel, country: str, columns: list[str], rows: pd.DataFrame, noun: str
) -> Iterator[str]:
    """Explain one day's miss, in the series that hold most of it."""
    errors = rows.groupby("series")["error"].sum().nlargest(MOST_SERIES)
    names = errors.index[errors.cumsum() - errors < rows["error"].sum() * 2 / 3]
    rows, day = rows[rows["series"].isin(names)], int(rows["day"].iloc[0])
    surprise = (rows["actual"] - rows["forecast"]).sum()
    if abs(surprise) < rows["error"].sum() / 2:
        yield "The errors went both ways."
        return
    series = np.sort(pd.Index(panel.series).get_indexer(names))
    unusual = UnusualDay(panel.select(series), day, country)
    deviation = unusual.deviation
    # If the miss and the deviation disagree, the forecast was unusual, and not the demand.
    causes = unusual.causes(columns)[:MOST_CAUSES] if surprise * deviation > 0 else []
    if not causes:
        yield "No cause was found."
        return
    where = " in the series that missed most" if len(panel.series) > 1 else ""
    yield f"Demand{where} was {_against_usual(deviation)}."
    yield from (_evidence(cause, noun) for cause in causes)


def _evidence(cause: Cause, noun: str) -> str:
    if not cause.others:
        return f"{cause.text}, and the table has no other {noun} like it."
    others = (
        f"{cause.others:,} other such {noun}s" if cause.others > 1 else f"one other such {noun}"
    )
    typically = " typically" if cause.others > 1 else ""
    return f"{cause.text}: on {others} demand was{typically} {_against_usual(cause.effect)}."


def _against_usual(deviation: float) -> str:
    return f"{abs(deviation):.0%} {'above' if deviation > 0 else 'below'} the usual"
