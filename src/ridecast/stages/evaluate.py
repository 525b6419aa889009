"""Score the model, draw its pictures, and log the run."""

from dataclasses import replace
from pathlib import Path

from ridecast.base import project
from ridecast.base.dvc_experiment import experiment_name
from ridecast.base.files import replace_file, replace_folder
from ridecast.config.params import Params
from ridecast.config.resolved import Config
from ridecast.experiments.jobs import evaluate
from ridecast.experiments.tracking import MODEL_ID, Tracker
from ridecast.features.dataset import Dataset
from ridecast.forecasting.model_file import load_model, model_id
from ridecast.reporting.dvc_plots import plot_tables
from ridecast.reporting.terminal import logged_as, summary


def run(root: Path) -> None:
    params = Params.read(root)
    changes = params.choices | params.values
    config = replace(Config.of_pipeline(root), changes=changes, unsaid=params.task)
    model, dataset = load_model(root / project.MODEL), Dataset.load(root / project.SPLIT)
    result = evaluate(config, model, dataset)

    test = dataset.parts["test"]
    tables = plot_tables(model.curves, test, model.estimate(test).forecast)
    replace_folder(root / project.PLOTS, result.plots | tables)
    replace_file(root / project.METRICS, result.files["metrics.json"])
    print(summary(model, dataset, result.metrics))

    tracker = Tracker(root)
    name = experiment_name(root)
    tags = {"source": "dvc", MODEL_ID: model_id(model)} | ({"dvc.experiment": name} if name else {})
    run_id = tracker.log(result, f"{name or 'pipeline'}: {config.label}", tags)
    print(params.in_force(config.changes) + logged_as(run_id))
