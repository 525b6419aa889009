"""What a model is: it is fitted on the past, answers queries, and can be saved.

A subclass in any file of this folder becomes a choice for `forecast.models`, under its `kind`.
"""

import importlib
import pkgutil
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from ridecast.features.covariates import Closures
from ridecast.features.demand import LEVEL_DAYS
from ridecast.features.encoding import Input
from ridecast.features.windows import Track, first_there, positive
from ridecast.models.distribution import Distribution
from ridecast.models.progress import SILENT, Progress
from ridecast.nn import Array
from ridecast.series.grid import Grid
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries
from ridecast.series.rows import TARGET
from ridecast.settings.errors import require
from ridecast.settings.run import Settings

_KINDS: dict[str, type[Model]] = {}


@dataclass(frozen=True)
class Curves:
    """A training's loss at each epoch, as the mean over an ensemble's members."""

    train_loss: list[float]
    valid_loss: list[float]
    kept_epochs: list[int]  # for each member, the epoch whose weights it kept


@dataclass(frozen=True)
class FitContext:
    """What a model may use in fitting, besides the past.

    A forecaster is fitted twice: a trial without the newest rows, and then a refit on all rows.
    """

    settings: Settings
    holdout: tuple[Panel, Queries] | None = None  # in a trial: the newest rows, to stop early on
    trial: Model | None = None  # in a refit: the model that the trial gave
    checkpoints: Path | None = None  # a folder in which a long fit may save its progress
    progress: Progress = SILENT  # to which a long fit may report how far it has come


class Model(ABC):
    kind: ClassVar[str]  # its name in the settings and in the model file
    title: ClassVar[str]  # its name in a sentence
    is_pretrained: ClassVar[bool] = (
        False  # if so, even a short table may trust it and its intervals
    )
    skips_stock_outs: ClassVar[bool] = False  # if not, it has no say just after one

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            _KINDS[cls.kind] = cls

    @classmethod
    def fit(cls, past: Panel, context: FitContext) -> Self:
        """Learn from the rows before the cut-off. By default there is nothing to learn."""
        return cls()

    @abstractmethod
    def predict(self, panel: Panel, queries: Queries) -> Distribution:
        """Forecast each query from the steps before its cut-off only, whatever the panel holds."""

    def state(self) -> dict[str, Any]:
        """Return what `from_state` needs. Each value is a NumPy array, fit for JSON, or bytes.

        Bytes are for what many models share, of which a sweep then stores only one copy.
        """
        return dict(vars(self))

    @classmethod
    def from_state(cls, state: dict[str, Any], settings: Settings) -> Self:
        return cls(**state)

    @property
    def inputs(self) -> tuple[Input, ...]:
        """The model's inputs with their source columns, whose importance the report measures."""
        return (Input("past values", TARGET),)

    @property
    def closures(self) -> Closures:
        """The values of known covariates that the model takes to mean closed."""
        return {}

    def steps_needed(self, grid: Grid) -> int:
        """Return the length of history below which the model's forecasts get clearly worse."""
        return 0

    def steps_read(self, grid: Grid) -> int | None:
        """Return how far back from a cut-off the model reads, or None if there is no bound."""
        return None

    @property
    def description(self) -> str:
        return self.title


class PointModel(Model):
    """A model that gives one number for each query, and leaves the intervals to calibration."""

    @abstractmethod
    def forecast(self, panel: Panel, queries: Queries) -> Array:
        """Return a value for each query. Where it is NaN, the latest value or else 0 is used."""

    def predict(self, panel: Panel, queries: Queries) -> Distribution:
        series, limits = queries.series, queries.limits
        latest = latest_values(panel, queries, 0)
        start = limits - panel.grid.steps_in(LEVEL_DAYS)
        level = positive(Track(np.abs(panel.target)).mean(series, start, limits, limits))
        point = np.asarray(self.forecast(panel, queries), float)
        require(point.shape == latest.shape, f"the model {self.kind} must give one value a query")
        point = first_there(point, latest)
        return Distribution.around(point, first_there(level, 1) / 10, queries.floors(panel))


def latest_values(panel: Panel, queries: Queries, default: float) -> Array:
    """Return each query's latest actual before its cut-off, or `default` if its series has none."""
    last_seen = panel.last_seen[queries.series, queries.limits.clip(0)]
    return np.where(last_seen < 0, default, panel.target[queries.series, last_seen])


def model_class(kind: str) -> type[Model]:
    """Find the class of a kind of model, among those defined so far or in this folder."""
    if kind not in _KINDS:
        for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
            importlib.import_module(f"{__package__}.{module.name}")
    require(kind in _KINDS, f"there is no model {kind!r}; there are {', '.join(sorted(_KINDS))}")
    return _KINDS[kind]
