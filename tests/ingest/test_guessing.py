"""What is inferred from a table, and what is found wrong in it."""

import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast.settings.errors import RidecastError
from tests.support import configured, demand

ROWS = demand(days=20, stations=2).drop(columns="queue")
ONE = ROWS[ROWS["station"] == "s0"].drop(columns="station")
NOISE = np.random.default_rng(0).random(len(ROWS))


def test_the_kind_of_each_column(read):
    rows = ROWS.assign(
        n=np.random.default_rng(0).permutation(len(ROWS)),
        tripId=(NOISE * 1e9).astype(int),
        number=ROWS["station"].map({"s0": 7, "s1": 9}),
        weekday=ROWS["when"].dt.day_name(),
        saved=ROWS["when"] + pd.Timedelta(minutes=5),
        remark=[f"checked {value}" for value in NOISE],
        nothing=np.nan,
        snow=["T", *NOISE[1:].round(1)],
        sky=np.where(NOISE < 0.5, "sun", "None"),
        strike=np.arange(len(ROWS)) == 700,
    )
    reading = read(rows, known="SKY")
    data = reading.settings
    assert (data.time, data.series, data.known) == (("when",), ("station",), ("sky",))
    assert (data.numbers, data.categories) == (("rain",), ("sky", "strike"))
    assert reading.likely_known == ["rain"]
    assert "line 2, column 'snow': 'T' is not a number" in reading.unused.pop("snow")
    assert reading.unused == {
        "n": "a row counter",
        "tripId": "an identifier",
        "number": "the same throughout a series",
        "weekday": "says what the time says",
        "saved": "another time",
        "remark": "text with 960 different values",
        "nothing": "empty",
    }
    with pytest.raises(RidecastError, match="'n' only counts the rows"):
        read(rows, known="n")


def test_two_columns_may_make_a_series(read):
    rows = pd.concat([ROWS.assign(way="in"), ROWS.assign(way="out", rides=ROWS["rides"] + 1)])
    names = read(rows).table.index.unique("series")
    assert list(names) == ["s0 / in", "s0 / out", "s1 / in", "s1 / out"]


def test_a_few_conflicts_make_no_covariate_a_series(read):
    rows = pd.concat([ONE.assign(sky="sun"), ONE[:3].assign(sky="fog", rides=-1)])
    with pytest.raises(RidecastError, match=r"same time.*3 such pairs"):
        read(rows)


def test_an_hour_under_an_unknown_name_is_not_taken_for_24_series(read):
    rows = ONE.assign(slot=ONE["when"].dt.hour + 1, when=ONE["when"].dt.date)
    with pytest.raises(RidecastError, match="'slot' may be the time of day"):
        read(rows)
    assert read(rows, time=("when", "slot")).step_seconds == 3600


def test_a_name_with_a_comma(read):
    reading = read(ONE.rename(columns={"rides": "Rides, all"}), target=("Rides", " all"))
    assert reading.target_sum == ONE["rides"].sum()


@pytest.mark.parametrize(
    "columns",
    [
        {"casual": (casual := (ROWS["rides"] * NOISE).round()), "members": ROWS["rides"] - casual},
        {
            "casual": casual.where(NOISE < 0.8),
            "members": (ROWS["rides"] - casual).mask(NOISE < 0.01, 9e3),
        },
        {"thousands": (ROWS["rides"] / 1000).round(3)},
        {"arrived": NOISE * 1e5, "stayed": NOISE * 1e5 - ROWS["rides"]},
        {"root": np.sqrt(ROWS["rides"])},
        {"price": 1 + NOISE, "revenue": (1 + NOISE) * ROWS["rides"]},
    ],
)
def test_columns_that_determine_the_target_cannot_be_known(read, columns):
    rows, names = ROWS.assign(**columns), ", ".join(map(repr, columns))
    assert read(rows).counts["giveaway"] == len(columns)
    with pytest.raises(RidecastError, match=f"follows from {names}, which"):
        read(rows, known=("rain", *columns))
    with pytest.raises(RidecastError, match=f"follows from {names}, which"):
        ridecast.fit(rows, configured(known=("rain", *columns), past=()))


