"""The order of the page's sections, and their rendering through the template page.html."""

import jinja2

from ridecast.live.scores import Scores
from ridecast.report.page import issued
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


def render_page(outputs: PipelineOutputs, scores: Scores | None = None) -> bytes:
    """Render the pipeline's report, with the scores of issued forecasts if it has any."""
    sections = {issued.TITLE: issued.issued_section(scores)} if scores else {}
    return _render(
        title=f"Forecast of {outputs.target_name}",
        answers=answers(outputs),
        lead=forecast_section(outputs),
        sections=sections | {title: section(outputs) for title, section in SECTIONS.items()},
    )


def render_scores(scores: Scores) -> bytes:
    """Render the report's section on the issued forecasts as a page of its own."""
    return _render(title=issued.TITLE, answers=[], lead=issued.issued_section(scores), sections={})


def _render(**contents: object) -> bytes:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("ridecast.report.page", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["kind"] = lambda block: type(block).__name__
    return templates.get_template("page.html").render(contents).encode()
