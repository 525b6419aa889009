"""What drives the forecasts."""

from collections.abc import Iterator

import pandas as pd

from ridecast.report.page.blocks import Block, Group, Items, Table, Text
from ridecast.report.page.charts import Chart, Trace
from ridecast.report.page.pipeline_outputs import Evidence
from ridecast.report.page.words import amount, named, period
from ridecast.series.rows import TARGET
from ridecast.settings.errors import some

MOST_COLUMNS = 12


def causes(evidence: Evidence) -> Iterator[Block]:
    drivers, count = evidence.drivers, len(evidence.panel.series)
    if not (drivers.shuffled_mae and drivers.mae):
        yield Text("The model makes no error here, or has only the calendar to go by.")
        return
    titles = {name: "past demand" if name == TARGET else named(name) for name in drivers.inputs}
    rises = {titles[name]: error / drivers.mae - 1 for name, error in drivers.shuffled_mae.items()}
    (first, most), *others = rises.items()
    text = f"From {period(drivers.first, drivers.last)} the error is {amount(drivers.mae)}"
    text += f" in the largest {drivers.series} of the series." if drivers.series < count else "."
    if most > 0.01:
        text += f" With the days of {first} shuffled it rises by {most:.0%}"
        text += ", more than for any other column." if others else "."
    else:
        text += " Shuffling any one column adds at most 1% to it."
    text += " The calendar is not shuffled, and another season may differ."
    if drivers.constant:
        text += f" Not measured, as they did not vary then: {some(map(named, drivers.constant))}."
    if min(rises.values()) < -0.01:
        text += " A column below 0 misled the model in that period."
    yield Text(text)
    shown = dict(list(rises.items())[:MOST_COLUMNS])
    rows = [[name, f"{round(rise, 3) + 0.0:+.1%}"] for name, rise in shown.items()]
    if others:
        yield Table(
            "Change in error when a column is shuffled", ["", ""], rows, list(shown.values())
        )

    inputs = [(titles[column], ", ".join(names)) for column, names in drivers.inputs.items()]
    yield Group([Items(inputs)], "The model's inputs from each column")

    if drivers.responses:
        name = max(drivers.responses, key=lambda name: _spread(drivers.responses[name]))
        widest = drivers.responses[name]
        yield Text(
            f"Below, a column is held at one value over the horizon. The mean forecast moves most "
            f"with {named(name)}: a value of {named(widest.idxmax())} gives "
            f"{amount(widest.max())}, and {named(widest.idxmin())} gives {amount(widest.min())}. "
            "That is what the model does, and no proof of a cause."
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
