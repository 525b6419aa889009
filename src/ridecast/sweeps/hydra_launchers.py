"""Running `ridecast train` through `hydra.main`, for Hydra's own launchers or settings."""

import sys
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from ridecast.config.composer import Composed, to_tree
from ridecast.config.hydra_internals import VERSION_BASE, store_params
from ridecast.config.overrides import plain_errors, quoted
from ridecast.config.plan import Plan
from ridecast.settings.errors import RidecastError, SweepError
from ridecast.sweeps.leaderboard import rank_stored_runs
from ridecast.sweeps.parent_run import log_winner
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
            # Hydra would show only one failure, so each is logged here and all are listed below.
            Tracker(root).log_failure(" ".join(overrides), str(error), tags)

    mode = ["--multirun"] if plan.is_sweep else []
    arguments = plan.typed
    if any(quoted(text) != text for text in plan.overrides if text not in plan.typed):
        # Hydra would misread these values in the sweep's file, so they are passed as if typed.
        arguments = ("hydra.sweeper.params=null", *plan.overrides)
    sys.argv = ["ridecast train", *mode, *composer.with_choices(arguments)]
    store_params(composer.params_entry())
    launch = hydra.main(composer.conf, "config", version_base=VERSION_BASE)(job)
    if not tracker:
        launch()
        return
    status = "KILLED"
    try:
        launch()
        log_winner(tracker, tags[PARENT], rank_stored_runs(tracker, tags[PARENT]))
        status = "FINISHED"
    finally:
        tracker.client.set_terminated(tags[PARENT], status)
    if failed := [run for run in tracker.children(tags[PARENT]) if run.info.status == "FAILED"]:
        raise SweepError([(run.info.run_name, run.data.tags[NOTE]) for run in failed])
