"""From a user's files or DataFrame to a Table."""

from collections.abc import Container
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ridecast.ingest.cells import Cells
from ridecast.ingest.columns import read_labels, read_targets, typed_rows, with_targets
from ridecast.ingest.formats.sheet import Sheet
from ridecast.ingest.schedules import with_schedules, without_schedules
from ridecast.ingest.target_parts import refuse_parts
from ridecast.series.checks.totals import TOTAL_WORDS, named_totals, words_of
from ridecast.series.grid import Grid
from ridecast.series.leakage import refuse_leaks
from ridecast.series.limits import MAX_COVARIATES, MAX_SERIES
from ridecast.series.quality import refuse_marker
from ridecast.series.rows import (
    LABEL,
    PARTIAL,
    REPEAT,
    SERIES,
    TARGET,
    TIME,
    Finding,
    Source,
    tidy_settings,
)
from ridecast.series.steps import are_whole_steps
from ridecast.series.table import Table
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import counted, quoted, require

SAME_EXPORT = 0.9  # of the later rows at shared times. Two counters agree far less often


class ParsedRows(NamedTuple):
    """Rows with typed values, which have not yet been checked against each other."""

    rows: pd.DataFrame
    settings: DataSettings  # by which to check them
    source: Source
    findings: list[Finding]
    labels: pd.DataFrame

    def checked(self, expected: Grid | None, trained: Container[str]) -> Table:
        rows, settings, source, findings, labels = self
        return Table(rows, settings, source, findings, expected, trained, labels)


def ingest(settings: DataSettings, root: Path) -> Table:
    """Read the project's files, and check that a model can learn from them."""
    table = read_to_learn(Cells.read([root / settings.path], settings), settings)
    refuse_marker(table, settings)
    return table


def cells_of(frame: pd.DataFrame, settings: DataSettings) -> Cells:
    """Wrap a user's DataFrame: raw rows, or those of `ridecast.read`, perhaps edited since."""
    if TARGET not in frame:
        return Cells.of_frame(frame, settings, "the table")
    keys: dict[str | int, str] = {"series": SERIES, "time": TIME}
    if set(keys) <= set(frame.index.names):
        index: Any = frame.index
        # `reset_index` would copy a series' name into each of its rows, so build categories.
        level = index.names.index("series")
        names = pd.Categorical.from_codes(index.codes[level], index.levels[level])
        frame = frame.assign(**{SERIES: names, TIME: index.get_level_values("time")})
    else:
        frame = frame.rename(columns=keys)
    require(
        TIME in frame and SERIES in frame and frame[TIME].notna().all(),
        "the table has rows of ridecast.read without their series and time: keep its index, and "
        "pass new rows through ridecast.read before joining them",
    )
    if (name := settings.target[0]) in frame:  # values that were assigned under the file's name
        frame = frame.assign(**{TARGET: frame[name].fillna(frame[TARGET])})
    rows = frame.reset_index(drop=True).rename_axis("row")
    return Cells([Sheet("the table", rows)], tidy_settings(settings))


def read_to_learn(cells: Cells, settings: DataSettings) -> Table:
    """Read a table as `read_table` does, and refuse known covariates that leak the target."""
    refuse_parts(cells, tidy_settings(settings) if TARGET in cells.header else settings)
    table = read_table(cells, settings)
    refuse_leaks(table.rows, settings)
    return table


def read_table(
    cells: Cells, settings: DataSettings, expected: Grid | None = None, trained: Container[str] = ()
) -> Table:
    """Parse and check the configured columns as a Table, and free the memory of `cells`."""
    demand, own_settings, schedules = without_schedules(cells, settings)
    table = parse_rows(demand, own_settings).checked(expected, trained)
    return with_schedules(table, schedules, settings) if schedules else table


def parse_rows(cells: Cells, settings: DataSettings) -> ParsedRows:
    """Convert the cells of the configured columns, and free their memory."""
    findings = [*sheet.findings for sheet in cells.sheets]
    given, is_tidy = settings, TARGET in cells.header
    settings = tidy_settings(given) if is_tidy else given
    rows = typed_rows(cells, settings, findings)
    flags = (name for name in (REPEAT, PARTIAL) if name in cells.header)  # of an earlier reading
    rows = rows.assign(**{name: cells.column(name).eq(True) for name in flags})
    if settings.rule == "sum" and len(cells.sheets) > 1:
        rows = _without_overlap(rows, cells, findings)
    rows = with_targets(rows, settings, read_targets(cells, settings, rows))
    if is_tidy and cells.sheets[0].rows.attrs.get("absent") == "unknown" and given.fills_zeros:
        settings = replace(settings, absent=given.absent or "zero")  # it was read without them
    if is_tidy and given.is_gathered and not are_whole_steps(rows[TIME], Grid.of(given.step)):
        rows = rows.drop_duplicates([SERIES, TIME, REPEAT, TARGET])  # it was read at a finer step
        settings = replace(settings, duplicates=given.rule)
    elif settings.duplicates == "sum" and not settings.count_rows:
        rows = _without_total_rows(rows, cells, settings, findings)
    columns = {name: LABEL + name if is_tidy else name for name in given.labels}
    columns = {name: one for name, one in columns.items() if cells.has(one) or not is_tidy}
    labels = read_labels(cells, columns, rows)
    cells.release()
    return ParsedRows(rows, settings, cells.source, findings, labels)


def _without_total_rows(
    rows: pd.DataFrame, cells: Cells, settings: DataSettings, findings: list[Finding]
) -> pd.DataFrame:
    """Drop subtotal rows, labelled `Total` or the like in some column, before rows are summed."""
    some = np.unique(np.random.default_rng(0).integers(len(cells), size=2000))
    taken = (*settings.time, *settings.target, *settings.series, *settings.numbers)
    for name in [name for name in cells.readable if name not in taken][:MAX_COVARIATES]:
        if words_of(" ".join(cells.at(name, some).dropna().unique())) & TOTAL_WORDS:
            labels = cells.levels(name).iloc[rows.index]
            sums = rows[TARGET].groupby([labels, rows[TIME]]).sum(min_count=1)
            if labels.nunique() <= MAX_SERIES and (totals := named_totals(sums)):
                text = f"Left out the rows with {quoted(totals)} in {name!r}, which add up others."
                findings += [Finding("totals", len(totals), text)]
                rows = rows[~labels.isin(totals)]
    return rows


def _without_overlap(rows: pd.DataFrame, cells: Cells, findings: list[Finding]) -> pd.DataFrame:
    """Drop the rows that two overlapping exports both have, so that a sum takes them once."""
    sheets = pd.Series(cells.sheet_at(rows.index.to_numpy()), rows.index)
    at_time = sheets.groupby(rows[TIME])
    first = at_time.transform("min")
    text = cells.rows(np.sort(rows.index[first < at_time.transform("max")])).fillna("")
    # The nth of some rows that are alike within a file matches only the nth in another.
    nth = text.groupby([sheets[text.index], *(column for _, column in text.items())]).cumcount()
    again = text.index[text.assign(**{" nth": nth}).duplicated()]
    if again.empty or len(again) < SAME_EXPORT * (sheets > first).sum():
        return rows
    note = f"Left out {counted(len(again), 'row')} that an earlier file has too, first "
    findings += [Finding("duplicates", len(again), f"{note}{cells.place(again[0])}.")]
    return rows.drop(again)
