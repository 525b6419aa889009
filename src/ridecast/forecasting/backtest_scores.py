"""A backtest's scores: overall and by group, for the model and for each baseline."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ridecast.features.calendar import WEEKDAYS, Calendar
from ridecast.forecasting.calibration import WITH_FUTURE, WITHOUT_FUTURE
from ridecast.forecasting.layout import LEVEL, NAME, ORIGIN, STEP
from ridecast.models.distribution import LEVELS, value_names
from ridecast.models.metrics import Errors, gain, naive_errors
from ridecast.series.panel import Panel
from ridecast.settings.run import Settings

POINT_METRICS = ("mae", "rmse", "mase", "bias")
DISTRIBUTION_METRICS = ("pinball", *(f"coverage_{n}" for n in LEVELS), "quantile_loss", "mean_bias")
# The keys of the scores that are not named after a model.
FIXED_KEYS = ("from", "to", "folds", "rows", "best_baseline", WITH_FUTURE, WITHOUT_FUTURE)


class Tables(NamedTuple):
    steps: pd.DataFrame
    totals: pd.DataFrame


def model_column(name: str) -> str:
    """Name the column that holds one model's own forecasts, inside ridecast."""
    return f" model {name}"


def score_backtest(
    forecasts: dict[str, Tables],
    baselines: Sequence[str],
    rivals: Sequence[str],
    panel: Panel,
    folds: list[range],
    settings: Settings,
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Score the rows that have an actual. Groups are scored apart, under `levels`.

    `rivals` are scored as the baselines are, but none of them can be the best baseline.
    """
    others = [*baselines, *rivals]
    rows, names = forecasts[WITH_FUTURE].steps, value_names(settings.forecast.quantiles)
    rows = rows[is_scored := rows["actual"].notna() & (rows[LEVEL] == "series")]
    naive_error = naive_errors(panel, folds[0].start - panel.delay)[rows[NAME].to_numpy()]
    errors_of = partial(Errors, rows["actual"].to_numpy(), naive_error=naive_error)
    errors = {}
    for way, tables in forecasts.items():
        values = {name: tables.steps[name][is_scored].to_numpy() for name in names}
        errors[way] = errors_of(values["forecast"], values)
    errors |= {kind: errors_of(rows[model_column(kind)].to_numpy()) for kind in others}
    metrics = {name: POINT_METRICS + DISTRIBUTION_METRICS * (name in forecasts) for name in errors}

    overall = {name: one.scores(*metrics[name]) for name, one in errors.items()}
    origins = np.unique(rows[ORIGIN], return_inverse=True)[1]
    sums = {name: np.bincount(origins, one.losses("mae")) for name, one in errors.items()}
    block = -(-panel.grid.week // panel.horizon)
    for way in forecasts:
        overall[way]["gain_over"] = {kind: gain(sums[way], sums[kind], block) for kind in others}
        overall[way]["levels"] = _by_level(
            forecasts[way], names, overall[way] | {"rows": len(rows)}
        )
    first, last = (panel.grid.time(at).isoformat() for at in (folds[0].start, folds[-1].stop - 1))
    facts: dict[str, Any] = {"from": first, "to": last, "folds": len(folds), "rows": len(rows)}
    facts["best_baseline"] = min(baselines, key=lambda kind: overall[kind]["mae"], default=None)

    parts = {
        (by, name): one.scores_by(groups, *metrics[name]).rename(str)
        for by, groups in _groupings(rows, panel, folds, settings.data.country).items()
        for name, one in errors.items()
    }
    return facts | overall, pd.concat(parts, names=["by", "forecaster", "value"]).reset_index()


def _by_level(tables: Tables, names: list[str], of_series: dict[str, Any]) -> dict[str, Any]:
    """Score the steps and the totals of each level. `of_series` has the scores of the first."""
    metrics = ("mae", *DISTRIBUTION_METRICS)
    levels = {"series": {"steps": {key: of_series[key] for key in ("rows", *metrics)}}}
    of_groups = tables.steps[tables.steps[LEVEL] != "series"]
    for kind, table in {"steps": of_groups, "totals": tables.totals}.items():
        for level, rows in table.dropna(subset="actual").groupby(LEVEL, observed=True):
            values = {name: rows[name].to_numpy() for name in names}
            scores = Errors(rows["actual"].to_numpy(), values["forecast"], values).scores(*metrics)
            levels.setdefault(str(level), {})[kind] = {"rows": len(rows)} | scores
    return levels


def _groupings(
    rows: pd.DataFrame, panel: Panel, folds: list[range], country: str
) -> dict[str, Any]:
    times, steps = rows["time"].dt, rows[STEP].to_numpy()
    weekdays = pd.Index([name[:3] for name in WEEKDAYS])
    is_holiday = Calendar.of(panel, country).is_holiday(steps)
    groups = {
        "lead": steps - rows[ORIGIN].to_numpy() + 1,
        "hour": times.hour.to_numpy(),
        "weekday": pd.Categorical.from_codes(times.day_of_week, weekdays),
        "holiday": pd.Categorical.from_codes(is_holiday.view(np.int8), pd.Index(["no", "yes"])),
        "series": pd.Categorical(rows["series"]),
        "fold": np.searchsorted([fold.start for fold in folds], steps, "right"),
    }
    applies = {"hour": panel.grid.is_subdaily, "holiday": country and not panel.grid.months}
    return {name: values for name, values in groups.items() if applies.get(name, True)}
