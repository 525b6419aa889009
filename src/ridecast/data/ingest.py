"""From a user's files or rows to the tidy table."""

from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import pandas as pd

from ridecast.base.data_settings import DataSettings
from ridecast.base.durations import parse_duration
from ridecast.base.errors import require
from ridecast.data import spacing
from ridecast.data.duplicates import without_duplicates, without_overlap
from ridecast.data.findings import Finding, option, quoted
from ridecast.data.giveaways import refuse_giveaways, refuse_parts
from ridecast.data.partial_steps import without_cut_steps
from ridecast.data.quality import refuse_marker
from ridecast.data.reading.cells import Cells
from ridecast.data.reading.sheet import Sheet
from ridecast.data.table import PARTIAL, REPEAT, SERIES, TARGET, TIME, indexed
from ridecast.data.totals import named_totals
from ridecast.data.typed import read_targets, typed_rows, with_targets
from ridecast.data.zeros import absent_means_zero, with_zeros


@dataclass(frozen=True)
class Reading:
    table: pd.DataFrame
    step: timedelta | None  # None where no series has two rows
    findings: list[Finding]  # of all that was left out, merged or added on the way
    absent: str  # what a step without a row was taken for: unknown or zero


def ingest(settings: DataSettings, root: Path) -> pd.DataFrame:
    """The project's table, fit to learn from."""
    table = read_to_learn(Cells.read([root / settings.path], settings), settings).table
    refuse_marker(table, settings)
    return table


def tidy(rows: pd.DataFrame, settings: DataSettings) -> pd.DataFrame:
    return read_table(cells_of(rows, settings), settings).table


def cells_of(frame: pd.DataFrame, settings: DataSettings) -> Cells:
    """The cells of a user's DataFrame. It may be a tidy table that was joined or edited since."""
    if TARGET not in frame:
        return Cells.of_frame(frame, settings, "the table")
    keys: dict[str | int, str] = {"series": SERIES, "time": TIME}
    if set(keys) <= set(frame.index.names):
        frame = frame.rename_axis(index=keys).reset_index(list(keys.values()))
    else:
        frame = frame.rename(columns=keys)
    rows = frame.reset_index(drop=True).rename_axis("row")
    return Cells([Sheet("the table", rows)], _for_tidy_rows(settings))


def read_to_learn(cells: Cells, settings: DataSettings) -> Reading:
    """As `read_table`, and refuse known covariates that give the target away."""
    refuse_parts(cells, _for_tidy_rows(settings) if TARGET in cells.header else settings)
    reading = read_table(cells, settings)
    refuse_giveaways(reading.table, settings)
    return reading


def read_table(cells: Cells, settings: DataSettings, step: timedelta | None = None) -> Reading:
    """Check the cells and lay them on a grid, preferably of this step. This uses the cells up."""
    findings = [*sheet.findings for sheet in cells.sheets]
    target, has_one_target = quoted(settings.target), len(settings.target) == 1
    if TARGET in cells.header:
        settings = _for_tidy_rows(settings)
    rows = _with_flags(typed_rows(cells, settings, findings), cells)
    spacing.refuse_months(rows, cells)
    if settings.count_rows:
        rows = spacing.without_stray_events(rows, cells, findings)
    spacing.refuse_strays(rows, cells)
    if settings.rule == "sum" and len(cells.sheets) > 1:
        rows = without_overlap(rows, cells, findings)
    rows = with_targets(rows, settings, read_targets(cells, settings, rows))
    cells.release()
    require(rows[TARGET].count(), f"{cells.name} has no value of {target}")
    if settings.step and settings.rule != "agree":
        rows = without_cut_steps(rows, parse_duration(settings.step), findings)
    given = len(rows)
    rows = one_row_a_step(rows, cells, settings, findings)
    step = spacing.checked_step(rows, cells, settings, step)

    absent = "unknown"
    if step and absent_means_zero(rows, step, settings):
        require(
            settings.fills_zeros
            or settings.rule != "agree"
            or len(cells.sheets) > 1
            or len(rows) == given,
            f"{cells.name} looks like an export of sales, and has rows with the same series, time "
            f"and target: set {option('duplicates')} to sum if each is a sale, or to mean if they "
            "are copies",
        )
        rows, absent = with_zeros(rows, step, settings, findings), "zero"
    table = indexed(rows, step)
    # Totals among several targets were asked for by name.
    if has_one_target and (totals := named_totals(table[TARGET])):
        text = f"Left out the series {quoted(totals)}, for being the total of others."
        findings += [Finding("totals", len(totals), text)]
        table = table.drop(totals, level="series")
        table.index = table.index.remove_unused_levels()  # type: ignore[attr-defined]
    return Reading(table, step, findings, absent)


def one_row_a_step(
    rows: pd.DataFrame, cells: Cells, settings: DataSettings, findings: list[Finding]
) -> pd.DataFrame:
    if settings.step and settings.rule != "agree":
        rows = spacing.gathered(rows, parse_duration(settings.step))
    partial = [PARTIAL] if PARTIAL in rows else []
    rows = rows[[SERIES, TIME, TARGET, REPEAT, *settings.covariates, *partial]]
    return without_duplicates(rows, cells, settings, findings)


def _for_tidy_rows(settings: DataSettings) -> DataSettings:
    """The settings for rows that were counted, summed and cleared of markers before."""
    return replace(
        settings,
        time=(TIME,),
        target=(TARGET,),
        series=(SERIES,),
        count_rows=False,
        duplicates="agree",
        absent="zero" if settings.fills_zeros else settings.absent,
        missing=(),
    )


def _with_flags(rows: pd.DataFrame, cells: Cells) -> pd.DataFrame:
    """Keep what an earlier reading marked, where the cells are those of a tidy table."""
    flags = {
        name: cells.column(name).eq(True) for name in (REPEAT, PARTIAL) if name in cells.header
    }
    return rows.assign(**flags)
