"""A forecast or a backtest as files, and as a summary for the terminal."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from ridecast.forecasting.backtest import Backtest
from ridecast.forecasting.calibration import WITH_FUTURE, WITHOUT_FUTURE
from ridecast.forecasting.predict import Forecast
from ridecast.report.csv_files import to_csv
from ridecast.report.terminal import number, table
from ridecast.system.files import replace_file, to_json

COLUMNS = {"mae": "MAE", "rmse": "RMSE", "mase": "MASE", "bias": "bias", "pinball": "pinball"}


def forecaster_names(backtest: Backtest) -> dict[str, str]:
    """Of all that a backtest scored."""
    both = {WITH_FUTURE: "with observed covariates", WITHOUT_FUTURE: "without future covariates"}
    return (
        both if WITHOUT_FUTURE in backtest.scores else {WITH_FUTURE: "ridecast"}
    ) | backtest.baselines


def deliver_forecast(forecast: Forecast, folder: Path) -> str:
    rows, facts = forecast.table, forecast.facts
    replace_file(folder / "forecast.csv", to_csv(rows, forecast.step))
    replace_file(folder / "forecast.json", to_json({"notes": forecast.notes} | facts))
    error = facts["expected_error"]
    return "\n".join(
        [
            f"Forecast {facts['series']:,} series from {_minute(rows['time'].min())} to "
            f"{_minute(rows['time'].max())} with model {facts['model_id'][:8]}.",
            *forecast.notes,
            f"Such forecasts missed by {number(error['mae'])} on average from {error['from'][:10]} "
            f"to {error['to'][:10]}, on rows held out from training.",
            f"Wrote forecast.csv and forecast.json to {os.path.relpath(folder)}.",
        ]
    )


def deliver_backtest(backtest: Backtest, folder: Path) -> str:
    scores = backtest.scores
    replace_file(folder / "backtest.csv", to_csv(backtest.table, backtest.step))
    replace_file(folder / "backtest_breakdown.csv", to_csv(backtest.breakdown))
    lengths = {"backtest": len(backtest.table), "breakdown": len(backtest.breakdown)}
    replace_file(folder / "backtest.json", to_json(scores | {"lines": lengths}))

    has_both, names = WITHOUT_FUTURE in scores, forecaster_names(backtest)
    models = {key: name for key, name in names.items() if key not in backtest.baselines}
    rows = [
        [
            name,
            *(_cell(scores[key].get(metric)) for metric in COLUMNS),
            *(_share(scores[key].get(f"coverage_{level}")) for level in (80, 95)),
        ]
        for key, name in names.items()
    ]
    lines = [
        f"{scores['folds']} folds from {scores['from'][:10]} to {scores['to'][:10]}, "
        f"{scores['rows']:,} rows scored",
        table(["", *COLUMNS.values(), "in 80%", "in 95%"], rows),
    ]
    for key, name in models.items():
        gains = (
            f"{_gain(scores[key]['gain_over'][b])} over {text}"
            for b, text in backtest.baselines.items()
        )
        lines += [f"Gain {name if has_both else 'in MAE'}: {'; '.join(gains)}."]
    if has_both:
        lines += [
            "Observed covariates flatter a backtest, as a real forecast has at best a weather "
            "forecast. Expect an error between the two."
        ]
    lines += [f"Wrote backtest.csv, its scores and their breakdown to {os.path.relpath(folder)}."]
    return "\n".join(lines)


def _minute(time: pd.Timestamp) -> str:
    return f"{time:%Y-%m-%d %H:%M}"


def _cell(value: float | None) -> str:
    return "" if value is None else number(value)


def _share(value: float | None) -> str:
    return "" if value is None else f"{value:.0%}"


def _gain(gain: dict[str, Any]) -> str:
    if gain["lower_95"] is None:
        return _share(gain["mae"]) or "none"
    return f"{gain['mae']:.0%} ({gain['lower_95']:.0%} to {gain['upper_95']:.0%})"
