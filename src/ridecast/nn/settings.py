"""What describes a network and its training. docs/settings.md explains each field."""

from dataclasses import dataclass
from typing import Literal

# The outputs under the `quantiles` loss: the median, then the ends of an 80% and a 95% interval.
QUANTILES = (0.5, 0.1, 0.9, 0.025, 0.975)


def require(holds: bool, rule: str) -> None:
    if not holds:
        raise ValueError(rule)


@dataclass(frozen=True, kw_only=True)
class Architecture:
    hidden: tuple[int, ...] = (64, 64)
    activation: Literal["sigmoid", "tanh", "relu", "silu"] = "relu"
    output: Literal["identity", "tanh", "log"] = "identity"
    bias: bool = True
    init: Literal["fan_in", "fan_out", "he"] = "he"
    output_gain: float = 1.0
    dtype: Literal["float32", "float64"] = "float32"

    def __post_init__(self) -> None:
        require(all(units > 0 for units in self.hidden), "hidden needs 1 unit or more a layer")
        require(self.output_gain > 0, "output_gain must be above 0")

    def shapes(self, inputs: int, outputs: int) -> list[tuple[int, int]]:
        """Each layer's weight matrix: a row a unit, a column an input, and the bias last."""
        widths = zip((*self.hidden, outputs), (inputs, *self.hidden), strict=True)
        return [(units, fan_in + self.bias) for units, fan_in in widths]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The training settings that all members of a stack share."""

    loss: Literal["squared", "absolute", "huber", "poisson", "pinball", "quantiles"] = "squared"
    huber_delta: float = 1.0
    quantile: float = 0.5
    optimizer: Literal["sgd", "adamw"] = "adamw"
    momentum: float = 0.9
    epochs: int = 20
    batch_size: int | Literal["all"] = 256
    draws: int = 0
    schedule: Literal["constant", "linear", "cosine"] = "constant"
    warmup: float = 0.0
    dropout: float = 0.0
    clip: float = 0.0
    patience: int = 0

    def __post_init__(self) -> None:
        require(self.epochs > 0, "epochs must be 1 or more")
        require(self.batch_size == "all" or self.batch_size > 0, "batch_size must be 1 or more")
        require(self.huber_delta > 0, "huber_delta must be above 0")
        require(0 < self.quantile < 1, "quantile must lie between 0 and 1")
        for name in ("momentum", "warmup", "dropout"):
            require(0 <= getattr(self, name) < 1, f"{name} must be at least 0 and below 1")
        for name in ("draws", "clip", "patience"):
            require(getattr(self, name) >= 0, f"{name} must be 0 (off) or more")
        for name, loss in (("huber_delta", "huber"), ("quantile", "pinball")):
            is_default = getattr(self, name) == getattr(Recipe, name)
            require(is_default or self.loss == loss, f"{name} has no effect unless loss={loss}")

    def outputs(self, targets: int) -> int:
        """How many a network needs for this many target columns."""
        if self.loss != "quantiles":
            return targets
        require(targets == 1, "loss=quantiles takes one target column")
        return len(QUANTILES)


@dataclass(frozen=True)
class Member:
    """What one network of a stack has to itself."""

    seed: int | tuple[int, ...]
    lr: float
    weight_decay: float = 0.0
