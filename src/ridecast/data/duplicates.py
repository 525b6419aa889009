"""Rows with the same series and time become one, or are refused."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from ridecast.base.data_settings import DataSettings
from ridecast.base.errors import RidecastError
from ridecast.data.clock import are_dates, possible_zones
from ridecast.data.findings import Finding, counted, option
from ridecast.data.partial_steps import without_short_sums
from ridecast.data.reading.cells import Cells
from ridecast.data.table import PARTIAL, REPEAT, TARGET, TIME, advances, in_order

SAME_EXPORT = 0.9  # of the later rows at shared times. Two counters agree far less often
MOST_REPEATED_TIMES = 10_000  # of the hours that clocks repeat, in all of a table's years


def without_duplicates(
    rows: pd.DataFrame, cells: Cells, settings: DataSettings, findings: list[Finding]
) -> pd.DataFrame:
    """In order. No rule but that of the repeated hour depends on the order of the file."""
    rows = in_order(rows)
    if (is_first := _is_first(rows)).all():
        return rows
    if settings.rule == "agree" and len(second := _second_passes(rows, settings, cells)):
        text = f"Took {counted(len(second), 'row')} for the second pass through an hour that "
        text += f"clocks repeat, first {cells.place(rows.index[second[0]])}."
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
        first = cells.place(rows.index[int(is_first.argmin())])
        text = f"Merged {counted(count, 'row')} into others of the same time {how}, first {first}."
        findings += [Finding("duplicates", count, text)]
    steps = rows[is_first].assign(**{name: column.array for name, column in merged.items()})
    if settings.rule == "sum" and not settings.fills_zeros:
        return without_short_sums(steps, counts.to_numpy(), settings, findings)
    return steps


def without_overlap(rows: pd.DataFrame, cells: Cells, findings: list[Finding]) -> pd.DataFrame:
    """Where two exports cover the same time with the same rows, a sum takes those once."""
    sheets = pd.Series(cells.sheet_at(rows.index.to_numpy()), rows.index)
    at_time = sheets.groupby(rows[TIME])
    first = at_time.transform("min")
    text = cells.rows(np.sort(rows.index[first < at_time.transform("max")])).fillna("")
    # The nth of some rows that are alike within a file matches only the nth in another.
    nth = text.groupby([sheets[text.index], *(column for _, column in text.items())]).cumcount()
    again = text.index[text.assign(**{" nth": nth}).duplicated()]
    if again.empty or len(again) < SAME_EXPORT * (sheets > first).sum():
        return rows
    note = f"Left out {counted(len(again), 'row')} that an earlier file has too, first "
    findings += [Finding("duplicates", len(again), f"{note}{cells.place(again[0])}.")]
    return rows.drop(again)


def _without_outdated(
    rows: pd.DataFrame, groups: np.ndarray, settings: DataSettings
) -> pd.DataFrame:
    """A row without a target held forecast covariates. Beside one with a target, they are void."""
    if not (settings.covariates and (is_blank := rows[TARGET].isna().to_numpy()).any()):
        return rows
    is_outdated = is_blank & (np.bincount(groups, ~is_blank) > 0)[groups]
    return rows.assign(**{name: rows[name].mask(is_outdated) for name in settings.covariates})


def _is_first(rows: pd.DataFrame) -> np.ndarray:
    return np.concatenate([[True], advances(rows) > 0])


def _second_passes(rows: pd.DataFrame, settings: DataSettings, cells: Cells) -> np.ndarray:
    """The places of the rows whose target differs from the first. Only clocks may cause that."""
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
    one, two = (cells.place(position) for position in np.sort(rows.index[np.array([other, clash])]))
    advice = f"name the column that tells them apart with {option('series')}, or combine them "
    advice += f"with {option('duplicates')} set to sum or mean"
    if settings.target == (TARGET,):  # tables that `ridecast.read` gave, since joined
        advice = "keep one row of each pair"
    raise RidecastError(
        f"{one} and {two.removeprefix(f'{cells.name}, ')} have the same time, "
        f"{rows[TIME].iloc[clash]}, and different targets "
        f"({counted((~is_explained).sum(), 'such pair')}): {advice}"
    )


def _repeated(times: pd.Series, timezone: str) -> list[datetime]:
    """Those in an hour that the zone repeats or, without one, that the best-fitting zone does."""
    distinct = list(times.drop_duplicates().iloc[:MOST_REPEATED_TIMES].dt.to_pydatetime())
    if not distinct:
        return []
    fitting = (zone for zone in possible_zones(timezone) if _is_repeated(distinct[0], zone))
    found = ([time for time in distinct if _is_repeated(time, zone)] for zone in fitting)
    return max(found, key=len, default=[])


def _is_repeated(time: datetime, zone: ZoneInfo) -> bool:
    """Also at that hour's end, by which some tables name it."""
    moments = (time.replace(tzinfo=zone) - timedelta(seconds=back) for back in (0, 1))
    return any(moment.timestamp() < moment.replace(fold=1).timestamp() for moment in moments)
