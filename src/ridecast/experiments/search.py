"""Searching ranges with Optuna, for the lowest validation MAE.

Trials are proposed in rounds, and told their results in order. So a search gives the same trials
on any number of cores, and an interrupted one resumes by proposing them again.
"""

import math
import statistics
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import optuna
from optuna.trial import TrialState

from ridecast.base.errors import RidecastError, require
from ridecast.config.overrides import alternatives, parse
from ridecast.config.plan import Plan
from ridecast.experiments.pools import Pool
from ridecast.experiments.results import Failure, Finished, Job
from ridecast.experiments.runner import Runner, Tables
from ridecast.experiments.sweep import make_job, supervise
from ridecast.features.dataset import Dataset

CHECKPOINTS = 2  # at a third and two thirds of the epochs
FEWEST_TO_JUDGE_BY = 5


def run_search(root: Path, plan: Plan, pool: Pool) -> None:
    space, tables = _Space(plan), Tables(root)
    base = make_job(plan, tables, space.fixed)
    if isinstance(base, Failure):
        raise RidecastError(base.cause)
    settings = base.config.settings
    parts = Dataset.prepare(tables.read(settings.data), settings).parts
    require("valid" in parts, "a search needs validation rows: set split.valid above 0")

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=settings.seed))
    budget = plan.search
    trials, deadline = budget.trials or math.inf, time.monotonic() + (budget.seconds or math.inf)

    def work(runner: Runner) -> None:
        asked = 0
        while asked < trials and (not asked or time.monotonic() < deadline):
            bars = _bars(study) if budget.prune else ()
            batch = [study.ask() for _ in range(int(min(budget.parallel, trials - asked)))]
            asked += len(batch)
            made = [make_job(plan, tables, space.draw(t), f"trial {t.number}: ") for t in batch]
            for failure in (job for job in made if isinstance(job, Failure)):
                runner.fail(failure)
            finished = runner.run([replace(job, bars=bars) for job in made if isinstance(job, Job)])
            for trial, job in zip(batch, made, strict=True):
                _tell(study, trial, finished.get(job.name))

    # Without the budget, so that a larger one goes on from a smaller.
    identity = [tables.job_key(base), plan.varied, budget.parallel, budget.prune]
    supervise(root, plan, pool, tables, identity, budget.trials or None, work)


class _Space:
    def __init__(self, plan: Plan) -> None:
        self.fixed = [text for text in plan.overrides if text not in plan.varied]
        self.intervals: dict[str, Any] = {}
        self.choices: dict[str, list[str]] = {}
        for text in plan.varied:
            key, value = parse(text).get_key_element(), cast(Any, parse(text).value())
            require(
                key.lstrip("+").partition(".")[0] not in ("data", "split", "experiment", "seed"),
                f"a search cannot vary {key}: it would pick the easiest rows or the luckiest draw",
            )
            if parse(text).is_interval_sweep():
                lowest = 0 if "log" in value.tags else -math.inf
                require(
                    lowest < value.start < value.end, f"{text} must rise, from above 0 if `log`"
                )
                self.intervals[key] = value
            else:
                self.choices[key] = alternatives(text, plan.composer.loader())

    def draw(self, trial: optuna.Trial) -> list[str]:
        numbers = [f"{key}={_number(trial, key, span)}" for key, span in self.intervals.items()]
        chosen = [trial.suggest_categorical(key, texts) for key, texts in self.choices.items()]
        return [*self.fixed, *numbers, *chosen]


def _number(trial: optuna.Trial, key: str, span: Any) -> float:
    if isinstance(span.start, int) and isinstance(span.end, int):  # int(interval(...))
        return trial.suggest_int(key, span.start, span.end, log="log" in span.tags)
    value = trial.suggest_float(key, span.start, span.end, log="log" in span.tags)
    return float(
        min(max(float(f"{value:.3g}"), span.start), span.end)
    )  # short enough to read and type


def _bars(study: optuna.Study) -> tuple[float, ...]:
    """Optuna's median rule, as numbers that a worker can apply without asking the study."""
    reports = [trial.intermediate_values for trial in study.get_trials(deepcopy=False)]
    errors = [[seen[step] for seen in reports if step in seen] for step in range(CHECKPOINTS)]
    return tuple(statistics.median(e) if len(e) >= FEWEST_TO_JUDGE_BY else math.inf for e in errors)


def _tell(study: optuna.Study, trial: optuna.Trial, finished: Finished | None) -> None:
    if finished is None:
        study.tell(trial, math.inf)  # as the worst result, so that the search moves away from it
        return
    for step, error in enumerate(finished.checkpoints):
        trial.report(error, step)
    if finished.pruned:
        study.tell(trial, state=TrialState.PRUNED)
    else:
        study.tell(trial, finished.valid_mae)
