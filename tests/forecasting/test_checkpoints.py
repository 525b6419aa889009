from functools import cache

import numpy as np
import pytest

from ridecast.data.ingest import tidy
from ridecast.features.dataset import Dataset
from ridecast.forecasting import checkpoints
from ridecast.forecasting.fitting import train
from tests.support import configured, demand

RECIPES = [
    "model.members=3 train.epochs=12 train.patience=1 train.dropout=0.1 train.lr=0.2",
    "train.optimizer=sgd train.epochs=12",
]


@cache
def dataset():
    return Dataset.prepare(tidy(demand(days=30), configured().data), configured())


@pytest.fixture(autouse=True)
def after_every_epoch(monkeypatch):
    monkeypatch.setattr(checkpoints, "SECONDS", 0)
    monkeypatch.setattr(checkpoints, "PAUSE", 0)


def cut_short(recipe, folder, last):
    def stop(epoch):
        if epoch == last:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(dataset(), configured(recipe), stop, folder)


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_training_goes_on_to_the_same_weights(tmp_path, recipe):
    whole = train(dataset(), configured(recipe))
    epochs = len(whole.curves.train_loss)
    for last in (1, epochs - 1, epochs):
        cut_short(recipe, tmp_path, last)
        resumed = train(dataset(), configured(recipe), (trained := []).append, tmp_path)
        assert trained == list(range(last + 1, epochs + 1))
        assert np.array_equal(resumed.weights, whole.weights)
        assert (resumed.curves, list(tmp_path.iterdir())) == (whole.curves, [])


def test_a_damaged_checkpoint_or_one_of_other_settings_is_not_used(tmp_path):
    cut_short(RECIPES[1], tmp_path, 5)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-40])
    cut_short(f"{RECIPES[1]} seed=1", tmp_path, 5)
    train(dataset(), configured(RECIPES[1]), (trained := []).append, tmp_path)
    assert trained[0] == 1
