"""What each command does. Each imports what it needs when it runs, so that all start quickly."""

import importlib
import os
import subprocess
import sys
import sysconfig
from argparse import Namespace
from pathlib import Path

import ridecast
from ridecast.base import project
from ridecast.base.errors import require


def train(root: Path, arguments: Namespace) -> None:
    from ridecast.config.composer import Composer
    from ridecast.config.overrides import grid
    from ridecast.config.plan import Plan
    from ridecast.experiments.pools import open_pool

    plan = Plan.make(Composer(root), arguments.overrides, arguments.multirun)
    if arguments.cfg:
        print(plan.composer.config(plan.first_job).to_yaml().decode(), end="")
        print("".join(f"# The first job of {text}\n" for text in plan.varied), end="")
    elif plan.needs_hydra:
        from ridecast.experiments.stock_hydra import run_with_hydra

        run_with_hydra(root, plan)
    elif plan.is_search:
        with open_pool(plan.compute, plan.search.parallel) as pool:
            from ridecast.experiments.search import run_search
            from ridecast.experiments.sweep import Sweep

            run_search(Sweep(root, plan, pool))
    elif plan.is_sweep or plan.compute.scheduler:
        jobs = grid(plan.overrides, plan.composer.loader())
        with open_pool(plan.compute, len(jobs)) as pool:  # first, so that workers start meanwhile
            from ridecast.experiments.sweep import Sweep

            Sweep(root, plan, pool).run_grid(jobs)
    else:
        config = plan.composer.config(plan.overrides)
        from ridecast.experiments.single import run_one

        run_one(root, plan.composer.params, config, {})


def backtest(root: Path, arguments: Namespace) -> None:
    from ridecast.config.composer import Composer
    from ridecast.config.plan import Plan
    from ridecast.data.ingest import ingest
    from ridecast.experiments.folds import run_backtest

    several = (
        "a backtest takes one value for each setting: choose between them with `ridecast train -m`"
    )
    plan = Plan.make(Composer(root), arguments.overrides, multirun=True)
    require(not (plan.varied or plan.needs_hydra), several)
    config = plan.composer.config(plan.overrides)
    print(plan.composer.params.in_force(config.changes), end="")
    table = ingest(config.settings.data, root)
    run_backtest(table, config.settings, plan.compute, _out(root, arguments))


def forecast(root: Path, arguments: Namespace) -> None:
    from ridecast import api
    from ridecast.config.params import Params
    from ridecast.data.ingest import tidy
    from ridecast.data.reading import read_cells
    from ridecast.reporting.forecasts import deliver_forecast

    folder = Path(arguments.model or root / project.FINAL_MODEL)
    if folder.exists():
        model = api.load(folder)
    else:
        require(
            arguments.model,
            "there is no final model yet: run `dvc repro` or `ridecast repro` first",
        )
        from ridecast.experiments.run_models import model_of_run

        model = model_of_run(root, arguments.model)
    own = model.settings.data.path if arguments.model else ""
    path = arguments.history or root / (own or Params.read(root).data_path)
    history = tidy(read_cells(path), model.settings.data, path.name)
    future = read_cells(arguments.future) if arguments.future else None
    print(
        deliver_forecast(
            api.predict(model, history, future, arguments.total), _out(root, arguments)
        )
    )


def _out(root: Path, arguments: Namespace) -> Path:
    return Path(arguments.out or root / project.OUTPUTS)


def compare(root: Path, arguments: Namespace) -> None:
    from ridecast.experiments.compare import compare

    print(compare(root, arguments.sweep, max(arguments.top, 1)))


def promote(root: Path, arguments: Namespace) -> None:
    from ridecast.experiments.promote import promote

    print(promote(root, arguments.run))


def ui(root: Path, arguments: Namespace) -> None:
    from ridecast.experiments.ui import serve

    serve(root, arguments.port)


def repro(root: Path, arguments: Namespace) -> None:
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    _hand_over(root, ["dvc", "repro", *arguments.overrides], PATH=path)


def stage(root: Path, arguments: Namespace) -> None:
    # DVC watches the source beside dvc.yaml, so that is the code that must run: not an older
    # installed copy, nor the live checkout while a queued experiment runs in its snapshot.
    source = root / "src" / "ridecast"
    if (source / "__main__.py").is_file() and not source.samefile(Path(ridecast.__file__).parent):
        _hand_over(root, ["ridecast", "stage", arguments.name], PYTHONPATH=str(source.parent))
    importlib.import_module(f"ridecast.stages.{arguments.name}").run(root)


def _hand_over(root: Path, module: list[str], **environment: str) -> None:
    command = [sys.executable, "-m", *module]
    sys.exit(subprocess.call(command, cwd=root, env=os.environ | environment))
