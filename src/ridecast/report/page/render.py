"""The order of the page's sections, and their rendering through the template page.html."""

import jinja2

from ridecast.report.page.answers import answers
from ridecast.report.page.error_analysis import error_section
from ridecast.report.page.forecasts import backtest_section, forecast_section
from ridecast.report.page.importance import importance_section
from ridecast.report.page.pipeline_outputs import PipelineOutputs
from ridecast.report.page.provenance import data_section, provenance_section, training_section

SECTIONS = {
    "Forecast against actual": backtest_section,
    "Where it fails": error_section,
    "What drives it": importance_section,
    "The data": data_section,
    "Training": training_section,
    "Provenance": provenance_section,
}


def render_page(outputs: PipelineOutputs) -> bytes:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("ridecast.report.page", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["kind"] = lambda block: type(block).__name__
    html = templates.get_template("page.html").render(
        title=f"Forecast of {outputs.target_name}",
        answers=answers(outputs),
        forecast=forecast_section(outputs),
        sections={title: section(outputs) for title, section in SECTIONS.items()},
    )
    return html.encode()
