"""The blocks that a section is made of. They hold plain text, which the template escapes."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import pandas as pd

from ridecast.report.page.charts import Chart
from ridecast.report.page.words import amount


class Text(NamedTuple):
    text: str
    tag: Literal["p", "h3", "pre"] = "p"


class Bullets(NamedTuple):
    items: list[tuple[str, str]]  # a label in bold, which may be empty, and the text after it


class BarTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    bars: Sequence[float] = ()  # the second column's values, if they are to be drawn as bars


class Heatmap(NamedTuple):
    title: str
    columns: list[str]
    rows: dict[str, list[tuple[str, float]]]  # each cell's text, and its darkness from 0 to 1


class Group(NamedTuple):
    """Blocks that stand side by side or, if there is a summary, are folded away under it."""

    blocks: list[Block]
    summary: str = ""


Block = Text | Bullets | BarTable | Heatmap | Chart | Group


def bar_list(title: str, values: pd.Series, write: Callable[[float], str] = amount) -> BarTable:
    rows = [[str(label), write(value)] for label, value in values.items()]
    return BarTable(title, [], rows, list(values))
