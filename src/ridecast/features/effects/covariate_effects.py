"""The effects of known covariates, from a Poisson regression that pools the series.

Each step is compared only with the same time of the week in a few neighbouring weeks. So the
level, the trend and the seasons drop out, and only a covariate's own changes are left.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ridecast.features.calendar import Calendar
from ridecast.features.context.statistics import without_outliers
from ridecast.features.effects.covariate_terms import CovariateTerms
from ridecast.features.effects.date_effects import takes_factors
from ridecast.features.windows import average, first_there, positive, ratio
from ridecast.nn import Array
from ridecast.series.panel import Panel
from ridecast.system.threads import one_thread

WEEKS_COMPARED, LONG_STEPS_COMPARED = 4, 8
MOST_VALUES, FEWEST_BLOCKS, VALUES_AT_ONCE = 1_000_000, 3, 50_000
NEWTON_STEPS = 4
SHARED_SIZE, OWN_SIZE = 0.25, 0.1  # a priori, the deviation of a coefficient; of a series' from it


@dataclass(frozen=True, eq=False)
class CovariateEffects:
    covariates: tuple[CovariateTerms, ...]
    series: tuple[str, ...]
    coefficients: Array  # (series + 1, terms). The last row serves a series that is new

    @classmethod
    def fit(cls, past: Panel, target: Array, calendar: Calendar) -> Self:
        grid, count = past.grid, len(target)
        shape = (WEEKS_COMPARED, grid.week) if grid.has_times_of_week else (LONG_STEPS_COMPARED, 1)
        block = shape[0] * shape[1]
        blocks = max(MOST_VALUES // (count * block), FEWEST_BLOCKS)
        steps = range(max(past.end - blocks * block, 0), past.end)

        def in_blocks(values: Array) -> Array:
            """Reshape (series, steps, any) to (series, blocks, weeks, times of the week, any)."""
            padded = np.pad(
                values, [(0, 0), (-len(steps) % block, 0), (0, 0)], constant_values=np.nan
            )
            return padded.reshape(len(values), -1, *shape, values.shape[-1])

        covariates = tuple(CovariateTerms.fit(past, name) for name in past.table.known)
        covariates = tuple(one for one in covariates if one != CovariateTerms(one.column))
        if not covariates or not takes_factors(target):
            return cls((), (), np.zeros((1, 0), np.float32))
        parts = []
        for series in np.array_split(
            np.arange(count), min(count, count * len(steps) // VALUES_AT_ONCE + 1)
        ):
            some = past.select(series)
            terms = np.stack([*one.terms(some, calendar, steps) for one in covariates], axis=-1)
            values = without_outliers(target[series, steps.start : steps.stop])[..., None].clip(0)
            with one_thread():
                parts += [_evidence(in_blocks(values), in_blocks(terms), grid.per_day)]
        with one_thread():
            coefficients = _pooled(*map(np.concatenate, zip(*parts, strict=True)))
        return cls(covariates, past.series, coefficients.astype(np.float32))

    def log_factors(self, panel: Panel, calendar: Calendar, since: int) -> dict[str, Array]:
        """Return each covariate's (series, steps) log factor: NaN if unknown, or before `since`."""
        rows = dict(zip(self.series, range(len(self.series)), strict=True))
        coefficients = iter(self.coefficients[[rows.get(name, -1) for name in panel.series]].T)
        effects, steps = {}, range(since, panel.shape[1])
        for covariate in self.covariates:
            effects[covariate.column] = effect = np.full(panel.shape, np.nan)
            effect[:, since:] = covariate.effect(panel, calendar, steps, coefficients)
        return effects


def _evidence(target: Array, terms: Array, steps_per_day: float) -> tuple[Array, Array]:
    """Fit each series alone. Return its coefficients' precision, and that times the estimate."""
    is_there = np.isfinite(target * terms.sum(axis=-1, keepdims=True)).astype(np.float32)
    level = first_there(positive(average(_flat(target)[..., 0].T)), 1)
    target = (np.nan_to_num(target / level.reshape(-1, 1, 1, 1, 1)) * is_there).astype(np.float32)
    terms = np.nan_to_num(terms, copy=False)
    terms -= _block_mean(terms, is_there)
    estimate, prior = np.zeros((len(terms), terms.shape[-1], 1)), np.eye(terms.shape[-1])
    for _ in range(NEWTON_STEPS):
        logs = (_flat(terms) @ estimate.astype(np.float32)).reshape(target.shape)
        factors = np.exp(logs.clip(-20, 20)) * is_there
        expected = factors * _block_mean(np.nan_to_num(ratio(target, factors)), factors)
        # The mean of both as the weight keeps Newton's step from overshooting a large effect.
        weights, errors = (target + expected) / 2, _flat(target - expected)
        centered = _flat(terms - _block_mean(terms, weights))
        dispersion = np.fmax(ratio((errors**2).sum(axis=1), _flat(expected).sum(axis=1)), 1e-6)
        dispersion = dispersion[:, None] * max(steps_per_day / 4, 2)  # neighbours err together
        precision = (centered.mT @ (centered * _flat(weights))).astype(float) / dispersion
        pull = precision @ estimate + centered.mT @ errors / dispersion
        estimate = np.linalg.solve(precision + prior / SHARED_SIZE**2, pull)
    return precision, pull


def _pooled(precisions: Array, pulls: Array) -> Array:
    """Combine the series in a hierarchical normal model. The shared coefficients come last."""
    identity = np.eye(precisions.shape[-1])
    own = np.linalg.inv(precisions + identity / OWN_SIZE**2)
    passed_on = identity - precisions @ own  # what a series' own coefficients leave to the shared
    shared = np.linalg.solve(
        (passed_on @ precisions).sum(axis=0) + identity / SHARED_SIZE**2,
        (passed_on @ pulls).sum(axis=0),
    )
    return np.vstack([(shared + own @ (pulls - precisions @ shared))[..., 0], shared.T])


def _block_mean(values: Array, weights: Array) -> Array:
    """Average over the weeks of each block, with 0 where nothing has any weight."""
    sums = (one.sum(axis=2, keepdims=True) for one in (values * weights, weights))
    return np.nan_to_num(ratio(*sums))


def _flat(in_blocks: Array) -> Array:
    return in_blocks.reshape(len(in_blocks), -1, in_blocks.shape[-1])
