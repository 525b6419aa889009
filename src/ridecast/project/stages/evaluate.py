"""Score the model, draw its pictures, and log the run."""

from dataclasses import replace
from pathlib import Path

from ridecast.config.params import Params
from ridecast.config.resolved import Config
from ridecast.forecasting.evaluation import Evaluation
from ridecast.forecasting.prepared import Prepared
from ridecast.forecasting.trained_model import TrainedModel
from ridecast.report.csv_files import plot_tables
from ridecast.report.terminal import logged_as, summary
from ridecast.system import paths
from ridecast.system.files import replace_file, replace_folder
from ridecast.system.paths import experiment_name
from ridecast.tracking.results import Result
from ridecast.tracking.runs import MODEL_ID, Tracker


def run(root: Path) -> None:
    params = Params.read(root)
    changes = params.choices | params.values
    config = replace(Config.of_pipeline(root), changes=changes, unsaid=params.task)
    model = TrainedModel.load(root / paths.MODEL)
    prepared = Prepared.load(root / paths.FEATURES, root / paths.SPLIT, config.settings)
    evaluation = replace(Evaluation.of(model.network, prepared, config.settings), model=model)
    result = Result.of(config, evaluation)
    replace_folder(root / paths.PLOTS, result.plots | plot_tables(evaluation))
    replace_file(root / paths.METRICS, result.files["metrics.json"])
    print(summary(evaluation))

    tracker = Tracker(root)
    name = experiment_name(root)
    tags = {"source": "dvc", MODEL_ID: model.stored.id} | ({"dvc.experiment": name} if name else {})
    run_id = tracker.log(result, f"{name or 'pipeline'}: {config.label}", tags)
    print(params.in_force(config.changes) + logged_as(run_id))
