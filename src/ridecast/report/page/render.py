"""The sections in their order, as HTML."""

import jinja2

from ridecast.report.page.answers import answers
from ridecast.report.page.data_summary import sources
from ridecast.report.page.drivers import causes
from ridecast.report.page.error_analysis import failures
from ridecast.report.page.forecasts import accuracy, outlook
from ridecast.report.page.pipeline_outputs import Evidence
from ridecast.report.page.provenance import provenance, training

SECTIONS = {
    "Forecast against actual": accuracy,
    "Where it fails": failures,
    "What drives it": causes,
    "The data": sources,
    "Training": training,
    "Provenance": provenance,
}


def page(evidence: Evidence) -> bytes:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("ridecast.report.page", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["kind"] = lambda block: type(block).__name__
    html = templates.get_template("page.html").render(
        title=f"Forecast of {evidence.subject}",
        answers=answers(evidence),
        outlook=outlook(evidence),
        sections={title: list(section(evidence)) for title, section in SECTIONS.items()},
    )
    return html.encode()
