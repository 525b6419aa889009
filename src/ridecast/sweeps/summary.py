"""What a sweep leaves on its parent run, and says at its end."""

from collections.abc import Sequence

from ridecast.config.plan import Plan
from ridecast.report.sweep_figures import sweep_figures
from ridecast.report.terminal import logged_as
from ridecast.sweeps.jobs import Finished
from ridecast.sweeps.journal import Runner
from ridecast.sweeps.leaderboard import Board, Entry, boards
from ridecast.system.process import uninterrupted

SHOWN = 5


@uninterrupted()
def report(plan: Plan, runner: Runner) -> None:
    journal, finished = runner.journal, [done for _, done in sorted(runner.finished.items())]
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
        for tag, run_id in _winners(ranked[0]).items():
            journal.tracker.client.set_tag(journal.parent, tag, run_id)

    counts = {
        "finished earlier": runner.recalled,
        "stopped early": sum(done.pruned for done in finished),
    }
    notes = "".join(f", {count} {what}" for what, count in counts.items() if count)
    print(f"{plan.name}: {len(finished)} jobs{notes}")
    print("\n\n".join(board.text(SHOWN) for board in ranked))
    in_force = plan.composer.params.in_force(finished[0].job.config.changes)
    print(in_force + logged_as(journal.parent))


def _winners(board: Board) -> dict[str, str]:
    """Name the run with the lowest validation MAE, and the one that `promote` would take."""
    entries = [*place.entries for place in board.places]
    best = min(entries, key=lambda entry: entry.valid_mae or 0)
    return {"best_run": best.run_id, "first_seed_of_best_settings": board.places[0].run_id}


def _figures(finished: Sequence[Finished]) -> dict[str, bytes]:
    scored = [done for done in finished if done.valid_mae is not None]
    by_error = sorted(finished, key=lambda done: (done.pruned, done.valid_mae or 0))
    curves = {done.job.name: done.curve for done in by_error}
    points = [(Entry.of(done).settings, done.valid_mae or 0) for done in scored if not done.pruned]
    return sweep_figures(curves, points, is_validated=bool(scored))
