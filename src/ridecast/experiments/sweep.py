"""A grid or a search from start to finish, under one parent run."""

from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock

from ridecast.base import project
from ridecast.base.errors import RidecastError, SweepError
from ridecast.base.files import digest, to_json
from ridecast.config.overrides import values_of
from ridecast.config.plan import Plan
from ridecast.config.trees import describe
from ridecast.experiments.journal import BEST, Journal
from ridecast.experiments.leaderboard import Entry, boards
from ridecast.experiments.pools import Pool
from ridecast.experiments.results import Failure, Finished, Job
from ridecast.experiments.runner import Runner, Tables
from ridecast.reporting.sweep_figures import sweep_figures
from ridecast.reporting.terminal import logged_as

SHOWN = 5


def run_grid(root: Path, plan: Plan, pool: Pool, grid: Sequence[Sequence[str]]) -> None:
    tables = Tables(root)
    made = [make_job(plan, tables, overrides) for overrides in dict.fromkeys(grid)]
    jobs = [job for job in made if isinstance(job, Job)]
    invalid = [failure for failure in made if isinstance(failure, Failure)]
    if not jobs:
        raise RidecastError(invalid[0].cause)

    def work(runner: Runner) -> None:
        for failure in invalid:
            runner.fail(failure)
        runner.run(jobs)

    supervise(root, plan, pool, tables, sorted(map(tables.job_key, jobs)), len(made), work)


def make_job(
    plan: Plan, tables: Tables, overrides: Sequence[str], prefix: str = ""
) -> Job | Failure:
    """Named after the values that set it apart."""
    own = values_of(text for text in overrides if text not in plan.overrides)
    try:
        config = plan.composer.config(overrides)
        tables.read(config.settings.data)
    except RidecastError as error:
        return Failure(prefix + describe(own), str(error))
    return Job(prefix + describe(own) or config.label, config)


def supervise(
    root: Path,
    plan: Plan,
    pool: Pool,
    tables: Tables,
    identity: object,
    total: int | None,
    work: Callable[[Runner], None],
) -> None:
    """Do the work under the parent run of this identity, going on from what it holds."""
    key = digest(to_json(identity))
    with FileLock(root / project.LOCKS / key[:16]):  # the same sweep, started twice, takes turns
        journal = Journal(root, plan.name, key)
        runner = Runner(tables, pool, journal, plan.compute.memory_mb, total)
        status = "KILLED"
        try:
            with runner.bar:
                work(runner)
            _report(plan, runner)
            status = "FINISHED" if runner.finished else "FAILED"
        finally:
            journal.close(status)
    if runner.failures:
        raise SweepError(sorted((failure.name, failure.cause) for failure in runner.failures))


def _report(plan: Plan, runner: Runner) -> None:
    journal, finished = runner.journal, sorted(runner.finished, key=lambda done: done.job.name)
    if not finished:
        return
    ranked = boards([Entry.of(done) for done in finished if not done.pruned])
    files = {"leaderboard.txt": "\n\n".join(board.text() for board in ranked).encode()}
    for index, board in enumerate(ranked):
        suffix = f"_{index + 1}" if len(ranked) > 1 else ""
        figures = _figures([done for done in finished if Entry.of(done).rows == board.rows])
        files |= {f"{name}{suffix}.png": png for name, png in figures.items()}
    journal.tracker.log_files(journal.parent, files)
    if len(ranked) == 1 and ranked[0].is_ranked:
        journal.tracker.client.set_tag(journal.parent, BEST, ranked[0].places[0].run_id)

    counts = {
        "finished earlier": runner.recalled,
        "stopped early": sum(done.pruned for done in finished),
    }
    notes = "".join(f", {count} {what}" for what, count in counts.items() if count)
    print(f"{plan.name}: {len(finished)} jobs{notes}")
    print("\n\n".join(board.text(SHOWN) for board in ranked))
    in_force = plan.composer.params.in_force(finished[0].job.config.changes)
    print(in_force + logged_as(journal.parent))


def _figures(finished: Sequence[Finished]) -> dict[str, bytes]:
    scored = [done for done in finished if done.valid_mae is not None]
    by_error = sorted(finished, key=lambda done: (done.pruned, done.valid_mae or 0))
    curves = {done.job.name: done.curve for done in by_error}
    points = [(Entry.of(done).settings, done.valid_mae or 0) for done in scored if not done.pruned]
    return sweep_figures(curves, points, is_validated=bool(scored))
