"""Writing a forecast or a backtest to files, with a summary for the terminal."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from ridecast.forecasting.backtest import Backtest
from ridecast.forecasting.calibration import WITH_FUTURE, WITHOUT_FUTURE
from ridecast.forecasting.predict import Forecast
from ridecast.models.distribution import LEVELS, QUANTILE
from ridecast.report.csv_files import to_csv
from ridecast.report.terminal import number, table
from ridecast.series.grid import Grid
from ridecast.settings.errors import counted
from ridecast.system.files import replace_file, to_json

METRICS = {"mae": "MAE", "rmse": "RMSE", "mase": "MASE", "bias": "bias", "pinball": "pinball"}
LEVEL_METRICS = {"mae": "MAE", "mean_bias": "mean's bias", "quantile_loss": "quantile loss"}
LEGEND = """\
A fold is a period that was forecast by a model which had not seen it.
MAE is the mean size of the errors, in the target's unit. RMSE weighs large errors more.
MASE is the MAE relative to how much a series usually changes in a week, or in a longer step.
Bias is forecast minus actual. Pinball and quantile loss judge the whole range: less is better.
"in 80%" is how often the actual value lay in the 80% interval, which should be about 80%."""


def forecaster_names(backtest: Backtest) -> dict[str, str]:
    """Return the name to show for the model and each baseline, by its key in the scores."""
    both = {WITH_FUTURE: "with observed covariates", WITHOUT_FUTURE: "without future covariates"}
    own = both if WITHOUT_FUTURE in backtest.scores else {WITH_FUTURE: "ridecast"}
    return own | backtest.distinct_baselines


def coverages(scores: dict[str, Any] | pd.Series) -> list[str]:
    """Write the coverage of each interval as a percentage, or as blank for a baseline."""
    return [_percent(scores.get(f"coverage_{level}")) for level in LEVELS]


def level_scores(scores: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Name one forecaster's backtest scores for each level of grouping, by step and in total."""
    levels = scores["levels"]
    return {f"{level}, {kind}": own for level in levels for kind, own in levels[level].items()}


def deliver_forecast(forecast: Forecast, folder: Path) -> str:
    """Write forecast.csv, totals.csv and forecast.json, and return the text to print."""
    rows, facts = forecast.table, forecast.facts
    replace_file(folder / "forecast.csv", to_csv(rows, forecast.step))
    replace_file(folder / "totals.csv", to_csv(forecast.totals, forecast.step))
    layout = "%Y-%m-%d" if Grid.of(forecast.step).is_whole_days else "%Y-%m-%d %H:%M"
    replace_file(folder / "forecast.json", to_json({"notes": forecast.notes} | facts))
    error = facts["expected_error"]
    lines = [
        f"Forecast {facts['series']:,} series from {rows['time'].min():{layout}} to "
        f"{rows['time'].max():{layout}} with model {facts['model_id'][:8]}.",
        *forecast.notes,
        f"Such forecasts missed by {number(error['mae'])} on average from {error['from'][:10]} "
        f"to {error['to'][:10]}, on rows held out from training.",
        f"Wrote forecast.csv, totals.csv and forecast.json to {os.path.relpath(folder)}.",
    ]
    return "\n".join(lines)


def deliver_backtest(backtest: Backtest, folder: Path) -> str:
    """Write the backtest's rows, scores and breakdown, and return the text to print."""
    scores = backtest.scores
    replace_file(folder / "backtest.csv", to_csv(backtest.table, backtest.step))
    replace_file(folder / "backtest_totals.csv", to_csv(backtest.totals, backtest.step))
    replace_file(folder / "backtest_breakdown.csv", to_csv(backtest.breakdown))
    lengths = {"backtest": len(backtest.table), "breakdown": len(backtest.breakdown)}
    replace_file(folder / "backtest.json", to_json(scores | {"lines": lengths}))

    has_both, names = WITHOUT_FUTURE in scores, forecaster_names(backtest)
    rows = [
        [name, *(_cell(scores[key].get(metric)) for metric in METRICS), *coverages(scores[key])]
        for key, name in names.items()
    ]
    lines = [
        f"{counted(scores['folds'], 'fold')} from {scores['from'][:10]} to {scores['to'][:10]}, "
        f"{counted(scores['rows'], 'row')} scored",
        table(["", *METRICS.values(), "in 80%", "in 95%"], rows),
    ]
    rows = [
        [name, *(_cell(own[metric]) for metric in LEVEL_METRICS), *coverages(own)]
        for name, own in level_scores(scores[WITH_FUTURE]).items()
    ]
    lines += [
        LEGEND,
        "\nThe model's errors in single steps, and in their totals:",
        table(["", *LEVEL_METRICS.values(), "in 80%", "in 95%"], rows),
        *_quantile_checks(backtest),
        "",
    ]
    for key, name in names.items():
        if gains := scores[key].get("gain_over"):
            best = scores["best_baseline"]
            text = f"{_gain(gains[best])} over the best baseline, {backtest.baselines[best]}"
            lines += [f"Gain in MAE{f' {name}' if has_both else ''}: {text}."]
    if has_both:
        lines += [
            "Observed covariates flatter the result if you will have only a forecast of them,\n"
            "as with weather. In that case, expect a gain between the two."
        ]
    lines += [f"Wrote backtest.csv, its totals, scores and breakdown to {os.path.relpath(folder)}."]
    return "\n".join(lines)


def _quantile_checks(backtest: Backtest) -> list[str]:
    """Say how often each asked quantile was enough for a series' total. Groups are left out."""
    names = backtest.breakdown.loc[backtest.breakdown["by"] == "series", "value"]
    totals = backtest.totals[backtest.totals["series"].isin(names)].dropna(subset="actual")
    return [
        f"{column} was enough for {_percent((totals['actual'] <= totals[column]).mean())} of "
        f"{counted(len(totals), 'total')} of a series."
        for column in totals.select_dtypes("number").columns
        if column.startswith(QUANTILE) and len(totals)
    ]


def _cell(value: float | None) -> str:
    return "" if value is None else number(value)


def _percent(value: float | None) -> str:
    return "" if pd.isna(value) else f"{value:.0%}"


def _gain(gain: dict[str, Any]) -> str:
    if gain["lower_95"] is None:
        return _percent(gain["mae"]) or "none"
    return f"{gain['mae']:.0%} ({gain['lower_95']:.0%} to {gain['upper_95']:.0%})"
