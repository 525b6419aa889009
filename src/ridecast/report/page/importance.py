"""The section "What drives it": how much each column matters, and how the forecast responds."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ridecast.report.page.blocks import Block, Bullets, Group, Text, bar_list
from ridecast.report.page.charts import Trace, line_chart
from ridecast.report.page.pipeline_outputs import PipelineOutputs
from ridecast.report.page.words import amount, in_quotes, period
from ridecast.series.rows import TARGET
from ridecast.settings.errors import some

MOST_COLUMNS = 12


def importance_section(outputs: PipelineOutputs) -> Iterator[Block]:
    drivers, count = outputs.drivers, len(outputs.panel.series)
    if not (drivers.shuffled_mae and drivers.mae):
        yield Text("The model makes no error here, or has only the calendar to go by.")
        return
    titles = {name: "past demand" if name == TARGET else in_quotes(name) for name in drivers.inputs}
    rises = pd.Series(drivers.shuffled_mae).rename(titles) / drivers.mae - 1
    dates = period(drivers.first, drivers.last, outputs.panel.grid)
    text = f"From {dates} the error is {amount(drivers.mae)}"
    text += f" in the largest {drivers.series} of the series." if drivers.series < count else "."
    if rises.max() > 0.01:
        text += f" With {rises.idxmax()} shuffled in time it rises by {rises.max():.0%}"
        text += ", more than for any other column." if len(rises) > 1 else "."
    else:
        text += " Shuffling any one column adds at most 1% to it."
    text += " The calendar is not shuffled, and another season may differ."
    if constant := some(map(in_quotes, drivers.constant)):
        text += f" Not measured, as they did not vary then: {constant}."
    if rises.min() < -0.01:
        text += " A column below 0 misled the model in that period."
    yield Text(text)
    if len(rises) > 1:
        title = "Change in error when a column is shuffled"
        yield bar_list(title, rises.head(MOST_COLUMNS), "{:+z.1%}".format)
    inputs = [
        (titles[column], "; ".join(name.removeprefix(f"{column}: ") for name in names))
        for column, names in drivers.inputs.items()
    ]
    yield Group([Bullets(inputs)], "The model's inputs from each column")

    if drivers.responses:
        name, means = max(drivers.responses.items(), key=lambda item: np.ptp(item[1].to_numpy()))
        yield Text(
            f"Below, a column is held at one value over the horizon. The mean forecast moves most "
            f"with {in_quotes(name)}: a value of {in_quotes(means.idxmax())} gives "
            f"{amount(means.max())}, and {in_quotes(means.idxmin())} gives {amount(means.min())}. "
            "That is what the model does, and no proof of a cause."
        )
        yield Group([_response(name, means) for name, means in drivers.responses.items()])


def _response(name: str, means: pd.Series) -> Block:
    title = f"Mean forecast by {in_quotes(name)}"
    if pd.api.types.is_numeric_dtype(means.index) and len(means) > 2:
        return line_chart(title, Trace(means, "forecast"))
    return bar_list(title, means.rename(in_quotes))
