"""The section "Where it fails": the backtest's errors by group, and its worst days."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ridecast.features.calendar import WEEKDAYS, Calendar
from ridecast.forecasting.calibration import WITH_FUTURE, WITHOUT_FUTURE
from ridecast.models.metrics import Errors
from ridecast.report.deliver import forecaster_names
from ridecast.report.page.blocks import BarTable, Block, Bullets, Group, Heatmap, Text
from ridecast.report.page.charts import Chart, Trace, line_chart
from ridecast.report.page.pipeline_outputs import PipelineOutputs
from ridecast.report.page.words import amount, capitalised, day, day_and_time, in_quotes, signed
from ridecast.series.grid import DAY
from ridecast.series.rows import TARGET, times_of
from ridecast.settings.errors import counted

MOST_COVARIATES, MOST_GROUPS, MOST_SERIES = 3, 6, 10  # in the tables of errors
WORST_DAYS, MOST_REMARKS = 5, 2
RECENT_DAYS = 28  # a bad day's covariates are compared with so many days before it
TAIL = 0.1  # a number is unusual in the lowest or highest such share of the recent days
# A category is unusual if it fills this share of a day, and that is so many times its recent share.
LEAST_SHARE, LEAST_RATIO = 0.25, 3
NEAR_HOLIDAY = {0: "It was", 1: "It came before", -1: "It came after"}  # by days until the holiday


def error_section(outputs: PipelineOutputs) -> Iterator[Block]:
    panel, table = outputs.panel, outputs.backtest.table[["series", "time", "actual", "forecast"]]
    rows = outputs.without_total(table).dropna().reset_index(drop=True)
    error = amount(_errors(rows).mae)
    yield Text(f"This section is about the backtest{outputs.covariate_note}. Its error is {error}.")
    if panel.grid.is_subdaily:
        yield from _by_weekday_and_hour(rows)
    if panel.horizon > 1:
        yield _by_lead(outputs)
    tables = [_beside_baseline(outputs, "weekday", "By weekday")] if panel.grid.is_daily else []
    if len(outputs.breakdown("holiday")) > 1:
        tables += [_beside_baseline(outputs, "holiday", "On holidays")]
    yield Group([*tables, *_by_covariates(outputs, rows)])
    if len(panel.series) > 1:
        yield from _by_series(outputs)
    yield from _worst_days(outputs, rows)


def _errors(rows: pd.DataFrame) -> Errors:
    return Errors(rows["actual"].to_numpy(), rows["forecast"].to_numpy())


def _summed(scores: pd.DataFrame) -> pd.Series:
    """Return each group's sum of absolute errors."""
    return scores["mae"] * scores["rows"]


def _by_weekday_and_hour(rows: pd.DataFrame) -> Iterator[Block]:
    times = rows["time"].dt
    mae = _errors(rows).scores_by([times.day_of_week.rename("day"), times.hour], "mae")["mae"]
    (weekday, hour), worst = mae.index[int(mae.argmax())], mae.max()
    yield Text(f"It is largest on {WEEKDAYS[weekday]}s at {hour:02}:00, at {amount(worst)}.")
    table = mae.round(0 if worst >= 20 else 2).unstack()
    cells = {
        WEEKDAYS[at][:3]: [(amount(v), np.nan_to_num(v / (worst or 1))) for v in values]
        for at, *values in table.itertuples()
    }
    yield Heatmap("Error by weekday and hour. Darker is larger", list(map(str, table)), cells)


def _by_lead(outputs: PipelineOutputs) -> Chart:
    styles = {WITH_FUTURE: "forecast", WITHOUT_FUTURE: "other", outputs.baseline: "baseline"}
    traces = [
        Trace(outputs.breakdown("lead", key)["mae"].rename(int), styles[key], name)
        for key, name in forecaster_names(outputs.backtest).items()
        if key in styles
    ]
    grid = outputs.panel.grid
    x_title = f"steps of {grid.in_words(1)} ahead"
    if grid.is_subdaily and grid.time(outputs.panel.horizon).time() == grid.time(0).time():
        x_title += "; each falls on one time of day"
    return line_chart("Error by lead", *traces, x_title=x_title)


def _by_series(outputs: PipelineOutputs) -> Iterator[Block]:
    own, baseline = outputs.breakdown("series"), outputs.breakdown("series", outputs.baseline)
    worst, wins = list(own["mae"].nlargest(MOST_SERIES).index), own["mae"] < baseline["mae"]
    text = f"It beats {outputs.baseline_title} in {wins.sum():,} of {len(own):,} series."
    if len(sums := _summed(own)) > MOST_SERIES:
        text += f" Those below have {sums[worst].sum() / (sums.sum() or 1):.0%} of all the error."
    yield Text(text)
    yield _beside_baseline(outputs, "series", "By series", *worst)


def _beside_baseline(outputs: PipelineOutputs, by: str, title: str, *only: str) -> BarTable:
    """Tabulate the errors of the model and the baseline, in all groups or `only` in some."""
    own, other = outputs.breakdown(by), outputs.breakdown(by, outputs.baseline)["mae"]
    own = own.loc[list(only or own.index), ["mae", "bias"]]
    cells = [[k, amount(mae), amount(other[k]), signed(bias)] for k, mae, bias in own.itertuples()]
    header = ["", "Error", capitalised(outputs.baseline_label), "Bias"]
    return BarTable(title, header, cells, list(own["mae"]))


