from functools import cache

import numpy as np
import pytest

from ridecast.features.dataset import Dataset
from ridecast.models import checkpoints
from ridecast.models.network import NeuralNetwork
from tests.support import checked, configured, demand

RECIPES = [
    "model.members=3 train.epochs=12 train.patience=1 train.dropout=0.1 train.lr=0.2",
    "train.optimizer=sgd train.epochs=12",
]


@cache
def dataset():
    return Dataset.prepare(checked(demand(days=30), configured()), configured())


@pytest.fixture(autouse=True)
def after_every_epoch(monkeypatch):
    monkeypatch.setattr(checkpoints, "SECONDS", 0)
    monkeypatch.setattr(checkpoints, "PAUSE", 0)


def train(recipe, folder=None, after_epoch=lambda epoch: None):
    checkpoint = folder and checkpoints.Checkpoint(folder, dataset().data_hash, configured(recipe))
    return NeuralNetwork.train(dataset().training_set, configured(recipe), checkpoint, after_epoch)


def cut_short(recipe, folder, last):
    def stop(epoch):
        if epoch == last:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(recipe, folder, stop)


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_training_goes_on_to_the_same_weights(tmp_path, recipe):
    whole = train(recipe)
    epochs = len(whole.curves.train_loss)
    for last in (1, epochs - 1, epochs):
        cut_short(recipe, tmp_path, last)
        resumed = train(recipe, tmp_path, (trained := []).append)
        assert trained == list(range(last + 1, epochs + 1))
        assert np.array_equal(resumed.weights, whole.weights)
        assert (resumed.curves, list(tmp_path.iterdir())) == (whole.curves, [])


def test_a_damaged_checkpoint_or_one_of_other_settings_is_not_used(tmp_path):
    cut_short(RECIPES[1], tmp_path, 5)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-40])
    cut_short(f"{RECIPES[1]} seed=1", tmp_path, 5)
    train(RECIPES[1], tmp_path, (trained := []).append)
    assert trained[0] == 1
