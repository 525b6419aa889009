"""The calendar is that of the place and the date."""

import json
from datetime import date

import holidays
import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast.features import working_days
from ridecast.features.calendar import Calendar, _calendar
from ridecast.features.regions import find_region
from ridecast.features.working_days import days_of
from ridecast.series.grid import Grid
from ridecast.settings.errors import RidecastError
from tests.support import configured, notes_of


def daily_calendar(country, first, last):
    days = pd.date_range(first, last)
    return Calendar(Grid(days[0], pd.Timedelta("1D")), len(days), country), days


def daily_table(first, last, usual=lambda days: 100):
    days = pd.date_range(first, last)
    noise = np.random.default_rng(1).normal(0, 2, len(days))
    return pd.DataFrame({"when": days, "rides": usual(days) + noise})


def fit(table, country, horizon="7d", overrides="train.epochs=2"):
    columns = {"series": (), "known": (), "past": ()}
    return ridecast.fit(table, configured(overrides, country=country, horizon=horizon, **columns))


@pytest.fixture
def amend(monkeypatch):
    """Change each calendar that the package makes from now on, as a new release would."""
    original = holidays.country_holidays

    def install(change):
        def amended(*arguments, **options):
            listed = original(*arguments, **options)
            change(listed)
            return listed

        monkeypatch.setattr(holidays, "country_holidays", amended)
        forget()

    def forget():
        for cached in (days_of, find_region, _calendar):
            cached.cache_clear()

    yield install
    forget()


@pytest.mark.parametrize(
    "code", ["MY-KDH", "MY-JHR", "AE", "SA", "NP", "IL", "IR", "BD", "BN", "CN", "TW", "HU", "RU"]
)
def test_days_off_are_those_of_the_place_and_date(code):
    calendar, days = daily_calendar(code, "2011-06-01", "2026-12-31")
    country, _, subdivision = code.partition("-")
    listed = holidays.country_holidays(country, subdivision or None, range(2011, 2027))
    is_off = calendar.days_off(np.arange(len(days)))["day off today"]
    np.testing.assert_array_equal(is_off, [not listed.is_working_day(day) for day in days.date])


@pytest.mark.parametrize(
    ("country", "day", "acts_as", "like"),
    [
        ("CN", "2024-10-12", "Friday", ["2024-10-11", "2024-09-27"]),  # a Saturday that is worked
        ("CN", "2024-04-28", "Monday", ["2024-04-22", "2024-04-15"]),  # a Sunday that is
        ("CN", "2024-10-19", "Saturday", ["2024-10-05", "2024-09-28"]),
        ("HU", "2024-08-03", "Friday", ["2024-08-02", "2024-07-26"]),
        ("AE", "2022-01-14", "Friday", ["2022-01-07", "2021-12-23"]),  # the weekend has moved
        ("AE", "2021-11-14", "Monday", ["2021-11-07", "2021-10-31"]),
        ("SA", "2012-03-15", "Friday", ["2012-03-08", "2012-03-01"]),
        ("MY-KDH", "2024-08-18", "Sunday", ["2024-08-11", "2024-08-04"]),  # it never has
    ],
)
def test_a_day_is_like_those_with_its_part_in_the_working_week(country, day, acts_as, like):
    calendar, days = daily_calendar(country, "2012-01-01", day)
    step = np.array([len(days) - 1])
    weekday = np.argmax([*calendar.weekday(step).values()])
    assert date.fromisocalendar(2024, 1, weekday + 1).strftime("%A") == acts_as
    assert days[calendar.similar_days(step, step, 2).ravel()].astype(str).tolist() == like


def test_a_working_saturday_is_forecast_as_a_working_day():
    listed = holidays.country_holidays("HU")
    table = daily_table(
        "2023-01-01",
        "2024-07-31",
        lambda days: np.where([*map(listed.is_working_day, days)], 200, 50),
    )
    forecast = ridecast.predict(fit(table, "HU", overrides=""), table).table.set_index("time")
    np.testing.assert_allclose(forecast["forecast"]["2024-08-03":"2024-08-04"], [200, 50], 0.15)


