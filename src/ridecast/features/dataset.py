"""A table as arrays: examples to train on, and rows to score in each period."""

import io
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from ridecast.base.files import digest, intact, to_json
from ridecast.base.settings import Settings
from ridecast.data.panel import Panel
from ridecast.data.splitting import periods
from ridecast.data.table import TARGET
from ridecast.features.columns import ColumnEncoding
from ridecast.features.encoding import Encoding, encode, encoding_from_json
from ridecast.features.experience import Experience
from ridecast.features.history import HistoryEncoding
from ridecast.features.rows import Queries, Rows
from ridecast.features.thinning import queries_to_score
from ridecast.nn import Examples

WITHOUT_FUTURE = "valid_without_future"


@dataclass(frozen=True, eq=False)
class Dataset:
    encoding: Encoding
    experience: Experience
    examples: Examples
    parts: dict[str, Rows]  # "all" before the split; then "train", "valid" if any, and "test"
    without_future: Rows | None  # the validation rows, with their future covariates hidden
    series: list[str]
    variances: list[float]  # of each series' whole target
    data_hash: str
    unlabelled: int  # the rows left out for want of a target

    @classmethod
    def encode(cls, panel: Panel, training_ends: int, scored: dict[str, range]) -> Self:
        """Fit the features on what was known at `training_ends`, and apply them to each period."""
        past = panel.before(training_ends - panel.delay)
        is_history = panel.settings.features.history
        encoding, examples = (
            HistoryEncoding.fit(past) if is_history else ColumnEncoding.fit(past, panel)
        )
        queries = {name: queries_to_score(panel, name, period) for name, period in scored.items()}
        if "valid" in queries and panel.settings.data.known:
            queries[WITHOUT_FUTURE] = queries["valid"].without_future()
        parts = {}
        if queries:  # in one go, as the history behind them is costly to prepare
            rows = encode(encoding, panel, Queries.joined(list(queries.values())))
            ends = np.cumsum([0, *map(len, queries.values())])
            parts = {name: rows[ends[at] : ends[at + 1]] for at, name in enumerate(queries)}
        without_future = parts.pop(WITHOUT_FUTURE, None)
        target = pd.DataFrame(panel.target.T)
        variances = target.var().where(target.min() < target.max(), 1.0)
        return cls(
            encoding,
            Experience.of(past),
            examples,
            parts,
            without_future,
            list(panel.series),
            variances.tolist(),
            panel.data_hash,
            int(panel.table[TARGET].isna().sum()),
        )

    def unsplit(self) -> Self:
        return replace(self, parts={"all": Rows.joined(list(self.parts.values()))})

    def split(self, panel: Panel) -> Self:
        rows = self.parts["all"]
        steps = panel.grid.positions(pd.DatetimeIndex(rows.times))
        masks = {name: (steps >= p.start) & (steps < p.stop) for name, p in periods(panel).items()}
        return replace(self, parts={name: rows[mask] for name, mask in masks.items()})

    @classmethod
    def prepare(cls, table: pd.DataFrame, settings: Settings) -> Self:
        scored = periods(panel := Panel(table, settings))
        return cls.encode(panel, scored["train"].stop, scored)

    @property
    def nbytes(self) -> int:
        return self.examples.inputs.nbytes + sum(rows.inputs.nbytes for rows in self.parts.values())

    @property
    def rows_hash(self) -> str:
        """Equal where the same values are scored from as far ahead, so that errors compare."""
        scored = [self.parts[name] for name in ("valid", "test") if name in self.parts]
        values = [values.tobytes() for rows in scored for values in (rows.times, rows.actual)]
        return digest(b"".join(values) + to_json([self.series, self.experience.reach]))

    # By value, so that what a worker has drawn for one copy serves the next.
    def __hash__(self) -> int:
        return hash(self.data_hash)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Dataset):
            return NotImplemented
        return (self.data_hash, self.rows_hash) == (other.data_hash, other.rows_hash)

    def to_files(self) -> dict[str, bytes]:
        facts = {
            name: getattr(self, name) for name in ("series", "variances", "data_hash", "unlabelled")
        }
        state = {"encoding": asdict(self.encoding), "experience": asdict(self.experience)}
        contents = {"parts": list(self.parts), "blind": bool(self.without_future)}
        files = {"features.json": to_json(facts | state | contents)}
        arrays = {name: vars(rows) for name, rows in self.parts.items()}
        arrays["examples"] = {k: v for k, v in self.examples._asdict().items() if v is not None}
        if self.without_future:
            arrays[WITHOUT_FUTURE] = vars(self.without_future)
        for name, values in arrays.items():
            np.savez(buffer := io.BytesIO(), **values)
            files[f"{name}.npz"] = buffer.getvalue()
        return files

    @classmethod
    def load(cls, folder: Path) -> Self:
        with intact(folder):
            state = json.loads((folder / "features.json").read_bytes())
            names = ["examples", *state["parts"], *([WITHOUT_FUTURE] if state.pop("blind") else [])]
            arrays = {name: dict(np.load(folder / f"{name}.npz")) for name in names}
        return cls(
            encoding=encoding_from_json(state.pop("encoding")),
            experience=Experience.from_json(state.pop("experience")),
            examples=Examples(**arrays["examples"]),
            parts={name: Rows(**arrays[name]) for name in state.pop("parts")},
            without_future=Rows(**arrays[WITHOUT_FUTURE]) if WITHOUT_FUTURE in arrays else None,
            **state,
        )