def test_nor_can_the_total_of_a_wide_table(read):
    wide = ROWS.pivot(index="when", columns="station", values="rides").reset_index()
    wide = wide.assign(s2=NOISE[:480] * 900 // 1).eval("total = s0 + s1 + s2")
    with pytest.raises(RidecastError, match="follows from 'total'"):
        read(wide, target=("s0", "s1", "s2"), known="total")


def test_a_good_forecast_or_a_series_size_may_be_known(read):
    rows = ROWS.assign(plan=ROWS["rides"] * (0.9 + NOISE / 5), docks=ROWS["station"] == "s0")
    assert "giveaway" not in read(rows, known=("plan", "docks")).counts


def test_findings_count_what_was_planted(read):
    rows = ONE.assign(temp=(15 + 10 * NOISE[:480]).round(1))
    assert read(rows).counts == {}
    rows.loc[10:39, "rides"] = 77
    rows.loc[[100, 101], "rides"] = np.nan
    rows.loc[200, "rides"] = -1
    rows.loc[300, "temp"] = 212
    rows.loc[[310, 320, 330], "temp"] = -999
    expected = {"gaps": 4, "no_target": 2, "stuck": 30, "negative": 1, "outliers": 1}
    assert read(rows.drop(range(400, 404))).counts == expected | {"marker": 3}
    assert read(rows.drop(range(400, 404)), missing="-999").counts == expected | {"no_value": 3}


LOG = pd.DataFrame({"Start": pd.date_range("2024-01-13", periods=960, freq="7min")})
AS_TEXT = {"Start Date": LOG["Start"].dt.date, "Start Time": LOG["Start"].dt.time}
ENDS = LOG["Start"] + pd.to_timedelta(NOISE * 50, "min").round("s")
BIRTHS = pd.Timestamp("1970") + pd.to_timedelta(NOISE * 9000 // 1, "D")


@pytest.mark.parametrize(
    ("rows", "time"),
    [
        (ONE.assign(visits=25_000 + ONE.index), ("when",)),
        (ONE.assign(last_year=ONE["when"] - pd.Timedelta(days=364), date=ONE["when"]), ("date",)),
        (LOG.assign(End=ENDS)[["End", "Start"]], ("Start",)),
        (pd.DataFrame({"End Date": ENDS.dt.date, "End Time": ENDS.dt.time} | AS_TEXT), (*AS_TEXT,)),
        (pd.DataFrame({"Trip": (ENDS - LOG["Start"]).astype(str).str[7:]} | AS_TEXT), (*AS_TEXT,)),
        (pd.DataFrame({"hour": LOG["Start"].dt.hour} | AS_TEXT), (*AS_TEXT,)),
        (ROWS[::24].assign(peak_hour=ROWS.index[::24] % 7 + 7), ("when",)),
    ],
)
def test_which_columns_are_the_time(read, rows, time):
    assert read(rows, count_rows="rides" not in rows).settings.time == time


def test_unrelated_times_are_not_chosen_between(read):
    with pytest.raises(RidecastError, match=r"several times, 'born', 'ordered'.*--time"):
        read(pd.DataFrame({"ordered": LOG["Start"].dt.date, "born": BIRTHS}), count_rows=True)


def test_a_pattern_takes_counters_and_no_calendar(read):
    when = ONE["when"].dt
    rows = pd.DataFrame({"Date": when.strftime("%b %d %Y"), "Year": when.year, "Hour": when.hour})
    rows = rows.assign(Weekday=when.day_of_week, **{"101": ONE["rides"], "102": NOISE[:480]})
    rows.loc[5, "101"] = np.nan
    text = "Counts,Zurich\n" + rows.to_csv(index=False, na_rep="NA")
    assert read(text, target="*").settings.target == ("101", "102")


def test_codes_of_digits_and_letters_are_a_category(read):
    rows = ONE.assign(holiday=np.select([NOISE[:480] < 0.02, NOISE[:480] > 0.98], ["a", "b"], "0"))
    assert read(rows, known="holiday").settings.categories == ("holiday",)


HOURLY = ONE[["when", "rides"]]
MEGAWATTS = (40_000 + 15_000 * NOISE[:480]).round()
UNIX = HOURLY["when"].dt.as_unit("s").astype("int64")
QUANTITIES = {
    "Day-ahead price": MEGAWATTS,
    "Response time": MEGAWATTS[::-1],
    "Time on site": (44_000 + 900 * NOISE[480:]).round(),
    "Data volume": (1e9 + 1e9 * NOISE[480:]).round(),
    "Sales to date": 30_000 + MEGAWATTS.cumsum() // 1000,
}


@pytest.mark.parametrize(
    "time",
    [
        {"when": HOURLY["when"]},
        {"timestamp": UNIX},
        {"pickup_time": UNIX},
        {part: getattr(HOURLY["when"].dt, part) for part in ("year", "month", "day", "hour")},
    ],
)
def test_a_word_for_time_does_not_make_a_quantity_a_time(read, time):
    rows = pd.DataFrame(QUANTITIES | time | {"rides": HOURLY["rides"]})
    for table in (rows, rows.sample(frac=1, random_state=0).drop(columns="Time on site")):
        data = read(table).settings
        assert (data.time, set(data.numbers)) == ((*time,), QUANTITIES.keys() & table.columns)


def test_a_quantity_is_no_time_for_want_of_another(read):
    with pytest.raises(RidecastError, match="no column of dates or times"):
        read(pd.DataFrame({"Day total": MEGAWATTS, "Response time": MEGAWATTS}), count_rows=True)


def test_numbers_that_keep_pace_with_the_time_are_another_time(read):
    reading = read(HOURLY.assign(time_saved=UNIX + NOISE[:480] * 600 // 1))
    assert reading.unused == {"time_saved": "another time"}


def test_a_duration_is_no_time_of_day(read):
    rows = ROWS[::24][["when", "station", "rides"]]
    stays = pd.to_datetime(NOISE[:40] * 900 // 1, unit="s").time
    assert read(rows.assign(**{"Time on site": stays})).settings.time == ("when",)


def test_day_numbers_under_a_name_of_one_word(read):
    days = pd.DataFrame({"orderdate": range(45292, 45322), "rides": 1})
    assert read(days).first == "2024-01-01T00:00:00"


def test_a_total_row_makes_no_covariate_of_the_calendar(read):
    text = HOURLY.assign(weekday=HOURLY["when"].dt.day_of_week, docks=5).to_csv(index=False)
    assert read(text + "Total,9000,1440,2400\n").unused == read(text).unused
