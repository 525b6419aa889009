"""What a section is made of. They hold plain text, which only the template turns into HTML."""

from dataclasses import dataclass, field

from ridecast.report.page.charts import Chart


@dataclass(frozen=True)
class Answer:
    question: str
    figure: str
    sentence: str


@dataclass(frozen=True)
class Text:
    text: str


class Heading(Text):
    pass


@dataclass(frozen=True)
class Items:
    items: list[tuple[str, str]]  # a lead in bold, which may be empty, and the rest


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    bars: list[float] = field(default_factory=list)  # the second column's values, to draw them


@dataclass(frozen=True)
class Heatmap:
    title: str
    columns: list[str]
    rows: dict[str, list[tuple[str, float]]]  # each cell's text, and its darkness from 0 to 1


@dataclass(frozen=True)
class Group:
    """Side by side where there is room or, with a summary, folded away under it."""

    blocks: list[Block]
    summary: str = ""


Block = Text | Items | Code | Table | Heatmap | Chart | Group
