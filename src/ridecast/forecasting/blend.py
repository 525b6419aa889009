"""Blending models: weights by series and lead, learned from forecasts of held-out rows.

The weights are a posterior mean over a grid of candidate mixtures. A mixture gains in probability
with its errors' smallness in the whole table, at that lead, and in that series. With few held-out
rows the prior decides.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Self

import numpy as np

from ridecast.features.context.cutting import after_stock_outs
from ridecast.features.windows import positive, ratio
from ridecast.models.distribution import Distribution
from ridecast.models.protocol import Model
from ridecast.nn import Array
from ridecast.series.grid import Mask, Positions
from ridecast.series.panel import Panel
from ridecast.series.queries import Columns, Queries
from ridecast.settings.errors import require

LEAD_GROUPS = (2, 8, 26, 80)  # the leads, counted from 0, at which the weights may change
BLOCKS = 8  # into which the held-out period is cut, each blended with what the earlier ones taught
VALUES_TO_LEARN_FROM = 1500  # with so many, a model fitted on the table has half its full prior
FIRMNESS = 8.0  # of the prior
# For each day of held-out rows, the log probability that a mixture loses per unit of log error:
# in the whole table, in a group of leads, and in one series.
TABLE_EVIDENCE, LEAD_EVIDENCE, SERIES_EVIDENCE = 0.5, 6.0, 1.5
MOST_EVIDENCE = 150.0  # on the whole table, which leaves room for one series to differ
LEAST_WEIGHT = 0.05


@dataclass(frozen=True, eq=False)
class BlendRows(Columns):
    """What a row's weights depend on."""

    series: Positions
    steps: Positions
    limits: Positions
    follows_stock_out: Mask

    @classmethod
    def of(cls, panel: Panel, queries: Queries, models: Sequence[Model | type[Model]]) -> Self:
        matters = len({model.skips_stock_outs for model in models}) > 1
        follows = after_stock_outs(panel, queries) if matters else np.zeros(len(queries), bool)
        return cls(queries.series, queries.steps, queries.limits, follows)

    @property
    def lead_groups(self) -> Positions:
        return lead_groups(self)


def lead_groups(rows: BlendRows | Queries) -> Positions:
    return np.searchsorted(LEAD_GROUPS, rows.steps - rows.limits, "right")


@dataclass(frozen=True, eq=False)
class BlendWeights:
    series: tuple[str, ...]
    values: Array  # (series + 1, lead groups, models). The last row serves a series that is new

    @classmethod
    def equal(cls, models: int) -> Self:
        return cls((), np.full((1, 1, models), 1 / models))

    def of_rows(self, series: Sequence[str], rows: BlendRows) -> Array:
        """Return (rows, models) weights. `series` names the series that the rows refer to."""
        places = {name: at for at, name in enumerate(self.series)}
        own = np.array([places.get(name, -1) for name in series])
        groups = rows.lead_groups.clip(max=self.values.shape[1] - 1)
        return np.asarray(self.values[own[rows.series], groups], float)

    @property
    def is_used(self) -> Mask:
        """For each model, whether it has any weight."""
        return np.asarray(self.values.any(axis=(0, 1)))

    def pruned(self, groups_in_use: Positions) -> Self:
        """Take all weight from models that have little at these leads, and in no series much."""
        by_series = self.values[:, np.unique(groups_in_use)].mean(axis=1)
        large = min(0.5, by_series.max())
        is_kept = (by_series.mean(axis=0) >= LEAST_WEIGHT) | (by_series.max(axis=0) >= large)
        values = (self.values + np.float32(1e-9)) * is_kept
        return type(self)(self.series, values / values.sum(axis=-1, keepdims=True))

    def of_models(self, is_kept: Mask) -> Self:
        return type(self)(self.series, self.values[..., is_kept])

    def with_idle(self) -> Self:
        """Add a last model that has no weight."""
        return type(self)(self.series, np.pad(self.values, [(0, 0), (0, 0), (0, 1)]))


def predict_each(models: Sequence[Model], panel: Panel, queries: Queries) -> list[Distribution]:
    """Return each model's answer to the queries. Refuse an answer that is not a finite number."""
    answers = [model.predict(panel, queries) for model in models]
    for model, answer in zip(models, answers, strict=True):
        is_finite = np.isfinite(answer.median).all()
        require(is_finite, f"the model {model.kind} gave a forecast that is not a finite number")
    return answers


def blended(
    models: Sequence[Model], answers: Sequence[Distribution], weights: Array, rows: BlendRows
) -> Distribution:
    """Average the answers. Just after a stock-out, only models that can see past it have a say."""
    if (skips := skip_stock_outs(models)).any():
        weights = np.where(rows.follows_stock_out[:, None], (weights + 1e-9) * skips, weights)
    return Distribution.average(answers, weights / weights.sum(axis=1, keepdims=True))


def skip_stock_outs(models: Sequence[Model]) -> Mask:
    """Mask the models that stand in after a stock-out, even if they have no weight otherwise."""
    return np.array([model.skips_stock_outs for model in models])


