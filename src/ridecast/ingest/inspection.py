"""How a table was read and what is wrong with it, as `inspect` shows and `ingest` saves it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ridecast.ingest.cells import Cells
from ridecast.ingest.offsets import zone_column
from ridecast.ingest.read import read_to_learn
from ridecast.ingest.row_times import read_times
from ridecast.ingest.values.text import fold
from ridecast.series.checks.totals import all_totals
from ridecast.series.grid import Grid
from ridecast.series.quality import review
from ridecast.series.rows import TARGET, Finding
from ridecast.series.table import Table
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import quoted

EXAMPLE_SERIES, SPARE_STEPS = 2, 3


@dataclass(frozen=True)
class Inspection:
    observations: int  # the values of the target
    series: int
    step_seconds: float
    first: str  # the times of the first and the last target, on the local clock
    last: str
    target_sum: float
    absent: str  # what a step without a row was taken for: unknown, zero or sparse
    files: dict[str, str]  # how each was saved
    findings: list[Finding]

    @classmethod
    def of(cls, cells: Cells, settings: DataSettings) -> tuple[Self, Table]:
        """Return the summary of a file, and the table read from it."""
        used = set(map(fold, _used_columns(cells, settings)))
        table = read_to_learn(cells, settings)
        seconds, findings = table.grid.span(1).total_seconds(), list(table.findings)
        if unused := [name for name in cells.header if fold(name) not in used]:
            findings += [Finding("unused", len(unused), f"Not used: {quoted(unused)}.")]
        parts = table.rows[TARGET]
        index: Any = parts.index
        places = index.codes[1][parts.notna().to_numpy()]  # among the times, which rise
        if totals := all_totals(parts):
            text = f"The series {quoted(totals)} is the total of others, and is left out of sums."
            findings += [Finding("totals", len(totals), text)]
            parts = parts.drop(totals, level="series")
        total = float(f"{parts.sum():.15g}")
        return cls(
            observations=len(places),
            series=len(index.levels[0]),
            step_seconds=int(seconds) if seconds.is_integer() else seconds,
            first=index.levels[1][places.min()].isoformat(),
            last=index.levels[1][places.max()].isoformat(),
            target_sum=int(total) if total.is_integer() else total,
            files={sheet.name: sheet.form for sheet in cells.sheets},
            absent=table.absent,
            findings=[*findings, *review(table, settings)],
        ), table


def example_rows(cells: Cells, data: DataSettings) -> pd.DataFrame:
    """Return the input example for MLflow: the newest rows of two series, enough for any model."""
    names = _used_columns(cells, data)
    cells.require_columns(names)
    numbers = data.numbers if data.count_rows else data.target + data.numbers
    times = read_times(cells, data.time, []).clock
    is_dated = times.notna().to_numpy()
    if not data.count_rows:
        targets = (cells.checked_numbers(name, is_dated) for name in data.target)
        times = times[np.any([~np.isnan(values) for values in targets], axis=0)]
    newest = _newest_of_some_series(cells, data, times.dropna())
    columns = {name: cells.at(name, newest).fillna("").to_numpy() for name in names}
    return pd.DataFrame(columns | {name: cells.numbers(name)[newest] for name in numbers})


def _newest_of_some_series(cells: Cells, data: DataSettings, times: pd.Series) -> np.ndarray:
    """Return the positions of the rows that cover the shortest history of the fullest series."""
    gaps = np.diff(np.unique(times))
    if not len(gaps):  # reading the table will say what is wrong
        return times.index.to_numpy()
    grid = Grid.of(data.step or pd.Timedelta(np.median(gaps)).to_pytimedelta())
    span = grid.span(grid.shortest_history + SPARE_STEPS)
    if data.series:
        keys = [cells.names(name)[0].cat.codes.to_numpy()[times.index] for name in data.series]
        series = times.groupby(keys).ngroup()
        fullest = series[times >= times.max() - span].value_counts().index[:EXAMPLE_SERIES]
        times, series = times[is_chosen := series.isin(fullest)], series[is_chosen]
    else:
        series = pd.Series(0, times.index)
    start = times.max() - span
    earlier = times.where(times <= start).groupby(series).transform("max")  # to bridge a gap
    return times.index[times >= earlier.fillna(start)].to_numpy()


def _used_columns(cells: Cells, data: DataSettings) -> list[str]:
    """List the columns that the settings name, and any that gives the zone of the times."""
    zone = zone_column(cells, data.time)
    return list(dict.fromkeys(data.columns + data.covariates + ((zone,) if zone else ())))
