"""The explanations of the worst days, on made-up demand whose causes are known."""

import re

import holidays
import numpy as np
import pandas as pd
import pytest

import ridecast
from ridecast.report.page.causes import possible_causes
from ridecast.report.page.sections.worst_days import worst_days
from tests.support import panel_of

DAYS = pd.date_range("2021-01-01", "2023-12-31")
IS_HOLIDAY = DAYS.isin(pd.DatetimeIndex(holidays.US(years=[2021, 2022, 2023])))
RAIN = np.random.default_rng(1).exponential(5, len(DAYS)).round(1) * (DAYS.day % 4 == 1)
NO_CAUSE = "No cause was found."


def on(date):
    return np.asarray(pd.Timestamp(date) == DAYS)


def explained(factor, seed=0, hours=1, stations=1, **covariates):
    """The worst days of the last half year, for a forecast that knows of no `factor`."""
    random = np.random.default_rng(seed)
    times = DAYS.repeat(hours) + pd.to_timedelta(np.tile(range(hours), len(DAYS)), "h")
    usual = np.where(times.day_of_week < 5, 1000.0, 600)
    columns = {name: np.repeat(values, hours) for name, values in covariates.items()}
    rows = pd.concat(
        pd.DataFrame({"series": f"s{at}", "time": times, "forecast": usual} | columns).assign(
            actual=random.poisson(usual * (np.repeat(factor, hours) if at == 0 else 1))
        )
        for at in range(stations)
    )
    categories = [name for name, values in covariates.items() if values.dtype.kind == "U"]
    return worst_of(rows, known=[*covariates], categories=categories)


def worst_of(rows, **columns):
    names = {"time": "time", "target": "actual", "series": "series"}
    settings = ridecast.configure(**names, **columns, horizon="1d", country="US")
    scored = rows[rows["time"] >= "2023-07-01"].reset_index(drop=True)
    panel = panel_of(rows, settings)
    *_, bullets = worst_days(panel, "US", possible_causes(panel, settings.data), scored, "rides")
    return dict(bullets.items)


@pytest.mark.parametrize("shape", [{}, {"hours": 24}, {"stations": 5}])
def test_holidays_that_lower_demand_are_named_with_their_effect(shape):
    days = explained(np.where(IS_HOLIDAY, 0.5, 1), **shape)
    assert len(days) == 5
    for date, text in days.items():
        assert f"It was the public holiday “{holidays.US()[pd.Timestamp(date)]}”" in text
        assert 45 <= int(re.search(r"typically (\d+)% below", text)[1]) <= 55


@pytest.mark.parametrize("strike", ["2023-07-04", "2023-07-05", "2023-09-03", "2023-12-26"])
def test_a_strike_on_or_beside_a_holiday_that_changes_nothing_is_not_put_down_to_it(strike):
    worst, *_ = explained(np.where(on(strike), 0.2, 1)).items()
    assert pd.Timestamp(worst[0]) == pd.Timestamp(strike)
    assert worst[1].endswith(NO_CAUSE)


def test_a_strike_after_a_holiday_that_matters_is_not_put_down_to_it():
    days = explained(np.where(IS_HOLIDAY, 0.6, 1) * np.where(on("2023-09-05"), 0.2, 1))
    assert days["Tue 5 Sep 2023"].endswith(NO_CAUSE)


def test_a_rush_is_not_put_down_to_a_holiday_that_lowers_demand():
    days = explained(np.where(on("2023-09-04"), 2, np.where(IS_HOLIDAY, 0.6, 1)))
    assert days["Mon 4 Sep 2023"].endswith(NO_CAUSE)


def test_the_day_after_one_holiday_is_named_if_it_is_unusual_every_year():
    is_friday = on("2021-11-26") | on("2022-11-25") | on("2023-11-24")
    text = explained(np.where(is_friday, 2, 1))["Fri 24 Nov 2023"]
    assert "It was the day after the public holiday “Thanksgiving Day”: on 2 other" in text


