"""The weights of the network that was pretrained on simulated demand, and their file."""

import io
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from ridecast.features.context.context import Context
from ridecast.features.context.inputs import network_inputs
from ridecast.nn import QUANTILES, Architecture, Array, Network
from ridecast.series.grid import Positions
from ridecast.settings.errors import require
from ridecast.system.files import to_npz

SHIPPED = Path(__file__).with_name("pretrained.npz")


@dataclass(frozen=True, eq=False)
class PretrainedWeights:
    content: bytes  # an npz file

    @classmethod
    def of(cls, network: Network, weights: Array, names: list[str]) -> Self:
        """Pack one network's weights in float16, with its shape and its inputs' names."""
        design = network.architecture
        shape = {"hidden": design.hidden, "activation": design.activation, "inputs": names}
        return cls(to_npz({"weights": weights.astype(np.float16), **shape}))

    def quantiles(self, context: Context, cells: tuple[Positions, ...]) -> Array:
        """Forecast some of a context's (groups, series, leads), as (quantiles, cells)."""
        network, weights, wanted = self._unpacked
        inputs, names = network_inputs(context)
        require(set(wanted) <= set(names), "this model is newer than ridecast: upgrade ridecast")
        rows, row_of = np.unique(
            np.ravel_multi_index(cells, context.center.shape), return_inverse=True
        )
        inputs = inputs.T[np.ix_([names.index(name) for name in wanted], rows)].T
        outputs = np.zeros((len(QUANTILES), *context.center.shape))
        outputs[:, *cells] = network.predict(weights, inputs)[0].T[:, row_of]
        return context.unscaled(outputs * context.has_varied)[:, *cells]

    @cached_property
    def _unpacked(self) -> tuple[Network, Array, list[str]]:
        with np.load(io.BytesIO(self.content)) as file:
            names, hidden = file["inputs"].tolist(), tuple(file["hidden"].tolist())
            design = Architecture(hidden=hidden, activation=file["activation"].item())
            weights = file["weights"].astype(np.float32)[None]
        return Network(design, len(names), len(QUANTILES)), weights, names
