"""Write the HTML report, and log it and the final model to MLflow."""

from pathlib import Path

from ridecast.live.scores import score_archive
from ridecast.project.challenge import BacktestSummary
from ridecast.project.champion import challenge
from ridecast.report.page.pipeline_outputs import PipelineOutputs
from ridecast.report.page.render import render_page
from ridecast.system import paths
from ridecast.system.files import replace_file
from ridecast.system.paths import experiment_name
from ridecast.tracking.registry import publish
from ridecast.tracking.runs import Tracker


def run(root: Path) -> None:
    outputs, is_experiment = PipelineOutputs(root), experiment_name(root) is not None
    issued = None if is_experiment else score_archive(root, outputs.panel, outputs.settings)
    has_scores = issued and issued.overall["rows"]
    replace_file(root / paths.REPORT, render_page(outputs, issued if has_scores else None))
    print(f"Wrote {paths.REPORT}.")
    tracker, scores = Tracker(root), outputs.backtest.scores
    models = outputs.evaluated.stored.id, outputs.final.stored.id
    uri = publish(tracker, root, *models, scores, register=not is_experiment)
    print(f"The final model is {uri} in MLflow.")
    if is_experiment:
        print(
            "An experiment registers no model. To register this one once it is in the workspace: "
            "ridecast repro --force --single-item report"
        )
    else:
        print(challenge(tracker, uri.rpartition("/")[2], outputs.final, BacktestSummary.of(scores)))