def test_earlier_closures_on_that_holiday_are_evidence_though_others_are_open():
    closed = ["2022-07-04", "2023-07-04", "2021-12-25", "2022-12-25", "2021-11-25", "2022-11-24"]
    days = explained(~DAYS.isin(pd.to_datetime([*closed, "2021-07-04"])) * 1)
    assert "“Independence Day”: on 2 other such days" in days["Tue 4 Jul 2023"]


def test_rain_is_named_and_noise_is_not():
    noise = np.random.default_rng(2).normal(size=len(DAYS))
    for text in explained(np.exp(-RAIN / 20), rain=RAIN, noise=noise).values():
        assert "“rain” was" in text
        assert "noise" not in text


def test_a_strike_in_a_drizzle_is_not_put_down_to_the_rain():
    rain = np.where(strike := on("2023-08-16"), 2, RAIN)
    days = explained(np.exp(-rain / 20) * np.where(strike, 0.1, 1), rain=rain)
    assert days["Wed 16 Aug 2023"].endswith(NO_CAUSE)


def test_a_category_is_named_if_it_matters_or_was_never_seen():
    event = np.where(DAYS.day == 9, "fair", np.where(strike := on("2023-08-16"), "strike", "none"))
    days = explained(np.where(strike, 0.1, np.where(event == "fair", 1.5, 1)), event=event)
    assert "“event” was “strike”, and the table has no other day" in days.pop("Wed 16 Aug 2023")
    assert all("“event” was “fair”: on 3" in text for text in days.values())


@pytest.mark.parametrize(("items", "usual", "promoted"), [(30, 200, 600), (1, 0.3, 20)])
@pytest.mark.parametrize("values", [(0, 1), (np.nan, 0.3), ("no", "yes")])
def test_each_items_own_promotions_are_named(items, usual, promoted, values):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"series": np.arange(items).repeat(len(DAYS)), "forecast": usual})
    is_promoted = random.random(len(rows)) < 0.1
    rows = rows.assign(time=np.tile(DAYS, items), promo=np.take(values, is_promoted * 1))
    rows = rows.assign(actual=random.poisson(np.where(is_promoted, promoted, usual)))
    rows["series"] = "item " + rows["series"].astype(str)
    days = worst_of(rows, known="promo", categories=["promo"] * ("no" in values))
    assert all(re.search(r"“promo” was [^:]*: on [\d,]+ other", text) for text in days.values())


def test_promotions_of_the_last_days_are_evidence_if_there_are_no_others():
    promo = on("2023-12-21") | on("2023-12-27") | on("2023-12-29")
    days = explained(np.where(promo, 3, 1), promo=promo * 1)
    assert "“promo” was 1, against a usual 0: on 2 other" in days["Wed 27 Dec 2023"]


def test_a_column_that_echoes_the_target_explains_nothing():
    random = np.random.default_rng(0)
    actual = random.poisson(200 * np.where(on("2023-08-16"), 4, 1))
    rows = pd.DataFrame({"series": "s", "time": DAYS, "forecast": 200, "actual": actual})
    days = worst_of(rows.assign(queue=actual + random.normal(size=len(DAYS))), past="queue")
    assert days["Wed 16 Aug 2023"].endswith(NO_CAUSE)
    assert not any("queue" in text for text in days.values())


def test_chance_is_hardly_ever_given_a_cause():
    texts = []
    for seed in range(12):
        random = np.random.default_rng(seed + 100)
        colour = random.choice(["red", "green", "blue"], len(DAYS), p=[0.9, 0.07, 0.03])
        columns = {"noise": random.normal(size=len(DAYS)), "rain": RAIN, "colour": colour}
        texts += explained(random.lognormal(0, 0.2, len(DAYS)), seed, **columns).values()
    assert len(texts) == 60
    assert sum(not text.endswith(NO_CAUSE) for text in texts) <= 2


def test_days_are_ranked_by_the_figure_that_they_print():
    days = explained(np.random.default_rng(0).lognormal(0, 0.2, len(DAYS)), hours=24)
    sums = [int(re.search(r"up to ([\d,]+)", text)[1].replace(",", "")) for text in days.values()]
    assert sums == sorted(sums, reverse=True)
    assert sums[0] > 24 * 200
