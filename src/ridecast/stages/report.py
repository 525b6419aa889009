"""Write the page, and hand it and the final model to MLflow."""

from pathlib import Path

from ridecast.base import project
from ridecast.base.files import replace_file
from ridecast.experiments.registry import publish
from ridecast.experiments.tracking import Tracker, home_of
from ridecast.forecasting.model_file import model_id
from ridecast.report.evidence import Evidence
from ridecast.report.page import page


def run(root: Path) -> None:
    evidence = Evidence.load(root)
    replace_file(root / project.REPORT, page(evidence))
    print(f"Wrote {project.REPORT}.")
    models = model_id(evidence.evaluated), model_id(evidence.final)
    uri = publish(Tracker(home := home_of(root)), root, *models, is_current=home.samefile(root))
    print(f"The final model is {uri} in MLflow.")
