"""Everything that a run logs, held in memory so that a worker can make it without MLflow."""

from dataclasses import asdict, dataclass, replace
from typing import Self

from ridecast.config.resolved import Config
from ridecast.config.trees import flatten
from ridecast.forecasting.evaluation import Evaluation, Metrics
from ridecast.models.protocol import Curves
from ridecast.system.files import to_json
lazy from ridecast.report.run_figures import run_figures  # which imports matplotlib


@dataclass(frozen=True)
class Result:
    config: Config
    data_hash: str
    rows_hash: str
    metrics: Metrics
    weights: dict[str, float]  # of each model in a blend
    curves: Curves
    plots: dict[str, bytes]
    files: dict[str, bytes]
    shared: list[str]  # those of the files that every job of a sweep has alike
    milestones: tuple[float, ...] = ()  # in a search: the validation MAE at each pruning check
    pruned: bool = False

    @classmethod
    def of(cls, config: Config, evaluation: Evaluation) -> Self:
        dataset, metrics, curves = evaluation.dataset, evaluation.metrics, evaluation.network.curves
        files = {f"model/{name}": one for name, one in evaluation.model.stored.files().items()}
        files |= {"config.yaml": config.to_yaml(), "metrics.json": to_json(metrics)}
        plots = run_figures(evaluation, _caption(config))
        scores = evaluation.model.scores if len(evaluation.alone) > 1 else {}
        weights = {kind: score.weight for kind, score in scores.items()}
        shared = [f"model/{name}" for name in evaluation.model.stored.shared]
        return cls(
            config,
            dataset.data_hash,
            dataset.rows_hash,
            metrics,
            weights,
            curves,
            plots,
            files,
            shared,
        )


def _caption(config: Config) -> str:
    """Return the run's label without keys such as `compute.workers`, which change no result."""
    keys = flatten(asdict(config.settings)).keys() | config.choices.keys()
    return replace(config, unsaid=config.unsaid.union(config.changes.keys() - keys)).label
