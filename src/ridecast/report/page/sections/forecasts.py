"""The forecast of all series together: its chart at the top of the page, and then its figures."""

from collections.abc import Iterator

from ridecast.report.page.blocks import BarTable, Block, Bullets, Text, folded_if_long
from ridecast.report.page.sections.every_series import summary_header, summary_row
from ridecast.report.page.series_forecasts import SeriesForecasts
from ridecast.report.page.words import capitalised, in_quotes
from ridecast.report.sums import ALL
from ridecast.settings.errors import some

MOST_LISTED, LARGEST = 30, 10  # of more series than the first, only the largest few are listed
COLUMNS = (
    "The actual value is as likely to lie above the forecast as below it, and lies in the 80% "
    "interval four times in five. Only the expected values add up."
)


def opening_section(forecasts: SeriesForecasts) -> Iterator[Block]:
    outputs, name = forecasts.outputs, forecasts.overall
    title = outputs.chart_title(f"{outputs.target_name}, past and forecast", _title(name))
    yield forecasts.chart(name, title, outputs.chart_steps(4))
    yield Bullets([("", note) for note in outputs.forecast.notes])


def figures_section(forecasts: SeriesForecasts) -> Iterator[Block]:
    outputs, name = forecasts.outputs, forecasts.overall
    unit = outputs.unit if outputs.has_one_unit else "the unit of each series' own column"
    text = f"Figures are in {unit}. {COLUMNS}"
    if quantiles := outputs.settings.forecast.quantiles:
        percent = f"{100 * max(quantiles):g}"
        text += f" “{percent}% enough” is the quantity that covers the demand in {percent} cases"
        text += " of 100."
    yield Text(text)
    if len(forecasts.names) > 1:
        yield Text(_title(name), "h3")
    if name == ALL and (left_out := outputs.sums.own_totals):
        yield Text(f"Left out, as they are sums of the others: {some(map(in_quotes, left_out))}.")
    yield from map(folded_if_long, forecasts.figures(name))
    if len(forecasts.names) > 1:
        yield from _largest(forecasts, forecasts.groups, "groups")
        series = [name for name in outputs.panel.series if name in forecasts.totals]
        yield from _largest(forecasts, series, "series")


def _title(name: str) -> str:
    return "All series together" if name == ALL else name


def _largest(forecasts: SeriesForecasts, names: list[str], noun: str) -> Iterator[Block]:
    """Tabulate the totals of series or groups, each with a link to its chart and figures."""
    if not names:
        return
    is_cut = len(names) > MOST_LISTED
    title = f"The {LARGEST} largest of {len(names):,} {noun}" if is_cut else f"The {noun}"
    names = forecasts.largest_first(names)[: LARGEST if is_cut else None]
    yield Text(title, "h3")
    yield BarTable(
        "",
        [capitalised(noun), *summary_header(forecasts)],
        [summary_row(forecasts, name) for name in names],
        [forecasts.totals[name]["mean"] for name in names],
        links=[forecasts.anchors[name] for name in names],
    )
