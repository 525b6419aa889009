"""Handing a command to Hydra itself, for its own launchers and settings."""

import sys
from collections.abc import Sequence
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from ridecast.config.composer import Composed, to_tree
from ridecast.config.hydra_internals import VERSION_BASE, store_params
from ridecast.config.overrides import plain_errors, quoted
from ridecast.config.plan import Plan
from ridecast.settings.errors import RidecastError, SweepError
from ridecast.sweeps.single_run import run_one
from ridecast.tracking.runs import NOTE, PARENT, Tracker


def run_with_hydra(root: Path, plan: Plan) -> None:
    composer = plan.composer
    composer.config(plan.first_job)  # for one clear line on a mistyped key, before any run starts
    tracker = Tracker(root) if plan.is_sweep else None
    tags = {PARENT: tracker.start(plan.name, {})} if tracker else {}

    def job(config: DictConfig) -> None:
        state = HydraConfig.get()
        overrides = list(state.overrides.task)
        try:
            with plain_errors():
                OmegaConf.resolve(config)
            composed = Composed(to_tree(config), {"runtime": {"choices": state.runtime.choices}})
            run_one(root, composer.params, composer.finish(composed, overrides), tags)
        except RidecastError as error:
            if not tags:
                sys.exit(f"ridecast: {error}")
            # Hydra would show one failure only. The store brings them all back from its workers.
            Tracker(root).log_failure(" ".join(overrides), str(error), tags)

    mode = ["--multirun"] if plan.is_sweep else []
    sys.argv = ["ridecast train", *mode, *composer.with_choices(_arguments(plan))]
    store_params(composer.params_entry())
    status = "KILLED"
    try:
        hydra.main(composer.conf, "config", version_base=VERSION_BASE)(job)()
        status = "FINISHED"
    finally:
        if tracker:
            tracker.client.set_terminated(tags[PARENT], status)
    if tracker:
        failed = [run for run in tracker.children(tags[PARENT]) if run.info.status == "FAILED"]
        if failed:
            raise SweepError([(run.info.run_name, run.data.tags[NOTE]) for run in failed])


def _arguments(plan: Plan) -> Sequence[str]:
    """Hydra would read a sweep's file itself, so one whose text needs quotes is typed out."""
    if all(quoted(text) == text for text in plan.overrides if text not in plan.typed):
        return plan.typed
    return ["hydra.sweeper.params=null", *plan.overrides]
