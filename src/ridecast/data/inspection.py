"""How a table was read and what is wrong with it, as `inspect` shows and `ingest` saves it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from ridecast.base.data_settings import DataSettings
from ridecast.base.errors import require
from ridecast.data.findings import Finding, quoted
from ridecast.data.ingest import read_to_learn
from ridecast.data.quality import review
from ridecast.data.reading.cells import Cells
from ridecast.data.reading.names import fold
from ridecast.data.table import TARGET
from ridecast.data.totals import all_totals


@dataclass(frozen=True)
class Inspection:
    observations: int  # the values of the target
    series: int
    step_seconds: float
    first: str  # the times of the first and the last of them, on the local clock
    last: str
    target_sum: float
    absent: str  # what a step without a row was taken for: unknown or zero
    files: dict[str, str]  # how each was saved
    findings: list[Finding]

    @classmethod
    def of(cls, cells: Cells, settings: DataSettings) -> tuple[Self, pd.DataFrame]:
        """And the tidy table."""
        reading = read_to_learn(cells, settings)
        table, step, findings = reading.table, reading.step, reading.findings
        require(step, f"{cells.name} has too few rows: no series has two")
        assert step
        used = set(map(fold, settings.columns + settings.covariates))
        if unused := [name for name in cells.header if fold(name) not in used]:
            findings += [Finding("unused", len(unused), f"Not used: {quoted(unused)}.")]
        index: Any = table.index
        places = index.codes[1][table[TARGET].notna().to_numpy()]  # among the times, which rise
        parts = table[TARGET]
        if totals := all_totals(parts):
            text = f"The series {quoted(totals)} is the total of others, and is left out of sums."
            findings += [Finding("totals", len(totals), text)]
            parts = parts.drop(totals, level="series")
        seconds, total = step.total_seconds(), float(f"{parts.sum():.15g}")
        return cls(
            observations=len(places),
            series=len(index.levels[0]),
            step_seconds=int(seconds) if seconds.is_integer() else seconds,
            first=index.levels[1][places.min()].isoformat(),
            last=index.levels[1][places.max()].isoformat(),
            target_sum=int(total) if total.is_integer() else total,
            files={sheet.name: sheet.form for sheet in cells.sheets},
            absent=reading.absent,
            findings=[*findings, *review(table, step, replace(settings, absent=reading.absent))],
        ), table
