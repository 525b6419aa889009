"""What may explain a day of unusual demand. Other days like it must have been unusual too."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ridecast.display.wording import amount
from ridecast.features.calendar import Calendar
from ridecast.features.windows import average
from ridecast.report.page.words import in_quotes
from ridecast.series.grid import Mask
from ridecast.series.panel import Panel

REACH = 4  # a day is compared with the same weekday of so many weeks before and after it
COMPLETE = 0.9  # of the usual number of values, which a day needs to be compared at all
LEAST_SHARE = 0.25  # of a day, that a category must fill to describe the day
LEAST_EFFECT = 0.5  # of the day's deviation, that the days like it must show
SIGNIFICANCE, RESAMPLES = 0.01, 2000
FEW_HOLIDAYS = 3  # fewer others cannot show that holidays make no difference
NEAR_HOLIDAY = {0: "It was", 1: "It was the day before", -1: "It was the day after"}


class Circumstance(NamedTuple):
    text: str  # a sentence about the day, without its full stop
    is_alike: Mask  # the days on which it also held
    is_unheard_of: bool = False  # whether the table has nothing to compare it with


class Cause(NamedTuple):
    text: str
    others: int  # the number of other days like it, which is 0 if it is unheard of
    effect: float  # their median deviation


class DailyDemand:
    """A panel's demand by day, beside what is usual. A step longer than a day counts as a day."""

    def __init__(self, panel: Panel, country: str) -> None:
        self.panel, self.country, self.grid = panel, country, panel.grid.by_day()
        self.day_of_step = self.grid.floor(panel.grid.times(np.arange(panel.end)))
        # A month is compared with the same month of the years before and after it.
        self.cycle = self.grid.seasons.long if self.grid.months else self.grid.week
        self.reach = 1 if self.grid.months else REACH

        by_day = self._by_day(panel.target)
        sums, counts = by_day.sum(min_count=1), by_day.count()
        sums = sums.where(counts >= COMPLETE * self._usual(counts))
        usual = self._usual(sums).where(sums.notna())
        size = usual.abs().sum(axis=1)
        # The share by which each day's demand lay above the usual, or NaN if there is no telling.
        self.deviation = ((sums - usual).sum(axis=1) / size.where(size > 0)).to_numpy()

    def causes(self, day: int) -> list[Cause]:
        """List the circumstances of a day that go with such a deviation, the strongest first."""
        # Near the table's ends the usual demand lags behind a trend, so those days are no evidence.
        margin, days = self.cycle * -(-self.reach // 2), np.arange(len(self.deviation))
        is_evidence = (days >= margin) & (days < len(days) - margin) & (days != day)
        is_evidence &= ~np.isnan(self.deviation)
        holidays = (self._cause(one, day, is_evidence) for one in self._holidays(day))
        covariates = (self._cause(one, day, is_evidence) for one in self._covariates(day))
        found = [*islice(filter(None, holidays), 1), *filter(None, covariates)]
        return sorted(found, key=lambda cause: -abs(cause.effect))

    def _cause(self, circumstance: Circumstance, day: int, is_evidence: Mask) -> Cause | None:
        own, alike = self.deviation[day], self.deviation[circumstance.is_alike & is_evidence]
        if circumstance.is_unheard_of or not len(alike):
            return Cause(circumstance.text, 0, 0) if circumstance.is_unheard_of else None
        effect = float(np.median(alike))
        if not (own and effect / own >= LEAST_EFFECT):
            return None
        # A resampling test: how often do as many days, drawn at random, deviate as far?
        drawn = np.random.default_rng(0).choice(
            self.deviation[is_evidence], (RESAMPLES, len(alike))
        )
        chance = np.mean(np.median(drawn, axis=1) / effect >= 1)
        return Cause(circumstance.text, len(alike), effect) if chance < SIGNIFICANCE else None

    def _holidays(self, day: int) -> Iterator[Circumstance]:
        """Yield the holidays on or beside a day: first like the same holiday, then like any."""
        if self.grid.months or not self.country:
            return
        holidays = pd.Series(Calendar.of(self.panel, self.country).holidays, dtype=object)
        places, days = self.grid.floor(holidays.index), np.arange(len(self.deviation))
        is_known = ~np.isnan(self.deviation) & (days != day)
        for offset, verb in (NEAR_HOLIDAY if self.grid.is_daily else {0: "It had"}).items():
            for name in holidays[places == day + offset]:
                text = f"{verb} the public holiday {in_quotes(name)}"
                yield Circumstance(
                    text, is_same := np.isin(days + offset, places[holidays == name])
                )
                if not offset:
                    is_any = np.isin(days, places)
                    is_new = int((is_any & is_known).sum()) < FEW_HOLIDAYS
                    yield Circumstance(text, is_any, is_new and not (is_same & is_known).any())

    def _covariates(self, day: int) -> Iterator[Circumstance]:
        for name in self.panel.table.covariates:
            column = self.panel.rows[name]
            describe = self._number if pd.api.types.is_numeric_dtype(column) else self._category
            yield from describe(in_quotes(name), column, day)

    def _number(self, title: str, column: pd.Series, day: int) -> Iterator[Circumstance]:
        """Days are alike if the number was half to twice as far from its usual value."""
        means = self._daily_mean(column)
        usual = self._usual(means.to_frame())[0]
        excess = (means - usual).round(9)
        if abs(own := excess[day]) > 0:
            ratios = (excess / own).where(excess.index != day)
            text = f"{title} was {amount(means[day])}, against a usual {amount(usual[day])}"
            yield Circumstance(text, ratios.between(0.5, 2).to_numpy(), ratios.abs().max() < 0.5)

    def _category(self, title: str, column: pd.Series, day: int) -> Iterator[Circumstance]:
        places = self.panel.places[:, : self.panel.end][:, self.day_of_step == day]
        is_varied = column.nunique() > len(self.deviation) / 10  # then any value may be a first
        for level in column.iloc[places[places >= 0]].dropna().unique():
            shares = self._daily_mean((column == level).where(column.notna()))
            if (fills := shares.to_numpy() >= LEAST_SHARE)[day]:
                is_first = int(fills.sum()) == 1 and not is_varied
                yield Circumstance(f"{title} was {in_quotes(level)}", fills, is_first)

    def _daily_mean(self, column: pd.Series) -> pd.Series:
        by_step = average(self.panel.spread(column.astype(float)))
        return pd.Series(self._by_day(by_step[None]).mean()[0])

    def _by_day(self, values: np.ndarray) -> Any:
        return pd.DataFrame(values[:, : self.panel.end].T).groupby(self.day_of_step)

    def _usual(self, daily: pd.DataFrame) -> pd.DataFrame:
        """Return each day's median over the same day of the neighbouring cycles."""
        shifts = [self.cycle * n for n in range(-self.reach, self.reach + 1) if n]
        return pd.concat(map(daily.shift, shifts)).groupby(level=0).median()
