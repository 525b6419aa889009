"""The page's sections in their order."""

from ridecast.live.scores import Scores
from ridecast.report.page.html import to_page
from ridecast.report.page.pipeline_outputs import PipelineOutputs
from ridecast.report.page.sections import issued
from ridecast.report.page.sections.accuracy import accuracy_section
from ridecast.report.page.sections.answers import answers
from ridecast.report.page.sections.error_analysis import error_section
from ridecast.report.page.sections.every_series import every_series_section
from ridecast.report.page.sections.forecasts import figures_section, opening_section
from ridecast.report.page.sections.importance import importance_section
from ridecast.report.page.sections.provenance import (
    data_section,
    provenance_section,
    training_section,
)
from ridecast.report.page.series_forecasts import SeriesForecasts


def render_page(outputs: PipelineOutputs, scores: Scores | None = None) -> bytes:
    """Render the pipeline's report, with the scores of issued forecasts if it has any."""
    forecasts = SeriesForecasts(outputs)
    sections = {
        "The forecast in figures": figures_section(forecasts),
        issued.TITLE: issued.issued_section(scores) if scores else None,
        "How it did on past data": accuracy_section(outputs),
        "Where it fails": error_section(outputs),
        "What drives it": importance_section(outputs),
        "The data": data_section(outputs),
        "Training": training_section(outputs),
        "How to reproduce it": provenance_section(outputs),
        "Every series": every_series_section(forecasts) if len(forecasts.names) > 1 else None,
    }
    return to_page(
        title=f"Forecast of {outputs.target_name}",
        answers=answers(forecasts),
        opening=opening_section(forecasts),
        sections={title: blocks for title, blocks in sections.items() if blocks},
    )


def render_scores(scores: Scores) -> bytes:
    """Render the report's section on the issued forecasts as a page of its own."""
    return to_page(
        title=issued.TITLE, answers=[], opening=issued.issued_section(scores), sections={}
    )
