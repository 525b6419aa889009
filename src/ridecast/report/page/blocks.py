"""The blocks that a section is made of. They hold plain text, which the template escapes."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import pandas as pd
from markupsafe import Markup

from ridecast.display.wording import amount
from ridecast.report.page.charts import Chart

MOST_UNFOLDED_ROWS = 31


class Text(NamedTuple):
    text: str
    tag: Literal["p", "h3", "pre"] = "p"


class Bullets(NamedTuple):
    items: list[tuple[str, str]]  # a label in bold, which may be empty, and the text after it


class BarTable(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    bars: Sequence[float] = ()  # the second column's values, if they are to be drawn as bars
    full_bar: float = 0  # the value at which a bar is full. By default the largest of them
    links: Sequence[str] = ()  # for each row, the anchor that its name leads to


class Heatmap(NamedTuple):
    title: str
    columns: list[str]
    rows: dict[str, list[tuple[str, float]]]  # each cell's text, and its darkness from 0 to 1
    scale: list[tuple[str, float]]  # a few such cells, from light to dark


class Group(NamedTuple):
    """Blocks that stand side by side or, if there is a summary, are folded away under it."""

    blocks: Sequence[Block]
    summary: str = ""


class Entry(NamedTuple):
    """A row of a Directory, which opens to show its blocks if it has any."""

    anchor: str
    cells: Sequence[str]
    blocks: Sequence[Block] = ()
    is_open: bool = False
    is_printed: bool = True  # whether its blocks are, as well as its row


class Directory(NamedTuple):
    header: Sequence[str]
    entries: Sequence[Markup]  # each an Entry as HTML, as its size decided whether it is here


Block = Text | Bullets | BarTable | Heatmap | Chart | Group | Entry | Directory


def bar_list(title: str, values: pd.Series, write: Callable[[float], str] = amount) -> BarTable:
    rows = [[str(label), write(value)] for label, value in values.items()]
    return BarTable(title, [], rows, list(values))


def folded_if_long(table: BarTable) -> BarTable | Group:
    is_long = len(table.rows) > MOST_UNFOLDED_ROWS
    return Group([table], f"{table.header[0]}: {len(table.rows):,} rows") if is_long else table


def on_one_scale[T](blocks: Sequence[T | BarTable]) -> list[T | BarTable]:
    """Give the bars of all tables among these blocks one scale, so that they can be compared."""
    tables = [one for one in blocks if isinstance(one, BarTable)]
    full = max((value for one in tables for value in one.bars if value > 0), default=0)
    return [one._replace(full_bar=full) if isinstance(one, BarTable) else one for one in blocks]
