"""A table encoded for a network: examples to train on, and rows to score in each period."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ridecast.features.column_encoding import ColumnEncoding
from ridecast.features.encoding import Encoding, Rows
from ridecast.features.history_encoding import HistoryEncoding
from ridecast.features.sampling import queries_to_score
from ridecast.features.training_ranges import TrainingRanges
from ridecast.nn import Examples
from ridecast.series.panel import Panel
from ridecast.series.periods import split_periods, to_panel
from ridecast.series.queries import Queries
from ridecast.series.rows import TARGET
from ridecast.series.table import Table
from ridecast.settings.run import Settings
from ridecast.system.files import digest, from_json, intact, to_json, to_npz

ALL, VALID_WITHOUT_FUTURE = "all", "valid_without_future"


class TrainingSet(NamedTuple):
    encoding: Encoding
    examples: Examples
    valid: Rows | None = None  # on which training is watched, and may stop early

    @classmethod
    def of(cls, past: Panel, settings: Settings, whole: Panel | None = None) -> Self:
        """Fit the features on `past`, or on `whole` if `features.fit_on_all_rows` is set."""
        if settings.features.history:
            return cls(*HistoryEncoding.fit(past, settings))
        return cls(*ColumnEncoding.fit(past, whole or past, settings))


def encoding_from_json(saved: dict[str, Any]) -> Encoding:
    encoding: Encoding = from_json(HistoryEncoding if "rankers" in saved else ColumnEncoding, saved)
    return encoding


@dataclass(frozen=True, eq=False)
class Dataset:
    encoding: Encoding
    ranges: TrainingRanges
    examples: Examples
    parts: dict[str, Rows]  # "train", "valid" if any, and "test"
    without_future: Rows | None  # the validation rows, with their future covariates hidden
    series: list[str]
    variances: list[float]  # of each series' whole target
    horizon_and_delay: list[int]  # in steps
    data_hash: str
    without_target: int  # the number of rows that are left out for having no target

    @classmethod
    def prepare(cls, table: Table, settings: Settings) -> Self:
        """Fit the features on the training period, and encode the rows of every period."""
        periods = split_periods(panel := to_panel(table, settings), settings)
        past = panel.known_at(periods["train"].stop)
        encoding, examples, _ = TrainingSet.of(past, settings, panel)
        queries = period_queries(panel, periods)
        # In one go, as the history behind the queries is costly to prepare.
        parts = encoding.encode(panel, Queries.joined(list(queries.values()))).cut(queries)
        without_future, target = parts.pop(VALID_WITHOUT_FUTURE, None), pd.DataFrame(panel.target.T)
        return cls(
            encoding,
            TrainingRanges.of(past, settings),
            examples,
            parts,
            without_future,
            list(panel.series),
            target.var().where(target.min() < target.max(), 1.0).tolist(),
            [panel.horizon, panel.delay],
            table.hash,
            int(table.rows[TARGET].isna().sum()),
        )

    @property
    def scored(self) -> dict[str, Rows]:
        """The rows of each period, and last any without future covariates."""
        return self.parts | (
            {VALID_WITHOUT_FUTURE: self.without_future} if self.without_future else {}
        )

    @property
    def training_set(self) -> TrainingSet:
        return TrainingSet(self.encoding, self.examples, self.parts.get("valid"))

    @property
    def nbytes(self) -> int:
        return self.examples.inputs.nbytes + sum(rows.inputs.nbytes for rows in self.parts.values())

    @property
    def rows_hash(self) -> str:
        """A hash of the validation and test actuals, horizon and delay: equal if errors compare."""
        scored = [self.parts[name] for name in ("valid", "test") if name in self.parts]
        values = [values.tobytes() for rows in scored for values in (rows.times, rows.actual)]
        return digest(b"".join(values) + to_json([self.series, self.horizon_and_delay]))

    # By value, so that the pictures that a worker has drawn for one copy serve the next.
    def __hash__(self) -> int:
        return hash(self.data_hash)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Dataset):
            return NotImplemented
        return (self.data_hash, self.rows_hash) == (other.data_hash, other.rows_hash)

    def to_files(self) -> dict[str, bytes]:
        """Serialise the dataset by file name, with the rows of all periods joined together."""
        plain = ("series", "variances", "horizon_and_delay", "data_hash", "without_target")
        facts = {name: getattr(self, name) for name in plain}
        facts |= {"encoding": asdict(self.encoding), "ranges": asdict(self.ranges)}
        arrays = {ALL: vars(Rows.joined(list(self.parts.values())))}
        arrays["examples"] = {k: v for k, v in self.examples._asdict().items() if v is not None}
        if self.without_future:
            arrays[VALID_WITHOUT_FUTURE] = vars(self.without_future)
        files = {f"{name}.npz": to_npz(values) for name, values in arrays.items()}
        return files | {"features.json": to_json(facts | {"arrays": list(arrays)})}

    @classmethod
    def load(cls, features: Path, split: Path) -> Self:
        with intact(split):
            counts = json.loads((split / "periods.json").read_bytes())["rows"]
        with intact(features):
            facts = json.loads((features / "features.json").read_bytes())
            arrays = {name: dict(np.load(features / f"{name}.npz")) for name in facts.pop("arrays")}
        return cls(
            encoding=encoding_from_json(facts.pop("encoding")),
            ranges=from_json(TrainingRanges, facts.pop("ranges")),
            examples=Examples(**arrays["examples"]),
            parts=Rows(**arrays[ALL]).cut({name: range(n) for name, n in counts.items()}),
            without_future=Rows(**arrays[VALID_WITHOUT_FUTURE])
            if VALID_WITHOUT_FUTURE in arrays
            else None,
            **facts,
        )


def split_files(features: Path, panel: Panel, settings: Settings) -> dict[str, bytes]:
    """Return periods.json: each period's start time, and its number of encoded rows."""
    with intact(features), np.load(features / f"{ALL}.npz") as rows:
        steps = panel.grid.floor(rows["times"])
    periods = split_periods(panel, settings)
    counts = {
        name: int(np.sum((steps >= p.start) & (steps < p.stop))) for name, p in periods.items()
    }
    starts = {name: panel.grid.time(period.start).isoformat() for name, period in periods.items()}
    return {"periods.json": to_json({"starts": starts, "rows": counts})}


def period_queries(panel: Panel, periods: dict[str, range]) -> dict[str, Queries]:
    """Return the queries to score in each period, and last any without future covariates."""
    queries = {name: queries_to_score(panel, name, period) for name, period in periods.items()}
    if "valid" in queries and panel.table.known:
        queries[VALID_WITHOUT_FUTURE] = queries["valid"].without_future()
    return queries
