"""The work of a worker: train a stack of jobs, then score and draw each one."""

from collections.abc import Sequence
from dataclasses import replace

from ridecast.base.errors import RidecastError
from ridecast.base.files import to_json
from ridecast.config.resolved import Config
from ridecast.experiments.results import Failure, Job, Result
from ridecast.features.dataset import Dataset
from ridecast.forecasting.evaluation import predict_parts, score
from ridecast.forecasting.fitting import Stack
from ridecast.forecasting.model import WITH_FUTURE, Model
from ridecast.forecasting.model_file import model_files
from ridecast.reporting.figures import run_figures


def evaluate(config: Config, model: Model, dataset: Dataset) -> Result:
    predictions = predict_parts(model, dataset)
    metrics = score(predictions, dataset)
    files = {f"model/{name}": content for name, content in model_files(model).items()}
    files |= {"config.yaml": config.to_yaml(), "metrics.json": to_json(metrics)}
    plots = run_figures(model, dataset, predictions["test"])
    return Result(config, dataset.data_hash, dataset.rows_hash, metrics, model.curves, plots, files)


def run_stack(jobs: Sequence[Job], dataset: Dataset) -> list[Result | Failure]:
    stack = Stack(dataset, [job.config.settings for job in jobs])
    pruner = _Pruner(stack, jobs)
    stack.train(pruner.after_epoch)

    outcomes: list[Result | Failure] = []
    for index, job in enumerate(jobs):
        try:
            result = evaluate(job.config, stack.model(index), dataset)
        except RidecastError as error:
            outcomes.append(Failure(job.name, str(error)))
        else:
            milestones = tuple(pruner.milestones[index])
            outcomes.append(replace(result, milestones=milestones, pruned=index in pruner.pruned))
    return outcomes


class _Pruner:
    """Scores jobs at milestones spread evenly over the epochs, and stops those over their bar."""

    def __init__(self, stack: Stack, jobs: Sequence[Job]) -> None:
        self.stack, self.jobs = stack, jobs
        self.milestones: list[list[float]] = [[] for _ in jobs]
        self.pruned: set[int] = set()

    def after_epoch(self, epoch: int) -> None:
        for index, (job, errors) in enumerate(zip(self.jobs, self.milestones, strict=True)):
            epochs = job.config.settings.train.epochs
            is_due = epochs > epoch >= epochs * (len(errors) + 1) / (len(job.bars) + 1)
            if is_due and self.stack.is_training(index):
                errors.append(self.stack.model(index).calibration[WITH_FUTURE].mae)
                if errors[-1] > job.bars[len(errors) - 1]:
                    self.stack.stop(index)
                    self.pruned.add(index)
