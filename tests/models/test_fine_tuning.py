import numpy as np
from threadpoolctl import threadpool_limits

import ridecast
from ridecast.models import fine_tuning
from ridecast.models.pretrained import Pretrained
from ridecast.models.pretrained_weights import SHIPPED
from ridecast.models.protocol import FitContext
from tests.support import one_series, panel_of


def test_fine_tuning_learns_what_only_this_table_does(monkeypatch):
    swings = np.random.default_rng(0).normal(0, 20, (800, 3))  # each reverses half a day later
    y = 200 + np.hstack([swings, -swings]).ravel()
    rows, chosen = one_series("4h", y, "12h", "forecast.models=pretrained")
    tuned = ridecast.fit(rows, chosen).scores["pretrained"].mae
    monkeypatch.setattr(fine_tuning, "FEWEST_DAYS", np.inf)
    assert tuned < 0.97 * ridecast.fit(rows, chosen).scores["pretrained"].mae


def test_tuned_weights_do_not_depend_on_the_number_of_threads(monkeypatch):
    monkeypatch.setattr(fine_tuning, "BATCHES", 8)
    y = np.random.default_rng(0).poisson(50, 1200)
    rows, chosen = one_series("4h", y, "2d", "forecast.models=pretrained")
    contents = {SHIPPED.read_bytes()}
    for threads in (1, 2):
        with threadpool_limits(threads):
            contents.add(Pretrained.fit(panel_of(rows, chosen), FitContext(chosen)).weights.content)
    assert len(contents) == 2
