"""What drives the forecasts."""

from collections.abc import Iterator

import pandas as pd

from ridecast.data.table import TARGET
from ridecast.report.blocks import Block, Group, Table, Text
from ridecast.report.charts import Chart, Trace
from ridecast.report.evidence import Evidence
from ridecast.report.words import amount, named, period

MOST_COLUMNS = 12


def causes(evidence: Evidence) -> Iterator[Block]:
    drivers, count = evidence.drivers, len(evidence.panel.series)
    if not (drivers.shuffled_mae and drivers.mae):
        yield Text("The model makes no error here, or has only the calendar to go by.")
        return
    rises = {
        "past demand" if name == TARGET else named(name): error / drivers.mae - 1
        for name, error in drivers.shuffled_mae.items()
    }
    (first, most), *_ = rises.items()
    which = f", in the {drivers.series} largest series" if drivers.series < count else ""
    text = (
        f"It leans most on {first}: with its days shuffled, the error of {amount(drivers.mae)} "
        f"rises by {most:.0%}."
        if most > 0.01
        else "No column matters much: shuffling any one adds at most 1% to the error."
    )
    yield Text(
        f"{text} This is measured from {period(drivers.first, drivers.last)}{which}. The calendar "
        "is not shuffled, and columns that say the same stand in for each other."
    )
    shown = dict(list(rises.items())[:MOST_COLUMNS])
    rows = [[name, f"{round(rise, 3) + 0.0:+.1%}"] for name, rise in shown.items()]
    yield Table("Change in error when a column is shuffled", ["", ""], rows, list(shown.values()))

    if drivers.responses:
        name = max(drivers.responses, key=lambda name: _spread(drivers.responses[name]))
        widest = drivers.responses[name]
        yield Text(
            f"Below, a column is held at one value over the horizon. The mean forecast moves most "
            f"with {named(name)}: from {amount(widest.min())} where it is {named(widest.idxmin())} "
            f"to {amount(widest.max())} where it is {named(widest.idxmax())}. That is what the "
            "model does, and no proof of a cause."
        )
        yield Group([_response(name, means) for name, means in drivers.responses.items()])


def _response(name: str, means: pd.Series) -> Block:
    title = f"Mean forecast by {named(name)}"
    if pd.api.types.is_numeric_dtype(means.index) and len(means) > 2:
        return Chart.of(title, [Trace("", "forecast", means)])
    rows = [[named(value), amount(mean)] for value, mean in means.items()]
    return Table(title, ["", ""], rows, list(means))


def _spread(means: pd.Series) -> float:
    return float(means.max() - means.min())
