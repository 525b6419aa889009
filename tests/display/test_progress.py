import io
import sys
import time
from unittest.mock import MagicMock

import pytest

import ridecast
from ridecast.display import progress_bar
from ridecast.forecasting.backtest import run_backtest
from ridecast.models.progress import Progress
from tests.support import checked, configured, demand, wait_for


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(progress_bar, "QUIET_SECONDS", 0.01)
    monkeypatch.setattr(progress_bar, "REDRAW_SECONDS", 0.01)


def test_a_terminal_gets_one_bar_that_is_cleared(impatient, monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    with (
        progress_bar.shown_progress("Outer", True) as outer,
        progress_bar.shown_progress("Inner", True),
    ):
        outer.part(0.5, 1).reach(0.5)
        wait_for(lambda: "Outer:  75%" in screen.getvalue(), 10)
    assert "Inner" not in screen.getvalue()
    assert screen.getvalue().split("\r")[-2].isspace()


@pytest.mark.parametrize(
    ("kind", "is_wanted", "quiet"),
    [(io.StringIO, True, 0), (Terminal, False, 0), (Terminal, True, 60)],
)
def test_no_bar_in_a_pipe_or_unwanted_or_early(impatient, monkeypatch, kind, is_wanted, quiet):
    monkeypatch.setattr(sys, "stderr", screen := kind())
    monkeypatch.setattr(progress_bar, "QUIET_SECONDS", quiet)
    with progress_bar.shown_progress("Fitting", is_wanted):
        time.sleep(0.2)
    assert screen.getvalue() == ""


def test_a_backtest_advances_with_each_epoch_and_keeps_its_numbers():
    rows, shares = demand(100, "1D"), []
    settings = configured("forecast.models=network train.epochs=5 backtest.folds=2", horizon="7d")
    result = run_backtest(checked(rows, settings), settings, progress=Progress(shares.append))
    assert shares == pytest.approx(sorted(shares))
    assert (shares[-1], len(set(shares)) > 10) == (1, True)
    assert result.table.equals(ridecast.backtest(rows, settings, progress=False).table)


def test_a_notebook_gets_one_output_that_ends_empty(impatient, monkeypatch):
    ipython = MagicMock()
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    update = ipython.display.display.return_value.update
    with progress_bar.shown_progress("Fitting", True) as shown:
        shown.reach(0.5)
        wait_for(lambda: "Fitting:  50%" in str(update.call_args), 10)
    assert ipython.display.display.call_count == 1
    assert update.call_args.args == ({"text/plain": ""},)
