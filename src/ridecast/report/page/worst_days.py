"""The backtest's worst days, and what the table shows to have been unusual about them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ridecast.features.calendar import Calendar
from ridecast.report.page.blocks import Block, Heading, Items, Text
from ridecast.report.page.pipeline_outputs import Evidence
from ridecast.report.page.words import amount, day, named
from ridecast.series.grid import DAY
from ridecast.series.panel import Panel
from ridecast.series.rows import times_of
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import counted

DAYS, MOST_COVARIATES = 5, 2
USUAL_DAYS = 28  # before it, to compare a day with
UNUSUAL = 0.1  # the share of those days that may lie further out
COMMON, RARE = (
    0.25,
    3,
)  # a level is unusual in this share of a day, if that is so many times its own
NEARBY = {0: "It was", 1: "It came before", -1: "It came after"}


def worst_days(evidence: Evidence) -> list[Block]:
    rows, panel = evidence.scored, evidence.panel
    by_day = rows.groupby(rows["time"].dt.normalize())
    errors, usual_rows = by_day["error"].sum(), by_day.size().median()
    if not errors.any():
        return []
    worst, holidays = (
        errors.nlargest(DAYS),
        Calendar.of(panel, evidence.settings.data.country).holidays,
    )
    items = []
    for date in pd.DatetimeIndex(worst.index[worst > 0]):
        own = by_day.get_group(date)
        remarks = [
            f"{text} the public holiday {named(holidays[near])}."
            for offset, text in NEARBY.items()
            if (near := (date + offset * DAY).date()) in holidays
        ][:1]
        remarks += _on_covariates(
            panel, evidence.settings.data, list(evidence.drivers.shuffled_mae), date
        )
        if len(own) < 0.75 * usual_rows:
            remarks += [f"It has only {len(own):,} of the usual {usual_rows:,.0f} values."]
        remarks = remarks or ["Nothing in the table sets it apart."]
        items += [(day(date), " ".join([*_on_error(own), *remarks]))]
    share = worst.sum() / errors.sum()
    text = f"Of {counted(len(errors), 'date')}, these have {share:.0%} of all the error."
    return [Heading("The worst days"), Text(text), Items(items)]


def _on_error(rows: pd.DataFrame) -> Iterator[str]:
    yield (
        f"The forecast averaged {amount(rows['forecast'].mean())} and the actual "
        f"{amount(rows['actual'].mean())}, with an error of {amount(rows['error'].mean())}."
    )
    errors = rows.groupby("series")["error"].sum()
    if len(errors) > 1 and (share := errors.max() / errors.sum()) > max(0.5, 1.5 / len(errors)):
        yield f"{errors.idxmax()} has {share:.0%} of it."


def _on_covariates(
    panel: Panel, data: DataSettings, by_importance: list[str], date: pd.Timestamp
) -> list[str]:
    times = times_of(panel.rows)
    start = date - USUAL_DAYS * max(panel.grid.step, DAY)
    rows = panel.rows[(times >= start) & (times < date + DAY)]
    days = times_of(rows).normalize()
    remarks: list[str] = []
    for name in dict.fromkeys([*by_importance, *data.covariates]):
        if name in data.numbers and rows[name].nunique() > 2:
            remarks += _on_number(name, rows[name].groupby(days).mean(), date)
        elif name in data.covariates:
            remarks += _on_levels(name, rows[name][days == date], rows[name][days < date])
    return remarks[:MOST_COVARIATES]


def _on_number(name: str, means: pd.Series, date: pd.Timestamp) -> Iterator[str]:
    """Above or below nearly all days before, which suits mostly-0 rain as well as temperature."""
    own, before = means.get(date, np.nan), means[means.index < date].dropna()
    if own < before.quantile(UNUSUAL) or own > before.quantile(1 - UNUSUAL):
        yield f"{named(name)} averaged {amount(own)}, against {amount(before.median())} of late."


def _on_levels(name: str, own: pd.Series, before: pd.Series) -> Iterator[str]:
    for level, share in own.value_counts(normalize=True).items():
        usual = (before.dropna() == level).mean()
        if share >= COMMON and share > RARE * usual:
            text = f"{named(name)} was {named(level)} for {share:.0%} of it"
            yield f"{text}, against {usual:.0%} of late."
