"""The report in a browser. Screenshots land in pytest's temporary folder."""

import json
import re
from urllib.parse import quote

import numpy as np
import pandas as pd
import pytest

from ridecast.display.wording import amount
from ridecast.report.page.pipeline_outputs import PipelineOutputs
from ridecast.report.page.render import render_page
from ridecast.report.page.sections import every_series
from tests.support import ONE_FOLD, PUBLIC, QUICK_PARAMS, demand, needs_public, run_stages

pytestmark = pytest.mark.slow
HOSTILE = "<img src=x onerror=alert(1)> & {{ 7*7 }}"
SCREENS = {"desk": (1280, 720), "phone": (375, 740)}
OVERLAPS = """() => [...document.querySelectorAll('.chart:not(.long .chart)')].filter(chart => {
    const boxes = [...chart.querySelectorAll('.x text')].map(text => text.getBoundingClientRect())
        .filter(box => box.width);
    return boxes.some((box, at) => at && box.left < boxes[at - 1].right);
}).length"""
BROKEN_LINKS = """() => [...document.links].map(link => link.getAttribute('href'))
    .filter(target => !document.getElementById(target.slice(1)))"""
HIDDEN_TABLES = """() => [...document.querySelectorAll('table:not(.unprinted table)')]
    .filter(table => !table.checkVisibility()).length"""
ENTRY = """name => [...document.querySelectorAll('summary b')]
    .find(title => title.textContent == name).closest('details')"""
# Plain figures are read from the source, as what is far down a long list is not laid out yet.
STEP_LINES = """entry => [...entry.querySelectorAll('pre')].at(-1)?.textContent
    ?? [...entry.querySelectorAll('table')].at(-1).innerText"""
BARS = """() => [...document.querySelectorAll('#where-it-fails .bar')].map(bar => [
    +bar.previousSibling.textContent, bar.querySelector('i').getBoundingClientRect().width])"""


