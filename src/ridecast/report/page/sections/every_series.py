"""The section "Every series": each series and group by name, as far as the page has room."""

from collections.abc import Iterable, Iterator

import pandas as pd
from markupsafe import Markup

from ridecast.display.wording import amount, day_and_time
from ridecast.report.page.blocks import BarTable, Block, Directory, Entry, Text, folded_if_long
from ridecast.report.page.html import to_html
from ridecast.report.page.series_forecasts import SeriesForecasts
from ridecast.report.page.words import interval
from ridecast.report.terminal import table

# In bytes. The other sections need far less than the rest of 10 MB.
ROOM, ROOM_FOR_ROWS = 9_300_000, 6_000_000
MOST_OPEN, MOST_PRINTED, MOST_TABULATED = 30, 100, 200


def every_series_section(forecasts: SeriesForecasts) -> Iterator[Block]:
    """Give every name a row, and then the largest their charts and figures, until room runs out."""
    names = forecasts.names
    by_size = forecasts.largest_first(names)
    bare = (Entry(forecasts.anchors[name], summary_row(forecasts, name)) for name in by_size)
    rows = dict(zip(by_size, _within(ROOM_FOR_ROWS, bare, [0] * len(names)), strict=False))
    sizes = {name: len(row.encode()) for name, row in rows.items()}

    shown = [name for name in rows if name in forecasts.totals]
    entries = (_entry(forecasts, name, rank) for rank, name in enumerate(shown))
    fitting = _within(ROOM - sum(sizes.values()), entries, [sizes[name] for name in shown])
    full = dict(zip(shown, fitting, strict=False))

    text = "Groups come first, and then the series, by name. " if forecasts.groups else ""
    text += "The past error is the average miss in the backtest."
    if len(names) > MOST_OPEN:
        text += " Find a name with the browser's search, and click it for its chart and figures."
    if len(rows) < len(names):
        text += f" Only the {len(rows):,} largest of {len(names):,} are listed."
    if len(full) < len(shown):
        text += (
            f" To keep this page small, only the {len(full):,} largest have a chart and figures."
        )
    if len(full) < len(shown) or len(rows) < len(names):
        text += " The steps of all are in forecast.csv, their totals in totals.csv, and their past"
        text += " errors in backtest_breakdown.csv."
    if len(full) > MOST_PRINTED:
        text += f" On paper, only the {MOST_PRINTED} largest have their chart and figures."
    yield Text(text)
    listed = [full.get(name, rows[name]) for name in names if name in rows]
    yield Directory(["Name", *summary_header(forecasts)], listed)


def summary_header(forecasts: SeriesForecasts) -> list[str]:
    error = f"Past error per {forecasts.outputs.step}"
    expected = "Expected total" if forecasts.outputs.is_additive else "Expected average"
    return [expected, "80% interval", *[*forecasts.quantiles.values()][-1:], error]


def summary_row(forecasts: SeriesForecasts, name: str) -> list[str]:
    """Return a name, its total with the highest quantile that was asked for, and its past error."""
    error = amount(forecasts.errors[name]["mae"]) if name in forecasts.errors else "not known"
    quantiles = [*forecasts.quantiles][-1:]
    if total := forecasts.totals.get(name):
        likely = interval(total["lower_80"], total["upper_80"])
        return [name, amount(total["mean"]), likely, *(amount(total[q]) for q in quantiles), error]
    ended = forecasts.outputs.forecast.facts["ended"].get(name)
    reason = f"ended {day_and_time(pd.Timestamp(ended), forecasts.grid)}" if ended else "closed"
    return [name, "no forecast", reason, *[""] * len(quantiles), error]


def _entry(forecasts: SeriesForecasts, name: str, rank: int) -> Entry:
    chart = forecasts.chart(name, "Past and forecast")
    show = _as_text if len(forecasts.names) > MOST_TABULATED else folded_if_long
    blocks = [chart, Text(forecasts.past_error(name)), *map(show, forecasts.figures(name))]
    is_open, is_printed = len(forecasts.names) <= MOST_OPEN, rank < MOST_PRINTED
    return Entry(forecasts.anchors[name], summary_row(forecasts, name), blocks, is_open, is_printed)


def _as_text(figures: BarTable) -> Text:
    """Align figures with spaces. A browser searches thousands of tables far more slowly."""
    return Text(table(figures.header, figures.rows), "pre")


def _within(room: int, entries: Iterable[Entry], freed: list[int]) -> Iterator[Markup]:
    """Render entries until they no longer fit. Each takes the place of so many `freed` bytes."""
    for entry, replaced in zip(entries, freed, strict=True):
        html = to_html([entry])
        room -= len(html.encode()) - replaced
        if room < 0:
            return
        yield html
