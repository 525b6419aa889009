"""A trained model: fitted features and an ensemble of networks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from ridecast.features.encoding import Encoding
from ridecast.nn import Array, Network

_LIBRARIES = ThreadpoolController()


def one_thread() -> Any:
    """The number of BLAS threads changes float32 sums. With one, any core count gives the same."""
    return _LIBRARIES.limit(limits=1, user_api="blas")


@dataclass(frozen=True)
class Curves:
    """The members' mean loss at each epoch. One that stopped early stays at its last value."""

    train_loss: list[float]
    valid_loss: list[float]
    kept_epochs: list[int]


@dataclass(frozen=True, eq=False)
class Model:
    encoding: Encoding
    network: Network
    weights: Array  # (members, weights)
    curves: Curves
    config: dict[str, Any]
    data_hash: str

    def predict(self, table: pd.DataFrame) -> pd.DataFrame:
        """A column for each target, for each row of an ingested table."""
        predictions = self.predict_encoded(self.encoding.inputs(table).to_numpy(np.float32))
        return pd.DataFrame(predictions, table.index, list(self.encoding.targets))

    def predict_encoded(self, inputs: Array) -> Array:
        """The members' mean as (rows, targets), in the targets' own units."""
        with one_thread():
            scaled = self.network.predict(self.weights, inputs).mean(axis=0)
        return self.encoding.unscale_targets(scaled)
