"""A user's function or object as a Model, with checks on what it is and on what it returns."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from ridecast.forecasting.comparison.user_frames import Spellings, UserFrames
from ridecast.models.distribution import Distribution
from ridecast.models.progress import Progress
from ridecast.models.protocol import FitContext, Model
from ridecast.nn import Array
from ridecast.series.panel import Panel
from ridecast.series.queries import Queries
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import RidecastError, counted, quoted, repeated, require

Function = Callable[[pd.DataFrame, pd.DataFrame], Any]


class Estimator(Protocol):
    def fit(self, history: pd.DataFrame, /) -> object: ...
    def predict(self, history: pd.DataFrame, future: pd.DataFrame, /) -> Any: ...


OwnModel = Function | Estimator
OwnModels = Mapping[str, OwnModel] | Iterable[OwnModel] | OwnModel


def by_name(models: OwnModels) -> dict[str, OwnModel]:
    """Name the models, if need be after their functions or classes, and check their signatures."""
    if isinstance(models, Mapping):
        named = list(models.items())
    else:
        listed: Any = models if isinstance(models, list | tuple) else [models]
        named = [(getattr(one, "__name__", type(one).__name__), one) for one in listed]
    advice = 'name each model, as in compare={"mine": model}'
    for name, model in named:
        require(isinstance(name, str) and name.strip(), f"{name!r} is no name: {advice}")
        require(
            _takes(model.fit, 1) and _takes(getattr(model, "predict", None), 2)
            if hasattr(model, "fit")
            else _takes(model, 2),
            f"the model {name!r} must be a function of (history, future), or an object (not a "
            "class) with the methods fit(history) and predict(history, future)",
        )
    twice = repeated(tuple(name for name, _ in named))
    require(not twice, f"several models are called {twice}: {advice}")
    return dict(named)


def _takes(function: Any, count: int) -> bool:
    """Whether something can be called with so many arguments."""
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:  # compiled code may not tell its signature
        pass
    return True


def fit_user_model(
    name: str, model: Any, spellings: Spellings, past: Panel, context: FitContext
) -> UserModel:
    """Fit a copy of a user's object, so that nothing it learns reaches another fold or backtest."""
    data = context.settings.data
    if hasattr(model, "fit"):
        history = UserFrames(past, data, spellings).history(past.end)
        with _noted(f"This came from fitting the model {name!r} on {quoted(history.columns)}."):
            (model := deepcopy(model)).fit(history)
        model = model.predict
    return UserModel(name, model, data, spellings, context.progress)


@dataclass(frozen=True, eq=False)
class UserModel(Model):
    """Calls a user's function once for each origin, with the rows that were known by then."""

    name: str
    function: Function
    data: DataSettings
    spellings: Spellings
    progress: Progress

    def predict(self, panel: Panel, queries: Queries) -> Distribution:
        frames, values = UserFrames(panel, self.data, self.spellings), np.empty(len(queries))
        for limit, _ in self.progress.over(np.unique(queries.limits).tolist()):
            places = np.flatnonzero(queries.limits == limit)
            places = places[frames.order(queries.series[places], queries.steps[places])]
            future = frames.future(queries.series[places], queries.steps[places])
            history, given = frames.history(limit), future.copy()
            with _noted(
                f"This came from the model {self.name!r}, forecasting from "
                f"{future[frames.time].min()}. Its history has the columns "
                f"{quoted(history.columns)}, and its future {quoted(future.columns)}."
            ):
                answer = self.function(history, given)
            values[places] = self._numbers(answer, frames.target, len(future))
            require(
                not (_is_reordered(answer, future) or _is_reordered(given, future)),
                f"the model {self.name!r} changed the order of the future's rows: return the "
                "values in the order given, for which sort_index() may do",
            )
        # Without a floor, as a model is scored on just what it returned.
        return Distribution.around(values, np.ones(len(values)), np.full(len(values), -np.inf))

    def _numbers(self, answer: Any, target: str, count: int) -> Array:
        """Return the answer as one number for each row of the future, or refuse it."""
        rule = f"the model {self.name!r} must return one number for each row of the future"
        if isinstance(answer, pd.DataFrame) and answer.shape[1] > 1:
            names = [name for name in ("forecast", target) if name in answer]
            require(names, f"{rule}, but returned the columns {quoted(answer.columns)}")
            answer = answer[names[0]]
        require(answer is not None, f"{rule}, but returned None")
        try:
            values = np.asarray(answer, float)
        except TypeError, ValueError:
            raise RidecastError(f"{rule}, but returned values that are no numbers") from None
        found = counted(values.size, "value") if values.ndim < 2 else f"the shape {values.shape}"
        require(
            values.size == count and values.squeeze().ndim < 2,
            f"{rule}, but returned {found} for {counted(count, 'row')}",
        )
        return values.ravel()


def _is_reordered(answer: Any, future: pd.DataFrame) -> bool:
    """Whether an answer carries the future's index, times or keys, but in another order."""
    if not isinstance(answer, pd.Series | pd.DataFrame):
        return False
    labels = [answer.index.get_level_values(at) for at in range(answer.index.nlevels)]
    if isinstance(answer, pd.DataFrame):
        labels += [pd.Index(column) for _, column in answer.items()]
    for own in labels:
        if own.name is None or own.name in future:
            given = future.index if own.name is None else pd.Index(future[own.name])
            is_alike = own.dtype == given.dtype and not own.equals(given)
            if is_alike and own.sort_values().equals(given.sort_values()):
                return True
    return False


@contextmanager
def _noted(note: str) -> Iterator[None]:
    """Let an error in the user's code through with its traceback, and say where it arose."""
    try:
        yield
    except Exception as error:
        error.add_note(note)
        raise
