"""Months, quarters and years as people write them."""

import numpy as np
import pandas as pd
import pytest

from ridecast.ingest.read import cells_of, read_table
from ridecast.project.initial_settings import InitialSettings
from ridecast.report.readings import findings_text
from ridecast.series.rows import times_of
from ridecast.settings.data import DataSettings, TableOptions
from ridecast.settings.errors import RidecastError

MONTHS = pd.period_range("1998-01", periods=40, freq="M")
QUARTERS = pd.period_range("1998Q1", periods=20, freq="Q")
YEARS = pd.period_range("1998", periods=14, freq="Y")


def written(periods, **layouts):
    columns = {name: periods.strftime(layout) for name, layout in layouts.items()}
    return pd.DataFrame(columns | {"rides": np.random.default_rng(0).poisson(2000, len(periods))})


@pytest.mark.parametrize(
    ("periods", "layouts"),
    [
        *[(MONTHS, {"when": one}) for one in ("%Y-%m", "%Y/%m", "%m/%Y", "%b %Y", "%b-%y")],
        *[(MONTHS, {"when": one}) for one in ("%B %Y", "%YM%m", "%Y %b", "01/%m/%Y", "%m/01/%y")],
        *[(QUARTERS, {"when": one}) for one in ("%Y Q%q", "%Y-Q%q", "Q%q %Y", "%YQ%q", "%qQ%y")],
        *[(MONTHS, {name: "%Y%m"}) for name in ("month", "period", "date")],
        *[(MONTHS, {"Year": "%Y", "Month": one}) for one in ("%m", "%b", "%B")],
        (MONTHS, {"year": "%Y", "quarter": "%q", "period": "M%m", "exported": "2024-05-17"}),
        *[(QUARTERS, {"year": "%Y", "quarter": one}) for one in ("%q", "Q%q")],
        (YEARS, {"year": "%Y"}),
    ],
    ids=lambda value: " ".join(value.values()) if isinstance(value, dict) else "",
)
def test_periods_are_found_and_dated_on_their_first_day(read, periods, layouts):
    assert times_of(read(written(periods, **layouts)).table).equals(periods.start_time)


def test_two_years_in_a_row_are_a_fiscal_year(read):
    rows = written(YEARS[3:]).assign(year=[f"{y}/{y - 1999:02}" for y in YEARS[3:].year])
    assert times_of(read(rows).table).equals(YEARS[3:].start_time)


def test_periods_need_no_header(read):
    text = written(MONTHS, when="%b %Y").to_csv(index=False, header=False)
    assert read(text, target=("column 2",)).observations == len(MONTHS)


def test_a_column_of_pandas_periods_is_read():
    settings = DataSettings(path="", time=("when",), target=("rides",))
    rows = written(QUARTERS).assign(when=QUARTERS.asfreq("Q-NOV"))
    assert str(read_table(cells_of(rows, settings), settings).grid) == "3mo"


def test_a_month_beside_a_date_is_not_the_time(read):
    days = pd.period_range("2024-01-01", periods=70, freq="D")
    rows = written(days, month="%Y-%m", year="%Y", shipped="%Y-%m-%d")
    assert read(rows).step_seconds == read(rows, count_rows=True, target=()).step_seconds == 86400


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (written(MONTHS[:9], when="01/%m/%Y"), "may be day-first or month-first"),
        (written(pd.period_range("2024-01-01", periods=70), when="%b %d"), "'Jan 01' is not a"),
        (written(MONTHS, when="%Y-%m").replace("1999-02", "1999-13"), "line 15, .*'1999-13'"),
        (written(MONTHS, year="%Y", month="%m").replace("12", "13"), "not a month or a quarter"),
        (written(MONTHS, year="%Y", week="%U"), "no column of dates"),
    ],
)
def test_doubtful_periods_are_refused(read, rows, cause):
    with pytest.raises(RidecastError, match=cause):
        read(rows)


@pytest.mark.parametrize(("frequency", "horizon"), [("M", "1y"), ("Q", "1y"), ("Y", "3y")])
def test_init_looks_a_year_ahead_or_three(tmp_path, frequency, horizon):
    periods = pd.period_range("1900", periods=100, freq=frequency)
    written(periods, when="%Y-%m").to_csv(path := tmp_path / "a.csv", index=False)
    initial = InitialSettings.of([path], TableOptions(target=("rides",)), "", "")
    assert initial.lengths["forecast.horizon"] == horizon
    assert f"every {initial.guess.settings.step} from 1900-" in findings_text(initial.inspection)