def _by_covariates(outputs: PipelineOutputs, rows: pd.DataFrame) -> Iterator[BarTable]:
    table, known = outputs.panel.rows, outputs.settings.data.known
    names = [name for name in outputs.drivers.shuffled_mae if name != TARGET]
    names.sort(key=lambda name: (name not in known, table[name].nunique() <= 2))  # weather first
    places = pd.MultiIndex.from_frame(rows[["series", "time"]])
    for name in names[:MOST_COVARIATES]:
        groups = _binned(table[name].reindex(places).set_axis(rows.index))
        scores = _errors(rows).scores_by(groups, "mae", "bias")
        scores = scores[scores["rows"].rank(method="first", ascending=False) <= MOST_GROUPS]
        if len(scores) > 1:
            cells = [
                [str(label), amount(mae), signed(bias), f"{count:,}"]
                for label, count, mae, bias in scores.itertuples()
            ]
            header = ["", "Error", "Bias", "Values"]
            yield BarTable(f"By {in_quotes(name)}", header, cells, list(scores["mae"]))


def _binned(values: pd.Series) -> pd.Series:
    """Label numbers by quartile. A minimum that most rows have, such as no rain, is its own bin."""
    if not pd.api.types.is_numeric_dtype(values):
        return values
    if values.nunique() <= MOST_GROUPS:
        return values.astype("category").cat.rename_categories("{:.10g}".format)
    is_floor = (values == values.min()) & (values.median() == values.min())
    ranks = values.mask(is_floor).rank(method="min", pct=True).fillna(0).where(values.notna())
    groups = pd.Series(np.ceil(4 * ranks))
    labels = {
        group: " to ".join(dict.fromkeys(f"{end:.10g}" for end in np.round(ends, 4)))
        for group, *ends in values.groupby(groups).agg(["min", "max"]).itertuples()
    }
    return pd.Series(pd.Categorical(groups.map(labels), pd.unique(pd.Series(labels))), values.index)


def _worst_days(outputs: PipelineOutputs, rows: pd.DataFrame) -> Iterator[Block]:
    """List the dates with the largest total error, noting holidays and unusual covariates."""
    dates = rows["time"].dt.normalize()
    by_date = _errors(rows).scores_by(dates, "mae")
    sums, usual_rows = _summed(by_date), by_date["rows"].median()
    worst = sums[sums > 0].nlargest(WORST_DAYS)
    if worst.empty:
        return
    holidays, items = Calendar.of(outputs.panel, outputs.settings.data.country).holidays, []
    grid = outputs.panel.grid
    for date in pd.DatetimeIndex(worst.index):
        own = rows[dates == date]
        remarks = [
            f"{text} the public holiday {in_quotes(holidays[near])}."
            for offset, text in NEAR_HOLIDAY.items()
            if (near := (date + offset * DAY).date()) in holidays and not grid.months
        ][:1]
        remarks += list(_unusual_covariates(outputs, date))[:MOST_REMARKS]
        if len(own) < 0.75 * usual_rows:
            remarks += [f"It has only {len(own):,} of the usual {usual_rows:,.0f} values."]
        remarks = remarks or ["Nothing in the table sets it apart."]
        items += [
            (
                day_and_time(date, grid) if grid.months else day(date),
                " ".join([_describe_error(own), *remarks]),
            )
        ]
    share = worst.sum() / sums.sum()
    yield Text("The worst periods" if grid.months else "The worst days", "h3")
    yield Text(f"Of {counted(len(sums), 'date')}, these have {share:.0%} of all the error.")
    yield Bullets(items)


def _describe_error(rows: pd.DataFrame) -> str:
    text = f"The forecast averaged {amount(rows['forecast'].mean())} and the actual "
    text += f"{amount(rows['actual'].mean())}, with an error of {amount(_errors(rows).mae)}."
    sums = _summed(_errors(rows).scores_by(rows["series"].to_numpy(), "mae"))
    if len(sums) > 1 and (share := sums.max() / sums.sum()) > max(0.5, 1.5 / len(sums)):
        text += f" {sums.idxmax()} has {share:.0%} of it."
    return text


def _unusual_covariates(outputs: PipelineOutputs, date: pd.Timestamp) -> Iterator[str]:
    """Describe how a date's covariates differ from recent days', the most important first."""
    panel, data, times = outputs.panel, outputs.settings.data, times_of(outputs.panel.rows)
    start = panel.grid.starting_at(date).by_day().time(-RECENT_DAYS)
    rows = panel.rows[(times >= start) & (times < date + DAY)]
    days = times_of(rows).normalize()
    for name in dict.fromkeys([*outputs.drivers.shuffled_mae, *data.covariates]):
        column, title = rows[name], in_quotes(name)
        if name in data.numbers and column.nunique() > 2:
            means = column.groupby(days).mean()
            own, recent = means.get(date, np.nan), means[means.index < date].dropna()
            if own < recent.quantile(TAIL) or own > recent.quantile(1 - TAIL):
                yield f"{title} averaged {amount(own)}, against {amount(recent.median())} of late."
        elif name in data.covariates:
            for level, share in column[days == date].value_counts(normalize=True).items():
                usual = (column[days < date].dropna() == level).mean()
                if share >= LEAST_SHARE and share > LEAST_RATIO * usual:
                    text = f"{title} was {in_quotes(level)} for {share:.0%} of it"
                    yield f"{text}, against {usual:.0%} of late."
