"""Write the HTML report, and log it and the final model to MLflow."""

from pathlib import Path

from ridecast.report.page.pipeline_outputs import PipelineOutputs
from ridecast.report.page.render import render_page
from ridecast.system import paths
from ridecast.system.files import replace_file
from ridecast.system.paths import experiment_name
from ridecast.tracking.registry import publish
from ridecast.tracking.runs import Tracker


def run(root: Path) -> None:
    outputs = PipelineOutputs(root)
    replace_file(root / paths.REPORT, render_page(outputs))
    print(f"Wrote {paths.REPORT}.")
    models = outputs.evaluated.stored.id, outputs.final.stored.id
    is_experiment = experiment_name(root) is not None
    uri = publish(Tracker(root), root, *models, register=not is_experiment)
    print(f"The final model is {uri} in MLflow.")
    if is_experiment:
        print(
            "An experiment registers no model. To register this one once it is in the workspace: "
            "ridecast repro --force --single-item report"
        )
