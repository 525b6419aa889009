"""What each command does. The imports are lazy, so that a command loads only what it uses."""

import importlib
import os
import subprocess
import sys
import sysconfig
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

from ridecast.cli.parser import table_options
from ridecast.settings.errors import RidecastError, require
from ridecast.system import paths
from ridecast.system.files import replace_file
from ridecast.system.installed import PACKAGE
from ridecast.system.process import hand_over
lazy from ridecast.config.composer import Composer
lazy from ridecast.config.overrides import grid
lazy from ridecast.config.params import Params
lazy from ridecast.config.plan import Plan
lazy from ridecast.forecasting.backtest import backtest_trained
lazy from ridecast.forecasting.trained_model import TrainedModel
lazy from ridecast.ingest.cells import Cells
lazy from ridecast.ingest.formats.archives import files_in
lazy from ridecast.ingest.guessing.guess import Guess, guess
lazy from ridecast.ingest.inspection import Inspection
lazy from ridecast.ingest.read import ingest, read_table
lazy from ridecast.live.archive import COMMAND, quantity_name
lazy from ridecast.live.scores import score_archive
lazy from ridecast.live.status import RETRAIN
lazy from ridecast.live.turned_down import why_turned_down
lazy from ridecast.project.champion import list_versions, promote_by_hand
lazy from ridecast.project.dvc_internals import repair_lock_files
lazy from ridecast.project.init import create, next_steps, require_room
lazy from ridecast.project.initial_settings import InitialSettings
lazy from ridecast.project.issuing import issue_forecast
lazy from ridecast.project.upgrade import upgrade
lazy from ridecast.report.deliver import deliver_backtest, deliver_forecast
lazy from ridecast.report.page.render import render_scores
lazy from ridecast.report.readings import reading_json, reading_text
lazy from ridecast.report.score_summary import score_files, score_text
lazy from ridecast.series.periods import to_panel
lazy from ridecast.series.table import Table
lazy from ridecast.settings.data import TableOptions
lazy from ridecast.sweeps.folds import backtest_in_pool
lazy from ridecast.sweeps.hydra_launchers import run_with_hydra
lazy from ridecast.sweeps.leaderboard import compare_runs
lazy from ridecast.sweeps.pools import open_pool
lazy from ridecast.sweeps.promote import promote_run
lazy from ridecast.sweeps.search import run_search
lazy from ridecast.sweeps.single_run import run_one
lazy from ridecast.sweeps.sweep import Sweep
lazy from ridecast.tracking.daily_scores import log_scores
lazy from ridecast.tracking.registry import fetch_model
lazy from ridecast.tracking.runs import Tracker
lazy from ridecast.tracking.ui import serve

EXIT_RETRAIN = 3  # 1 stands for an error, and 2 for a wrong option


def init(arguments: Namespace) -> None:
    options = table_options(arguments)
    has_options = options or arguments.country or arguments.horizon
    require(arguments.csv or not has_options, "those options describe a table: give it with --csv")
    require_room(arguments.folder)
    files, initial = files_in(arguments.csv), None
    if files:
        table = TableOptions(**options)
        initial = InitialSettings.of(files, table, arguments.country, arguments.horizon)
        print(reading_text(initial.guess, initial.inspection), end="\n\n")
    create(arguments.folder, files, initial)
    print(next_steps(arguments.folder, initial))


def inspect(arguments: Namespace) -> None:
    if arguments.files:
        cells = Cells.read(arguments.files, options := TableOptions(**table_options(arguments)))
        guessed = guess(cells, options)
    else:
        require(not table_options(arguments), "those options describe a file: name it too")
        data = Composer(root := paths.find_root()).config().settings.data
        cells, guessed = Cells.read([root / data.path], data), Guess(data, {}, [])
    inspection, _ = Inspection.of(cells, guessed.settings)
    print((reading_json if arguments.json else reading_text)(guessed, inspection))


def train(arguments: Namespace) -> None:
    root = paths.find_root()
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
        run_one(root, plan.composer.params, plan.composer.config(plan.overrides), {})


def backtest(arguments: Namespace) -> None:
    if arguments.model:
        require(not arguments.overrides, "a saved model keeps its settings: leave out the others")
        model = _model(arguments)
        result = backtest_trained(model, _history(arguments, model))
    else:
        require(not arguments.history, "--history needs --model: for training, set data.path=FILE")
        root = paths.find_root()
        plan = Plan.make(Composer(root), arguments.overrides, multirun=True)
        require(
            not (plan.varied or plan.needs_hydra),
            "a backtest takes one value for each setting: choose between them with "
            "`ridecast train -m`",
        )
        config = plan.composer.config(plan.overrides)
        print(plan.composer.params.in_force(config.changes), end="")
        table = ingest(config.settings.data, root)
        result = backtest_in_pool(root, table, config.settings, plan.compute)
    print(deliver_backtest(result, _out(arguments)))


