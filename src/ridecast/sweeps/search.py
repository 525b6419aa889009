"""Searching ranges with Optuna, for the lowest validation MAE.

Trials are proposed in rounds, and Optuna is told their results in order. So a search gives the
same trials on any number of cores, and an interrupted one resumes by proposing them again.
"""

import math
import statistics
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

import optuna
from optuna.trial import TrialState

from ridecast.config.overrides import alternatives, parse
from ridecast.config.plan import Plan, Search
from ridecast.features.dataset import Dataset
from ridecast.settings.errors import RidecastError, require
from ridecast.sweeps.jobs import Failure, Finished, Job
from ridecast.sweeps.sweep import Sweep

MILESTONES = 2  # the checks for pruning, at a third and two thirds of the epochs
MIN_TRIALS = 5  # that must have reached a milestone before it prunes any
FIXED = ("data", "forecast", "split", "backtest", "experiment", "seed")  # may not be searched


def run_search(sweep: Sweep) -> None:
    space, budget = _Space(sweep.plan), sweep.plan.search
    base = sweep.make_job(sweep.plan.first_job)
    if isinstance(base, Failure):
        raise RidecastError(base.cause)
    settings = base.config.settings
    parts = Dataset.prepare(sweep.dispatcher.read_table(settings.data), settings).parts
    require("valid" in parts, "a search needs validation rows: set split.valid above 0")

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=settings.seed))
    # The budget is left out, so that a search with a larger one resumes from a smaller.
    identity = [sweep.job_key(base), sweep.plan.varied, budget.parallel, budget.prune]
    drawn: dict[tuple[str, ...], Job | Failure] = {}  # a repeated draw shares the first's result
    with sweep.running(identity, budget.trials or None, []) as parent:
        for size in _rounds(budget):
            thresholds, known = _thresholds(study) if budget.prune else (), len(drawn)
            draws = [(trial, space.draw(trial)) for trial in (study.ask() for _ in range(size))]
            for trial, overrides in draws:
                job = sweep.make_job(overrides, f"trial {trial.number}: ")
                drawn.setdefault(overrides, _as_trial(job, base, thresholds))
            sweep.run_jobs(list(drawn.values())[known:], parent)
            for trial, overrides in draws:
                _tell(study, trial, parent.finished.get(drawn[overrides].name))


def _as_trial(job: Job | Failure, base: Job, thresholds: tuple[float, ...]) -> Job | Failure:
    if isinstance(job, Failure):
        return job
    if len({one.config.settings.features.fit_on_all_rows for one in (job, base)}) > 1:
        return Failure(job.name, "a search cannot mix features that leak with others")
    return replace(job, thresholds=thresholds)


def _rounds(budget: Search) -> Iterator[int]:
    """Yield the number of trials in each round, until the budget is spent."""
    left, deadline = budget.trials or math.inf, time.monotonic() + (budget.seconds or math.inf)
    while left:
        yield (size := int(min(budget.parallel, left)))
        left = left - size if time.monotonic() < deadline else 0


class _Space:
    """The search space: a command's intervals and choices, and the overrides that stay fixed."""

    def __init__(self, plan: Plan) -> None:
        self.fixed = [text for text in plan.overrides if text not in plan.varied]
        self.intervals: dict[str, Any] = {}
        self.choices: dict[str, list[str]] = {}
        for text in plan.varied:
            key, value = parse(text).get_key_element(), cast(Any, parse(text).value())
            require(
                key.lstrip("+").partition(".")[0] not in FIXED,
                f"a search cannot vary {key}: it would pick the easiest rows or the luckiest draw",
            )
            if parse(text).is_interval_sweep():
                rises = (0 if "log" in value.tags else -math.inf) < value.start < value.end
                require(rises, f"{text} must rise, from above 0 if `log`")
                self.intervals[key] = value
            else:
                self.choices[key] = alternatives(text, plan.composer.loader())

    def draw(self, trial: optuna.Trial) -> tuple[str, ...]:
        numbers = [f"{key}={_number(trial, key, span)}" for key, span in self.intervals.items()]
        chosen = [trial.suggest_categorical(key, texts) for key, texts in self.choices.items()]
        return (*self.fixed, *numbers, *chosen)


def _number(trial: optuna.Trial, key: str, span: Any) -> float:
    if isinstance(span.start, int) and isinstance(span.end, int):  # int(interval(...))
        return trial.suggest_int(key, span.start, span.end, log="log" in span.tags)
    value = trial.suggest_float(key, span.start, span.end, log="log" in span.tags)
    short = float(f"{value:.3g}")  # three digits are easier to read and to type
    return short if span.start <= short <= span.end else value


def _thresholds(study: optuna.Study) -> tuple[float, ...]:
    """Return the pruning thresholds: earlier trials' median validation MAE at each check."""
    reports = [trial.intermediate_values for trial in study.get_trials(deepcopy=False)]
    errors = [[seen[step] for seen in reports if step in seen] for step in range(MILESTONES)]
    return tuple(statistics.median(e) if len(e) >= MIN_TRIALS else math.inf for e in errors)


def _tell(study: optuna.Study, trial: optuna.Trial, finished: Finished | None) -> None:
    if finished is None:
        study.tell(trial, math.inf)  # as the worst result, so that the search moves away from it
        return
    for step, error in enumerate(finished.milestones):
        trial.report(error, step)
    if finished.pruned:
        study.tell(trial, state=TrialState.PRUNED)
    else:
        study.tell(trial, finished.valid_mae)
