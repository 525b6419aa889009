"""What may explain a day of unusual demand. Other days like it must have been unusual too."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ridecast.display.wording import amount
from ridecast.features.calendar import Calendar
from ridecast.ingest.guessing.known_columns import suspected_leaks
from ridecast.nn import Array
from ridecast.report.page.words import in_quotes
from ridecast.series.grid import Mask
from ridecast.series.panel import Panel
from ridecast.settings.data import DataSettings

WEEKS_COMPARED = 4  # a day is compared with the same weekday of so many weeks before and after it
COMPLETE = 0.9  # of the usual number of values, which a day needs to be compared at all
LEAST_EFFECT = 0.5  # of the day's deviation, that the days like it must show
SIGNIFICANCE, RESAMPLES, MOST_RESAMPLED = 0.01, 1000, 1000
MOST_LEVELS = 5  # of a category, that are tried for one day
SLOW = 0.2  # the share of a slow seller's sales that come on days when 0 is usual
FEW_DAYS = 3  # fewer are too little evidence to go by
NEAR_HOLIDAY = {0: "It was", 1: "It was the day before", -1: "It was the day after"}


class Circumstance(NamedTuple):
    text: str  # a sentence about the day, without its full stop
    is_alike: Mask  # (days, series) or (days, 1): where it also held
    is_unprecedented: bool = False  # whether the table has nothing to compare it with


class Cause(NamedTuple):
    text: str
    others: int  # the number of other days like it, which is 0 if it is unprecedented
    effect: float  # their median deviation


class UnusualDay:
    """One day of a panel's series beside their other days. A longer step counts as a day.

    A deviation is the share by which demand lay above the usual, or NaN if there is no telling.
    """

    def __init__(self, panel: Panel, day: int, country: str) -> None:
        self.panel, self.day, self.grid = panel, day, panel.grid.by_day()
        holidays = {} if self.grid.months else Calendar.of(panel, country).holidays
        self.holidays = pd.Series([*holidays.values()], self.grid.floor([*holidays]), object)
        self.day_of_step = self.grid.floor(panel.grid.times(np.arange(panel.end)))
        # A month is compared with the same month of the years before and after it.
        self.cycle = self.grid.seasons.long if self.grid.months else self.grid.week
        self.reach = 1 if self.grid.months else WEEKS_COMPARED

        by_day = self._by_day(panel.target)
        sums, counts = by_day.sum(min_count=1), by_day.count()
        sums = sums.where(counts >= COMPLETE * self._usual(counts))
        excess = sums - (usual := self._usual(sums))
        # A slow seller's usual demand is often 0, so its mean serves as the measure.
        is_slow = ((usual == 0) & (sums != 0)).sum() > SLOW * (sums.abs() > 0).sum()
        size = usual.abs().mask((usual == 0) | is_slow, sums.abs().mean(), axis=1)
        size = size.where(excess.notna() & (size > 0))
        self.deviations: Array = (excess / size).to_numpy()
        self.deviation = float(excess.iloc[day].sum() / size.iloc[day].sum(min_count=1))
        self.days = np.arange(len(sums))[:, None]

    def causes(self, covariates: Sequence[str]) -> list[Cause]:
        """List the day's circumstances that go with such a deviation, the strongest first."""
        of_holidays = filter(None, map(self._cause, self._holidays()))
        of_columns = (self._cause(one) for name in covariates for one in self._column(name))
        found = [*islice(of_holidays, 1), *filter(None, of_columns)]
        return sorted(found, key=lambda cause: -abs(cause.effect))

    def _cause(self, circumstance: Circumstance) -> Cause | None:
        if circumstance.is_unprecedented:
            return Cause(circumstance.text, 0, 0)
        is_other = ~np.isnan(self.deviations) & (self.days != self.day)
        # Near the table's ends the usual demand lags behind a trend, so other days come first.
        margin = self.cycle * -(-self.reach // 2)
        is_inner = is_other & (self.days >= margin) & (self.days < len(self.days) - margin)
        is_enough = (circumstance.is_alike & is_inner).any(axis=1).sum() >= FEW_DAYS
        is_evidence = is_inner if is_enough else is_other
        days, series = np.nonzero(circumstance.is_alike & is_evidence)
        effect = float(np.median(self.deviations[days, series])) if len(days) else 0
        if not (self.deviation and effect / self.deviation >= LEAST_EFFECT):
            return None

        # A resampling test: how often do as many ordinary days, drawn at random, deviate as far?
        distinct, places = np.unique(days, return_inverse=True)
        is_ordinary = is_evidence & ~np.isin(self.days, self.holidays.index)
        pool, kept = np.flatnonzero(is_ordinary.any(axis=1)), slice(MOST_RESAMPLED)
        if not len(pool):
            return None
        drawn = np.random.default_rng(0).choice(pool, (RESAMPLES, len(distinct)))
        by_chance = np.nan_to_num(self.deviations[drawn[:, places[kept]], series[kept]])
        chance = np.mean(np.median(by_chance, axis=1) / effect >= 1)
        return Cause(circumstance.text, len(distinct), effect) if chance < SIGNIFICANCE else None

    def _holidays(self) -> Iterator[Circumstance]:
        """Yield each holiday on or beside the day, to be compared with its other years.

        A holiday on the day itself is yielded again, to be compared with all holidays.
        """
        holidays, places = self.holidays, self.holidays.index
        is_other = ~np.isnan(self.deviations).all(axis=1, keepdims=True) & (self.days != self.day)
        within = {0: f"Within {self.grid.in_words(1)} from that date is"}
        for offset, start in (NEAR_HOLIDAY if self.grid.is_daily else within).items():
            for name in holidays[places == self.day + offset]:
                text = f"{start} the public holiday {in_quotes(name)}"
                is_same = np.isin(self.days + offset, places[holidays == name])
                yield Circumstance(text, is_same)
                if not offset:
                    is_any = np.isin(self.days, places)
                    are_few = int((is_any & is_other).sum()) < FEW_DAYS
                    yield Circumstance(text, is_any, are_few and not (is_same & is_other).any())

    def _column(self, name: str) -> Iterator[Circumstance]:
        """Yield a number's value, or each category that the day has more of than usual."""
        column, title = self.panel.rows[name], in_quotes(name)
        if pd.api.types.is_numeric_dtype(column):
            # A number that is mostly blank, such as a discount, is blank where there is none.
            own, usual, ratios = self._excess(column.fillna(0) if _is_sparse(column) else column)
            text = f"{title} was {amount(own)}, against a usual {amount(usual)}"
            yield self._with_similar_days(text, ratios, may_be_first=True)
            return
        places = self.panel.places[:, : self.panel.end][:, self.day_of_step == self.day]
        is_varied = column.nunique() > len(self.days) / 10  # then any value may be a first
        for level in column.iloc[places[places >= 0]].value_counts().index[:MOST_LEVELS]:
            own, usual, ratios = self._excess(column == level)
            if own > usual:
                yield self._with_similar_days(
                    f"{title} was {in_quotes(level)}", ratios, not is_varied
                )

    def _excess(self, column: pd.Series) -> tuple[float, float, Array]:
        """Return a column's mean on the day and its usual one, in the median series.

        Also return how far it lay from the usual on every day, in multiples of that difference.
        """
        means = self._by_day(self.panel.spread(column.astype(float))).mean()
        usual = self._usual(means)
        own, own_usual = (float(one.iloc[self.day].median()) for one in (means, usual))
        ratios = (means - usual) / (round(own - own_usual, 9) or np.nan)
        return own, own_usual, ratios.to_numpy()

    def _with_similar_days(self, text: str, ratios: Array, may_be_first: bool) -> Circumstance:
        """Days are alike if a column was half to twice as far from its usual value."""
        others = np.abs(ratios[(self.days != self.day) & ~np.isnan(ratios)])
        is_first = may_be_first and len(others) > 0 and float(others.max()) < 0.5
        return Circumstance(text, (ratios >= 0.5) & (ratios <= 2), is_first)

    def _by_day(self, values: np.ndarray) -> Any:
        return pd.DataFrame(values[:, : self.panel.end].T).groupby(self.day_of_step)

    def _usual(self, daily: pd.DataFrame) -> pd.DataFrame:
        """Return each day's median over the same day of the neighbouring cycles."""
        shifts = [self.cycle * n for n in range(-self.reach, self.reach + 1) if n]
        return pd.concat(map(daily.shift, shifts)).groupby(level=0).median()


def possible_causes(panel: Panel, data: DataSettings) -> list[str]:
    """List the covariates that may explain a day's demand.

    One that merely follows the target, as revenue does, would seem to explain every day.
    """
    echoes = suspected_leaks(panel.table, data) - {*data.known}
    return [name for name in data.covariates if name not in echoes]


def _is_sparse(column: pd.Series) -> bool:
    return column.count() < len(column) / 2
