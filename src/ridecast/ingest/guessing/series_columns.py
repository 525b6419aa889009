"""Which columns tell series apart."""

import itertools
from collections.abc import Hashable

import numpy as np
import pandas as pd

from ridecast.ingest.cells import Cells
from ridecast.ingest.guessing.samples import sample
from ridecast.ingest.values.numbers import looks_numeric
from ridecast.ingest.values.text import fold
from ridecast.series.rows import TARGET, TIME
from ridecast.series.timezones import are_dates
from ridecast.settings.errors import option, require

ROWS = 50_000  # about, with all rows of each time among them
FEWEST_CLASHES = 0.05  # of the rows. Fewer are mistakes, which some covariate might fit by chance
LEFT_OVER = 0.02  # of the clashes, which ingestion then names
MOST_PAIRED = 8
PERIODS = [{str(n + first) for n in range(count)} for count in (24, 48) for first in (0, 1)]


def find_series(cells: Cells, free: list[str], clock: pd.Series, target: str) -> tuple[str, ...]:
    """Where times recur with other targets, the coarsest column or pair that explains it."""
    # Fibonacci hashing, so that no hour of the day is favoured.
    scattered = clock.to_numpy().view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    kept = np.flatnonzero(scattered <= np.uint64(min(ROWS * 2**64 // len(cells), 2**64 - 1)))
    rows = pd.DataFrame({TIME: clock.iloc[kept], TARGET: cells.numbers(target)[kept]}).dropna()

    def clashes(*names: str) -> int:
        distinct = rows.drop_duplicates([TIME, TARGET, *names])
        return int(distinct.duplicated([TIME, *names]).sum())

    if (before := clashes()) < max(FEWEST_CLASHES * len(rows), 2):
        return ()
    most = min(2 * rows[TIME].value_counts().max(), len(rows) / 2)
    for name in free:
        codes, distinct = pd.factorize(cells.at(name, rows.index.to_numpy()))
        if 1 < len(distinct) <= 2 * most and not _has_fractions(pd.Series(distinct)):
            rows[name] = pd.factorize(distinct.map(fold))[0][codes]
    ranks = {name: _rank(cells, name, codes) for name, codes in rows.items() if name in free}
    candidates = sorted(map(str, ranks), key=ranks.__getitem__)
    pairs = itertools.combinations(candidates[:MOST_PAIRED], 2)
    for names in itertools.chain(zip(candidates), pairs):
        if rows.groupby([*names]).ngroups <= most and clashes(*names) <= LEFT_OVER * before:
            for name in names:
                _refuse_periods(cells, name, rows[TIME])
            return tuple(name for name in free if name in names)
    return ()


def _has_fractions(text: pd.Series) -> bool:
    return bool(looks_numeric(text).all() and text.str.contains(r"[.,]\d*[1-9]").any())


def _rank(cells: Cells, name: Hashable, codes: pd.Series) -> tuple[int, float]:
    """Of a name and a number for the same thing, the name."""
    text = sample(cells, str(name))
    return codes.nunique(), -text.str.count(r"\D").mean()


def _refuse_periods(cells: Cells, name: str, times: pd.Series) -> None:
    levels = set(sample(cells, name).map(fold))
    require(
        levels not in PERIODS or not are_dates(times),
        f"{cells.name}: {name!r} may be the time of day or tell series apart: name it after the "
        f"date in {option('time')}, or with {option('series')}",
    )
