"""Score the model, draw its pictures, and log the run."""

import os
from dataclasses import replace
from pathlib import Path

from ridecast.base import project
from ridecast.base.files import replace_file, replace_folder
from ridecast.config.params import Params
from ridecast.config.resolved import Config
from ridecast.experiments.jobs import evaluate
from ridecast.experiments.tracking import Tracker
from ridecast.features.dataset import Dataset
from ridecast.forecasting.model_file import load_model
from ridecast.reporting.tables import plot_tables
from ridecast.reporting.terminal import logged_as, summary


def run(root: Path) -> None:
    params = Params.read(root)
    config = replace(Config.of_pipeline(root), changes=params.choices | params.values)
    model, dataset = load_model(root / project.MODEL), Dataset.load(root / project.SPLIT)
    result = evaluate(config, model, dataset)

    test = dataset.parts["test"]
    tables = plot_tables(model.curves, test, model.estimate(test).forecast)
    replace_folder(root / project.PLOTS, result.plots | tables)
    replace_file(root / project.METRICS, result.files["metrics.json"])
    print(summary(model, dataset, result.metrics))

    # A queued or temporary experiment runs in a copy that DVC deletes. Its store must outlive it.
    tracker = Tracker(Path(os.environ.get("DVC_ROOT", root)))
    name = os.environ.get("DVC_EXP_NAME")
    tags = {"source": "dvc"} | ({"dvc.experiment": name} if name else {})
    run_id = tracker.log(result, f"{name or 'pipeline'}: {config.label}", tags)
    print(params.in_force(config.changes) + logged_as(run_id))
