"""Guessing which columns tell series apart."""

import itertools

import numpy as np
import pandas as pd

from ridecast.ingest.cells import Cells
from ridecast.ingest.values.numbers import looks_numeric
from ridecast.ingest.values.text import fold
from ridecast.series.rows import TARGET, TIME
from ridecast.series.timezones import are_dates
from ridecast.settings.errors import option, require

SAMPLED_ROWS = 50_000  # roughly: a time is sampled with all of its rows
MIN_CLASHES = 0.05  # share of the rows. Fewer are errors, which a covariate might fit by chance
MAX_UNEXPLAINED = 0.02  # share of the clashes. Ingestion reports those later
MAX_PAIRED = 8  # the best columns, whose pairs are tried
PERIODS = [{str(n + first) for n in range(count)} for count in (24, 48) for first in (0, 1)]


def find_series(cells: Cells, free: list[str], clock: pd.Series, target: str) -> tuple[str, ...]:
    """Return the column or pair, with the fewest levels, that separates clashing rows.

    Rows clash if they have the same time but different targets. Without clashes, return ().
    """
    # Fibonacci hashing, so that no hour of the day is favoured.
    scattered = clock.to_numpy().view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    threshold = min(SAMPLED_ROWS * 2**64 // len(cells), 2**64 - 1)
    kept = np.flatnonzero(scattered <= np.uint64(threshold))
    rows = pd.DataFrame({TIME: clock.iloc[kept], TARGET: cells.numbers(target)[kept]}).dropna()

    def clashes(*names: str) -> int:
        distinct = rows.drop_duplicates([TIME, TARGET, *names])
        return int(distinct.duplicated([TIME, *names]).sum())

    if (before := clashes()) < max(MIN_CLASHES * len(rows), 2):
        return ()
    most = min(2 * rows[TIME].value_counts().max(), len(rows) / 2)
    for name in free:
        codes, distinct = pd.factorize(cells.at(name, rows.index.to_numpy()))
        if 1 < len(distinct) <= 2 * most and not _has_fractions(pd.Series(distinct)):
            rows[name] = pd.factorize(distinct.map(fold))[0][codes]
    ranks = {name: _rank(cells, name, rows[name]) for name in free if name in rows}
    candidates = sorted(ranks, key=ranks.__getitem__)
    pairs = itertools.combinations(candidates[:MAX_PAIRED], 2)
    for names in itertools.chain(zip(candidates), pairs):
        if rows.groupby([*names]).ngroups <= most and clashes(*names) <= MAX_UNEXPLAINED * before:
            for name in names:
                _refuse_time_of_day(cells, name, rows[TIME])
            return tuple(name for name in free if name in names)
    return ()


def _has_fractions(text: pd.Series) -> bool:
    return bool(looks_numeric(text).all() and text.str.contains(r"[.,]\d*[1-9]").any())


def _rank(cells: Cells, name: str, codes: pd.Series) -> tuple[int, float]:
    """Rank a column as a series key: fewer levels come first, then names before numbers."""
    return codes.nunique(), -cells.sample(name).str.count(r"\D").mean()


def _refuse_time_of_day(cells: Cells, name: str, times: pd.Series) -> None:
    """Refuse to guess if a column beside plain dates numbers the hours or half hours."""
    levels = set(cells.sample(name).map(fold))
    require(
        levels not in PERIODS or not are_dates(times),
        f"{cells.name}: {name!r} may be the time of day or tell series apart: name it after the "
        f"date in {option('time')}, or with {option('series')}",
    )
