"""From a user's files or rows to the tidy table."""

from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import pandas as pd

from ridecast.base.data_settings import DataSettings
from ridecast.base.durations import parse_duration
from ridecast.base.errors import require
from ridecast.data import spacing
from ridecast.data.duplicates import without_duplicates, without_overlap
from ridecast.data.findings import Finding, quoted
from ridecast.data.giveaways import refuse_giveaways
from ridecast.data.reading.cells import Cells
from ridecast.data.table import REPEAT, SERIES, TARGET, TIME, indexed
from ridecast.data.typed import read_targets, typed_rows, with_targets


@dataclass(frozen=True)
class Reading:
    table: pd.DataFrame
    step: timedelta | None  # None where no series has two rows, or none was sought
    findings: list[Finding]  # of all that was left out, merged or added on the way


def ingest(settings: DataSettings, root: Path) -> pd.DataFrame:
    """The project's table, fit to learn from."""
    table = read_table(Cells.read([root / settings.path], settings), settings).table
    refuse_giveaways(table, settings)
    return table


def tidy(rows: pd.DataFrame, settings: DataSettings) -> pd.DataFrame:
    return read_frame(rows, settings).table


def read_frame(rows: pd.DataFrame, settings: DataSettings) -> Reading:
    """A table that is tidy already stays as it is."""
    if TARGET in rows:
        return Reading(rows, None, [])
    return read_table(Cells.of_frame(rows, settings, "the table"), settings)


def read_table(cells: Cells, settings: DataSettings) -> Reading:
    """This uses the cells up."""
    findings = [*sheet.findings for sheet in cells.sheets]
    rows = typed_rows(cells, settings, findings)
    if settings.count_rows:
        rows = spacing.without_stray_events(rows, cells, findings)
    spacing.refuse_strays(rows, cells)
    if settings.rule == "sum" and len(cells.sheets) > 1:
        rows = without_overlap(rows, cells, findings)
    rows = with_targets(rows, settings, read_targets(cells, settings, rows))
    cells.release()
    require(rows[TARGET].count(), f"{cells.name} has no value of {quoted(settings.target)}")
    if settings.rule == "sum" and settings.step:
        rows = spacing.without_cut_step(rows, parse_duration(settings.step), findings)
    rows = one_row_a_step(rows, cells, settings, findings)
    step = spacing.checked_step(rows, cells, settings)
    if step and settings.fills_zeros:
        rows = spacing.with_zeros(rows, step, settings, findings)
    return Reading(indexed(rows, step), step, findings)


def one_row_a_step(
    rows: pd.DataFrame, cells: Cells, settings: DataSettings, findings: list[Finding]
) -> pd.DataFrame:
    if settings.step and settings.rule != "agree":
        rows = spacing.gathered(rows, parse_duration(settings.step))
    rows = rows[[SERIES, TIME, TARGET, REPEAT, *settings.covariates]]
    return without_duplicates(rows, cells, settings, findings)