@pytest.mark.parametrize(
    ("code", "country", "subdivision"),
    [
        ("DE-Augsburg", "DE", "Augsburg"),
        ("de-AUGSBURG", "DE", "Augsburg"),
        ("es-barcelona", "ES", "Barcelona"),
        ("us-dc", "US", "DC"),
        ("my-kdh", "MY", "02"),
        ("AU-new south wales", "AU", "NSW"),
        ("au-New-South-Wales", "AU", "NSW"),
        ("DE-baden wurttemberg", "DE", "BW"),
        ("ch", "CH", None),
    ],
)
def test_a_code_is_found_however_it_is_spelled(code, country, subdivision):
    region = find_region(code)
    assert (region.country, region.subdivision) == (country, subdivision)


@pytest.mark.parametrize("code", ["XX", "DE-Atlantis", "SUN"])
def test_an_unknown_code_is_refused(code):
    with pytest.raises(ridecast.RidecastError, match=f"data.country={code} is no code"):
        find_region(code)


@pytest.mark.parametrize(
    ("country", "day", "name"),
    [
        ("AU-VIC", "2016-12-25", "Christmas Day"),
        ("AU-VIC", "2016-12-27", "Christmas Day"),
        ("AU-TAS", "2020-12-26", "Boxing Day"),
        ("AU-QLD", "2020-01-26", "Australia Day"),
        ("ES-MD", "2022-12-25", "Christmas Day"),
        ("NZ", "2016-12-25", "Christmas Day"),
        ("CO", "2024-03-19", None),  # a Tuesday's holiday that moved to Monday, so it was worked
    ],
)
def test_a_holiday_on_a_weekend_counts_beside_its_substitute(country, day, name):
    calendar, days = daily_calendar(country, day, day)
    assert calendar.holidays.get(days[0].date()) == name
    assert calendar.is_holiday(np.arange(1)).tolist() == [bool(name)]


def test_only_a_forecast_past_the_calendars_last_year_is_refused():
    last = find_region("LK").years[-1]
    table = daily_table(f"{last}-06-01", f"{last}-12-31")
    model = fit(table, "LK")
    assert ridecast.predict(model, table[:-7]).table["time"].max() == table["when"].max()
    with pytest.raises(ridecast.RidecastError, match=f"through {last}, .*upgrade.*data.country"):
        ridecast.predict(model, table[:-6])
    with pytest.raises(ridecast.RidecastError, match=f"through {last}"):
        fit(daily_table(f"{last}-06-01", f"{last + 1}-01-20"), "LK")


def test_history_may_precede_the_calendars_first_year_but_a_forecast_may_not():
    first = find_region("ES").years[0]
    table = daily_table(f"{first - 1}-06-01", f"{first}-03-01")
    model = fit(table, "ES")
    assert f"known only from {first} on" in " ".join(ridecast.predict(model, table).notes)
    with pytest.raises(ridecast.RidecastError, match=f"from {first} on"):
        ridecast.predict(model, table[:100])


def test_a_saved_model_names_the_days_that_a_new_release_changed(tmp_path, amend, monkeypatch):
    table = daily_table("2023-06-01", "2024-03-10")
    with monkeypatch.context() as patch:
        patch.setattr(working_days, "release", lambda package: "0.1")
        ridecast.save(fit(table[:-80], "CH-ZH"), tmp_path / "model")
    record = json.loads((tmp_path / "model/model.json").read_bytes())["training_ranges"]["calendar"]
    assert (record["holidays_version"], record["years"]) == ("0.1", [2023, 2025])
    before = ridecast.predict(ridecast.load(tmp_path / "model"), table)
    assert not notes_of(before)

    def change(listed):
        listed.update({date(2024, 3, 13): "Pi Eve", date(2024, 9, 2): "Too late to matter"})
        listed.update({date(2023, 12, 25): "Another name"})
        listed.pop(date(2024, 1, 1), "")
        listed.weekend_workdays.add(date(2024, 3, 16))

    amend(change)
    after = ridecast.predict(ridecast.load(tmp_path / "model"), table)
    [note] = notes_of(after)
    assert "trained with holidays 0.1" in note
    assert note.endswith(
        "differs on 2024-03-16 (now a working day), 2024-03-13 (now Pi Eve), "
        "2024-01-01 (no longer New Year's Day)."
    )
    assert after.facts["model_id"] == before.facts["model_id"]
    assert not after.table.equals(before.table)


