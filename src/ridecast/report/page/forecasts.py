"""The forecast itself, and the backtest's forecasts beside what happened."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from ridecast.forecasting.calibration import WITHOUT_FUTURE
from ridecast.forecasting.tabulate import TOTAL
from ridecast.report.deliver import forecaster_names
from ridecast.report.page.blocks import Block, Group, Items, Table, Text
from ridecast.report.page.charts import Chart, Trace
from ridecast.report.page.pipeline_outputs import MOST_POINTS, Evidence
from ridecast.report.page.words import amount, lasting, moment, period, signed
from ridecast.settings.errors import counted

MOST_CHARTS, MOST_ROWS = 3, 10


def outlook(evidence: Evidence) -> list[Block]:
    rows, panel = evidence.forecast.table, evidence.panel
    names = evidence.largest(rows, "forecast")
    has_total = len(names) < rows["series"].nunique()
    shown = TOTAL if has_total else names[0]
    length = min(max(evidence.points(4), 3 * panel.horizon), MOST_POINTS)
    past = evidence.history(names if has_total else [shown], panel.end - length, panel.end)
    title = f"{evidence.subject}, past and forecast"
    if len(names) > 1:
        which = "All series together" if has_total else f"{shown}, the largest series"
        title = f"{which}: {title}"
    ahead = _of_series(rows, shown).resample(panel.grid.step, origin="start").asfreq()
    if len(ahead) == 1:  # or it would be a dot at the edge
        ahead = pd.concat([ahead, ahead.shift(freq=panel.grid.step / 2)])
    chart = Chart.of(
        title[0].upper() + title[1:] if len(names) == 1 else title,
        [*_forecast_traces(ahead), Trace("actual", "actual", past)],
    )
    notes: list[Block] = [Items([("", note) for note in evidence.forecast.notes])]
    return [
        chart,
        *notes,
        _by_step(evidence, shown),
        *(_by_series(evidence, names) if names[1:] else []),
    ]


def accuracy(evidence: Evidence) -> list[Block]:
    scores, panel = evidence.scores, evidence.panel
    method = (
        f"From {period(scores['from'], scores['to'])} the model was trained anew "
        f"{counted(scores['folds'], 'time')}, and forecast "
        f"{lasting(panel.horizon * panel.grid.step)} at a time from what was known by then."
    )
    for key, name in forecaster_names(evidence.backtest).items():
        gain = scores[key].get("gain_over", {}).get("seasonal_naive", {})
        if gain.get("lower_95") is not None:
            which = f" {name}" if WITHOUT_FUTURE in scores else ""
            method += (
                f" Its error{which} was {1 - gain['upper_95']:.2f} to {1 - gain['lower_95']:.2f} "
                "times that of last week's value, with 95% confidence."
            )
    table = Table(
        "Error is the mean absolute error. Bias is the forecast minus the actual",
        ["", "Error", "Bias", "In 80%", "In 95%"],
        [
            [name, *_scores(scores[key])]
            for key, name in forecaster_names(evidence.backtest).items()
        ],
        [scores[key]["mae"] for key in forecaster_names(evidence.backtest)],
    )
    names = evidence.largest(evidence.backtest.table, "actual")[:MOST_CHARTS]
    return [Text(method), table, *(_against_actual(evidence, name) for name in names)]


def _scores(scores: dict[str, float]) -> list[str]:
    held = [f"{scores[key]:.0%}" if key in scores else "" for key in ("coverage_80", "coverage_95")]
    return [amount(scores["mae"]), signed(scores["bias"]), *held]


def _against_actual(evidence: Evidence, name: str) -> Chart:
    rows = _of_series(evidence.backtest.table, name)
    last, step = rows["actual"].dropna().index[-1], evidence.panel.grid.step
    times = pd.date_range(end=last, periods=evidence.points(10), freq=step)
    rows = rows.reindex(times[times >= rows.index[0]])
    title = evidence.titled(f"the backtest from {period(rows.index[0], rows.index[-1])}", name)
    title += evidence.as_observed
    return Chart.of(title, [*_forecast_traces(rows), Trace("actual", "actual", rows["actual"])])


def _of_series(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """By time, and so with the first pass of a repeated hour."""
    return rows[rows["series"] == name].drop_duplicates("time").set_index("time")


def _forecast_traces(rows: pd.DataFrame) -> list[Trace]:
    bands = [Trace(f"{n}%", f"band{n}", rows[f"lower_{n}"], rows[f"upper_{n}"]) for n in (95, 80)]
    return [*bands, Trace("forecast", "forecast", rows["forecast"])]


def _by_step(evidence: Evidence, name: str) -> Group:
    step, own = (
        evidence.panel.grid.step,
        evidence.forecast.table[evidence.forecast.table["series"] == name],
    )
    rows = [
        [moment(row["time"], step), amount(row["forecast"]), _range(row, 80), _range(row, 95)]
        for _, row in own.iterrows()
    ]
    return Group([Table("", ["", "Forecast", "80%", "95%"], rows)], "That forecast as numbers")


def _by_series(evidence: Evidence, names: list[str]) -> list[Block]:
    rows = evidence.forecast.table
    means = rows.groupby("series")["forecast"].mean()
    peaks = rows.loc[rows.groupby("series")["forecast"].idxmax()].set_index("series")

    def table(title: str, some: list[str]) -> Table:
        cells = [
            [name, amount(means[name]), amount(peak["forecast"]), _range(peak, 80)]
            for name, peak in zip(some, peaks.loc[some].to_dict("records"), strict=True)
        ]
        return Table(title, ["Series", "Mean", "Peak", "Its 80%"], cells, list(means[some]))

    first, rest = table("The forecast by series", names[:MOST_ROWS]), names[MOST_ROWS:]
    return [first, Group([table("", rest)], f"The other {len(rest):,} series")] if rest else [first]


def _range(row: pd.Series | dict[Hashable, Any], level: int) -> str:
    return f"{amount(row[f'lower_{level}'])} to {amount(row[f'upper_{level}'])}"
