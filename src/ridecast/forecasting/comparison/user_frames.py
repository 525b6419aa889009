"""A Panel's rows as the plain DataFrames that a user's model gets, in the user's own names."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ridecast.forecasting.layout import unused_name
from ridecast.ingest.cells import Cells
from ridecast.ingest.values.text import distinct_text, fold
from ridecast.series.grid import Positions
from ridecast.series.panel import Panel
from ridecast.series.rows import TARGET, times_of
from ridecast.settings.data import DataSettings

Spellings = Mapping[str, pd.Series]  # for each column, the user's values by their folded text


def user_spellings(cells: Cells, data: DataSettings) -> Spellings:
    """Note how the user wrote keys and categories, which reading turns into lower-case text.

    A model that looks for the store 3 or the weather "Rain" would otherwise never find them.
    """
    spellings = {}
    for name in filter(cells.has, (*data.series, *data.attributes, *data.covariates)):
        if name not in data.numbers or not pd.api.types.is_numeric_dtype(cells.column(name)):
            values = pd.Series(cells.column(name).dropna().drop_duplicates().to_numpy())
            codes, texts = distinct_text(values)
            values.index = pd.Index(texts.map(fold)).take(codes)
            spellings[name] = values[~values.index.duplicated()]
    return spellings


class UserFrames:
    """Makes frames that are sorted by series and time, with times on the local clock."""

    def __init__(self, panel: Panel, data: DataSettings, spellings: Spellings) -> None:
        self.panel, self.spellings = panel, spellings
        taken = (*data.series, *data.attributes, *data.covariates, *data.target)
        self.time = data.time[0] if len(data.time) == 1 else unused_name("time", taken)
        self.target = data.target[0] if len(data.target) == 1 else unused_name("value", taken)
        names = pd.Series(panel.series)
        keys = dict.fromkeys(data.series, names)  # several keys are among the labels
        if len(data.target) > 1:  # each target column is a series
            keys = {unused_name("series", taken): names}
        labels = panel.table.labels.reindex(names).reset_index(drop=True)
        keys |= {str(name): column for name, column in labels.items()}
        spelled = {name: self._as_written(name, column) for name, column in keys.items()}
        self.keys = pd.DataFrame(spelled, names.index)
        # In the order of the user's own `groupby`, in which the store 10 comes after the store 9.
        self.ranks = self.keys.sort_values(list(keys)).index.to_numpy().argsort()

        rows = panel.rows[panel.rows[TARGET].notna()]
        index: Any = rows.index
        series = pd.Index(names).get_indexer(index.levels[0])[index.codes[0]]
        order = self.ranks[series].argsort(stable=True)
        rows = rows.take(order)
        values = {self.target: rows[TARGET]} | {name: rows[name] for name in panel.table.covariates}
        self._actuals = self._frame(series[order], times_of(rows), values)

    def history(self, limit: int) -> pd.DataFrame:
        """Return a copy of the rows that have a target and lie before the step `limit`."""
        is_known = self._actuals[self.time] < self.panel.grid.time(limit)
        return self._actuals[is_known].reset_index(drop=True).copy()

    def future(self, series: Positions, steps: Positions) -> pd.DataFrame:
        """Return the keys, times and known covariates of these series at these steps."""
        rows, places = self.panel.rows, self.panel.places[series, steps]
        known = {
            name: pd.Series(rows[name].array.take(places, allow_fill=True))
            for name in self.panel.table.known
        }
        return self._frame(series, self.panel.grid.times(steps), known)

    def order(self, series: Positions, steps: Positions) -> Positions:
        """Return the order in which a user's model gets these rows."""
        return np.lexsort((steps, self.ranks[series]))

    def _frame(
        self, series: Positions, times: pd.DatetimeIndex, values: dict[str, pd.Series]
    ) -> pd.DataFrame:
        columns = {
            name: self._as_written(name, one) if one.dtype == "category" else one.to_numpy()
            for name, one in values.items()
        }
        keys = self.keys.take(series).reset_index(drop=True)
        return keys.join(
            pd.DataFrame({self.time: times} | columns).drop(columns=[*keys], errors="ignore")
        )

    def _as_written(self, name: str, texts: pd.Series) -> Any:
        """Return plain values, as a categorical would list the levels that only the future has."""
        codes, distinct = pd.factorize(texts)
        values = pd.Series(distinct.astype("str"))
        if name in self.spellings and values.map(fold).isin(self.spellings[name].index).all():
            values = self.spellings[name].loc[values.map(fold)]
        return pd.api.extensions.take(values.to_numpy(), codes, allow_fill=True)
