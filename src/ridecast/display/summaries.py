"""What a model, a forecast and a backtest say of themselves, as plain text and in a notebook."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ridecast.display.notebook import card, short_name
from ridecast.display.wording import amount, day_and_time, period
from ridecast.features.training_ranges import TrainingRanges
from ridecast.models.distribution import LEVELS
from ridecast.series.grid import Grid
from ridecast.settings.errors import counted, quoted
from ridecast.settings.run import Settings

MOST_ROWS = 12  # of a forecast's table
Scores = Mapping[str, Any]


def model_title(settings: Settings, ranges: TrainingRanges) -> str:
    grid = ranges.grid
    horizon = grid.in_words(grid.whole_steps(settings.forecast.horizon, "forecast.horizon"))
    return (
        f"Model of {short_name(settings.data.target_name)}: {len(ranges.targets):,} series, "
        f"{horizon} ahead in steps of {grid}, "
        f"trained through {day_and_time(pd.Timestamp(ranges.last_time), grid)}"
    )


def model_html(
    settings: Settings, ranges: TrainingRanges, parts: Sequence[Scores], held_out: Scores | None
) -> str:
    """`parts` has each blended model's score, and `held_out` the blend's, if it was calibrated."""
    data, lines = settings.data, []
    past = [name for name in data.covariates if name not in data.known]
    for title, names in {"Known in advance": data.known, "Past-only": past}.items():
        lines += [f"{title}: {quoted(map(short_name, names))}."] * bool(names)
    if held_out:
        dates = period(held_out["first_time"], held_out["last_time"], ranges.grid)
        lines += [f"On rows held out ({dates}), it missed by {amount(held_out['mae'])} on average."]
    cells = pd.DataFrame(
        [[one["title"], f"{one['weight']:.0%}", amount(one["mae"])] for one in parts],
        columns=["blended from", "weight", "mean error alone"],
    )
    footer = "Use it with ridecast.predict(model, history), and keep it with ridecast.save."
    return card(model_title(settings, ranges), lines, cells, footer)


def forecast_title(table: pd.DataFrame, facts: Scores, step: str, unit: str) -> str:
    ends = (
        day_and_time(time, Grid.of(step)) for time in (table["time"].min(), table["time"].max())
    )
    when = " to ".join(dict.fromkeys(ends))
    return f"Forecast of {short_name(unit)}: {facts['series']:,} series, {when}"


def forecast_html(
    table: pd.DataFrame, facts: Scores, step: str, unit: str, notes: Sequence[str]
) -> str:
    grid, error = Grid.of(step), facts["expected_error"]
    dates = period(error["from"], error["to"], grid)
    line = (
        f"On rows held out ({dates}), such forecasts missed by {amount(error['mae'])} on average."
    )
    is_cut = len(table) > MOST_ROWS + 2
    rows = pd.concat([table[: MOST_ROWS // 2], table[-MOST_ROWS // 2 :]]) if is_cut else table
    columns = {"series": rows["series"]} if rows["series"].nunique() > 1 else {}
    columns["time"] = rows["time"].map(lambda time: day_and_time(time, grid))
    columns["forecast"] = rows["forecast"].map(amount)
    for level in LEVELS:
        lower, upper = (rows[f"{side}_{level}"].map(amount) for side in ("lower", "upper"))
        columns[f"{level}% interval"] = lower + " to " + upper
    cells = pd.DataFrame(columns)
    if is_cut:
        cells.loc[MOST_ROWS // 2] = "\u2026"
    footer = f".table has {counted(len(table), 'row')}, .totals their sums, and .plot() draws them."
    return card(forecast_title(table, facts, step, unit), [line], cells.sort_index(), footer, notes)


def backtest_title(scores: Scores, step: str, unit: str) -> str:
    dates = period(scores["from"], scores["to"], Grid.of(step))
    return (
        f"Backtest of {short_name(unit)}: {counted(scores['rows'], 'row')} in "
        f"{counted(scores['folds'], 'fold')}, {dates}"
    )


def verdicts(own: Scores, without_future: Scores | None, others: Mapping[str, str]) -> list[str]:
    """Say how ridecast, with the scores `own`, did against other models, given by key and title."""
    without = (
        without_future and f", and by {amount(without_future['mae'])} without future covariates"
    )
    lines = [f"ridecast missed by {amount(own['mae'])} on average{without or ''}."]
    for key, title in others.items():
        gain = own["gain_over"][key]
        if gain["mae"] is None:
            lines += [f"Against {title}: that model made no error at all."]
            continue
        doubt = "too few forecasts for an interval"
        if gain["lower_95"] is not None:
            doubt = f"95% interval of the gain: {_gain_interval(gain)}"
            doubt += ", so this may be chance" * (gain["lower_95"] <= 0 <= gain["upper_95"])
        change = f"{abs(gain['mae']):.0%} {'less' if gain['mae'] >= 0 else 'more'} error"
        lines += [f"Against {title}: {change} ({doubt})."]
    return lines


def backtest_html(
    title: str, lines: Sequence[str], scores: Scores, names: Mapping[str, str], own: str
) -> str:
    """Tabulate the scores that `names` has keys for, with the gain of the key `own` over each."""
    rows = []
    for key, name in names.items():
        one, gain = scores[key], scores[own]["gain_over"].get(key, {})
        row = {"": name, "mean error (MAE)": amount(one["mae"]), "bias": amount(one["bias"])}
        row |= {f"in {level}% interval": _share(one.get(f"coverage_{level}")) for level in LEVELS}
        row |= {
            "ridecast's gain": _share(gain.get("mae")),
            "its 95% interval": _gain_interval(gain),
        }
        rows += [row]
    footer = ".table has the forecasts, .scores and .breakdown the errors, and .plot() draws them."
    return card(title, lines, pd.DataFrame(rows), footer)


def _share(value: float | None) -> str:
    return "" if value is None else f"{value:z.0%}"


def _gain_interval(gain: Scores) -> str:
    ends = gain.get("lower_95"), gain.get("upper_95")
    return "" if None in ends else " to ".join(map(_share, ends))
