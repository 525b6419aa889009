"""The chart, the figures and the past error of any series or group, by its name."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from ridecast.display.wording import amount, day_and_time
from ridecast.forecasting.quantities.groups import TOTAL, summed_levels
from ridecast.models.distribution import LEVELS, QUANTILE, value_names
from ridecast.report.page.blocks import BarTable
from ridecast.report.page.charts import Chart, Trace, line_chart
from ridecast.report.page.past_errors import past_errors, totals_covered
from ridecast.report.page.pipeline_outputs import MOST_POINTS, PipelineOutputs
from ridecast.report.page.words import decimals, span_name
from ridecast.report.sums import ALL
from ridecast.series.grid import Grid, Positions
from ridecast.settings.errors import counted

Rows = dict[str, np.ndarray]  # the times and values of one series, by column

FEWEST_PAST_STEPS = 28  # in a chart, which otherwise shows three horizons of the past


class SeriesForecasts:
    def __init__(self, outputs: PipelineOutputs) -> None:
        self.outputs, self.grid = outputs, outputs.panel.grid
        panel, sums, settings = outputs.panel, outputs.sums, outputs.settings.forecast
        steps = pd.concat([outputs.forecast.table, sums.steps.rename(columns={"start": "time"})])
        self.steps = by_name(steps)
        self._totals, of_horizon = by_name(sums.totals), sums.totals.drop_duplicates("series")
        totals = of_horizon.set_index("series")
        if not outputs.is_additive:
            values, lengths = value_names(settings.quantiles), steps["series"].value_counts()
            totals[values] = totals[values].div(lengths.reindex(totals.index), axis=0)
        # Each name's sum over the horizon or, if the target cannot be summed, its average.
        self.totals: dict[Any, Any] = totals.to_dict("index")
        self._baseline_errors = outputs.breakdown("series", outputs.baseline)["mae"].to_dict()

        asked = (
            name for name in value_names(sorted(settings.quantiles)) if name.startswith(QUANTILE)
        )
        # The column of each quantile that the settings ask for, in rising order, with its title.
        self.quantiles = {n: f"{100 * float(n.removeprefix(QUANTILE)):g}% enough" for n in asked}

        # For each name, the series of the panel that it is the sum of.
        series = pd.Index(panel.series)
        is_part = series.isin(self.totals) & ~series.isin(sums.own_totals)
        self._members: dict[str, Positions] = {ALL: np.flatnonzero(is_part)}
        for level in (one for one in summed_levels(panel, settings) if one.name != TOTAL):
            parts = pd.Series(np.flatnonzero(is_part))
            for name, members in parts.groupby(level.labels.index[level.codes[is_part]]):
                self._members[str(name)] = members.to_numpy()
        self.groups = sorted(self._members.keys() & self.totals.keys() - {ALL}, key=_natural)
        self._members |= {name: np.array([at]) for at, name in enumerate(series)}

        self.names = [*self.groups, *sorted(series, key=_natural)]  # also those that have ended
        self.anchors = {name: f"s{at}" for at, name in enumerate(self.names)}
        self.parts: list[str] = series[is_part].tolist()
        self.errors: dict[Any, Any] = past_errors(outputs, self.parts).to_dict("index")
        self._totals_covered = (
            totals_covered(outputs, [*self.quantiles][-1]) if self.quantiles else {}
        )
        # The name that the page opens with: all series together or, if they have no sum, one.
        has_sum = outputs.is_additive and (outputs.has_one_unit or settings.total)
        single = self.largest_first([name for name in series if name in self.totals])[0]
        self.overall = ALL if has_sum and len(self.parts) > 1 else single
        self._step_name = cache(partial(day_and_time, grid=self.grid))
        self._span_name = cache(partial(span_name, grid=self.grid))

    def largest_first(self, names: list[str]) -> list[str]:
        return sorted(names, key=lambda name: -abs(self.totals.get(name, {"mean": 0})["mean"]))

    def chart(self, name: str, title: str, past_steps: int = FEWEST_PAST_STEPS) -> Chart:
        panel = self.outputs.panel
        start = panel.end - min(max(past_steps, 3 * panel.horizon), MOST_POINTS)
        past = self.outputs.history(self._members[name], start, panel.end)
        times, values = at_every_step(self.steps(name), self.grid)
        if len(times) == 1:  # draw it on to the middle of its step, or it is a dot at the edge
            following = self.grid.times(self.grid.floor(times) + 1).to_numpy()
            times = np.append(times, times + (following - times) / 2)
            values = {column: one.repeat(2) for column, one in values.items()}
        return line_chart(title, *forecast_traces(times, values), past)

    def figures(self, name: str) -> Iterator[BarTable]:
        """Tabulate the totals of a series or group, and then its forecast for each step."""
        steps, totals = self.steps(name), self._totals(name)
        times = steps["time"].tolist()
        if len(times) > 1 and self.outputs.is_additive:
            spans = zip(totals["start"].tolist(), totals["end"].tolist(), strict=True)
            yield self._table("Total", [self._span_name(*span) for span in spans], totals)
        labels = [*map(self._step_name, times)]
        for at in {*range(len(times))} - {*np.unique(steps["time"], return_index=True)[1]}:
            labels[at] += " again"  # as the clocks go back
        yield self._table(f"Each {self.outputs.step}", labels, steps)

    def past_error(self, name: str) -> str:
        """Say how far off the backtest was, for one step and for the total over a horizon."""
        if not (errors := self.errors.get(name)):
            return "It has no actual value in the backtest, so its past error is not known."
        text = f"In the backtest it was off by {self.step_error(name)} on average"
        text += share_of_actual(errors["share"])
        if name in self._baseline_errors:
            text += f", and {self.outputs.baseline_title} by {amount(self._baseline_errors[name])}"
        return " ".join(
            filter(None, [f"{text}.", self.total_error(name, "Its"), self.quantile_coverage(name)])
        )

    def quantile_coverage(self, name: str) -> str:
        """Say how many of a name's past totals were at or below the highest quantile.

        For ALL, the totals of the single series are counted together.
        """
        if name not in self._totals_covered:
            return ""
        (count, enough), title = self._totals_covered[name], [*self.quantiles.values()][-1]
        return f"“{title}” covered {enough:,} of {counted(count, 'past total')}."

    def step_error(self, name: str) -> str:
        return f"{amount(self.errors[name]['mae'])} {self.outputs.unit} per {self.outputs.step}"

    def total_error(self, name: str, whose: str) -> str:
        """Say how far off the total over a horizon was, or nothing if the backtest had none."""
        errors, horizon = self.errors[name], self.outputs.panel.horizon
        if horizon == 1 or np.isnan(errors["total_mae"]) or not self.outputs.is_additive:
            return ""
        text = f"{whose} total over {self.grid.in_words(horizon)} was off by "
        text += f"{amount(errors['total_mae'])} {self.outputs.unit}"
        text += " in the one test" if errors["total_count"] == 1 else " on average"
        return f"{text}{share_of_actual(errors['total_share'])}."

    def _table(self, corner: str, labels: list[str], rows: Rows) -> BarTable:
        """Write figures without separators, so that one copied from a CSV file can be found."""
        names = value_names(self.outputs.settings.forecast.quantiles)
        places = decimals(np.concatenate([rows[name] for name in names if name != "mean"]))
        # The expected value of a count is no whole number, and gets four digits or more.
        of_mean = places or 3 - int(np.log10(np.abs(rows["mean"]).max().clip(1, 1000)))
        texts = {
            name: [f"{x:z.{of_mean if name == 'mean' else places}f}" for x in rows[name].tolist()]
            for name in names
        }

        def intervals(level: int) -> dict[str, list[str]]:
            ends = zip(texts[f"lower_{level}"], texts[f"upper_{level}"], strict=True)
            return {f"{level}% interval": [f"{lower} to {upper}" for lower, upper in ends]}

        inner, outer = map(intervals, LEVELS)
        columns = {
            corner: labels,
            "Forecast": texts["forecast"],
            **inner,
            "Expected": texts["mean"],
        }
        columns |= {title: texts[name] for name, title in self.quantiles.items()} | outer
        return BarTable("", [*columns], [*zip(*columns.values(), strict=True)])


def share_of_actual(share: float) -> str:
    return "" if np.isnan(share) else f" ({share:.{0 if share >= 0.095 else 1}%} of the actual)"


def by_name(table: pd.DataFrame) -> Callable[[str], Rows]:
    """Return a function that finds the rows of one series without a search through all."""
    places = table.groupby("series").indices
    kept = table.select_dtypes(["number", "datetime"])
    columns = {str(name): column.to_numpy() for name, column in kept.items()}
    return lambda series: {name: column[places[series]] for name, column in columns.items()}


def at_every_step(rows: Rows, grid: Grid) -> tuple[np.ndarray, Rows]:
    """Return the times from a series' first step to its last, and its values with NaN in gaps."""
    steps, firsts = np.unique(grid.floor(rows["time"]), return_index=True)
    every = np.arange(steps[0], steps[-1] + 1)
    places = np.full(len(every), -1)
    places[steps - steps[0]] = firsts
    values = {k: np.append(v, np.nan)[places] for k, v in rows.items() if v.dtype.kind != "M"}
    return grid.times(every).to_numpy(), values


def forecast_traces(times: np.ndarray, values: Rows) -> list[Trace]:
    bands = [
        Trace(times, np.array([values[f"lower_{n}"], values[f"upper_{n}"]]), f"band{n}", f"{n}%")
        for n in reversed(LEVELS)
    ]
    return [*bands, Trace(times, values["forecast"][None], "forecast", "forecast")]


def _natural(name: str) -> list[int | str]:
    """A sort key by which "item 2" comes before "item 10"."""
    parts = re.split(r"([0-9]{1,18})", name.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]
