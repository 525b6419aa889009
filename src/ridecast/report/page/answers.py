"""The three answers that open the page: the forecast, its accuracy, and its intervals' coverage."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ridecast.forecasting.calibration import WITH_FUTURE, WITHOUT_FUTURE
from ridecast.forecasting.opening_hours import is_open
from ridecast.models.distribution import LEVELS
from ridecast.report.page.pipeline_outputs import PipelineOutputs
from ridecast.report.page.words import amount, day_and_time, in_quotes, period

TOLERANCE = {80: 0.05, 95: 0.03}  # how far an interval's coverage may lie from its level
FEWEST_ROWS = 100  # to judge a coverage by
EXACT = 1e-6  # of the target's size: an error below this is rounding


class Answer(NamedTuple):
    question: str
    headline: str
    sentence: str


def answers(outputs: PipelineOutputs) -> list[Answer]:
    """Return the page's headlines: the forecast, its accuracy, and its intervals' coverage."""
    lacks_future = outputs.forecast.facts["share_without_future"] > 0.5
    has_both = WITHOUT_FUTURE in outputs.backtest.scores
    way = WITHOUT_FUTURE if lacks_future and has_both else WITH_FUTURE
    return [_forecast(outputs), _accuracy(outputs, way), _coverage(outputs, way)]


def _forecast(outputs: PipelineOutputs) -> Answer:
    panel, grid = outputs.panel, outputs.panel.grid
    rows = outputs.without_total(outputs.forecast.table)
    past = panel.target[~np.isnan(panel.target)]
    is_count = bool((past >= 0).all() and (past == past.round()).all())
    count, peak = rows["series"].nunique(), rows.iloc[int(rows["forecast"].argmax())]

    text = f"over {grid.in_words(panel.horizon)} from {day_and_time(rows['time'].min(), grid)}"
    text += f", in {count:,} series" if count > 1 else ""
    if len(rows) > 1:
        is_one_day = grid.is_subdaily and rows["time"].dt.date.nunique() == 1
        when = f"at {peak.time:%H:%M}" if is_one_day else f"on {day_and_time(peak.time, grid)}"
        when = f"in {day_and_time(peak.time, grid)}" if grid.months else when
        text += f". The peak is {amount(peak['forecast'])} {when}"
        text += f" in {in_quotes(peak['series'])}" if count > 1 else ""
    text += f", with an 80% interval of {amount(peak['lower_80'])} to {amount(peak['upper_80'])}."
    total = f"{rows['mean'].sum():,.0f} in all"
    headline = total if is_count else f"{amount(rows['mean'].mean())} on average"
    series = pd.Index(panel.series).get_indexer(pd.Index(rows["series"]))
    steps = grid.floor(rows["time"])
    if not is_open(panel, series, steps, panel.end, outputs.settings.data.country).any():
        text = f"The table has had no value at these times for weeks: {headline} {text}"
        headline = "Only a guess"
    return Answer("What is the forecast?", headline, text)


def _accuracy(outputs: PipelineOutputs, way: str) -> Answer:
    scores, baseline = outputs.backtest.scores, outputs.baseline_title
    gain, baseline_mae = scores[way]["gain_over"][outputs.baseline], scores[outputs.baseline]["mae"]
    dates = period(scores["from"], scores["to"], outputs.panel.grid)
    text = f"From {dates} it missed by {amount(scores[way]['mae'])}"
    text += f" on average, and {baseline} by {amount(baseline_mae)}."
    share = gain["mae"]
    if share is None or baseline_mae < EXACT * np.nanmax(np.abs(outputs.panel.target)):
        headline = f"No: {outputs.baseline_label} was exact"
    else:
        headline = f"{abs(share):.0%} {'less' if share >= 0 else 'more'} error"
        headline = headline if share > -1 else f"{1 - share:,.1f} times the error"
        if gain["lower_95"] is None:
            text += " That period is too short to say how sure this is."
        elif gain["lower_95"] < 0 < gain["upper_95"]:
            text += " The difference may be chance."
    if way == WITHOUT_FUTURE:
        text += " With future covariates, which this forecast lacks, it missed by "
        text += f"{amount(scores[WITH_FUTURE]['mae'])}."
    elif WITHOUT_FUTURE in scores and outputs.final.ranges.usually_known:
        text += " It had the covariates as observed; without them it missed by "
        text += f"{amount(scores[WITHOUT_FUTURE]['mae'])}."
    return Answer(f"Does it beat {baseline}?", headline, text)


def _coverage(outputs: PipelineOutputs, way: str) -> Answer:
    scores, question = outputs.backtest.scores, "Can the intervals be trusted?"
    held = {level: scores[way][f"coverage_{level}"] for level in LEVELS}
    if None in held.values():
        return Answer(question, "Nothing to tell", "Every actual value of that period was 0.")
    excess = [(held[level] - level / 100) / TOLERANCE[level] for level in LEVELS]
    verdict = "Yes, but wide" if max(excess) > 1 else "Yes"
    verdict = "No: too narrow" if min(excess) < -1 else verdict
    if scores["rows"] < FEWEST_ROWS:
        verdict = "Too few values to tell"
    text = f"In that period the 80% interval held {held[80]:.0%} of {scores['rows']:,} actual "
    text += f"values, and the 95% interval {held[95]:.0%}."
    return Answer(question, verdict, text)