def test_a_weekend_that_a_new_release_moved_is_named(amend):
    record = working_days.CalendarRecord.of("AE", 2021, 2022)
    assert not record.note_on_changes("AE", date.max)
    record = working_days.CalendarRecord.of("CH", 2024, 2024)
    amend(lambda listed: setattr(listed, "weekend", {4, 5}))
    note = record.note_on_changes("CH", date(2024, 1, 10))
    assert note.endswith("2024-01-07 (now a working day), 2024-01-05 (now a day off).")


def test_a_working_saturday_is_forecast_for_a_table_without_weekends():
    rows = pd.DataFrame({"when": pd.bdate_range("2024-06-03", "2024-10-08"), "rides": 100})
    chosen = configured(horizon="7d", country="CN", series=(), known=(), past=())
    table = ridecast.predict(ridecast.fit(rows, chosen), rows).table
    assert table["time"].dt.day.tolist() == [9, 10, 11, 12, 14, 15]


@pytest.mark.parametrize(
    ("country", "day", "known_through", "like", "kind"),
    [
        ("US", "07-11", "07-10", ["06-27", "06-20"], ["07-10", "07-09"]),  # a week after a holiday
        ("US", "07-04", "07-03", ["06-30", "06-23"], ["06-30", "06-29"]),  # the holiday: a Sunday
        ("US", "07-11", "06-25", ["06-20", "06-13"], ["06-25", "06-24"]),  # far ahead
        ("", "07-11", "07-07", ["07-04", "06-27"], ["07-05", "07-04"]),
        ("SA", "07-14", "07-13", ["07-07", "06-30"], ["07-11", "07-10"]),  # Sunday is for work
    ],
)
def test_which_earlier_days_stand_for_a_day(country, day, known_through, like, kind):
    grid = Grid(pd.Timestamp("2024-05-01 13:30"), pd.Timedelta("30min"))
    calendar = Calendar(grid, 5000, country)
    step, limit = (
        np.atleast_1d(grid.position(pd.Timestamp(f"2024-{d} 08:00"))) for d in (day, known_through)
    )
    for find, days in ((calendar.similar_days, like), (calendar.same_type_days, kind)):
        found = grid.times(find(step, limit + 1, 2).ravel())
        assert found.strftime("%m-%d %H:%M").tolist() == [f"{d} 08:00" for d in days]


def test_an_unknown_country_is_named():
    with pytest.raises(RidecastError, match=r"data\.country=US-XX"):
        Calendar(Grid(pd.Timestamp("2024"), pd.Timedelta("1D")), 10, "US-XX")


def test_hand_worked_inputs_of_six_in_the_morning_two_days_after_a_holiday():
    grid = Grid(pd.Timestamp("2024-07-01"), pd.Timedelta("6h"))
    found = Calendar(grid, 40, "US").inputs(grid.floor([pd.Timestamp("2024-07-06 06:00")]))
    assert {name: one.item() for name, one in found.items() if abs(one) > 1e-6} == pytest.approx(
        {
            "time of day, sine 1": 1,
            "time of day, cosine 2": -1,
            "Saturday": 1,
            "day off today": 1,
            "day off tomorrow": 1,
            "holidays in the week before": 0.7**2,
        }
    )
