"""The first screen: what is the forecast, how good is the model, and do the intervals hold."""

import numpy as np
import pandas as pd

from ridecast.forecasting.calibration import WITH_FUTURE, WITHOUT_FUTURE
from ridecast.forecasting.opening_hours import is_open
from ridecast.models.distribution import LEVELS
from ridecast.report.page.blocks import Answer
from ridecast.report.page.pipeline_outputs import Evidence
from ridecast.report.page.words import amount, lasting, moment, named, period
from ridecast.series.grid import DAY

SLACK = {80: 0.05, 95: 0.03}  # how far an interval's coverage may lie from its name
FEWEST_ROWS = 100  # to judge a coverage by
EXACT = 1e-6  # of the target's size: an error below this is rounding


def answers(evidence: Evidence) -> list[Answer]:
    # The backtest that had the same information as this forecast.
    is_blind = (
        evidence.forecast.facts["share_without_future"] > 0.5 and WITHOUT_FUTURE in evidence.scores
    )
    information = WITHOUT_FUTURE if is_blind else WITH_FUTURE
    return [_forecast(evidence), _skill(evidence, information), _trust(evidence, information)]


def _forecast(evidence: Evidence) -> Answer:
    panel, step = evidence.panel, evidence.panel.grid.step
    rows = evidence.forecast.table[evidence.forecast.table["series"].isin(panel.series)]
    seen = panel.target[~np.isnan(panel.target)]
    is_count = bool((seen >= 0).all() and (seen == seen.round()).all())
    count, peak = rows["series"].nunique(), rows.iloc[int(rows["forecast"].argmax())]

    sentence = f"over {lasting(panel.horizon * step)} from {moment(rows['time'].min(), step)}"
    sentence += f", in {count:,} series." if count > 1 else "."
    if len(rows) > 1:
        is_one_day = step < DAY and rows["time"].dt.date.nunique() == 1
        when = f"at {peak['time']:%H:%M}" if is_one_day else f"on {moment(peak['time'], step)}"
        sentence += f" The peak is {amount(peak['forecast'])} {when}"
        sentence += f" in {named(peak['series'])}," if count > 1 else ","
    else:
        sentence = sentence.removesuffix(".") + ","
    sentence += (
        f" with an 80% interval of {amount(peak['lower_80'])} to {amount(peak['upper_80'])}."
    )
    if is_count and (zeros := np.mean(seen == 0)) > 0.3:
        sentence += f" As {zeros:.0%} of past values are 0, this sum of medians runs low."
    total = f"{rows['forecast'].sum():,.0f} in all"
    figure = total if is_count else f"{amount(rows['forecast'].mean())} on average"
    series = pd.Index(panel.series).get_indexer(pd.Index(rows["series"]))
    steps = panel.grid.floor(rows["time"])
    if not is_open(panel, series, steps, panel.end, evidence.settings.data.country).any():
        sentence = f"The table has had no value at these times for weeks: {figure} {sentence}"
        figure = "Only a guess"
    return Answer("What is the forecast?", figure, sentence)


def _skill(evidence: Evidence, information: str) -> Answer:
    scores = evidence.scores
    gain = scores[information]["gain_over"]["seasonal_naive"]
    naive = scores["seasonal_naive"]["mae"]
    share, low, high = gain["mae"], gain["lower_95"], gain["upper_95"]
    sentence = (
        f"From {period(scores['from'], scores['to'])} it missed by "
        f"{amount(scores[information]['mae'])} on average, and last week's value by "
        f"{amount(naive)}."
    )
    if share is None or naive < EXACT * np.nanmax(np.abs(evidence.panel.target)):
        figure = "No: last week's was exact"
    else:
        figure = f"{abs(share):.0%} {'less' if share >= 0 else 'more'} error"
        figure = figure if share > -1 else f"{1 - share:,.1f} times the error"
        if low is None:
            sentence += " That period is too short to say how sure this is."
        elif low < 0 < high:
            sentence += " The difference may be chance."
    if information == WITHOUT_FUTURE:
        sentence += " With future covariates, which this forecast lacks, it missed by "
        sentence += f"{amount(scores[WITH_FUTURE]['mae'])}."
    elif WITHOUT_FUTURE in scores and evidence.final.ranges.expected:
        sentence += " It had the covariates as observed; without them it missed by "
        sentence += f"{amount(scores[WITHOUT_FUTURE]['mae'])}."
    return Answer("Does it beat last week's value?", figure, sentence)


def _trust(evidence: Evidence, information: str) -> Answer:
    held = {level: evidence.scores[information][f"coverage_{level}"] for level in LEVELS}
    excess = [(held[level] - level / 100) / SLACK[level] for level in LEVELS]
    figure = "No: too narrow" if min(excess) < -1 else "Yes, but wide" if max(excess) > 1 else "Yes"
    if evidence.scores["rows"] < FEWEST_ROWS:
        figure = "Too few values to tell"
    sentence = (
        f"In that period the 80% interval held {held[80]:.0%} of {evidence.scores['rows']:,} "
        f"actual values, and the 95% interval {held[95]:.0%}."
    )
    return Answer("Can the intervals be trusted?", figure, sentence)
