"""A trained model: fitted features, an ensemble of networks, and its measured errors."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ridecast.base.errors import RidecastError, require
from ridecast.base.settings import Settings
from ridecast.base.threads import one_thread
from ridecast.features.encoding import Encoding
from ridecast.features.experience import Experience
from ridecast.features.rows import Rows
from ridecast.forecasting.intervals import Calibration, Estimate
from ridecast.nn import Array, Network

WITH_FUTURE, WITHOUT_FUTURE = "with_future", "without_future"  # covariates, that is


@dataclass(frozen=True)
class Curves:
    """The members' mean loss at each epoch. One that stopped early stays at its last value."""

    train_loss: list[float]
    valid_loss: list[float]
    kept_epochs: list[int]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    settings: Settings
    data_hash: str
    encoding: Encoding
    experience: Experience
    network: Network
    weights: Array  # (members, weights)
    curves: Curves
    calibration: dict[str, Calibration] = field(default_factory=dict)  # none without validation
    # The description and the weights that it was loaded from. `replace` does not copy them.
    loaded_from: tuple[dict[str, Any], bytes] | None = field(default=None, init=False)

    def informed_and_blind(self) -> tuple[Calibration, Calibration]:
        """With future covariates and without: one and the same where none is known."""
        require(
            self.calibration,
            "this model had no validation rows, so it has no intervals: use the final model",
        )
        informed = self.calibration[WITH_FUTURE]
        return informed, self.calibration.get(WITHOUT_FUTURE, informed)

    def estimate(self, rows: Rows) -> Estimate:
        """From the members' mean, in the target's own units."""
        with one_thread(), np.errstate(all="ignore"):
            outputs = self.network.predict(self.weights, rows.inputs).mean(axis=0)
            outputs = self.encoding.unscale(outputs.T, rows)
        if len(broken := rows.times[~np.isfinite(outputs).all(axis=0)]):
            raise RidecastError(
                f"the prediction for {broken[0].astype('datetime64[m]')} is not finite: "
                "look in that row for a value far outside the training range, or lower train.lr"
            )
        return Estimate.of(outputs, rows)
