"""The section "What drives it": how the forecast depends on each column, and on the lead."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ridecast.display.wording import amount
from ridecast.report.page.blocks import Block, Bullets, Group, Text, bar_list, on_one_scale
from ridecast.report.page.charts import line, line_chart
from ridecast.report.page.pipeline_outputs import PipelineOutputs
from ridecast.report.page.words import during, in_quotes
from ridecast.series.rows import TARGET
from ridecast.settings.errors import some

MOST_COLUMNS = 12


def importance_section(outputs: PipelineOutputs) -> Iterator[Block]:
    drivers = outputs.drivers
    dates = during(drivers.first, drivers.last, outputs.panel.grid)
    text = f"These are experiments on the table's rows {dates}, with a model that was trained on "
    text += "earlier ones"
    is_sample = drivers.series < len(outputs.panel.series)
    yield Text(text + (f", in {drivers.series} of the series." if is_sample else "."))
    yield from _columns(outputs)
    if len(drivers.mae_by_lead):
        yield from _by_lead(outputs)


def _by_lead(outputs: PipelineOutputs) -> Iterator[Block]:
    errors, grid, step = outputs.drivers.mae_by_lead, outputs.panel.grid, outputs.step
    yield Text("How far ahead", "h3")
    without = ", without any column known in advance" if outputs.lacks_future else ""
    yield Text(
        f"The same steps were forecast from several distances{without}. The error was "
        f"{amount(errors.iloc[0])} {outputs.unit} at {grid.in_words(1)} ahead, and "
        f"{amount(errors.iloc[-1])} at {grid.in_words(errors.index[-1])}."
    )
    x_title = f"steps of {step} ahead" if step[0].isdigit() else f"{step}s ahead"
    yield line_chart("Error by distance", line(errors, "forecast"), x_title=x_title)


def _columns(outputs: PipelineOutputs) -> Iterator[Block]:
    drivers = outputs.drivers
    if not (drivers.shuffled_mae and drivers.mae):
        yield Text("The model makes no error here, or has only the calendar to go by.")
        return
    titles = {name: "past demand" if name == TARGET else in_quotes(name) for name in drivers.inputs}
    rises = pd.Series(drivers.shuffled_mae).rename(titles) / drivers.mae - 1
    text = "A column matters if shuffling it in time makes the forecast worse. With all columns as "
    text += f"they were, the error is {amount(drivers.mae)} {outputs.unit} per {outputs.step}."
    if rises.max() > 0.01:
        text += f" With {rises.idxmax()} shuffled in time it rises by {rises.max():.0%}"
        text += ", more than for any other column." if len(rises) > 1 else "."
    else:
        text += " Shuffling " + ("any one column" if len(rises) > 1 else str(rises.idxmax()))
        text += " adds at most 1% to it."
    text += " The calendar is not shuffled, and another season may differ."
    if constant := some(map(in_quotes, drivers.constant)):
        text += f" Not measured, as they did not vary then: {constant}."
    if rises.min() < -0.01 and len(rises) > 1:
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
        yield Group(on_one_scale([_response(*item) for item in drivers.responses.items()]))


def _response(name: str, means: pd.Series) -> Block:
    title = f"Mean forecast by {in_quotes(name)}"
    if pd.api.types.is_numeric_dtype(means.index) and len(means) > 2:
        return line_chart(title, line(means, "forecast"))
    return bar_list(title, means.rename(in_quotes))
