"""Groups of series, such as the brands of `forecast.groups`, and the total of all."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ridecast.series.checks.totals import all_totals
from ridecast.series.grid import Positions
from ridecast.series.panel import Panel
from ridecast.series.rows import TARGET
from ridecast.settings.errors import quoted, require
from ridecast.settings.run import ForecastSettings

TOTAL = "total"


class Level(NamedTuple):
    """One way to divide the series into groups."""

    name: str  # such as "by brand"
    codes: Positions  # each series' group, or -1 for a series that is itself a total
    labels: pd.DataFrame  # a row for each group under its name, with the values that define it


def series_level(panel: Panel) -> Level:
    """Return the level at which each series stands alone."""
    labels = panel.table.labels.reindex(list(panel.series))
    return Level("series", np.arange(len(labels)), labels)


def group_codes(panel: Panel, settings: ForecastSettings) -> Positions:
    """Number each series' group in each grouping of the settings, as (groupings, series)."""
    codes = [_grouped(panel, columns).codes for columns in settings.groupings]
    return np.array(codes, np.intp).reshape(-1, len(panel.series))


def summed_levels(panel: Panel, settings: ForecastSettings) -> list[Level]:
    """List the levels whose groups get forecasts, with the total last."""
    levels = [_grouped(panel, columns) for columns in settings.groupings]
    if settings.total:
        levels += [Level(TOTAL, np.zeros(len(panel.series), np.intp), pd.DataFrame(index=[TOTAL]))]
    if not levels:
        return []
    is_part = ~np.isin(panel.series, all_totals(panel.rows[TARGET]))
    added = {*level.labels.index for level in levels}
    for name, counts in zip(panel.series, is_part, strict=True):
        require(
            name not in added and not (counts and settings.total and name.lower() == TOTAL),
            f"a series is named {name!r}, so no total can be added: rename or remove that series",
        )
    return [level._replace(codes=np.where(is_part, level.codes, -1)) for level in levels]


def _grouped(panel: Panel, columns: tuple[str, ...]) -> Level:
    labels = series_level(panel).labels
    lacking = quoted(name for name in columns if name not in labels)
    require(not lacking, f"forecast.groups needs {lacking}: read the table with these settings")
    parts = [name + "=" + labels[name] for name in columns]
    codes, names = pd.factorize(sum((", " + part for part in parts[1:]), parts[0]), sort=True)
    first = np.unique(codes, return_index=True)[1]
    return Level(f"by {'+'.join(columns)}", codes, labels.iloc[first][[*columns]].set_axis(names))
