"""A progress bar for long calls from Python, shown only where someone is watching."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import parent_process
from typing import TextIO

lazy from tqdm import tqdm

from ridecast.display.notebook import NotebookLine, in_notebook
from ridecast.models.progress import SILENT, Progress

QUIET_SECONDS, REDRAW_SECONDS = 2.0, 0.5
# Without the time that remains, which early stopping makes a poor guess.
LAYOUT = "{desc}: {percentage:3.0f}%|{bar:30}| {elapsed}"
COLUMNS, ROWS = 60, 24  # given, as tqdm draws nothing on a terminal that reports no size

_one_bar = threading.Lock()  # a fit inside a backtest, or on another thread, draws no second bar


@contextmanager
def shown_progress(title: str, is_wanted: bool) -> Iterator[Progress]:
    """Show a bar if the block runs for over two seconds, and clear it at the end."""
    screen = _screen() if is_wanted else None
    if screen is None or not _one_bar.acquire(blocking=False):
        yield SILENT
        return
    done, has_ended = [0.0], threading.Event()

    def draw() -> None:
        # On a thread, so that the clock runs while workers or a long step report nothing.
        with tqdm(
            total=1,
            desc=title,
            file=screen,
            bar_format=LAYOUT,
            leave=False,
            delay=QUIET_SECONDS,
            ncols=COLUMNS,
            nrows=ROWS,
            miniters=0,
            mininterval=0,
        ) as bar:
            while not has_ended.wait(REDRAW_SECONDS):
                bar.n = done[0]
                bar.update(0)

    def report(share: float) -> None:
        done[0] = min(share, 1)

    (drawer := threading.Thread(target=draw, daemon=True)).start()
    try:
        yield Progress(report)
    finally:
        has_ended.set()
        _one_bar.release()
        drawer.join()


def _screen() -> TextIO | None:
    """Return the stream that a person sees, or None in a pipe, a log or a worker process."""
    if parent_process():
        return None
    if in_notebook():
        return NotebookLine()
    return sys.stderr if sys.stderr and sys.stderr.isatty() else None
