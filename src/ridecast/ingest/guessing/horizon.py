"""Choosing a horizon that suits a table's step and length."""

import math
import re
from dataclasses import replace
from datetime import timedelta

import numpy as np

from ridecast.ingest.cells import Cells
from ridecast.ingest.future import read_known
from ridecast.series.periods import FOLDS_IN_A_TABLE
from ridecast.series.rows import TARGET, times_of
from ridecast.series.table import Table
from ridecast.settings.errors import RidecastError
from ridecast.settings.run import Settings
from ridecast.settings.spans import spell

MOST_STEPS_AHEAD = 360  # six hours of minutes
YEARS_AHEAD = 3  # for a yearly table
HORIZONS_IN_MONTHS = 8  # a table of months, quarters or years holds at least so many
FEWEST_HORIZONS = 3  # in the history, where future rows lengthen the horizon


def usual_steps_ahead(table: Table) -> int:
    """Return the default horizon: a day, 7 days, 4 longer steps, or a year of months.

    A short table gets fewer steps.
    """
    grid, times = table.grid, times_of(table.rows).nunique()
    if grid.months:  # such tables are nearly always short, so the horizon may take more of them
        year = grid.seasons.long
        return max(min(year if year > 1 else YEARS_AHEAD, times // HORIZONS_IN_MONTHS), 1)
    usual = math.ceil(grid.per_day) if grid.is_subdaily else 7 if grid.is_daily else 4
    return max(min(usual, MOST_STEPS_AHEAD, times // FOLDS_IN_A_TABLE), 1)


def with_horizon(
    settings: Settings, table: Table, horizon: object, future: Cells | None
) -> tuple[Settings, list[str]]:
    """Set the horizon: a span, a number of steps, or None for the default, which gets a note."""
    grid, notes = table.grid, []
    if horizon is None:
        horizon = spell(grid.span(_steps_to_cover(settings, table, future)))
        notes += [f"Chose horizon={horizon!r}, for steps of {grid}."]
    elif isinstance(horizon, int | np.integer) and horizon > 0:
        horizon = spell(grid.span(int(horizon)))
    elif isinstance(horizon, timedelta):
        horizon = spell(horizon)
    elif isinstance(horizon, str):
        horizon = re.sub(r"(?<=\d)[DW]$", lambda unit: unit[0].lower(), horizon)  # as in pandas
    if not isinstance(horizon, str):
        raise RidecastError('horizon takes a span such as "14d", or a number of steps above 0')
    return replace(settings, forecast=replace(settings.forecast, horizon=horizon)), notes


def _steps_to_cover(settings: Settings, table: Table, future: Cells | None) -> int:
    """Lengthen the default horizon to the last future row, if the history is long enough."""
    grid, times = table.grid, times_of(table.rows)
    observed, last = times[table.rows[TARGET].notna()], times.max()
    if future:
        last = max(last, times_of(read_known(future, settings.data, table, False)).max())
    delay = grid.whole_steps(settings.forecast.delay, "forecast.delay")
    given = grid.position(last) - grid.position(observed.max()) - delay
    most = min(MOST_STEPS_AHEAD, observed.nunique() // FEWEST_HORIZONS)
    return max(usual_steps_ahead(table), min(given, most))
