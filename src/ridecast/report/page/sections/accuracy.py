"""The section "How it did on past data": the backtest's scores, and its last days as charts."""

from collections.abc import Iterator

import numpy as np

from ridecast.display.wording import amount
from ridecast.forecasting.calibration import WITH_FUTURE, WITHOUT_FUTURE
from ridecast.forecasting.opening_hours import is_open
from ridecast.report.deliver import coverages, forecaster_names, level_scores
from ridecast.report.page.blocks import BarTable, Block, Text
from ridecast.report.page.charts import Trace, line_chart
from ridecast.report.page.pipeline_outputs import PipelineOutputs
from ridecast.report.page.series_forecasts import at_every_step, by_name, forecast_traces
from ridecast.report.page.words import capitalised, during, explained, signed

MOST_CHARTS = 3
COLUMNS = (
    "The error is the average size of a miss. The bias is the average of forecast minus actual, "
    "so above 0 the forecast was too high. The last two columns are the share of actual values "
    "that lay in each interval."
)


def accuracy_section(outputs: PipelineOutputs) -> Iterator[Block]:
    yield Text(_method(outputs))
    yield Text(COLUMNS)
    yield _beside_baselines(outputs)
    yield _by_level(outputs)
    yield from _charts(outputs)


def _charts(outputs: PipelineOutputs) -> Iterator[Block]:
    """Chart the last days of the largest series, with no forecast at the times they are closed."""
    panel, grid, country = outputs.panel, outputs.panel.grid, outputs.settings.data.country
    rows = outputs.without_groups(outputs.backtest_rows)
    sizes = rows["actual"].dropna().abs().groupby(rows["series"]).sum()
    largest = sizes.nlargest(MOST_CHARTS).index
    rows_of = by_name(rows[rows["series"].isin(largest)])
    for name in largest:
        times, values = at_every_step(rows_of(name), grid)
        shown = np.arange(np.flatnonzero(~np.isnan(values["actual"]))[-1] + 1)
        shown = shown[-outputs.chart_steps(10) :]
        times, series = times[shown], np.full(len(shown), panel.series.index(name))
        is_drawn = ~np.isnan(values["actual"][shown])
        is_drawn |= is_open(panel, series, grid.floor(times), panel.end, country)
        values = {column: np.where(is_drawn, one[shown], np.nan) for column, one in values.items()}
        title = outputs.chart_title(f"the backtest {during(times[0], times[-1], grid)}", name)
        actual = Trace(times, values["actual"][None], "actual", "actual")
        yield line_chart(title, *forecast_traces(times, values), actual)


def _method(outputs: PipelineOutputs) -> str:
    scores, grid = outputs.backtest.scores, outputs.panel.grid
    dates = capitalised(during(scores["from"], scores["to"], grid))
    text = f"A backtest replays the past as if it were live. {dates} the model forecast "
    text += f"{grid.in_words(outputs.panel.horizon)} at a time from what was known by then, and "
    text += (
        f"was trained anew {scores['folds']} times." if scores["folds"] > 1 else "was trained once."
    )
    if outputs.has_both_ways:
        text += f" It ran twice: with and without the true {outputs.known_columns} in advance. "
        text += (
            f"The rest of this page quotes the run {'without' if outputs.lacks_future else 'with'}"
        )
        text += ", as that is how the forecast was made."
    gain = outputs.scores["gain_over"][outputs.baseline]
    if gain["lower_95"] is not None:
        text += (
            f" Its error was {1 - gain['upper_95']:.2f} to {1 - gain['lower_95']:.2f} times that "
        )
        text += f"of {outputs.baseline_title}, the best of the simple rules, with 95% confidence."
    return text


def _beside_baselines(outputs: PipelineOutputs) -> BarTable:
    names = forecaster_names(outputs.backtest)
    if outputs.has_both_ways:
        names[WITH_FUTURE] = "ridecast, with columns known in advance"
        names[WITHOUT_FUTURE] = "ridecast, without them"
    scores = {name: outputs.backtest.scores[key] for key, name in names.items()}
    return BarTable(
        f"Beside simple rules, in {outputs.unit} per {outputs.step}",
        ["", "Error", "Bias", "In 80%", "In 95%"],
        [
            [explained(name), amount(s["mae"]), signed(s["bias"]), *coverages(s)]
            for name, s in scores.items()
        ],
        [own["mae"] for own in scores.values()],
    )


def _by_level(outputs: PipelineOutputs) -> BarTable:
    rows = [
        [name, f"{own['rows']:,}", signed(own["mean_bias"]), *coverages(own)]
        for name, own in level_scores(outputs.scores).items()
    ]
    title = "Single steps and their totals. Here the bias is that of the expected value"
    return BarTable(title, ["", "Values", "Bias", "In 80%", "In 95%"], rows)
