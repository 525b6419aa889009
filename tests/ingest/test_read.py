"""A table gets the same checks and notes from a file, a DataFrame or `ridecast.read`."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast import RidecastError
from ridecast.series.rows import TARGET
from tests.support import UCI, checked, configured, demand, needs_public, notes_of

ROWS = demand(30, stations=2)
BARE = {"series": (), "known": (), "past": ()}


@cache
def model():
    return ridecast.fit(ROWS, configured())


def test_tables_that_were_joined_shuffled_or_reset_give_the_same_forecast():
    early, late = (
        checked(ROWS.query(f"when {side}"), configured()).rows
        for side in ("< '2024-02-20'", "> '2024-02-10'")
    )
    expected, joined = ridecast.predict(model(), ROWS), pd.concat([late, early])
    for table in (joined, joined.sample(frac=1, random_state=0), joined.reset_index()):
        found = ridecast.predict(model(), table)
        assert found.table.equals(expected.table)
        assert found.facts == expected.facts


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda table: pd.concat([table, table[-3:] * 2]), "different targets .* keep one row"),
        (lambda table: table.assign(**{TARGET: np.inf}), "'inf' is not a number"),
        (lambda table: table.assign(rain="wet"), "'wet' is not a number"),
        (lambda table: table.drop(columns="rain"), "no column 'rain'"),
        (lambda table: table[::24], "steps of 1h, but the history has 1d"),
    ],
)
def test_an_edited_table_is_checked_again(change, cause):
    with pytest.raises(RidecastError, match=cause):
        ridecast.predict(model(), change(checked(ROWS, configured()).rows))


def test_checking_again_keeps_the_repeated_hour():
    times = pd.date_range("2024-10-26", periods=60, freq="h", tz="Europe/Zurich")
    chosen = configured(timezone="Europe/Zurich", **BARE)
    table = checked(pd.DataFrame({"when": times, "rides": 5}), chosen).rows
    assert len(table) == 60
    pd.testing.assert_frame_equal(checked(table[::-1], chosen).rows, table)


@pytest.mark.parametrize("blank", [False, True])
def test_the_note_on_a_cut_step_comes_by_every_route(tmp_path, blank):
    rows = pd.DataFrame({"when": pd.date_range("2024-01-01", periods=77), "rides": 100.0})
    rows = rows.assign(rides=rows["rides"].mask(rows.index == 72)) if blank else rows[:71]
    chosen = configured("data.step=1w data.duplicates=sum", horizon="1w", **BARE)
    rows.to_csv(path := tmp_path / "days.csv", index=False)
    (table := ridecast.read(path, chosen)).to_parquet(stored := tmp_path / "table.parquet")
    fitted = ridecast.fit(table, chosen)
    for history in (rows, table, pd.concat([table[:4], table[4:]]), pd.read_parquet(stored)):
        forecast = ridecast.predict(fitted, history)
        assert forecast.table["forecast"].item() == pytest.approx(700, rel=0.01)
        assert notes_of(forecast) == [
            "Took the last step as unknown, as the rows cover only part of it. It starts at "
            "2024-03-11 00:00:00."
        ]


def test_a_covariate_of_text_is_a_category(tmp_path):
    rows = ROWS.assign(sky=np.where(ROWS["rain"] > 0, "rain", "sun"))
    rows.to_csv(path := tmp_path / "rows.csv", index=False)
    chosen = configured(known="sky")
    for table in (rows, ridecast.read(path, chosen)):
        data = ridecast.fit(table, chosen).settings.data
        assert (data.numbers, data.categories, data.known) == (("queue",), ("sky",), ("sky",))


def test_python_is_told_of_settings_and_not_of_flags():
    with pytest.raises(RidecastError, match=r"'broken' is not a number.* with data\.missing$"):
        ridecast.fit(
            ROWS.assign(rain=ROWS["rain"].astype(str).mask(ROWS.index == 5, "broken")), configured()
        )
    assert "--" not in ridecast.predict(model(), ROWS).notes[0]


def test_a_marker_in_the_target_is_not_learned_from():
    rows = ROWS.assign(rides=ROWS["rides"].mask(ROWS.index % 200 == 0, -999))
    with pytest.raises(RidecastError, match=r"often -999, .* set data\.missing to -999"):
        ridecast.fit(rows, configured())
    assert ridecast.fit(rows, configured("data.missing=-999")).ranges.targets["s0"][0] >= 0


@pytest.mark.parametrize("share", [0.1, 0.9])
def test_one_part_of_the_target_cannot_be_known(read, share):
    part = np.random.default_rng(0).binomial(ROWS["rides"].astype(int), share)
    rows = ROWS.assign(members=part, guests=ROWS["rides"] - part)
    cause = "sum of 'guests' and of 'members', which therefore cannot be known"
    with pytest.raises(RidecastError, match=cause):
        read(rows, known="members")
    with pytest.raises(RidecastError, match=cause):
        ridecast.fit(rows, configured(known=("rain", "members"), past=()))


def test_a_price_can_be_known_and_the_revenue_cannot(read):
    price = np.random.default_rng(0).choice([1.0, 1.5], len(ROWS))
    rows = ROWS.assign(rides=ROWS["rides"] // price**3, price=price).eval("revenue = rides * price")
    rows = rows.drop(columns="queue")
    assert read(rows, known="price").settings.known == ("price",)
    with pytest.raises(RidecastError, match="with 'price', the target follows from 'revenue'"):
        read(rows, known="revenue")


@needs_public
@pytest.mark.parametrize("part", ["registered", "casual"])
def test_nor_can_a_part_of_ucis_count(read, part):
    with pytest.raises(RidecastError, match=f"and of '{part}'"):
        read(UCI.read_bytes(), target="cnt", known=part)


@pytest.mark.parametrize("derived", ["rides - plan", "plan - rides", "rides / plan"])
def test_a_plan_can_be_known_beside_a_column_derived_from_the_target(read, derived):
    noise = np.random.default_rng(0).uniform(0.8, 1.2, len(ROWS))
    rows = ROWS.drop(columns="queue").assign(plan=(ROWS["rides"] * noise).round() + 1)
    assert read(rows.eval(f"other = {derived}"), known="plan").settings.known == ("plan",)


def test_a_part_is_found_in_formatted_numbers(read):
    part = np.random.default_rng(0).binomial(ROWS["rides"].astype(int), 0.5)
    rows = ROWS.assign(members=part / 8, guests=(ROWS["rides"] - part) / 8, rides=ROWS["rides"] / 8)
    with pytest.raises(RidecastError, match="sum of 'guests'"):
        read(rows.to_csv(index=False, sep=";", decimal=","), known="members")


def test_a_table_that_was_read_can_be_edited_and_summed_but_not_joined_with_raw_rows():
    table = checked(ROWS, configured()).rows.assign(rides=5)
    days = checked(pd.concat([table, table[:9]]), configured("data.step=1d data.duplicates=sum"))
    assert set(days.rows[TARGET]) == {5 * 24}
    with pytest.raises(RidecastError, match=r"pass new rows through ridecast\.read"):
        checked(pd.concat([table, ROWS]), configured())
