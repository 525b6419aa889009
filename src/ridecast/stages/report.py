"""Write the page, and hand it and the final model to MLflow."""

from pathlib import Path

from ridecast.base import project
from ridecast.base.dvc_experiment import experiment_name
from ridecast.base.files import replace_file
from ridecast.experiments.registry import publish
from ridecast.experiments.tracking import Tracker
from ridecast.forecasting.model_file import model_id
from ridecast.report.evidence import Evidence
from ridecast.report.page import page


def run(root: Path) -> None:
    evidence = Evidence.load(root)
    replace_file(root / project.REPORT, page(evidence))
    print(f"Wrote {project.REPORT}.")
    models = model_id(evidence.evaluated), model_id(evidence.final)
    is_experiment = experiment_name(root) is not None
    uri = publish(Tracker(root), root, *models, register=not is_experiment)
    print(f"The final model is {uri} in MLflow.")
    if is_experiment:
        print(
            "An experiment registers no model. To register this one once it is in the workspace: "
            "ridecast repro --force --single-item report"
        )
