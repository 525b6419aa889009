"""From forecasts at steps of the grid to rows at real times, beside the table's own values."""

import numpy as np
import pandas as pd

from ridecast.data.clock import DAY, HOUR, is_repeated_hour, localise
from ridecast.data.panel import Panel
from ridecast.data.table import REPEAT, TARGET, times_of
from ridecast.forecasting.intervals import BOUNDS
from ridecast.forecasting.prediction import ORIGIN, STEP, SUMMED

COLUMNS = ["series", "origin", "time", "actual", "forecast", *BOUNDS]


def label(forecasts: pd.DataFrame, panel: Panel, actuals: bool = True) -> pd.DataFrame:
    """In order of series and time, with the total last.

    The hour that clocks repeat comes twice, and the one that they skip not at all. A step of
    several hours comes once on those days too, and is an hour longer or shorter.
    """
    grid = panel.grid
    zone = panel.settings.data.timezone if grid.step < DAY else ""
    times = {"origin": forecasts[ORIGIN], "time": forecasts[STEP]}
    rows = forecasts.assign(**{name: grid.times(steps.to_numpy()) for name, steps in times.items()})
    rows[REPEAT] = False
    is_short = grid.step <= HOUR
    if is_short and (is_twice := is_repeated_hour(rows["time"], zone)).any():
        rows = pd.concat([rows, rows[is_twice].assign(**{REPEAT: True})])
    rows = rows.reset_index(drop=True)
    if actuals:
        rows = _with_actuals(rows, panel)
    if zone:
        skipped = "NaT" if is_short else "shift_forward"
        rows["time"] = localise(rows["time"], zone, rows[REPEAT].to_numpy(), skipped)
        rows["origin"] = localise(rows["origin"], zone, False, "shift_forward")
        rows = rows.dropna(subset="time")
    names, is_total = rows["series"].factorize(sort=True)[0], ~rows["series"].isin(panel.series)
    order = np.lexsort((rows["time"].astype(np.int64), names, is_total))
    return rows.take(order).reset_index(drop=True)


def input_name(covariate: str) -> str:
    """Of its column among the forecasts, where a name such as `forecast` is taken."""
    return f"{covariate} (input)" if covariate in COLUMNS else covariate


def _with_actuals(rows: pd.DataFrame, panel: Panel) -> pd.DataFrame:
    """And the known covariates. The total has an actual where all of its parts have."""
    instant = ["time", REPEAT]
    near = panel.table[times_of(panel.table) >= rows["time"].min()]
    known = near.set_index(REPEAT, append=True)[[TARGET, *panel.settings.data.known]]
    known = known.rename(columns=lambda name: "actual" if name == TARGET else input_name(name))
    rows = rows.join(known, on=["series", *instant])
    if rows[SUMMED].any():
        sums = rows[rows[SUMMED]].groupby(instant)["actual"].sum(skipna=False)
        totals = rows[instant].join(sums, on=instant)["actual"]
        rows["actual"] = rows["actual"].where(rows["series"].isin(panel.series), totals)
    return rows
