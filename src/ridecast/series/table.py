"""The checked table, with which all training and forecasting starts."""

import hashlib
from collections.abc import Container, Sequence
from copy import copy
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pyarrow as pa

from ridecast.series.checks.duplicates import one_row_a_step
from ridecast.series.checks.partial_steps import without_cut_steps
from ridecast.series.checks.spacing import (
    checked_grid,
    on_moved_dates,
    refuse_days_for_months,
    without_stray_times,
)
from ridecast.series.checks.totals import named_totals
from ridecast.series.checks.zeros import meaning_of_absent, with_zeros
from ridecast.series.grid import HOUR, Grid, Mask
from ridecast.series.months import month_numbers
from ridecast.series.rows import (
    REPEAT,
    SERIES,
    TARGET,
    TIME,
    Finding,
    Source,
    in_order,
    indexed,
    tidy_settings,
    times_of,
)
from ridecast.series.steps import coarsest_grid
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import RidecastError, option, quoted, require
from ridecast.settings.spans import parse_span
from ridecast.system.files import intact, to_json

ROWS_HASHED_AT_ONCE = 1_000_000


class Table:
    """Demand on a grid of equal steps, sorted, with one row for each series and time.

    Making a Table runs the checks, so no route to one can skip them. `rows` has the index
    (series, time), with times on the local clock. Its columns are TARGET, REPEAT, the covariates,
    and PARTIAL if any step is incomplete. An empty cell is NaN. `labels` has each series' keys and
    attributes under its name, if the settings ask for any.
    """

    def __init__(
        self,
        rows: pd.DataFrame,
        settings: DataSettings,
        source: Source,
        findings: Sequence[Finding] = (),
        expected: Grid | None = None,
        trained: Container[str] = (),
        labels: pd.DataFrame | None = None,
    ) -> None:
        """Check parsed rows. Try the `expected` step; never drop a `trained` series as a total."""
        self.name, self.findings = source.name, list(findings)
        self.labels = pd.DataFrame() if labels is None else labels
        self.covariates, self.known = settings.covariates, settings.known
        is_raw = settings.target != (TARGET,)
        target = quoted(settings.target) if is_raw else "the target"
        require(rows[TARGET].count(), f"{source.name} has no value of {target}")

        if not source.was_checked:  # merging rows can leave so few at an end that they look stray
            refuse_days_for_months(rows, source, settings)
            rows = without_stray_times(rows, source, settings, self.findings)
        if settings.is_gathered:
            rows, settings = _with_finer_zeros(rows, settings, self.findings)
            rows = without_cut_steps(rows, Grid.of(settings.step), self.findings)
        merged = one_row_a_step(rows, source, settings, self.findings)
        self._grid = grid = checked_grid(merged, source, settings, expected)
        self.findings += on_moved_dates(merged, source, grid) if grid else []
        self.absent = meaning_of_absent(merged, grid, settings) if grid else "unknown"
        if grid and self.absent != "unknown":
            is_guess = not settings.fills_zeros and settings.rule == "agree" and source.is_one_file
            require(
                len(merged) == len(rows) or not is_guess,
                f"{source.name} looks like an export of sales, and has rows with the same series, "
                f"time and target: set {option('duplicates')} to sum if each is a sale, or to mean "
                "for copies",
            )
            merged = with_zeros(merged, grid, self.absent, settings, self.findings)
        self.rows = indexed(merged, grid)
        # A total among several target columns was asked for by name, and so stays.
        totals = named_totals(self.rows[TARGET]) if is_raw and len(settings.target) == 1 else []
        if totals := [name for name in totals if name not in trained]:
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
            settings = replace(tidy_settings(settings), step=facts["step"])
        source = Source(path.name, f"{path.name}, row {{}}".format, was_checked=True)
        table = cls(rows, settings, source, [Finding(**one) for one in facts["findings"]])
        table.absent = facts["absent"]
        table.labels = pd.DataFrame(**facts.get("labels", {}), dtype="str")
        pa.default_memory_pool().release_unused()  # or it keeps twice the table's size
        return table

    def to_parquet(self) -> bytes:
        rows, findings = self.rows.copy(deep=False), list(map(asdict, self.findings))
        rows.attrs = {"step": str(self.grid), "absent": self.absent, "findings": findings}
        rows.attrs["labels"] = self.labels.to_dict("split")
        return rows.to_parquet()

    @property
    def grid(self) -> Grid:
        """The grid of the table's steps. Refused if there are too few rows to infer a step."""
        if not self._grid:
            raise RidecastError(f"{self.name} has too few rows: two of one series are needed")
        return self._grid

    @cached_property
    def hash(self) -> str:
        """Identifies the table's values, however its file spelled or ordered them."""
        hashed = hashlib.sha256(to_json(list(self.rows.columns)))
        for start in range(0, len(self.rows), ROWS_HASHED_AT_ONCE):
            some = self.rows[start : start + ROWS_HASHED_AT_ONCE]
            hashed.update(pd.util.hash_pandas_object(some).to_numpy().tobytes())
        hashed.update(self.labels.to_csv().encode() if self.labels.size else b"")
        return hashed.hexdigest()

    def subset(self, is_kept: Mask) -> Self:
        """Return the table of these rows. Any part of a checked table needs no further check."""
        return self if is_kept.all() else copy(self)._set_rows(self.rows[is_kept])

    def with_column(self, name: str, values: pd.Series) -> Self:
        """Return a copy of the table with one column's values replaced."""
        return copy(self)._set_rows(self.rows.assign(**{name: values}))

    def with_rows(self, rows: pd.DataFrame, covariates: DataSettings) -> Self:
        """Return the table with further covariates, and perhaps rows for coming steps."""
        table = copy(self)._set_rows(rows)
        table.covariates, table.known = covariates.covariates, covariates.known
        return table

    def with_future(self, future: pd.DataFrame, start: pd.Timestamp) -> Self:
        """Return the table with future covariates added, overriding its own from `start` on."""
        if self.grid.months:
            future = _on_usual_days(future, self.grid)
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


def _with_finer_zeros(
    rows: pd.DataFrame, settings: DataSettings, findings: list[Finding]
) -> tuple[pd.DataFrame, DataSettings]:
    """Infer if absent rows mean 0 before aggregating to a longer step; add them for a mean."""
    times = pd.unique(rows[TIME].to_numpy()[:10_000])
    own = coarsest_grid(times) if len(times) > 1 else None
    if not own or own.steps_per(HOUR) > 1 or own.steps_per(parse_span(settings.step)) <= 1:
        return rows, settings
    if (absent := meaning_of_absent(rows := in_order(rows), own, settings)) == "unknown":
        return rows, settings
    if settings.rule == "mean":  # a sum is the same without the zeros
        rows = with_zeros(rows, own, absent, settings, findings)
    return rows, replace(settings, absent=absent)


def _on_usual_days(rows: pd.DataFrame, grid: Grid) -> pd.DataFrame:
    """Move indexed rows to the grid's day of their month, unless two would then share a time."""
    times = times_of(rows)
    usual = grid.times(grid.floor(times))
    usual = usual.where(month_numbers(usual) == month_numbers(times), times)
    index = pd.MultiIndex.from_arrays([rows.index.get_level_values("series"), usual])
    return rows.set_axis(index.set_names(rows.index.names)) if index.is_unique else rows


def _by_pass(rows: pd.DataFrame) -> pd.DataFrame:
    """Add the daylight-saving repeat flag to the index, and convert categories to text."""
    as_text = rows.astype(dict.fromkeys(rows.select_dtypes("category"), "str"))
    return as_text.set_index(REPEAT, append=True)
