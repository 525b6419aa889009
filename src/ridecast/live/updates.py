"""Joining newly parsed rows to those that a forecaster has kept."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from ridecast.ingest.columns import NO_SERIES
from ridecast.ingest.read import ParsedRows
from ridecast.ingest.values.text import fold
from ridecast.series.rows import REPEAT, SERIES, TARGET, TIME, Source
from ridecast.settings.errors import RidecastError

KEPT = -1  # the index of the rows that an earlier call brought
KEYS = [SERIES, TIME, REPEAT]


def named_as_before(new: ParsedRows, kept: ParsedRows) -> ParsedRows:
    """Spell the series as the kept rows do, and refuse one that has moved to another group."""
    known, names = kept.rows[SERIES].cat.categories, new.rows[SERIES].cat.categories
    if len(others := names.difference(known)):
        usual = {fold(name): name for name in known}
        spellings = {name: usual.get(fold(name), name) for name in others}
        rows = new.rows.assign(**{SERIES: new.rows[SERIES].cat.rename_categories(spellings)})
        new = new._replace(rows=rows, labels=new.labels.rename(spellings))
    for label in new.labels.columns.intersection(kept.labels.columns):
        now, before = new.labels[label].align(kept.labels[label], "inner")
        is_moved = (now.map(fold) != before.map(fold)) & (now != NO_SERIES) & (before != NO_SERIES)
        for name in now.index[is_moved][:1]:
            raise RidecastError(
                f"the series {name!r} has {now[name]!r} in the column {label!r}, but had "
                f"{before[name]!r}. A series stays in one group"
            )
    return new


def joined(kept: ParsedRows, new: ParsedRows, absent: str, are_events: bool) -> ParsedRows:
    """Put new rows after the kept ones, and drop those that they revise."""
    columns: dict[str, Any] = {}
    sides = kept.rows, new.rows
    for name in kept.rows.columns.union(new.rows.columns, sort=False):
        # Only the flag for partial steps can be lacking on one side, where no step is partial.
        both = [one[name] if name in one else pd.Series(False, one.index) for one in sides]
        if isinstance(both[0].dtype, pd.CategoricalDtype):
            columns[name] = union_categoricals(both, True, ignore_order=True).as_ordered()
        else:
            columns[name] = np.concatenate(both)
    rows = pd.DataFrame(columns, np.concatenate([kept.rows.index, new.rows.index]), copy=False)

    is_near = columns[TIME] >= new.rows[TIME].min()
    if not are_events and is_near[: len(kept.rows)].any():
        near = rows[is_near]
        is_new, has_target = near.index != KEPT, near[TARGET].notna().to_numpy()
        # Of the rows for one series and time, keep those with a target, and of those the newest.
        rank = pd.Series(2 * has_target + is_new)
        keys = [near[name].reset_index(drop=True) for name in KEYS]
        is_near[is_near] = rank < rank.groupby(keys).transform("max")
        rows = rows[~is_near]
    rows[SERIES] = rows[SERIES].cat.remove_unused_categories()

    def place(index: int) -> str:
        return "an earlier row" if index == KEPT else new.source.place(index)

    # Raw rows may still need summing into steps, and their zeros. Repeating either changes nothing.
    settings = new.settings if kept.settings.target == (TARGET,) else kept.settings
    labels = (
        kept.labels.mask(kept.labels == NO_SERIES).combine_first(new.labels).fillna(NO_SERIES)
        if kept.labels.size
        else new.labels
    )
    source = Source(new.source.name, place, is_one_file=False)
    return ParsedRows(rows, replace(settings, absent=absent or settings.absent), source, [], labels)
