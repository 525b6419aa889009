"""Training one network in this process, and logging it as a run."""

from pathlib import Path

from ridecast.config.params import Params
from ridecast.config.resolved import Config
from ridecast.forecasting.prepared import Prepared
from ridecast.ingest.read import ingest
from ridecast.report.terminal import logged_as, summary, train_with_progress
from ridecast.system import paths
from ridecast.tracking.results import Result
lazy from ridecast.tracking.runs import Tracker  # so that a bad table is refused without MLflow


def run_one(root: Path, params: Params, config: Config, tags: dict[str, str]) -> None:
    prepared = Prepared.of(ingest(config.settings.data, root), config.settings)
    tracker = Tracker(root)  # before training, which is wasted if the store is out of reach
    evaluation = train_with_progress(prepared, config.settings, root / paths.CHECKPOINTS)
    run_id = tracker.log(Result.of(config, evaluation), config.label, tags)
    print(summary(evaluation))
    print(params.in_force(config.changes) + logged_as(run_id))
