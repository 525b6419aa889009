"""The checked table, with which all training and forecasting starts."""

from collections.abc import Sequence
from copy import copy
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pyarrow as pa

from ridecast.series.checks.duplicates import one_row_a_step
from ridecast.series.checks.partial_steps import without_cut_steps
from ridecast.series.checks.spacing import checked_grid, without_stray_times
from ridecast.series.checks.totals import named_totals
from ridecast.series.checks.zeros import absent_means_zero, refuse_merged_sales, with_zeros
from ridecast.series.grid import Grid, Mask
from ridecast.series.rows import (
    REPEAT,
    SERIES,
    TARGET,
    TIME,
    Finding,
    Source,
    indexed,
    tidy_settings,
    times_of,
)
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import RidecastError, quoted, require
from ridecast.system.files import digest, intact, to_json


class Table:
    """Demand on a grid of equal steps, sorted, with one row for each series and time.

    Making a Table runs the checks, so no route to one can skip them. `rows` has the index
    (series, time), with times on the local clock. Its columns are TARGET, REPEAT, the covariates,
    and PARTIAL if any step is incomplete. An empty cell is NaN.
    """

    def __init__(
        self,
        rows: pd.DataFrame,
        settings: DataSettings,
        source: Source,
        findings: Sequence[Finding] = (),
        expected: Grid | None = None,
    ) -> None:
        """Check typed rows. The `expected` step, such as a model's, is taken if the rows fit it."""
        self.name, self.findings = source.name, list(findings)
        self.covariates, self.known = settings.covariates, settings.known
        is_raw = settings.target != (TARGET,)
        target = quoted(settings.target) if is_raw else "the target"
        require(rows[TARGET].count(), f"{source.name} has no value of {target}")

        rows = without_stray_times(rows, source, settings, self.findings)
        if settings.is_gathered:
            rows = without_cut_steps(rows, Grid.of(settings.step), self.findings)
        merged = one_row_a_step(rows, source, settings, self.findings)
        self._grid = grid = checked_grid(merged, source, settings, expected)
        self.absent = "unknown"  # or zero: what a step without a row was taken for
        if grid and absent_means_zero(merged, grid, settings):
            refuse_merged_sales(len(rows) - len(merged), source, settings)
            merged, self.absent = with_zeros(merged, grid, settings, self.findings), "zero"
        self.rows = indexed(merged, grid)
        # A total among several target columns was asked for by name, and so stays.
        if is_raw and len(settings.target) == 1 and (totals := named_totals(self.rows[TARGET])):
            text = f"Left out the series {quoted(totals)}, for being the total of others."
            self.findings += [Finding("totals", len(totals), text)]
            self._set_rows(self.rows.drop(totals, level="series"))

    @classmethod
    def load(cls, path: Path, settings: DataSettings) -> Self:
        """Read what `to_parquet` wrote, and check it again."""
        with intact(path):
            stored = pd.read_parquet(path)
            facts, stored.attrs = stored.attrs, {}
            index: Any = stored.index
            keys = {SERIES: pd.Categorical.from_codes(index.codes[0], index.levels[0], True)}
            rows = stored.reset_index(drop=True).assign(**keys, **{TIME: times_of(stored)})
            settings = replace(tidy_settings(settings), step=facts["step"], absent="unknown")
        source = Source(path.name, f"{path.name}, row {{}}".format)
        table = cls(rows, settings, source, [Finding(**one) for one in facts["findings"]])
        table.absent = facts["absent"]
        pa.default_memory_pool().release_unused()  # or it keeps twice the table's size
        return table

    def to_parquet(self) -> bytes:
        rows, findings = self.rows.copy(deep=False), list(map(asdict, self.findings))
        rows.attrs = {"step": str(self.grid), "absent": self.absent, "findings": findings}
        return rows.to_parquet()

    @property
    def grid(self) -> Grid:
        """The table's steps, from its first time on. A table of single rows has none to show."""
        if not self._grid:
            raise RidecastError(f"{self.name} has too few rows: no series has two")
        return self._grid

    @cached_property
    def hash(self) -> str:
        """Identifies the table's values, however its file spelled or ordered them."""
        rows = pd.util.hash_pandas_object(self.rows).to_numpy()
        return digest(to_json(list(self.rows.columns)) + rows.tobytes())

    def subset(self, is_kept: Mask) -> Self:
        """Return the table of these rows. Any part of a checked table needs no further check."""
        return self if is_kept.all() else copy(self)._set_rows(self.rows[is_kept])

    def with_column(self, name: str, values: pd.Series) -> Self:
        """Return the table with a column's values rearranged or replaced, to probe a model."""
        return copy(self)._set_rows(self.rows.assign(**{name: values}))

    def with_future(self, future: pd.DataFrame, start: pd.Timestamp) -> Self:
        """Add indexed rows of known covariates from `start` on, which win over the table's own."""
        require(
            not self.grid.divide(times_of(future))[1].any(),
            f"the future rows have times between the model's steps of {self.grid}",
        )
        past = self.rows
        if (is_ahead := times_of(past) >= start).any():
            new, old = (_by_pass(rows) for rows in (future, past[is_ahead]))
            past, future = past[~is_ahead], new.combine_first(old).reset_index(REPEAT)
        rows = pd.concat([past, future]).sort_index(kind="stable")[self.rows.columns]
        return copy(self)._set_rows(rows)

    def _set_rows(self, rows: pd.DataFrame) -> Self:
        index: Any = rows.index
        index = index.remove_unused_levels()
        self.rows, self._grid = rows.set_axis(index), self.grid.starting_at(index.levels[1].min())
        vars(self).pop("hash", None)
        return self


def _by_pass(rows: pd.DataFrame) -> pd.DataFrame:
    """Index rows by their pass through a repeated hour too, with categories as text to combine."""
    as_text = rows.astype(dict.fromkeys(rows.select_dtypes("category"), "str"))
    return as_text.set_index(REPEAT, append=True)
