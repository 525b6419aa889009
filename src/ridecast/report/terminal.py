"""Terminal output: aligned tables, progress bars, and the progress and summary of a training."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ridecast.settings.errors import some
from ridecast.settings.run import Settings
lazy from ridecast.forecasting.evaluation import Evaluation
lazy from ridecast.forecasting.prepared import Prepared
lazy from ridecast.models.checkpoints import Checkpoint
lazy from ridecast.models.network import NeuralNetwork


def progress_bar(total: int | None, unit: str) -> tqdm[Any]:
    """Return a progress bar that shows only on a terminal, and is cleared when it ends."""
    return tqdm(total=total, unit=unit, desc="training", leave=False, disable=None)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = ("  ".join(map(str.rjust, row, widths, strict=True)) for row in (header, *rows))
    return "\n".join(line.rstrip() for line in lines)


def number(value: float) -> str:
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:#.4g}"


def summary(evaluation: Evaluation) -> str:
    """Describe a trained network, and tabulate its errors in each period."""
    model, dataset, metrics = evaluation.network, evaluation.dataset, evaluation.metrics
    network, members = model.network, len(model.weights)
    shape = "-".join(map(str, (network.inputs, *network.architecture.hidden, network.outputs)))
    kept = ", ".join(map(str, sorted(set(model.curves.kept_epochs))))
    data = evaluation.model.settings.data
    rows = []
    for name, part in dataset.parts.items():
        dates = (str(time.astype("datetime64[D]")) for time in (part.times.min(), part.times.max()))
        errors = (number(metrics[name][key]) for key in ("mae", "rmse", "mse_scaled"))
        rows += [[name, f"{len(part.times):,}", *dates, *errors]]
    left_out = dataset.without_target
    return (
        f"{some(data.target)} in {data.path}: {members} x {shape}, "
        f"{len(model.curves.train_loss)} epochs, weights of epoch {kept}\n"
        + table(["", "rows", "from", "to", "MAE", "RMSE", "scaled MSE"], rows)
        + _blend_summary(evaluation)
        + (f"\nRows without a target, left out: {left_out:,}" if left_out else "")
    )


def _blend_summary(evaluation: Evaluation) -> str:
    """Tabulate each model's own MAE in each period, and its weight, if there are several."""
    if len(evaluation.alone) == 1:
        return ""
    periods, scores = list(evaluation.metrics), evaluation.model.scores
    rows = [
        [
            kind,
            *(number(evaluation.metrics[period]["by_model"][kind]["mae"]) for period in periods),
            f"{scores[kind].weight:.0%}" if kind in scores else "-",
        ]
        for kind in evaluation.alone
    ]
    header = ["alone", *(f"{period} MAE" for period in periods), "weight"]
    return f"\nThose errors are of the blend of these models:\n{table(header, rows)}"


def logged_as(run_id: str) -> str:
    return f"Logged as run {run_id[:8]}. See it with `ridecast ui`."


def train_with_progress(prepared: Prepared, settings: Settings, checkpoints: Path) -> Evaluation:
    """Train and score a network under a progress bar, resuming from a checkpoint if one fits."""
    dataset = prepared.dataset
    data_id = f"{dataset.data_hash} {dataset.ranges.last_time}"
    checkpoint = Checkpoint(checkpoints, data_id, settings)
    with progress_bar(settings.train.epochs, "epoch") as bar:
        network = NeuralNetwork.train(
            dataset.training_set, settings, checkpoint, lambda epoch: bar.update(epoch - bar.n)
        )
    return Evaluation.of(network, prepared, settings)
