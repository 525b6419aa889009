"""The offsets from UTC of times whose zone is named in a header, a row of units or each cell."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ridecast.ingest.cells import Cells
from ridecast.ingest.values.times import Times, no_offsets
from ridecast.ingest.values.zones import Zone, abbreviated_zone, has_abbreviation, stated_zone
from ridecast.series.grid import Grid
from ridecast.series.timezones import are_dates, is_repeated_hour, localise
from ridecast.settings.errors import RidecastError, option


def stated_offsets(cells: Cells, names: Sequence[str], times: Times) -> pd.Series:
    """Return the offsets by which to convert these columns' times to the options' time zone.

    A cell's own offset or zone comes before its header's. An offset is NaN where the time needs
    no conversion: it is on the local clock already, or it is a date, which is the same anywhere.
    """
    clock, offset = times
    if _are_days(cells, names, times):
        return no_offsets(clock.index)
    if len(names) > 1 and offset.notna().any():  # a local midnight's offset may not last the day
        offset = offset.mask(offset == _offsets_in(cells.options.timezone, clock.dt.normalize()))
    for column in names:
        if (written := cells.zone_names(column)) is not None:
            for name, some in clock[offset.isna()].dropna().groupby(written):
                offset = offset.fillna(_of_cells(cells, column, str(name), some))
    if (zone := _header_zone(cells, names, clock)) and offset.isna().any():
        offset = offset.fillna(_of_header(cells, zone, clock))
    return offset


def _are_days(cells: Cells, names: Sequence[str], times: Times) -> bool:
    if not are_dates(times.clock):
        return False
    if times.clock.min() < times.clock.max():
        return True
    # One midnight, as in the future rows of a single step, may as well be an hour.
    if cells.options.step:
        return not Grid.of(cells.options.step).is_subdaily
    has_clock = cells.column(names[0]).iloc[:100].astype("str").str.contains(":").any()
    return len(names) in (1, 3) and not has_clock and bool(times.offset.isna().all())


def _header_zone(cells: Cells, names: Sequence[str], clock: pd.Series) -> Zone | None:
    """Find the zone in the hour's header, or else the date's, or else in a row of units."""
    titles = list(reversed(names))
    if pd.isna(clock.iloc[0]):
        titles += [*cells.at(name, np.array([0])).dropna() for name in titles]
    zones = (stated_zone(title, cells.options.timezone) for title in titles)
    return next(filter(None, zones), None)


def _of_header(cells: Cells, zone: Zone, clock: pd.Series) -> pd.Series | float:
    """Return the UTC offsets for a zone named in a header, where CET includes summer time."""
    if zone.place:
        return _of_place(cells, zone, clock)
    if zone.offset is None:
        raise _unclear(cells.name, f"the header's {zone.name!r} is the name of several zones")
    return zone.offset


def _of_place(cells: Cells, zone: Zone, clock: pd.Series) -> pd.Series:
    offsets = _offsets_in(zone.place, clock)
    is_local = offsets.equals(_offsets_in(cells.options.timezone, clock))
    skipped = clock.index[offsets.isna() & clock.notna()]
    if len(skipped) and (zone.offset is not None or not is_local):
        raise _unclear(
            cells.place(int(skipped[0])),
            f"clocks on {zone.name} ({zone.place}) skip {clock[skipped[0]]} for summer time",
        )
    if is_local:
        return no_offsets(clock.index)
    return _offsets_in(zone.place, clock, _second_passes(cells, clock, zone.place))


def _of_cells(cells: Cells, column: str, name: str, clock: pd.Series) -> pd.Series:
    """Return the UTC offsets for a zone named in the cells, where CET is always UTC+1."""
    timezone, name = cells.options.timezone, name.upper()
    zone = abbreviated_zone(name, timezone)
    if not (zone or has_abbreviation(timezone)):
        return no_offsets(clock.index)  # such as SGT in Asia/Singapore
    if not zone or (zone.offset is None and not zone.place):
        place = f"{cells.place(clock.index[0])}, column {column!r}"
        raise _unclear(place, f"{name!r} does not name one time zone for certain")
    if zone.offset is None:
        return _of_place(cells, zone, clock)
    if zone.place:
        first, second = (_offsets_in(zone.place, clock, is_second) for is_second in (False, True))
        is_out_of_season = (first != zone.offset) & (second != zone.offset)
        # A time that the place's clocks skip proves that the offset is kept all year.
        if is_out_of_season.any() and first.notna().all():
            raise _unclear(
                f"{cells.place(clock.index[is_out_of_season][0])}, column {column!r}",
                f"clocks in {zone.place} were not on {name} then, so the time may be on those "
                f"clocks or on {name} all year",
            )
    return pd.Series(zone.offset, clock.index, float)


def _offsets_in(place: str, clock: pd.Series, is_second: pd.Series | bool = False) -> pd.Series:
    """Return the UTC offset of zone `place` at each local time, or NaN if clocks skip it."""
    ahead = clock - localise(clock, place, is_second).dt.tz_convert(None)
    return pd.Series(ahead.dt.total_seconds())


def _second_passes(cells: Cells, clock: pd.Series, place: str) -> pd.Series:
    """Flag each series' second occurrence of a time in the hour when clocks go back."""
    twice = clock[is_repeated_hour(clock, place)]
    is_rising = clock[clock.first_valid_index()] <= clock[clock.last_valid_index()]
    series = [cells.levels(name)[twice.index] for name in cells.options.series if cells.has(name)]
    nth = twice.groupby([twice, *series], dropna=False).cumcount(ascending=is_rising)
    return (nth % 2 == 1).reindex(clock.index, fill_value=False)


def _unclear(place: str, cause: str) -> RidecastError:
    return RidecastError(
        f"{place}: {cause}. Write the offset instead, such as UTC+1, or leave "
        f"{option('timezone')} unset to take the times as they are written"
    )
