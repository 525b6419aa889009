import numpy as np

import ridecast
from ridecast.models import fine_tuning
from tests.support import one_series


def test_fine_tuning_learns_what_only_this_table_does(monkeypatch):
    swings = np.random.default_rng(0).normal(0, 20, (800, 3))  # each reverses half a day later
    y = 200 + np.hstack([swings, -swings]).ravel()
    rows, chosen = one_series("4h", y, "12h", "forecast.models=pretrained")
    tuned = ridecast.fit(rows, chosen).scores["pretrained"].mae
    monkeypatch.setattr(fine_tuning, "FEWEST_DAYS", np.inf)
    assert tuned < 0.97 * ridecast.fit(rows, chosen).scores["pretrained"].mae
