"""Merging rows that have the same series and step, or refusing them if they conflict."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from ridecast.series.checks.partial_steps import without_short_sums
from ridecast.series.grid import Grid
from ridecast.series.rows import (
    PARTIAL,
    REPEAT,
    SERIES,
    TARGET,
    TIME,
    Finding,
    Source,
    advances,
    in_order,
)
from ridecast.series.steps import are_whole_steps
from ridecast.series.timezones import are_dates, possible_zones
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import RidecastError, counted, option

MOST_REPEATED_TIMES = 10_000  # of the hours that clocks repeat, in all of a table's years


def one_row_a_step(
    rows: pd.DataFrame, source: Source, settings: DataSettings, findings: list[Finding]
) -> pd.DataFrame:
    """Return sorted rows, one for each series and step, by aggregating or merging duplicates."""
    if settings.is_gathered:
        rows = _gathered(rows, Grid.of(settings.step))
    partial = [PARTIAL] if PARTIAL in rows else []
    rows = in_order(rows[[SERIES, TIME, TARGET, REPEAT, *settings.covariates, *partial]])
    if (is_first := _is_first(rows)).all():
        return rows
    if settings.rule == "agree" and len(second := _second_passes(rows, settings, source)):
        text = f"Took {counted(len(second), 'row')} for the second pass through an hour that "
        text += f"clocks repeat, first {source.place(rows.index[second[0]])}."
        findings += [Finding("repeated_hour", len(second), text)]
        is_second = np.bincount(second, minlength=len(rows)).astype(bool)
        rows = in_order(rows.assign(**{REPEAT: rows[REPEAT] | is_second}))
        is_first = _is_first(rows)

    groups = _without_outdated(rows, is_first.cumsum(), settings).groupby(is_first.cumsum())
    targets = groups[TARGET]
    combined = targets.agg("min" if settings.rule == "agree" else settings.rule)
    merged = {TARGET: combined.where(has_target := (counts := targets.count()) > 0)}
    if PARTIAL in rows:
        merged[PARTIAL] = groups[PARTIAL].any() & ~has_target
    merged |= {name: groups[name].mean() for name in settings.numbers}
    merged |= {name: groups[name].min() for name in settings.categories}
    if (count := int((~is_first).sum())) and not settings.count_rows:
        how = "and target" if settings.rule == "agree" else f"by their {settings.rule}"
        first = source.place(rows.index[int(is_first.argmin())])
        text = f"Merged {counted(count, 'row')} into others of the same time {how}, first {first}."
        findings += [Finding("duplicates", count, text)]
    steps = rows[is_first].assign(**{name: column.array for name, column in merged.items()})
    if settings.rule == "sum" and not settings.fills_zeros:
        return without_short_sums(steps, counts.to_numpy(), settings, findings)
    return steps


def _gathered(rows: pd.DataFrame, grid: Grid) -> pd.DataFrame:
    """Floor each row's time to its step, unless all times are already whole steps apart."""
    if are_whole_steps(rows[TIME], grid):
        return rows
    repeat = rows[REPEAT] & grid.is_hourly_or_finer
    return rows.assign(**{TIME: grid.times(grid.floor(rows[TIME]))}, **{REPEAT: repeat})


def _without_outdated(
    rows: pd.DataFrame, groups: np.ndarray, settings: DataSettings
) -> pd.DataFrame:
    """Blank the covariates of a row without a target if another row of its step has one."""
    if not (settings.covariates and (is_blank := rows[TARGET].isna().to_numpy()).any()):
        return rows
    is_outdated = is_blank & (np.bincount(groups, ~is_blank) > 0)[groups]
    return rows.assign(**{name: rows[name].mask(is_outdated) for name in settings.covariates})


def _is_first(rows: pd.DataFrame) -> np.ndarray:
    return np.concatenate([[True], advances(rows) > 0])


def _second_passes(rows: pd.DataFrame, settings: DataSettings, source: Source) -> np.ndarray:
    """Find the duplicate times caused by clocks going back. Refuse other conflicting targets."""
    groups = _is_first(rows).cumsum()
    targets = pd.Series(rows[TARGET].to_numpy())
    first = targets.groupby(groups).transform("first")
    places = np.flatnonzero(targets.notna() & (targets != first))
    others, times = targets.iloc[places], rows[TIME].iloc[places]
    is_third = (others != others.groupby(groups[places]).transform("first")).to_numpy()
    is_explained = ~is_third & ~rows[REPEAT].to_numpy()[places] & (not are_dates(rows[TIME]))
    is_explained &= times.isin(_repeated(times, settings.timezone)).to_numpy()
    if is_explained.all():
        return places

    clash = places[is_explained.argmin()]
    other = np.flatnonzero((groups == groups[clash]) & (targets == first[clash]))[0]
    one, two = map(source.place, sorted(rows.index[np.array([other, clash])]))
    advice = f"name the column that tells them apart with {option('series')}, or combine them "
    advice += f"with {option('duplicates')} set to sum or mean"
    if settings.target == (TARGET,):  # tables that `ridecast.read` gave, since joined
        advice = "keep one row of each pair"
    cause = f"{one} and {two.removeprefix(f'{source.name}, ')} have the same time, "
    cause += f"{rows[TIME].iloc[clash]}, and different targets"
    raise RidecastError(f"{cause} ({counted((~is_explained).sum(), 'such pair')}): {advice}")


def _repeated(times: pd.Series, timezone: str) -> list[datetime]:
    """Return the times that occur twice as clocks go back, in `timezone` or the best fit."""
    distinct = list(times.drop_duplicates().iloc[:MOST_REPEATED_TIMES].dt.to_pydatetime())
    if not distinct:
        return []
    fitting = (zone for zone in possible_zones(timezone) if _is_repeated(distinct[0], zone))
    found = ([time for time in distinct if _is_repeated(time, zone)] for zone in fitting)
    return max(found, key=len, default=[])


def _is_repeated(time: datetime, zone: ZoneInfo) -> bool:
    """Whether a time is within, or at the end of, the hour repeated when clocks go back."""
    moments = (time.replace(tzinfo=zone) - timedelta(seconds=back) for back in (0, 1))
    return any(moment.timestamp() < moment.replace(fold=1).timestamp() for moment in moments)