def forecast(arguments: Namespace) -> None:
    model, out = _model(arguments), _out(arguments)
    history, data = (
        _history(arguments, model),
        replace(model.settings.data, **table_options(arguments)),
    )
    future = Cells.read([arguments.future], data) if arguments.future else None
    root = None
    with suppress(RidecastError):  # a model and a history of one's own need no project
        root = paths.find_root()
    issued_by = None if arguments.no_archive else COMMAND
    result = issue_forecast(root, issued_by, model, history, future, arguments.total)
    if root and not arguments.model and (reason := why_turned_down(root, model.stored.id)):
        note = f"This model, models/final, was turned down as champion: {reason}. To forecast "
        note += "with the champion, add `--model @champion`."
        result = replace(result, notes=[note, *result.notes])
    print(deliver_forecast(result, out))


def score(arguments: Namespace) -> None:
    settings = Composer(root := paths.find_root()).config().settings
    data = replace(settings.data, **table_options(arguments))
    table = read_table(Cells.read(arguments.history or [root / data.path], data), data)
    scores = score_archive(root, to_panel(table, settings), settings, arguments.since)
    if not scores:
        missing = f"the archive has no forecast of {quantity_name(data, table.grid)}"
        require(arguments.since == date.min, f"{missing} that starts on {arguments.since} or later")
        raise RidecastError(f"{missing}: run `ridecast forecast`")
    files = score_files(scores) | {"score.html": render_scores(scores)}
    for name, content in files.items():
        replace_file(_out(arguments) / name, content)
    wrote = (
        f"\nWrote score.html, score.json and two CSV files to {os.path.relpath(_out(arguments))}."
    )
    print(
        files["score.json"].decode().strip() if arguments.json else score_text(scores) + wrote,
        flush=True,
    )
    if scores.overall["rows"]:
        log_scores(Tracker(root), scores, files)
    if arguments.check and scores.overall["status"] == RETRAIN:
        sys.exit(EXIT_RETRAIN)


def champion(arguments: Namespace) -> None:
    root = paths.find_root()
    print(promote_by_hand(root, arguments.version) if arguments.version else list_versions(root))


def _model(arguments: Namespace) -> TrainedModel:
    folder = Path(arguments.model or paths.find_root() / paths.FINAL_MODEL)
    if folder.exists():
        return TrainedModel.load(folder)
    require(arguments.model, "there is no final model yet: run `dvc repro` or `ridecast repro`")
    return fetch_model(paths.find_root(), arguments.model)


def _history(arguments: Namespace, model: TrainedModel) -> Table:
    data = replace(model.settings.data, **table_options(arguments))
    if not (files := arguments.history):
        # A run may have been trained on another table. The pipeline's models follow the project's.
        is_the_pipelines = not arguments.model or arguments.model.startswith(("@", "models:/"))
        root, own = paths.find_root(), "" if is_the_pipelines else data.path
        files = [root / (own or Params.read(root).data_path)]
    return read_table(Cells.read(files, data), data, model.ranges.grid, model.ranges.targets)


def _out(arguments: Namespace) -> Path:
    return Path(arguments.out or paths.find_root() / paths.OUTPUTS)


def compare(arguments: Namespace) -> None:
    root = paths.find_root()
    print(compare_runs(root, arguments.sweep, max(arguments.top, 1)))


def promote(arguments: Namespace) -> None:
    root = paths.find_root()
    print(promote_run(root, arguments.run))


def ui(arguments: Namespace) -> None:
    root = paths.find_root()
    serve(root, arguments.port)


def repro(arguments: Namespace) -> None:
    repair_lock_files(root := paths.find_root())
    upgrade(root)
    if not any((folder / ".git").exists() for folder in (root, *root.parents)):
        print("DVC needs a git repository, which a downloaded zip lacks. Making one.", flush=True)
        subprocess.run(["git", "init", "--quiet"], cwd=root, check=False)
    _run_dvc(root, ["repro", *arguments.for_dvc])


def dvc(arguments: Namespace) -> None:
    _run_dvc(Path(), arguments.for_dvc)


def _run_dvc(folder: Path, words: list[str]) -> None:
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    hand_over(folder, ["dvc", *words], PATH=path)  # so that its stages find this `ridecast`


def stage(arguments: Namespace) -> None:
    root = paths.find_root()
    # DVC watches the source beside dvc.yaml, so that is the code that must run: not an older
    # installed copy, nor the live checkout while a queued experiment runs in its snapshot.
    source = root / "src" / "ridecast"
    if (source / "__main__.py").is_file() and not source.samefile(PACKAGE):
        hand_over(root, ["ridecast", "stage", arguments.name], PYTHONPATH=str(source.parent))
    importlib.import_module(f"ridecast.project.stages.{arguments.name}").run(root)
