"""Guessing which covariates are known in advance: those that have values for the future."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from ridecast.ingest.cells import Cells
from ridecast.ingest.guessing.column_kinds import is_named_as_planned
from ridecast.series.leakage import change_correlations, leaking_columns
from ridecast.series.rows import TARGET, times_of
from ridecast.series.table import Table
from ridecast.settings.data import DataSettings

ECHO = 0.8  # a column whose changes follow the target's so closely is probably measured with it
PLANNED_ECHO = 0.95  # the same for a column with a name such as price or promo


def with_future_values(table: Table, names: Sequence[str], future: Cells | None) -> list[str]:
    """List the covariates that have a value after the last actual, or are among the future's."""
    times = times_of(table.rows)
    ahead = table.rows[times > times[table.rows[TARGET].notna()].max()]
    return [
        name
        for name in names
        if ahead[name].count() or (future and future.has(name) and future.column(name).count())
    ]


def suspected_leaks(table: Table, data: DataSettings) -> set[str]:
    """Find the covariates that are the target's parts, products or echoes.

    Someone who blanks the last actuals to try a forecast leaves such columns filled.
    """
    found: set[str] = set()
    while together := leaking_columns(
        table.rows, [n for n in data.numbers if n not in found], data
    ):
        # Revenue and price give the quantity together, and of those only the price is planned.
        found |= {name for name in together if "price" not in name.lower()} or {*together}
    limits = [PLANNED_ECHO if is_named_as_planned(name) else ECHO for name in data.numbers]
    is_echo = np.abs(change_correlations(table.rows, data.numbers)) > limits
    return found | {*compress(data.numbers, is_echo)}
