"""A table as arrays: examples to train on, and rows to score in each period."""

import io
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ridecast.base.files import digest, to_json
from ridecast.base.settings import Settings
from ridecast.data.panel import Panel
from ridecast.data.splitting import periods
from ridecast.data.table import TARGET, table_hash
from ridecast.features.columns import ColumnEncoding
from ridecast.features.experience import Experience
from ridecast.features.history import HistoryEncoding
from ridecast.features.rows import Queries, Rows
from ridecast.nn import Examples

Encoding = HistoryEncoding | ColumnEncoding

MOST_TRAINING_ROWS_SCORED = 100_000  # about: the newest stand for a larger table
WITHOUT_FUTURE = "valid_without_future"


def encoding_from_json(saved: dict[str, Any]) -> Encoding:
    return (HistoryEncoding if "rankers" in saved else ColumnEncoding).from_json(saved)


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
        encoding, examples = (
            HistoryEncoding.fit(past)
            if panel.settings.features.history
            else ColumnEncoding.fit(past, panel)
        )
        parts, without_future = {}, None
        if scored:
            encode = encoding.on(panel)
            queries = {name: Queries.observed(panel, period) for name, period in scored.items()}
            parts = {name: encode(asked) for name, asked in queries.items()}
            if "valid" in queries and panel.settings.data.known:
                without_future = encode(queries["valid"].without_future())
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
            table_hash(panel.table),
            int(panel.table[TARGET].isna().sum()),
        )

    @classmethod
    def unsplit(cls, panel: Panel) -> Self:
        scored = periods(panel)
        end = scored["train"].stop
        scored["train"] = range(max(end - MOST_TRAINING_ROWS_SCORED // len(panel.series), 0), end)
        dataset = cls.encode(panel, end, scored)
        return replace(dataset, parts={"all": Rows.joined(list(dataset.parts.values()))})

    def split(self, panel: Panel) -> Self:
        rows = self.parts["all"]
        steps = panel.grid.positions(pd.DatetimeIndex(rows.times))
        masks = {name: (steps >= p.start) & (steps < p.stop) for name, p in periods(panel).items()}
        return replace(self, parts={name: rows[mask] for name, mask in masks.items()})

    @classmethod
    def prepare(cls, table: pd.DataFrame, settings: Settings) -> Self:
        panel = Panel(table, settings)
        return cls.unsplit(panel).split(panel)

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
        files = {"features.json": to_json(facts | state | {"parts": list(self.parts)})}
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
        state = json.loads((folder / "features.json").read_bytes())
        arrays = {path.stem: dict(np.load(path)) for path in folder.glob("*.npz")}
        return cls(
            encoding=encoding_from_json(state.pop("encoding")),
            experience=Experience(**state.pop("experience")),
            examples=Examples(**arrays["examples"]),
            parts={name: Rows(**arrays[name]) for name in state.pop("parts")},
            without_future=Rows(**arrays[WITHOUT_FUTURE]) if WITHOUT_FUTURE in arrays else None,
            **state,
        )
