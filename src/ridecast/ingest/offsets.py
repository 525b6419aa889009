"""The offsets from UTC of times whose zone is named in their cells or elsewhere in the file."""

from collections.abc import Sequence
from itertools import pairwise
from typing import cast

import numpy as np
import pandas as pd

from ridecast.ingest.cells import Cells
from ridecast.ingest.values.text import distinct_text, words
from ridecast.ingest.values.times import Times, no_offsets
from ridecast.ingest.values.zone_notes import (
    CLEAR_ZONE,
    LOCAL_CLOCK,
    Note,
    label_owner,
    zone_of_value,
    zones_in_titles,
)
from ridecast.ingest.values.zones import (
    LOCAL,
    Zone,
    abbreviated_zone,
    has_abbreviation,
    standard_offset,
    stated_zone,
)
from ridecast.series.grid import Grid
from ridecast.series.rows import TIME, Finding
from ridecast.series.timezones import are_dates, is_repeated_hour, localise
from ridecast.settings.errors import RidecastError, counted, option, quoted


def stated_offsets(
    cells: Cells, names: Sequence[str], times: Times, findings: list[Finding]
) -> pd.Series:
    """Return the offsets by which to convert these columns' times to the options' time zone.

    A cell's own offset or zone comes first, then its header's, a title's, and a zone column's. An
    offset is NaN where the time needs no conversion: it is on the local clock already, or it is
    a date, which is the same anywhere.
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
    elif not _are_local(names):
        offset = _with_noted_zones(cells, names, times._replace(offset=offset), findings)
    return offset


def zone_column(cells: Cells, names: Sequence[str]) -> str:
    """Find the column, such as `timezone`, that may give the zone of the times in `names`."""
    if not cells.options.timezone or _are_local(names):
        return ""
    owners = {name: label_owner(name) for name in cells.readable if name not in names}
    found = [name for name, owner in owners.items() if owner is not None]
    # Under a name such as `zone`, only the values tell a time zone from a fare zone.
    vague = [name for name in owners if words(name) in (["zone"], ["offset"])]
    found += [name for name in vague if cells.sample(name).str.match(CLEAR_ZONE).mean() > 0.9]
    found = [name for name in found if not cells.sample(name).empty]
    return min(found, key=lambda name: _is_of_another(name, names), default="")


def _are_local(names: Sequence[str]) -> bool:
    """Whether the header says that the times are local, or they are those of a Table."""
    return TIME in names or any(map(LOCAL.search, names))


def _is_of_another(column: str, names: Sequence[str]) -> bool:
    """Whether a zone column is named after something other than the time, as `user_tz` is."""
    return bool((label_owner(column) or set()) - {*words(name) for name in names})


def _with_noted_zones(
    cells: Cells, names: Sequence[str], times: Times, findings: list[Finding]
) -> pd.Series:
    """Fill in the offsets that each file's title lines give or, without those, a zone column."""
    (clock, offset), column = times, zone_column(cells, names)
    for sheet, (start, stop) in zip(cells.sheets, pairwise(cells.starts), strict=True):
        notes = list(zones_in_titles(sheet.titles, cells.options.timezone))
        has_column = column and sheet.find(column) is not None
        if not (notes or has_column):
            continue
        if (own := clock.iloc[start:stop][offset.iloc[start:stop].isna()].dropna()).empty:
            continue
        if notes:
            found, where = _of_titles(cells, sheet.name, notes, own, names[-1]), "a title line"
        else:
            found, where = _of_column(cells, column, own, names), f"the column {column!r}"
        if count := int(_is_shifted(cells, own, found).sum()):
            text = f"{sheet.name}: converted {counted(count, 'time')} to {cells.options.timezone} "
            findings += [Finding("zone", count, f"{text}from the zone that {where} names.")]
        offset = offset.fillna(found)
    return offset