def prior_weights(models: Sequence[Model | type[Model]], past: Panel) -> Array:
    """Weigh the models before any error is seen. In a short table, a pretrained one counts most."""
    values = len(past.observed) * len(past.series) ** 0.5
    learner = values / (values + VALUES_TO_LEARN_FROM)
    weights = np.array([1 if model.is_pretrained else learner for model in models])
    return np.asarray(weights / weights.sum())


class Evidence:
    """The errors of each candidate mixture on the held-out rows."""

    def __init__(
        self, medians: Array, actual: Array, rows: BlendRows, prior: Array, steps_per_day: float
    ) -> None:
        """`medians` has each model's forecasts, as (models, rows)."""
        self.rows, self.steps_per_day = rows, steps_per_day
        self.mixtures = mixtures = _mixtures(len(prior))
        self.log_prior = -FIRMNESS * (mixtures * np.log((mixtures + 1e-12) / prior)).sum(axis=1)
        self.steps, step_of = np.unique(rows.steps, return_inverse=True)
        block_of_step = np.arange(len(self.steps)) * min(BLOCKS, len(self.steps)) // len(self.steps)
        self.ends = self.steps[np.diff(block_of_step, append=BLOCKS) > 0] + 1

        shape = len(self.ends), int(rows.series.max()) + 1, len(LEAD_GROUPS) + 1
        cells = np.ravel_multi_index((block_of_step[step_of], rows.series, rows.lead_groups), shape)
        errors, counts = medians - actual, ~rows.follows_stock_out

        def so_far(losses: Array) -> Array:
            by_cell = np.bincount(cells, losses * counts, np.prod(shape)).reshape(shape)
            return by_cell.cumsum(axis=0, dtype=np.float32)

        self.counts = so_far(np.ones(len(actual)))
        self.losses = np.stack(
            [so_far(np.abs(np.einsum("m,mr->r", one, errors))) for one in mixtures], axis=-1
        )

    def weights(self, series: Sequence[str], blocks: int = BLOCKS) -> BlendWeights:
        """Return the weights that the first `blocks` of the held-out period give."""
        scores = np.zeros((len(series) + 1, *self.losses.shape[2:])) + self.log_prior
        if blocks := min(blocks, len(self.ends)):
            of_table, of_series = self._penalties(blocks - 1)
            scores -= of_table
            scores[: len(of_series)] -= of_series[:, None]
        odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
        values = np.einsum("slc,cm->slm", odds / odds.sum(axis=-1, keepdims=True), self.mixtures)
        return BlendWeights(tuple(series), values.astype(np.float32))

    def weights_as_of_then(self, series: Sequence[str]) -> Array:
        """Weigh each held-out row by the blocks before its cut-off, so that its error is honest."""
        known = self.ends.searchsorted(self.rows.limits, "right")
        weights = np.empty((len(self.rows), self.mixtures.shape[1]))
        for blocks in np.unique(known).tolist():
            rows = self.rows[known == blocks]
            weights[known == blocks] = self.weights(series, blocks).of_rows(series, rows)
        return weights

    def _penalties(self, block: int) -> tuple[Array, Array]:
        """Return what each mixture loses in log probability, by group of leads and by series."""
        losses, counts = self.losses[block], self.counts[block]
        days = np.sum(self.steps < self.ends[block]) / self.steps_per_day
        of_series, rows = losses.sum(axis=1), counts.sum(axis=1)
        # Each series counts by its number of rows, whatever its size. One that some mixture gets
        # exactly right, such as a discontinued product, would outweigh all the others.
        least, most = of_series.min(axis=1), of_series.max(axis=1)
        typical = np.where(least > most / 100, least, np.nan)
        if np.isnan(typical).all():
            typical = positive(least + most / 100)
        of_lead = np.einsum("slm,s->lm", losses, np.nan_to_num(rows / typical))
        evidence = days * np.sqrt(np.isfinite(typical).sum())
        lead_evidence = LEAD_EVIDENCE * evidence * np.sqrt(counts.sum(axis=0) / max(rows.sum(), 1))
        overall = _regret(of_lead.sum(axis=0))
        by_lead = _saturated(lead_evidence)[:, None] * _regret(of_lead)
        # What a series has in common with the table is counted there.
        own = (_regret(of_series) - overall).clip(0) * (rows / max(rows.max(), 1))[:, None]
        of_table = _saturated(TABLE_EVIDENCE * evidence) * overall + by_lead
        return of_table, SERIES_EVIDENCE * days * own


def _mixtures(models: int) -> Array:
    """List the ways to share out equal parts among the models, as (mixtures, models) weights."""
    parts = 10 if models <= 3 else 5 if models <= 5 else 3
    picks = combinations_with_replacement(range(models), parts)
    return np.array([np.bincount(one, minlength=models) for one in picks]) / parts


def _regret(losses: Array) -> Array:
    """Return the logarithm of each mixture's loss over the least, or 0 where nothing was seen."""
    floor = losses.max(axis=-1, keepdims=True) / 1000
    return np.nan_to_num(np.log(ratio(losses + floor, losses.min(axis=-1, keepdims=True) + floor)))


def _saturated(evidence: Array | float) -> Array:
    """Let evidence level off at `MOST_EVIDENCE`, as the future is never quite like the past."""
    return np.asarray(evidence / (1 + evidence / MOST_EVIDENCE))
