"""The sections in their order, as HTML."""

import jinja2

from ridecast.report.answers import answers
from ridecast.report.causes import causes
from ridecast.report.evidence import Evidence
from ridecast.report.failures import failures
from ridecast.report.forecasts import accuracy, outlook
from ridecast.report.making import provenance, training
from ridecast.report.sources import sources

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
        loader=jinja2.PackageLoader("ridecast.report", "."),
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
