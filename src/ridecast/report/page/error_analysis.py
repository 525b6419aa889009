"""Where the backtest's errors lie."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ridecast.features.calendar import WEEKDAYS
from ridecast.forecasting.calibration import WITH_FUTURE, WITHOUT_FUTURE
from ridecast.report.deliver import forecaster_names
from ridecast.report.page.blocks import Block, Group, Heatmap, Table, Text
from ridecast.report.page.charts import Chart, Trace
from ridecast.report.page.pipeline_outputs import Evidence
from ridecast.report.page.words import amount, lasting, named, signed
from ridecast.report.page.worst_days import worst_days
from ridecast.series.grid import DAY
from ridecast.series.rows import TARGET

MOST_COVARIATES, MOST_GROUPS, MOST_SERIES = 3, 6, 10
NAIVE = "seasonal_naive"


def failures(evidence: Evidence) -> Iterator[Block]:
    error = amount(evidence.scored["error"].mean())
    yield Text(f"This section is about the backtest{evidence.as_observed}. Its error is {error}.")
    if evidence.panel.grid.step < DAY:
        yield from _by_hour_and_weekday(evidence.scored)
    if evidence.panel.horizon > 1:
        yield _by_lead(evidence)
    yield Group([*_by_kind_of_day(evidence), *_by_covariates(evidence)])
    if len(evidence.panel.series) > 1:
        yield from _by_series(evidence)
    yield from worst_days(evidence)


def _by_hour_and_weekday(rows: pd.DataFrame) -> list[Block]:
    times = rows["time"].dt
    errors = rows["error"].groupby([times.day_of_week.rename("day"), times.hour]).mean()
    (weekday, hour), worst = errors.index[int(errors.argmax())], errors.max()
    text = f"It is largest on {WEEKDAYS[weekday]}s at {hour:02}:00, at {amount(worst)}."
    grid = errors.round(0 if worst >= 20 else 2).unstack()
    cells = {
        WEEKDAYS[at][:3]: [(amount(v), np.nan_to_num(v / (worst or 1))) for v in values]
        for at, values in zip(grid.index, grid.to_numpy(), strict=True)
    }
    title = "Error by weekday and hour. Darker is larger"
    return [Text(text), Heatmap(title, [str(hour) for hour in grid.columns], cells)]


def _by_lead(evidence: Evidence) -> Chart:
    styles = {WITH_FUTURE: "forecast", WITHOUT_FUTURE: "other", NAIVE: "baseline"}
    traces = [
        Trace(name, styles[key], evidence.by("lead", key)["mae"].rename(int))
        for key, name in forecaster_names(evidence.backtest).items()
        if key in styles
    ]
    grid = evidence.panel.grid
    x_title = f"steps of {lasting(grid.step)} ahead"
    if grid.step < DAY and not evidence.panel.horizon * grid.step % DAY:
        x_title += "; each falls on one time of day"
    return Chart.of("Error by lead", traces, x_title)


def _by_kind_of_day(evidence: Evidence) -> Iterator[Table]:
    if evidence.panel.grid.step == DAY:
        yield _beside_last_week(evidence, "weekday", "By weekday")
    if len(evidence.by("holiday", WITH_FUTURE)) > 1:
        yield _beside_last_week(evidence, "holiday", "On holidays")


def _by_series(evidence: Evidence) -> list[Block]:
    own, naive = (evidence.by("series", key)["mae"] for key in (WITH_FUTURE, NAIVE))
    worst = list(own.nlargest(MOST_SERIES).index)
    text = f"It beats last week's value in {(own < naive).sum():,} of {len(own):,} series."
    if len(own) > MOST_SERIES:
        sums = own * evidence.by("series", WITH_FUTURE)["rows"]
        text += f" Those below have {sums[worst].sum() / (sums.sum() or 1):.0%} of all the error."
    return [Text(text), _beside_last_week(evidence, "series", "By series", worst)]


def _beside_last_week(
    evidence: Evidence, group: str, title: str, which: list[str] | None = None
) -> Table:
    own, naive = (evidence.by(group, key) for key in (WITH_FUTURE, NAIVE))
    own = own.loc[which or own.index]
    rows = [
        [name, amount(row["mae"]), amount(naive["mae"][name]), signed(row["bias"])]
        for name, row in zip(own.index, own.to_dict("records"), strict=True)
    ]
    return Table(title, ["", "Error", "Last week's", "Bias"], rows, list(own["mae"]))


def _by_covariates(evidence: Evidence) -> Iterator[Table]:
    rows, table = evidence.scored, evidence.panel.rows
    known = evidence.settings.data.known
    names = [name for name in evidence.drivers.shuffled_mae if name != TARGET]
    names.sort(key=lambda name: (name not in known, table[name].nunique() <= 2))  # weather first
    places = pd.MultiIndex.from_frame(rows[["series", "time"]])
    for name in names[:MOST_COVARIATES]:
        groups = rows.groupby(_grouped(table[name].reindex(places).set_axis(rows.index)))
        means = groups[["error", "bias"]].mean().assign(rows=groups.size())
        means = means[means["rows"].rank(method="first", ascending=False) <= MOST_GROUPS]
        if len(means) > 1:
            cells = [
                [str(label), amount(error), signed(bias), f"{count:,}"]
                for label, error, bias, count in means.itertuples()
            ]
            yield Table(
                f"By {named(name)}", ["", "Error", "Bias", "Values"], cells, list(means["error"])
            )


def _grouped(values: pd.Series) -> pd.Series:
    """A number in quarters. A lowest value that most rows have, as no rain, is its own group."""
    if not pd.api.types.is_numeric_dtype(values):
        return values
    if values.nunique() <= MOST_GROUPS:
        return values.astype("category").cat.rename_categories("{:.10g}".format)
    is_floor = (values == values.min()) & (values.median() == values.min())
    ranks = values.mask(is_floor).rank(method="min", pct=True).fillna(0).where(values.notna())
    groups = pd.Series(np.ceil(4 * ranks))
    ends = values.groupby(groups).agg(["min", "max"])
    labels = {
        group: " to ".join(dict.fromkeys(f"{end:.10g}" for end in np.round([low, high], 4)))
        for group, low, high in ends.itertuples()
    }
    return pd.Series(pd.Categorical(groups.map(labels), pd.unique(pd.Series(labels))), values.index)
