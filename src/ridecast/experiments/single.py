"""One tracked run, in this process."""

from pathlib import Path

from ridecast.base import project
from ridecast.config.params import Params
from ridecast.config.resolved import Config
from ridecast.data.ingest import ingest
from ridecast.experiments.jobs import evaluate
from ridecast.experiments.tracking import Tracker
from ridecast.features.dataset import Dataset
from ridecast.reporting.terminal import logged_as, summary, train_with_progress


def run_one(root: Path, params: Params, config: Config, tags: dict[str, str]) -> None:
    dataset = Dataset.prepare(ingest(config.settings.data, root), config.settings)
    tracker = Tracker(root)  # before training, which is wasted if the store is out of reach
    model = train_with_progress(dataset, config.settings, root / project.CHECKPOINTS)
    result = evaluate(config, model, dataset)
    run_id = tracker.log(result, config.label, tags)
    print(summary(model, dataset, result.metrics))
    print(params.in_force(config.changes) + logged_as(run_id))
