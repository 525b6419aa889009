"""Converting the columns that the settings name into typed rows, indexed by their position."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ridecast.ingest.cells import Cells
from ridecast.ingest.row_times import on_local_clock, read_times
from ridecast.ingest.values.text import as_categories
from ridecast.nn import Array
from ridecast.series import limits
from ridecast.series.grid import Mask
from ridecast.series.limits import require_at_most
from ridecast.series.rows import REPEAT, SERIES, TARGET, TIME, Finding, series_codes
from ridecast.settings.data import DataSettings
from ridecast.settings.errors import counted, option, quoted, require

KEY_SEPARATOR = " / "  # in the name of a series that has several keys
NO_SERIES = "(blank)"  # as for a trip that starts at no station


def typed_rows(cells: Cells, settings: DataSettings, findings: list[Finding]) -> pd.DataFrame:
    """Return each row's series, local time and covariates. `with_targets` adds the target."""
    cells.require_columns(settings.time + settings.series, everywhere=True)
    cells.require_columns(settings.covariates)
    require_at_most(len(settings.covariates), limits.MAX_COVARIATES, "there are", "covariates")
    times = read_times(cells, settings.time, findings)
    kept = times.clock.notna().to_numpy()
    series = _series(cells, settings, kept, findings)
    clock, repeat = on_local_clock(times, series, settings.timezone, cells.name)
    if not settings.timezone and (count := int(times.offset.count())):
        text = f"Took {counted(count, 'time')} with an offset on the clock that the file shows. "
        findings += [Finding("offsets", count, f"{text}For another, set {option('timezone')}.")]
    columns: dict[str, Any] = {SERIES: series, TIME: clock, REPEAT: repeat}
    columns |= {name: cells.checked_numbers(name, kept) for name in settings.numbers}
    for name in settings.categories:
        columns[name] = levels = cells.levels(name)
        subject = f"{cells.name}: the category {name!r} has"
        require_at_most(len(levels.cat.categories), limits.MAX_LEVELS, subject, "levels")
    rows = pd.DataFrame(columns, copy=False)
    if not kept.all():
        rows = rows[kept].assign(**{SERIES: series[kept].cat.remove_unused_categories()})
    # Reverse a newest-first file, so that an hour that the clock repeats is in its true order.
    return rows[::-1] if rows[TIME].iloc[0] > rows[TIME].iloc[-1] else rows


def with_targets(
    rows: pd.DataFrame, settings: DataSettings, values: Sequence[Array | float]
) -> pd.DataFrame:
    """Add the target to the rows. With several target columns, each becomes its own series."""
    names, targets = rows[SERIES].cat.categories, settings.target
    require_at_most(len(names) * len(targets), limits.MAX_SERIES, "there are", "series")
    if len(targets) == 1:
        return rows.assign(**{TARGET: pd.Series(values[0], rows.index, copy=False)})
    labels = [f"{name}: {one}" if settings.series else one for one in targets for name in names]
    codes = rows[SERIES].cat.codes.to_numpy() + len(names) * np.arange(len(targets))[:, None]
    stacked = pd.concat(rows.assign(**{TARGET: column}) for column in values)
    return stacked.assign(**{SERIES: as_categories(codes.ravel(), pd.Series(labels)).array})


def read_targets(cells: Cells, settings: DataSettings, rows: pd.DataFrame) -> list[Array | float]:
    if settings.count_rows:
        return [1.0]
    # With several target columns, a file may lack some: a counter may have been added later.
    cells.require_columns(settings.target, everywhere=len(settings.target) == 1)
    cause = f"{cells.name} has over {limits.MAX_VALUES:,} values of the target, which is the limit"
    require(len(rows) * len(settings.target) <= limits.MAX_VALUES, cause)
    positions, kept = _positions(rows), np.zeros(len(cells), bool)
    kept[positions] = True
    return [cells.checked_numbers(name, kept)[positions] for name in settings.target]


def read_labels(cells: Cells, columns: dict[str, str], rows: pd.DataFrame) -> pd.DataFrame:
    """Return each series' value in some columns, given as the label's name and the column's."""
    cells.require_columns(list(columns.values()))
    series, names, labels = series_codes(rows), rows[SERIES].cat.categories, {}
    for label, column in columns.items():
        values = cells.names(column)[0].cat
        codes = values.codes.to_numpy()[_positions(rows)]
        # Only a row that differs from the one before it can tell anything new.
        news = np.flatnonzero(np.append(True, (np.diff(codes) != 0) | (np.diff(series) != 0)))
        news, own = news[codes[news] >= 0], np.full(len(names), -1)
        of_series, found = series.take(news), codes.take(news)
        own.put(of_series[::-1], found[::-1])  # the first row's value wins
        for at in news.compress(found != own.take(of_series))[:1].tolist():
            first, name = values.categories[own[series[at]]], names[series[at]]
            expected = (
                f"{first!r}, as elsewhere in the series {name!r}. A series stays in one group"
            )
            cells.refuse(np.array([rows.index[at]]), column, expected)
        labels[label] = values.categories.append(pd.Index([NO_SERIES]))[own]
    return pd.DataFrame(labels, names, dtype="str")


def _positions(rows: pd.DataFrame) -> slice | np.ndarray:
    """Return the rows' positions among the cells: if possible as a slice, which copies nothing."""
    index = rows.index
    is_range = isinstance(index, pd.RangeIndex) and index.step == 1
    return slice(index[0], index[-1] + 1) if is_range else index.to_numpy()


def _series(cells: Cells, settings: DataSettings, kept: Mask, findings: list[Finding]) -> pd.Series:
    if not settings.series:
        return as_categories(np.zeros(len(cells), np.int8), pd.Series(settings.target[:1]))
    parts = []
    for name in settings.series:
        part, respelled = cells.names(name)
        if respelled:
            text = f"In {name!r}, took {quoted(respelled)} for other spellings of a series."
            findings += [Finding("spellings", len(respelled), text)]
        if (blanks := np.flatnonzero(part.isna() & kept)).size:
            if not settings.count_rows:
                cells.refuse(blanks, name, "the name of a series")
            part = part.cat.set_categories(part.cat.categories.union([NO_SERIES])).fillna(NO_SERIES)
            text = f"Counted {counted(len(blanks), 'row')} without {name!r} as {NO_SERIES!r}."
            findings += [Finding("no_series", len(blanks), text)]
        parts += [part]
    if len(parts) == 1:
        return parts[0]
    codes = np.zeros(len(cells), np.int64)
    for part in parts:
        codes = pd.factorize(codes * (len(part.cat.categories) + 1) + part.cat.codes.to_numpy())[0]
    one_of_each = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    names = zip(*(part.take(one_of_each).astype("str").fillna("") for part in parts), strict=True)
    return as_categories(codes, pd.Series(map(KEY_SEPARATOR.join, names)))
