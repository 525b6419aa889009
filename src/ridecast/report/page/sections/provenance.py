"""The sections on where the forecast came from: the data, the training, and the code."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ridecast.display.wording import amount, period
from ridecast.features.calendar import WEEKDAYS
from ridecast.features.windows import average
from ridecast.forecasting.opening_hours import is_open
from ridecast.nn import Array
from ridecast.report.page.blocks import BarTable, Block, Bullets, Group, Text, bar_list
from ridecast.report.page.charts import Chart, line, line_chart
from ridecast.report.page.pipeline_outputs import MOST_POINTS, PipelineOutputs
from ridecast.report.page.words import capitalised, listed, step_noun
from ridecast.series.grid import DAY
from ridecast.series.panel import Panel
from ridecast.series.rows import TARGET, times_of
from ridecast.settings.errors import counted
from ridecast.system.installed import release, source_hash

PERIOD_TITLES = {"train": "Training", "valid": "Validation", "test": "Test"}
SETTINGS = (
    "The manual's page on settings explains each. A fold is one training of the backtest, with "
    "the forecasts made from it."
)


def data_section(outputs: PipelineOutputs) -> Iterator[Block]:
    panel, inspection, start = outputs.panel, outputs.inspection, int(outputs.panel.observed[0])
    target = panel.target[:, start : panel.end]
    has_value, so_far = ~np.isnan(target), np.logical_or.accumulate
    # A value is due between a series' first and last, at the times of the week when it is open.
    is_due = so_far(has_value, 1) & so_far(has_value[:, ::-1], 1)[:, ::-1]
    series, steps = np.ogrid[: len(target), start : panel.end]
    is_due &= is_open(panel, series, steps, panel.end, outputs.settings.data.country)
    no_gaps = "There are no gaps" + (
        "." if has_value.all() else " where a series is open and running."
    )
    missing = np.count_nonzero(is_due & ~has_value)
    yield Text(
        f"{counted(inspection.observations, 'value')} in {inspection.series:,} series, in steps of "
        f"{panel.grid.in_words(1)} from {period(inspection.first, inspection.last, panel.grid)}. "
        + (f"Gaps hold {counted(missing, 'step')} more." if missing else no_gaps)
    )
    yield _whole_history(f"Mean of {outputs.target_name}", panel, target)
    if missing:
        gaps = np.where(is_due, 100.0 * ~has_value, np.nan)
        yield _whole_history("Gaps: the percentage of steps without a value", panel, gaps)
    stop = start + outputs.chart_steps(14)
    if panel.end - start > 2 * (stop - start) or len(panel.series) > 1:
        largest = np.nansum(np.abs(panel.target[:, start:stop]) + 1, axis=1).argmax()
        first = outputs.history(np.array([largest]), start, stop)
        title = f"the start, {period(first.x[0], first.x[-1], panel.grid)}"
        yield line_chart(
            outputs.chart_title(title, panel.series[largest]), first._replace(label="")
        )
    if panel.grid.is_subdaily or panel.grid.is_daily:
        yield _mean_week(panel)
    if inspection.findings:
        yield Text("What reading the table found:")
        yield Bullets([("", finding.text) for finding in inspection.findings])


def _whole_history(title: str, panel: Panel, values: Array) -> Chart:
    """Chart the mean of (series, steps) values by day or by whole weeks, which evens out cycles."""
    times = panel.grid.times(np.arange(panel.observed[0], panel.end))
    days = -(-(times[-1] - times[0]) // (MOST_POINTS * DAY))
    bins = panel.grid.starting_at(times[0]).by_day(1 if days <= 1 else 7 * -(-days // 7))
    means = pd.Series(average(values)).groupby(bins.times(bins.floor(times))).mean()
    return line_chart(f"{title}, by {step_noun(bins)}", line(means))


def _mean_week(panel: Panel) -> Block:
    values = panel.rows[TARGET].dropna()
    times = times_of(values)
    if panel.grid.is_daily:
        means = values.groupby(times.day_of_week).mean()
        return bar_list("The mean week", means.rename(dict(enumerate(WEEKDAYS))))
    means = values.groupby(24 * times.day_of_week + times.hour).mean()
    spacing = np.diff(means.index).min(initial=24)  # so that hours with no data break the line
    means = means.reindex(range(means.index[0] % spacing, 7 * 24, spacing))
    noons = {24.0 * at + 12: name[:3] for at, name in enumerate(WEEKDAYS)}
    return line_chart("The mean week", line(means), x_ticks=noons)


def training_section(outputs: PipelineOutputs) -> Iterator[Block]:
    """Show the loss curves and the errors of the model that was fitted on the training period."""
    settings, network = outputs.evaluated.settings, outputs.evaluated.network
    curves, is_alone = network.curves, settings.models == (network.kind,)
    if not is_alone:
        yield from _blend(outputs)
    train = pd.Series(dict(enumerate(curves.train_loss, 1)))
    text = f"{network.description} trained for {counted(len(train), 'epoch')}, or passes over "
    text += "the rows. The loss is the measure of error that training lowers."
    traces = [line(train, "forecast", "training")]
    if curves.valid_loss:
        valid = pd.Series(curves.valid_loss, train.index)
        traces += [line(valid, "other", "validation")]
        text += " On later rows that it did not train on, the validation period, the loss was "
        text += f"lowest in epoch {valid.idxmin()}"
        text += "." if settings.train.patience else ", and the last weights are kept."
        if settings.features.history and valid.iloc[-1] < train.iloc[-1]:
            text += " The training loss lies above it, as its examples are made harder on purpose."
    if any(model.kind == network.kind for model in outputs.final.models):
        text += " The network that forecasts was then trained alike on all rows."
    yield Text(text if is_alone else f"On the table's training period, {text}")
    yield line_chart("The loss during training", *traces, x_title="epoch")
    grid, errors = outputs.panel.grid, [outputs.metrics[n]["mae"] for n in outputs.periods]
    rows = [
        [
            PERIOD_TITLES[name],
            amount(error),
            period(grid.time(steps[0]), grid.time(steps[-1]), grid),
        ]
        for (name, steps), error in zip(outputs.periods.items(), errors, strict=True)
    ]
    title = "The error in each period, of one fit on the training period"
    yield BarTable(title, ["", "Error", ""], rows, errors)


def _blend(outputs: PipelineOutputs) -> Iterator[Block]:
    """Show the held-out error and the weight of each model that was tried for the forecast."""
    scores, held_out = outputs.final.scores.values(), outputs.final.calibration(with_future=True)
    titles = [model.title for model in outputs.final.models]
    text = f"The forecast is by {listed(titles)}."
    if len(scores) == 1:
        yield Text(text)
        return
    yield Text(
        f"{text} Each model was first fitted without the rows from "
        f"{period(held_out.first_time, held_out.last_time, outputs.panel.grid)}, "
        "and its errors on those set its weight."
    )
    rows = [[capitalised(one.title), amount(one.mae), f"{one.weight:.0%}"] for one in scores]
    yield BarTable(
        "The models on those rows. A weight is the mean over all series and steps ahead",
        ["", "Error", "Weight"],
        [*rows, ["Their blend", amount(held_out.mae), ""]],
        [*(one.mae for one in scores), held_out.mae],
    )


def provenance_section(outputs: PipelineOutputs) -> Iterator[Block]:
    facts = {
        "Table": outputs.settings.data.path,
        "Hash of its values": outputs.forecast.facts["data_hash"],
        "Model": outputs.forecast.facts["model_id"],
        "Code": f"ridecast {release()}, source {source_hash()[:12]}",
    }
    yield Bullets(list(facts.items()))
    yield Text("With that table, that code and the settings below, this makes the same page:")
    yield Text("ridecast repro --force report", "pre")
    yield Group([Text(SETTINGS), Text(outputs.config, "pre")], "All settings")
