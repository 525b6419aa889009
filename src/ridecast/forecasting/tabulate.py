"""Turning a Distribution into the rows of a forecast or a backtest, with timestamps."""

import numpy as np
import pandas as pd

from ridecast.forecasting.trained_model import TrainedModel
from ridecast.models.distribution import BOUNDS, Distribution
from ridecast.series.checks.totals import all_totals
from ridecast.series.grid import Mask
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries
from ridecast.series.rows import REPEAT, TARGET, times_of
from ridecast.series.timezones import is_repeated_hour, localise
from ridecast.settings.errors import require

TOTAL = "total"
COLUMNS = ["series", "origin", "time", "actual", "forecast", *BOUNDS]
# Columns that stay inside ridecast.
ORIGIN, STEP = " origin", " step"  # positions on the grid
LACKS_FUTURE = " lacks future"  # whether a row was forecast without its future covariates
SUMMED = " summed"  # whether it is part of the total


def missing_covariates(model: TrainedModel, panel: Panel, queries: Queries) -> dict[str, Mask]:
    """For each known covariate that the model expects, mask the queries that lack its value."""
    places, names = panel.places[queries.series, queries.steps], model.ranges.usually_known
    return {name: pd.isna(panel.rows[name].array[places]) | (places < 0) for name in names}


def parts_of_total(panel: Panel, is_wanted: bool) -> Mask:
    """Mask the series to sum into a total: all but existing totals, or none if not wanted."""
    if not is_wanted:
        return np.zeros(len(panel.series), bool)
    is_part = ~np.isin(panel.series, all_totals(panel.rows[TARGET]))
    for name, counts in zip(panel.series, is_part, strict=True):
        require(
            name != TOTAL and not (counts and name.lower() == TOTAL),
            f"a series is named {name!r}, so no total can be added: rename or remove that series",
        )
    return is_part


def tabulate(
    model: TrainedModel, panel: Panel, queries: Queries, answer: Distribution, summed: Mask
) -> pd.DataFrame:
    """Return a row with calibrated intervals for each query, and totals of those in `summed`."""
    given, withheld = (model.calibration(with_future=flag) for flag in (True, False))
    missing = missing_covariates(model, panel, queries).values()
    lacks = np.any([*missing, queries.hidden.any(axis=1)], axis=0)
    rows = _rows(queries, answer.widened(np.where(lacks[:, None], withheld.factors, given.factors)))
    names = np.array(panel.series)[queries.series]
    rows["series"], rows[LACKS_FUTURE], rows[SUMMED] = names, lacks, summed
    if not summed.any():
        return rows

    _, first, groups = np.unique(queries.steps[summed], return_index=True, return_inverse=True)
    lacks = np.bincount(groups, lacks[summed]) > 0
    factors = np.where(lacks[:, None], withheld.total_factors, given.total_factors)
    total = _rows(queries[summed][first], answer[summed].summed(groups).widened(factors))
    total["series"], total[LACKS_FUTURE], total[SUMMED] = TOTAL, lacks, False
    return pd.concat([rows, total])


def _rows(queries: Queries, answer: Distribution) -> pd.DataFrame:
    return pd.DataFrame({ORIGIN: queries.origins, STEP: queries.steps} | answer.columns())


def at_real_times(
    forecasts: pd.DataFrame, panel: Panel, timezone: str, actuals: bool
) -> pd.DataFrame:
    """Add times and, if asked, actuals. Sort by series and time, with the total last.

    The hour that clocks repeat comes twice, and the one that they skip not at all. A step of
    several hours comes once on those days too, and is an hour longer or shorter.
    """
    grid = panel.grid
    zone = timezone if grid.is_subdaily else ""
    times = {"origin": forecasts[ORIGIN], "time": forecasts[STEP]}
    rows = forecasts.assign(**{name: grid.times(steps.to_numpy()) for name, steps in times.items()})
    rows[REPEAT] = False
    if grid.is_hourly_or_finer and (is_twice := is_repeated_hour(rows["time"], zone)).any():
        rows = pd.concat([rows, rows[is_twice].assign(**{REPEAT: True})])
    rows = rows.reset_index(drop=True)
    if actuals:
        rows = _with_actuals(rows, panel)
    if zone:
        skipped = "NaT" if grid.is_hourly_or_finer else "shift_forward"
        rows["time"] = localise(rows["time"], zone, rows[REPEAT].to_numpy(), skipped)
        rows["origin"] = localise(rows["origin"], zone, False, "shift_forward")
        rows = rows.dropna(subset="time")
    names, is_total = rows["series"].factorize(sort=True)[0], ~rows["series"].isin(panel.series)
    order = np.lexsort((rows["time"].astype(np.int64), names, is_total))
    return rows.take(order).reset_index(drop=True)


def input_name(covariate: str) -> str:
    """Name a covariate's column in backtest.csv, adding " (input)" if its name is taken."""
    return f"{covariate} (input)" if covariate in COLUMNS else covariate


def _with_actuals(rows: pd.DataFrame, panel: Panel) -> pd.DataFrame:
    """Join the actuals and known covariates. A total's actual is NaN if any part's is."""
    instant = ["time", REPEAT]
    near = panel.table.rows[times_of(panel.table.rows) >= rows["time"].min()]
    known = near.set_index(REPEAT, append=True)[[TARGET, *panel.table.known]]
    known = known.rename(columns=lambda name: "actual" if name == TARGET else input_name(name))
    rows = rows.join(known, on=["series", *instant])
    if rows[SUMMED].any():
        sums = rows[rows[SUMMED]].groupby(instant)["actual"].sum(skipna=False)
        totals = rows[instant].join(sums, on=instant)["actual"]
        rows["actual"] = rows["actual"].where(rows["series"].isin(panel.series), totals)
    return rows
