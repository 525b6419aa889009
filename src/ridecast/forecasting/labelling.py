"""From forecasts at steps of the grid to rows at real times, beside the table's own values."""

import pandas as pd

from ridecast.data.clock import DAY, is_repeated_hour, localise
from ridecast.data.ingest import REPEAT, TARGET
from ridecast.data.panel import Panel
from ridecast.forecasting.intervals import BOUNDS
from ridecast.forecasting.prediction import ORIGIN, STEP, TOTAL

COLUMNS = ["series", "origin", "time", "actual", "forecast", *BOUNDS]


def label(forecasts: pd.DataFrame, panel: Panel) -> pd.DataFrame:
    """Adds `origin`, `time` and `actual`. The hour that clocks repeat comes twice, and the one
    that they skip not at all.
    """
    grid = panel.grid
    zone = panel.settings.data.timezone if grid.step < DAY else ""
    times = {"origin": forecasts[ORIGIN], "time": forecasts[STEP]}
    rows = forecasts.assign(**{name: grid.times(steps.to_numpy()) for name, steps in times.items()})
    twice = rows[is_repeated_hour(rows["time"], zone)]
    rows = pd.concat([rows.assign(**{REPEAT: False}), twice.assign(**{REPEAT: True})])

    known = panel.table.set_index(REPEAT, append=True)[[TARGET, *panel.settings.data.known]]
    known = known.rename(columns=lambda name: "actual" if name == TARGET else input_name(name))
    rows = rows.reset_index(drop=True).join(known, on=["series", "time", REPEAT])
    if TOTAL not in panel.series and (is_total := rows["series"] == TOTAL).any():
        sums = rows[~is_total].groupby(["time", REPEAT])["actual"].sum(skipna=False)
        rows.loc[is_total, "actual"] = rows.loc[is_total, ["time", REPEAT]].join(
            sums, on=["time", REPEAT]
        )["actual"]
    if zone:
        rows["time"] = localise(rows["time"], zone, rows[REPEAT].to_numpy())
        rows["origin"] = localise(rows["origin"], zone, False, "shift_forward")
    is_total = rows["series"] == TOTAL
    rows = pd.concat(
        part.sort_values(["series", "time"]) for part in (rows[~is_total], rows[is_total])
    )
    return rows.dropna(subset="time").reset_index(drop=True)


def input_name(covariate: str) -> str:
    """Of its column among the forecasts, where a name such as `forecast` is taken."""
    return f"{covariate} (input)" if covariate in COLUMNS else covariate
