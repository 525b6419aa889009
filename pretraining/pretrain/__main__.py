"""Train the network on simulated demand, log the run to MLflow, and write the weights.

Each epoch's rows follow from the seed and the epoch's number. So a run that was killed goes on
from its checkpoint, and ends with the same weights.
"""

import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import cast

import hydra
from mlflow.entities import Metric, Param
from omegaconf import DictConfig, OmegaConf

from pretrain.examples import examples, input_names
from ridecast.config.trees import Tree, as_text, flatten
from ridecast.models.checkpoints import Checkpoint
from ridecast.models.pretrained_weights import PretrainedWeights
from ridecast.nn import Architecture, Member, Recipe, Training
from ridecast.settings.errors import require
from ridecast.system.files import digest, replace_file, to_json
from ridecast.system.threads import one_thread
from ridecast.tracking.runs import Tracker

WORKERS = 2
VALIDATION, TRAINING = 0, 1  # keep the two streams of random numbers apart


@hydra.main("../conf", "config", version_base=None)
def main(config: DictConfig) -> None:
    os.environ.setdefault("MLFLOW_EXPERIMENT_NAME", "pretraining")
    tracker = Tracker(Path.cwd())  # first, as the training is wasted if the store is out of reach
    training = train(config)
    history = training.histories[0]
    require(not history.diverged_in, f"training diverged in epoch {history.diverged_in}: lower lr")
    weights = PretrainedWeights.of(training.network, history.weights, input_names())
    replace_file(Path(config.out), weights.content)

    run_id = tracker.start(f"seed {config.seed}", {"weights": digest(weights.content)})
    curves = {"train_loss": history.train_loss, "valid_loss": history.valid_loss}
    metrics = [
        Metric(name, loss, 0, epoch)
        for name, curve in curves.items()
        for epoch, loss in enumerate(curve, 1)
    ]
    settings = flatten(cast(Tree, OmegaConf.to_container(config)))
    tracker.client.log_batch(run_id, metrics, [Param(k, as_text(v)) for k, v in settings.items()])
    tracker.log_files(run_id, {"weights.npz": weights.content})
    tracker.client.set_terminated(run_id)


def train(config: DictConfig) -> Training:
    simulate = partial(examples, rows=config.rows)
    seeds = [(config.seed, TRAINING, epoch) for epoch in range(config.train.epochs)]
    training = Training(
        Architecture(**{**config.model, "hidden": tuple(config.model.hidden)}),
        Recipe(**config.train),
        [Member(config.seed, config.lr, config.weight_decay)],
        simulate(seeds[0]),
        examples((config.seed, VALIDATION), config.validation_rows),
    )
    simulator = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    key = digest(simulator + to_json(OmegaConf.to_container(config)))
    checkpoint = Checkpoint(Path("outputs"), key, training.recipe)
    checkpoint.resume(training)

    with one_thread(), ProcessPoolExecutor(WORKERS) as pool:  # simulates while the network trains
        epochs = iter(training)
        for rows in pool.map(simulate, seeds[training.epoch :], buffersize=WORKERS):
            training.feed(rows)
            if not next(epochs, None) or training.histories[0].stopped:
                break
            checkpoint.save(training)
            loss = training.histories[0].valid_loss[-1]
            print(f"epoch {training.epoch} of {config.train.epochs}: loss {loss:.4f}", flush=True)
    checkpoint.discard()
    return training


if __name__ == "__main__":
    main()
