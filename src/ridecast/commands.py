"""What each command does. The imports are lazy, so that a command loads only what it uses."""

import importlib
import os
import subprocess
import sysconfig
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from ridecast.base import project
from ridecast.base.errors import require
from ridecast.base.installed import PACKAGE
from ridecast.base.process import hand_over
from ridecast.table_options import given
lazy from ridecast import api
lazy from ridecast.base.data_settings import TableOptions
lazy from ridecast.base.dvc_records import mend
lazy from ridecast.config.composer import Composer
lazy from ridecast.config.overrides import grid
lazy from ridecast.config.params import Params
lazy from ridecast.config.plan import Plan
lazy from ridecast.data.inference.guess import Guess, guess
lazy from ridecast.data.ingest import ingest, read_table
lazy from ridecast.data.inspection import Inspection
lazy from ridecast.data.reading.cells import Cells
lazy from ridecast.data.reading.files import files_in
lazy from ridecast.experiments.compare import leaderboards
lazy from ridecast.experiments.folds import run_backtest
lazy from ridecast.experiments.pools import open_pool
lazy from ridecast.experiments.promote import promote_run
lazy from ridecast.experiments.registry import fetch_model
lazy from ridecast.experiments.search import run_search
lazy from ridecast.experiments.single import run_one
lazy from ridecast.experiments.stock_hydra import run_with_hydra
lazy from ridecast.experiments.sweep import Sweep
lazy from ridecast.experiments.ui import serve
lazy from ridecast.forecasting import outlook
lazy from ridecast.reporting.forecasts import deliver_forecast
lazy from ridecast.reporting.readings import reading_json, reading_text
lazy from ridecast.scaffold.folder import create, next_steps, require_room
lazy from ridecast.scaffold.outline import Outline


def init(arguments: Namespace) -> None:
    options = given(arguments)
    has_options = options or arguments.country or arguments.horizon
    require(arguments.csv or not has_options, "those options describe a table: give it with --csv")
    require_room(arguments.folder)
    files, outline = files_in(arguments.csv), None
    if files:
        outline = Outline.of(files, TableOptions(**options), arguments.country, arguments.horizon)
        print(reading_text(outline.guess, outline.inspection), end="\n\n")
    create(arguments.folder, files, outline)
    print(next_steps(arguments.folder, outline))


def inspect(arguments: Namespace) -> None:
    if arguments.files:
        cells = Cells.read(arguments.files, options := TableOptions(**given(arguments)))
        guessed = guess(cells, options)
    else:
        require(not given(arguments), "those options describe a file: name it too")
        data = Composer(root := project.find_root()).config().settings.data
        cells, guessed = Cells.read([root / data.path], data), Guess(data, {}, [])
    inspection, _ = Inspection.of(cells, guessed.settings)
    print((reading_json if arguments.json else reading_text)(guessed, inspection))


def train(arguments: Namespace) -> None:
    root = project.find_root()
    plan = Plan.make(Composer(root), arguments.overrides, arguments.multirun)
    if arguments.cfg:
        print(plan.composer.config(plan.first_job).to_yaml().decode(), end="")
        print("".join(f"# The first job of {text}\n" for text in plan.varied), end="")
    elif plan.needs_hydra:
        run_with_hydra(root, plan)
    elif plan.is_search:
        with open_pool(plan.compute, plan.search.parallel) as pool:
            run_search(Sweep(root, plan, pool))
    elif plan.is_sweep or plan.compute.scheduler:
        jobs = grid(plan.overrides, plan.composer.loader())
        with open_pool(plan.compute, len(jobs)) as pool:  # first, so that workers start meanwhile
            Sweep(root, plan, pool).run_grid(jobs)
    else:
        config = plan.composer.config(plan.overrides)
        run_one(root, plan.composer.params, config, {})


def backtest(arguments: Namespace) -> None:
    root = project.find_root()
    several = (
        "a backtest takes one value for each setting: choose between them with `ridecast train -m`"
    )
    plan = Plan.make(Composer(root), arguments.overrides, multirun=True)
    require(not (plan.varied or plan.needs_hydra), several)
    config = plan.composer.config(plan.overrides)
    print(plan.composer.params.in_force(config.changes), end="")
    table = ingest(config.settings.data, root)
    run_backtest(root, table, config.settings, plan.compute, _out(arguments))


def forecast(arguments: Namespace) -> None:
    folder = Path(arguments.model or project.find_root() / project.FINAL_MODEL)
    if folder.exists():
        model = api.load(folder)
    else:
        require(arguments.model, "there is no final model yet: run `dvc repro` or `ridecast repro`")
        model = fetch_model(project.find_root(), arguments.model)
    data = replace(model.settings.data, **given(arguments))
    if not (paths := arguments.history):
        root, own = project.find_root(), data.path if arguments.model else ""
        paths = [root / (own or Params.read(root).data_path)]
    history = read_table(Cells.read(paths, data), data, model.experience.step)
    future = Cells.read([arguments.future], data) if arguments.future else None
    result = outlook.forecast(model, history, future, arguments.total)
    print(deliver_forecast(result, _out(arguments)))


def _out(arguments: Namespace) -> Path:
    return Path(arguments.out or project.find_root() / project.OUTPUTS)


def compare(arguments: Namespace) -> None:
    root = project.find_root()
    print(leaderboards(root, arguments.sweep, max(arguments.top, 1)))


def promote(arguments: Namespace) -> None:
    root = project.find_root()
    print(promote_run(root, arguments.run))


def ui(arguments: Namespace) -> None:
    root = project.find_root()
    serve(root, arguments.port)


def repro(arguments: Namespace) -> None:
    mend(root := project.find_root())
    if not any((folder / ".git").exists() for folder in (root, *root.parents)):
        print("DVC needs a git repository, which a downloaded zip lacks. Making one.", flush=True)
        subprocess.run(["git", "init", "--quiet"], cwd=root, check=False)
    dvc(Namespace(overrides=["repro", *arguments.overrides]), root)


def dvc(arguments: Namespace, folder: Path = Path()) -> None:
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    hand_over(folder, ["dvc", *arguments.overrides], PATH=path)


def stage(arguments: Namespace) -> None:
    root = project.find_root()
    # DVC watches the source beside dvc.yaml, so that is the code that must run: not an older
    # installed copy, nor the live checkout while a queued experiment runs in its snapshot.
    source = root / "src" / "ridecast"
    if (source / "__main__.py").is_file() and not source.samefile(PACKAGE):
        hand_over(root, ["ridecast", "stage", arguments.name], PYTHONPATH=str(source.parent))
    importlib.import_module(f"ridecast.stages.{arguments.name}").run(root)