def hourly():
    """With noise that tells nothing, and a strike on one day."""
    rows = demand(days=150)
    is_strike = rows["when"].dt.date.astype(str) == "2024-02-20"
    rows["rides"] = rows["rides"].mask(is_strike, rows["rides"] // 10)
    noise = np.random.default_rng(1).random(len(rows))
    return (
        rows.drop(columns="queue")
        .assign(noise=noise, **{HOSTILE: np.where(is_strike, "<b>", "")})
        .replace("", "usual")
    )


def many():
    """Two thousand series: 50 items in each of 40 stores."""
    days, random = pd.date_range("2024", periods=70), np.random.default_rng(0)
    stores = [f"A store with a rather long name, number {n}" for n in range(38)] + [HOSTILE, "=1+1"]
    index = pd.MultiIndex.from_product([stores, [f"item {n}" for n in range(50)], days])
    sales = random.poisson(random.lognormal(3, 1, (2000, 1)) * (1 + (days.day_of_week > 4)))
    return pd.DataFrame({"rides": sales.ravel()}, index).reset_index(names=["store", "item", "day"])


@pytest.fixture(scope="module")
def one_series(tmp_path_factory):
    params = {"features.draws": 4, "train.lr": 0.02, "model.hidden": 16, "backtest.folds": 3}
    root = tmp_path_factory.mktemp("one") / "own"
    return run_stages(root, hourly(), params, country="US", known=("rain", "noise", HOSTILE))


def check_layout(page, root, folder):
    """Check the page at a desk, on a phone and on paper, and return its text."""
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((root / "reports/report.html").as_uri())
    for name, (width, height) in SCREENS.items():
        page.set_viewport_size({"width": width, "height": height})
        top = {"x": 0, "y": 0, "width": width, "height": 8000}
        page.screenshot(path=folder / f"{name}.png", full_page=True, clip=top)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(OVERLAPS) == 0
        past_error = page.locator(".answers > div").nth(2).bounding_box()
        assert past_error["y"] + past_error["height"] < height
    assert page.evaluate(BROKEN_LINKS) == []
    assert page.locator("nav a").all_inner_texts() == page.locator("section > h2").all_inner_texts()
    assert len(requests) == 1
    assert page.locator("img, script, li b b").count() == 0
    html = (root / "reports/report.html").read_text("utf-8")
    assert not re.search(r"\b(nan|inf|None|NaT)\b", html)
    assert not re.search(r"\b(pinball|mase|folds?)\b", html.partition("All settings")[0], re.I)

    page.emulate_media(media="print")
    assert page.evaluate(HIDDEN_TABLES) == 0
    page.emulate_media(media="null")
    page.pdf(path=folder / "paper.pdf", page_ranges="1-12")
    return page.inner_text("body")


def figures_of(page, name):
    """Return the forecast and its 80% interval on each line of a series' steps."""
    entry = page.evaluate_handle(ENTRY, name)
    return re.findall(
        r"(\d+)\s+(\d+ to \d+)\s+[\d.]+\s+(?:\d+\s+)?\d+ to", entry.evaluate(STEP_LINES)
    )


def cells_in(rows):
    columns = ["forecast", "lower_80", "upper_80"]
    return [(f"{x}", f"{low} to {high}") for x, low, high in rows[columns].to_numpy()]


def test_one_series(page, one_series, tmp_path):
    text = check_layout(page, one_series, tmp_path)
    scores = json.loads((one_series / "reports/backtest.json").read_bytes())
    baseline, scores = scores["best_baseline"], scores["without_future"]
    total = pd.read_csv(one_series / "reports/totals.csv").iloc[0]
    forecast = pd.read_csv(one_series / "reports/forecast.csv", parse_dates=["time"])
    peak = forecast.loc[forecast["forecast"].idxmax()]
    assert page.locator(".answers strong").all_inner_texts()[:4] == [
        f"{total['mean']:,.0f} rides",
        f"Fri 1 Mar 2024, {peak.time:%H:%M}",
        f"{scores['mae']:.3g} rides per hour",
        f"{scores['gain_over'][baseline]['mae']:.0%} less error",
    ]
    assert f"80% likely {total['lower_80']:,} to {total['upper_80']:,}, for Fri 1 Mar 2024." in text
    assert f"the 80% interval held {scores['coverage_80']:.0%}" in text
    assert f"The backtest's error of {scores['mae']:.3g} rides per hour is split up" in text
    assert "Every forecast began at 00:00" in text
    worst = page.locator("#where-it-fails li").first.inner_text()
    assert worst.startswith("Tue 20 Feb 2024.")
    assert "Washington" not in worst  # whose birthday, the day before, changes nothing
    assert f"“{HOSTILE}” was “<b>”, and the table has no other day like it" in worst
    assert f"did not vary then: “{HOSTILE}”" in text
    assert "With “rain” shuffled in time" in text


def test_the_bike_table(page, project, tmp_path):
    project.set_params(QUICK_PARAMS | ONE_FOLD | {"forecast.horizon": "3d"})
    project.run_stages()
    check_layout(page, project.root, tmp_path)
    assert page.locator(".scale span").last.is_visible()  # at a phone's width
    assert not page.locator(".heatmap td span").first.is_visible()

    steps = pd.read_csv(project.root / "reports/forecast.csv")
    days = steps["mean"].groupby(steps["time"].str[:10]).sum()
    totals, hours = page.locator("#the-forecast-in-figures table").all()
    expected = totals.locator("td:nth-child(4)").all_inner_texts()
    assert [*map(float, expected)] == pytest.approx([days.sum(), *days], abs=0.51)
    assert not hours.is_visible()
    page.emulate_media(media="print")
    assert hours.locator("tbody tr:visible").count() == 72

    # One ride of error is as long in every bar of the section.
    bars = np.array(page.evaluate(BARS))
    assert len(bars) > 10
    assert bars[:, 1] == pytest.approx(bars[:, 0] * bars[:, 1].max() / bars[:, 0].max(), abs=1)


@needs_public
def test_zurichs_stations(page, tmp_path):
    rows = pd.read_csv(PUBLIC / "zurich-bike/StationDailyTimeSeries-Bicycle.csv")
    options = {"target": ("count",), "series": ("station",)}
    root = run_stages(tmp_path / "own", rows, {"forecast.total": True}, **options)
    text = check_layout(page, root, tmp_path)
    forecast = pd.read_csv(root / "reports/forecast.csv").set_index("series")
    errors = pd.read_csv(root / "reports/backtest_breakdown.csv").query("by == 'series'")
    errors = errors.query("forecaster == 'with_future'").set_index("value")["mae"]
    assert forecast.index.nunique() == 17
    for name, own in forecast.groupby("series"):
        lines = [f"\t{median}\t{interval}\t" for median, interval in cells_in(own)]
        assert [line for line in lines if line not in text] == []
        if name != "total":
            assert figures_of(page, name) == cells_in(own)
            entry = page.locator("details", has=page.get_by_text(name, exact=True))
            assert entry.locator(".chart").is_visible()
            assert f"off by {amount(errors[name])} count per day" in entry.inner_text()
    total = pd.read_csv(root / "reports/totals.csv").iloc[-1]
    assert f"80% likely {total['lower_80']:,} to {total['upper_80']:,}, for 1 Jan 2022 to" in text
    assert re.search(r"VZS_BUCH\s+no forecast\s+ended Mon 7 Dec 2020", text)
    assert "Every forecast began on a Saturday" in text


@pytest.mark.parametrize(
    ("step", "peak", "noun"), [("ME", "Dec 2023", "month"), ("QS", "Q4 2023", "quarter")]
)
def test_months_and_quarters(page, tmp_path, step, peak, noun):
    times = pd.date_range("2015", "2022-12-31", freq=step)
    rides = np.random.default_rng(0).poisson(400 + 200 * (times.month == times.month.max()))
    rows, params = pd.DataFrame({"month": times, "rides": rides}), {"forecast.models": []}
    root = run_stages(tmp_path / "own", rows, params, "1y")
    text = check_layout(page, root, tmp_path)
    assert pd.read_csv(root / "reports/forecast.csv")["time"].iloc[1] in (
        "2023-02-28",
        "2023-04-01",
    )
    assert page.locator(".answers strong").nth(1).inner_text() == peak
    for part in ("Does it beat last year", f"rides per {noun}", f"The worst {noun}s", "By time of"):
        assert part in text
    assert not re.search(r"week|\bdays?\b|\bhours?\b|00:00", text.partition("All settings")[0])


def test_2000_series(page, tmp_path):
    params = {"forecast.groups": ["store"], "forecast.quantiles": [0.9]}
    root = run_stages(tmp_path / "own", many(), params, series=("store", "item"))
    check_layout(page, root, tmp_path)
    assert (root / "reports/report.html").stat().st_size < 10_000_000
    assert page.locator(".directory details").count() == 2040
    forecast = pd.read_csv(root / "reports/forecast.csv").set_index("series")
    smallest = forecast["mean"].idxmin()

    # A link to text uses the browser's search, which opens what is folded away.
    entry = page.evaluate_handle(ENTRY, smallest)
    wanted = entry.query_selector("p").text_content()
    assert not entry.evaluate("entry => entry.open")
    page.goto(f"{page.url}#:~:text={quote(wanted)}")
    page.wait_for_function("entry => entry.open", arg=entry)
    page.screenshot(path=tmp_path / "found.png")
    for name in (smallest, f"{HOSTILE} / item 7", f"store={HOSTILE}"):
        assert figures_of(page, name) == cells_in(forecast.loc[name])


def test_past_its_room_the_page_keeps_the_largest_and_says_so(tmp_path, monkeypatch):
    rows = demand(days=100, step="1D", stations=4).drop(columns=["queue", "rain"])
    outputs = PipelineOutputs(run_stages(tmp_path / "own", rows))
    assert "forecast.csv" not in render_page(outputs).decode()
    monkeypatch.setattr(every_series, "ROOM", 7000)
    monkeypatch.setattr(every_series, "ROOM_FOR_ROWS", 330)
    html = render_page(outputs).decode()
    assert re.findall(r"<summary><b>(s\d)", html) == ["s2", "s3"]
    assert re.findall(r'<p id="\w+"><b>(s\d)', html) == ["s1"]
    for part in ("Only the 3 largest of 4", "only the 2 largest have a chart", "in forecast.csv"):
        assert part in html


def test_an_exports_own_total_is_not_counted_twice(tmp_path):
    rows = demand(days=100, step="1D", stations=2).drop(columns=["queue", "rain"])
    total = rows.groupby("when", as_index=False)["rides"].sum().assign(station="Both")
    rows = pd.concat([rows, total])
    root = run_stages(tmp_path / "own", rows, series=("station",))
    totals = pd.read_csv(root / "reports/totals.csv").set_index("series")["mean"]
    html = (root / "reports/report.html").read_text("utf-8")
    assert f"<strong>{totals[['s0', 's1']].sum():,.0f} rides</strong>" in html


def first_screen(root):
    html = (root / "reports/report.html").read_text("utf-8")
    return " ".join(
        re.sub("<[^>]*>", " ", html.partition("<h1>")[2].partition("<figure")[0]).split()
    )


def test_the_first_screen_counts_refunds_and_leaves_out_a_series_that_ended(tmp_path):
    rows = demand(days=200, step="1D", stations=3).drop(columns=["queue", "rain"])
    rows = rows[(rows["station"] != "s2") | (rows["when"] < "2024-02-18")]
    rows["rides"] = (rows["rides"] * 1.5).mask(rows.index.isin([5, 9]), -3.25)
    root = run_stages(tmp_path / "own", rows, {"forecast.quantiles": [0.9, 0.5]})
    total = pd.read_csv(root / "reports/totals.csv")["mean"].sum()
    past = pd.read_csv(root / "reports/backtest.csv").query("series != 's2'")
    error = (past["mean"] - past["actual"]).groupby(past["time"]).sum().abs().mean()
    assert f"expected? {amount(total)} rides 80% likely" in first_screen(root)
    assert f"been? {amount(error)} rides per day" in first_screen(root)
    past = pd.read_csv(root / "reports/backtest_totals.csv").dropna(subset="actual")
    covered = (past["actual"] <= past["quantile_0.9"]).sum()
    assert f"“90% enough” covered {covered} of {len(past)} past totals." in first_screen(root)


def test_shares_and_unlike_columns_are_not_added_up(tmp_path):
    rows = demand(days=100, step="1D", stations=2).drop(columns=["queue", "rain"])
    shares = rows.assign(rides=(rows["rides"] / 200).clip(upper=1))
    root = run_stages(tmp_path / "shares", shares, {"data.ceiling": 1})
    mean = pd.read_csv(root / "reports/forecast.csv").query("series == 's1'")["mean"].mean()
    assert re.search(f"{amount(mean)} rides on average [^?]*, in “s1”", first_screen(root))

    wide = rows.pivot_table("rides", "when", "station").reset_index()
    root = run_stages(tmp_path / "wide", wide, target=("s0", "s1"))
    total = pd.read_csv(root / "reports/totals.csv")["mean"].iloc[1]
    assert re.search(f"{amount(total)} units [^?]*, in “s1”", first_screen(root))


def test_drivers_find_what_matters_and_which_way(one_series):
    drivers = PipelineOutputs(one_series).drivers
    assert drivers.shuffled_mae["rain"] > 2 * drivers.mae
    assert drivers.shuffled_mae["noise"] < 1.1 * drivers.mae
    assert drivers.responses["rain"].is_monotonic_decreasing
    assert drivers.last < pd.Timestamp(PipelineOutputs(one_series).backtest.scores["from"])


TOTALS = {"rows": 100, "coverage_80": 0.6, "coverage_95": 0.8, "mean_bias": 0}
NARROW_TOTALS = {"levels": {"series": {"totals": TOTALS}}}


@pytest.mark.parametrize(
    ("changes", "gain", "expected"),
    [
        ({"coverage_80": 0.7}, {}, "No: too narrow"),
        ({"coverage_80": 0.8, "coverage_95": 0.9}, {}, "No: too narrow"),
        ({"coverage_80": 0.93, "coverage_95": 0.99}, {}, "Yes, but wide"),
        ({"coverage_80": 0.8, "coverage_95": 0.95} | NARROW_TOTALS, {}, "too narrow for totals"),
        ({}, {"mae": -0.25, "lower_95": -0.3, "upper_95": -0.2}, "25% more error"),
        ({}, {"mae": 0.02, "lower_95": -0.1, "upper_95": 0.1}, "may be chance"),
        ({}, {"lower_95": None}, "too short to say"),
    ],
)
def test_the_verdicts_follow_the_scores(one_series, changes, gain, expected):
    outputs = PipelineOutputs(one_series)
    outputs.backtest.scores["without_future"] |= changes
    outputs.backtest.scores["without_future"]["gain_over"][outputs.baseline] |= gain
    assert expected in render_page(outputs).decode()


SHORT = demand(days=40).drop(columns="queue")


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (SHORT.assign(rides=0), {}),
        (SHORT.assign(rides=14.62), {"known": ("rain",)}),
        (SHORT.assign(rides=SHORT["rides"] - 90.5), {"horizon": "1h"}),
        (SHORT[:9], {}),
        (demand(days=900, step="7D", stations=2), {"known": ("rain",)}),
        (demand(days=3, step="1min"), {}),
        (demand(days=60, end="2023-10-29 12:00"), {"timezone": "Europe/Zurich"}),
        (SHORT[SHORT["when"].dt.hour.between(8, 17)].assign(rain=np.nan), {"known": ("rain",)}),
    ],
)
def test_awkward_tables_get_a_sound_page(page, tmp_path, rows, options):
    check_layout(
        page, run_stages(tmp_path / "own", rows, {"backtest.folds": None}, **options), tmp_path
    )
