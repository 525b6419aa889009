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
        network, weights, names = self.unpacked
        rows = np.ravel_multi_index(cells, context.center.shape)
        outputs = np.zeros((len(QUANTILES), *context.center.shape))
        inputs = network_inputs(context, names)[rows]
        outputs.reshape(len(QUANTILES), -1)[:, rows] = network.predict(weights, inputs)[0].T
        return context.unscaled(outputs * context.has_varied).reshape(len(QUANTILES), -1)[:, rows]

    @cached_property
    def unpacked(self) -> tuple[Network, Array, list[str]]:
        """The network's shape, its weights as one member, and the names of its inputs."""
        with np.load(io.BytesIO(self.content)) as file:
            names, hidden = file["inputs"].tolist(), tuple(file["hidden"].tolist())
            design = Architecture(hidden=hidden, activation=file["activation"].item())
            weights = file["weights"].astype(np.float32)[None]
        return Network(design, len(names), len(QUANTILES)), weights, names