def _of_titles(
    cells: Cells, file: str, notes: list[Note], clock: pd.Series, time: str
) -> pd.Series:
    """Return the offsets that a file's titles give. Refuse titles that differ or only hint."""
    notes = [note for note in notes if note.is_clear] or notes
    readings = []
    for text, zone, is_clear in notes:
        if not _is_known(zone):
            raise _unsettled(file, f"the title {text!r} names no zone for certain", time)
        readings += [offsets := _of_zone(cells, zone, clock)]
        if not is_clear and _is_shifted(cells, clock, offsets).any():
            raise _unsettled(file, f"the title {text!r} may or may not be about the times", time)
    # Of `Europe/Berlin` and its abbreviation on the day of the export, the place says more.
    places = [at for at, note in enumerate(notes) if "/" in note.zone.name and note.zone.place]
    first = places[0] if places else 0
    local = _offsets_in(cells.options.timezone, clock)
    for other in readings:
        is_same = other.fillna(local).eq(readings[first].fillna(local)) | local.isna()
        if not (is_same.any() if places else is_same.all()):
            zones = quoted(dict.fromkeys(note.zone.name for note in notes))
            raise _unsettled(file, f"the titles name several time zones, {zones}", time)
    return readings[first]


def _of_column(cells: Cells, column: str, clock: pd.Series, names: Sequence[str]) -> pd.Series:
    """Return the offsets that a zone column gives. Refuse one that may only describe a place."""
    codes, distinct = distinct_text(cells.column(column).iloc[clock.index])
    zones = [zone_of_value(text, cells.options.timezone) for text in distinct]
    offsets = pd.Series(np.nan, clock.index)
    for code, some in clock.groupby(codes):
        zone, place = zones[cast(int, code)], f"{cells.place(some.index[0])}, column {column!r}"
        if not _is_known(zone):
            raise _unsettled(place, f"{zone.name!r} names no zone for certain", names[-1])
        if len(zones) > 1 and zone.name.isalpha() and zone.offset is not None:  # CET beside CEST
            offsets[some.index] = _of_cells(cells, column, zone.name, some)
        else:
            offsets[some.index] = _of_zone(cells, zone, some)
    if not (is_shifted := _is_shifted(cells, clock, offsets)).any():
        return offsets
    first = int(is_shifted.argmax())
    place, zone = f"{cells.place(clock.index[first])}, column {column!r}", zones[codes[first]]
    places = {one.place for one in zones if one.offset is None and one.place}
    if len(places) > 1 or _is_of_another(column, names) or column in cells.options.series:
        cause = f"{zone.name!r} may be the zone of the time, or only where the row is from"
        raise _unsettled(place, cause, names[-1])
    if any(not one.name for one in zones):
        raise _unsettled(place, "only some of the rows have a time zone", names[-1])
    local = _offsets_in(cells.options.timezone, clock)
    is_winter_offset = offsets.nunique() == 1 and zone.offset == standard_offset(
        cells.options.timezone
    )
    # A time that the local clocks skip proves that the offset is kept all year.
    if is_winter_offset and zone.offset and local.notna().all():
        cause = f"the time may be at {zone.name} in summer too, or on the local clock"
        raise _unsettled(place, cause, names[-1])
    return offsets


def _is_known(zone: Zone) -> bool:
    return zone.offset is not None or bool(zone.place) or zone.name in ("", LOCAL_CLOCK.name)


def _of_zone(cells: Cells, zone: Zone, clock: pd.Series) -> pd.Series:
    if zone.offset is None and not zone.place:
        return no_offsets(clock.index)
    return pd.Series(_of_header(cells, zone, clock), clock.index, float)


def _is_shifted(cells: Cells, clock: pd.Series, offsets: pd.Series) -> pd.Series:
    """Flag the times that these offsets would change, as the local clock has another."""
    first, second = (_offsets_in(cells.options.timezone, clock, one) for one in (False, True))
    return offsets.notna() & (offsets != first) & (offsets != second)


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


def _unsettled(place: str, cause: str, time: str) -> RidecastError:
    utc, local = f"{time} (UTC)", f"{time} (local)"
    return RidecastError(
        f"{place}: {cause}. Name the zone in the time's header, as in {utc!r}, or write {local!r} "
        "to take the times as they are"
    )
