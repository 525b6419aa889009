"""The answers that open the page: what is expected, and how far that can be trusted."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ridecast.display.wording import amount, day_and_time
from ridecast.forecasting.calibration import WITH_FUTURE, WITHOUT_FUTURE
from ridecast.forecasting.opening_hours import is_open
from ridecast.models.distribution import LEVELS
from ridecast.report.page.pipeline_outputs import PipelineOutputs
from ridecast.report.page.series_forecasts import SeriesForecasts, share_of_actual
from ridecast.report.page.words import (
    capitalised,
    during,
    explained,
    in_quotes,
    interval,
    span_name,
)
from ridecast.report.sums import ALL

TOLERANCE = {80: 0.05, 95: 0.03}  # how far an interval's coverage may lie from its level
FEWEST_ROWS = 100  # to judge a coverage by
EXACT = 1e-6  # of the target's size: an error below this is rounding


class Answer(NamedTuple):
    question: str
    headline: str
    sentence: str


def answers(forecasts: SeriesForecasts) -> list[Answer]:
    of_forecast = [answer(forecasts) for answer in (_expected, _peak, _past_error)]
    return [*of_forecast, _gain(forecasts.outputs), _coverage(forecasts)]


def _expected(forecasts: SeriesForecasts) -> Answer:
    outputs, grid, total = forecasts.outputs, forecasts.grid, forecasts.totals[forecasts.overall]
    rows = outputs.without_groups(outputs.forecast.table)
    headline = f"{amount(total['mean'])} {outputs.unit}" + " on average" * (not outputs.is_additive)
    text = f"80% likely {interval(total['lower_80'], total['upper_80'])}, for "
    text += f"{span_name(total['start'], total['end'], grid)}{_whose(forecasts)}."

    panel, country = outputs.panel, outputs.settings.data.country
    series = pd.Index(panel.series).get_indexer(pd.Index(rows["series"]))
    if not is_open(panel, series, grid.floor(rows["time"]), panel.end, country).any():
        text = f"The table has had no value at these times for weeks. {headline}, {text}"
        headline = "Only a guess"
    return Answer("How much is expected?", headline, text)


def _whose(forecasts: SeriesForecasts) -> str:
    """Say, if the table has several series, which of them the first answers are about."""
    if forecasts.overall == ALL:
        return f", in all {len(forecasts.parts):,} series together"
    return f", in {in_quotes(forecasts.overall)}" if len(forecasts.names) > 1 else ""


def _peak(forecasts: SeriesForecasts) -> Answer:
    outputs, steps = forecasts.outputs, forecasts.steps(forecasts.overall)
    question = "When is the peak?"
    if len(steps["time"]) == 1:
        return Answer(question, "One step only", f"The horizon is a single {outputs.step}.")
    peak = pd.DataFrame(steps).sort_values(["forecast", "mean"], ascending=False).iloc[0]
    if np.ptp(steps["mean"]) <= abs(peak["mean"]) / 1000:
        return Answer(question, "There is none", "The forecast is level.")
    text = f"{amount(peak['forecast'])} {outputs.unit} in that {outputs.step}, and 80% likely "
    text += f"{interval(peak['lower_80'], peak['upper_80'])}."
    return Answer(question, day_and_time(peak["time"], forecasts.grid), text)


def _past_error(forecasts: SeriesForecasts) -> Answer:
    outputs, name = forecasts.outputs, forecasts.overall
    question, scores = "How far off have such forecasts been?", outputs.backtest.scores
    if name not in forecasts.errors:
        return Answer(question, "Not known", forecasts.past_error(name))
    text = f"On average{share_of_actual(forecasts.errors[name]['share'])}"
    text += _whose(forecasts)
    text += f", in a test {during(scores['from'], scores['to'], forecasts.grid)}. "
    return Answer(question, forecasts.step_error(name), text + forecasts.total_error(name, "The"))


def _gain(outputs: PipelineOutputs) -> Answer:
    scores, baseline = outputs.backtest.scores, outputs.baseline_title
    gain, baseline_mae = (
        outputs.scores["gain_over"][outputs.baseline],
        scores[outputs.baseline]["mae"],
    )
    text = "a single series" if len(outputs.panel.series) > 1 else "it"
    text = f"In that test {text} was off by {amount(outputs.scores['mae'])} {outputs.unit} per "
    text += f"{outputs.step}, and {explained(baseline)} by {amount(baseline_mae)}."
    share = gain["mae"]
    if share is None or baseline_mae < EXACT * np.nanmax(np.abs(outputs.panel.target)):
        headline = f"No: {outputs.baseline_label} was exact"
    else:
        headline = f"{abs(share):.0%} {'less' if share >= 0 else 'more'} error"
        headline = headline if share > -1 else f"{1 - share:,.1f} times the error"
        if gain["lower_95"] is None:
            text += " The test is too short to say how sure this is."
        elif gain["lower_95"] < 0 < gain["upper_95"]:
            text += " The difference may be chance."
    if outputs.lacks_future:
        text += f" This forecast lacks the coming values of {outputs.known_columns}. With them, "
        text += f"the test was off by {amount(scores[WITH_FUTURE]['mae'])}."
    elif outputs.has_both_ways and outputs.final.ranges.usually_known:
        text += f" It was given the true {outputs.known_columns} in advance, and without that it "
        text += f"was off by {amount(scores[WITHOUT_FUTURE]['mae'])}."
    return Answer(f"Does it beat {baseline}?", capitalised(headline), text)


def _coverage(forecasts: SeriesForecasts) -> Answer:
    outputs = forecasts.outputs
    count, question = outputs.backtest.scores["rows"], "Can the intervals be trusted?"
    held = {level: outputs.scores[f"coverage_{level}"] for level in LEVELS}
    if None in held.values():
        return Answer(question, "Nothing to tell", "Every actual value of that test was 0.")
    excess = [(held[level] - level / 100) / TOLERANCE[level] for level in LEVELS]
    verdict = "Yes, but wide" if max(excess) > 1 else "Yes"
    verdict = "No: too narrow" if min(excess) < -1 else verdict
    text = f"In that test the 80% interval held {held[80]:.0%} of {count:,} actual values, and the "
    text += f"95% interval {held[95]:.0%}."
    totals = outputs.scores["levels"]["series"].get("totals", {})
    if outputs.panel.horizon > 1 and totals.get("coverage_80") is not None:
        text += f" For totals, the 80% interval held {totals['coverage_80']:.0%} of "
        text += f"{totals['rows']:,}."
        # There are few totals, so their coverage may fall short by two standard errors more.
        least = 0.8 - TOLERANCE[80] - 2 * np.sqrt(0.8 * 0.2 / totals["rows"])
        if totals["coverage_80"] < least and min(excess) >= -1:
            verdict = "For steps, but too narrow for totals"
    text = f"{text} {forecasts.quantile_coverage(ALL)}".strip()
    return Answer(question, "Too few values to tell" if count < FEWEST_ROWS else verdict, text)
