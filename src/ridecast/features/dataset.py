"""A table as arrays: encoded, then split by time."""

import io
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ridecast.base.files import digest, to_json
from ridecast.base.settings import Settings, SplitSettings
from ridecast.data.ingest import table_hash
from ridecast.data.splitting import find_cutoffs, labelled
from ridecast.features.encoding import Encoding
from ridecast.nn import Array, Examples


@dataclass(frozen=True, eq=False)
class Rows:
    times: NDArray[np.datetime64]
    inputs: Array  # (rows, inputs)
    actual: Array  # (rows, targets), in the targets' own units

    def where(self, mask: NDArray[np.bool_]) -> Self:
        return type(self)(self.times[mask], self.inputs[mask], self.actual[mask])


@dataclass(frozen=True, eq=False)
class Dataset:
    encoding: Encoding
    data_hash: str
    parts: dict[str, Rows]  # "all" before the split; then "train", "valid" if any, and "test"
    unlabelled: int  # the rows left out for want of a target

    @classmethod
    def encode(cls, table: pd.DataFrame, settings: Settings) -> Self:
        """Fit the features on the training rows, and apply them to every row with a target."""
        targets = settings.data.target
        rows = labelled(table, targets)
        last = find_cutoffs(rows.index, settings.split).train
        seen = table if settings.features.fit_on_all_rows else table[table.index <= last]
        encoding = Encoding.fit(seen, targets, settings.features)

        inputs = encoding.inputs(table).loc[rows.index].to_numpy(np.float32)
        encoded = Rows(rows.index.to_numpy(), inputs, rows[list(targets)].to_numpy())
        return cls(encoding, table_hash(table), {"all": encoded}, len(table) - len(rows))

    @classmethod
    def prepare(cls, table: pd.DataFrame, settings: Settings) -> Self:
        return cls.encode(table, settings).split(settings.split)

    @property
    def rows_hash(self) -> str:
        """Equal where the same values are learned from and scored, so that errors compare."""
        sizes = {name: len(rows.times) for name, rows in self.parts.items()}
        return digest(to_json([self.data_hash, list(self.encoding.targets), sizes]))

    # By value, so that what a worker has drawn for one copy serves the next.
    def __hash__(self) -> int:
        return hash(self.data_hash)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Dataset):
            return NotImplemented
        return (self.rows_hash, self.encoding) == (other.rows_hash, other.encoding)

    def split(self, settings: SplitSettings) -> Self:
        rows = self.parts["all"]
        times = pd.DatetimeIndex(rows.times)
        masks = find_cutoffs(times, settings).parts(times)
        parts = {name: rows.where(mask) for name, mask in masks.items()}
        return replace(self, parts=parts)

    def examples(self, part: str) -> Examples:
        rows = self.parts[part]
        return Examples(rows.inputs, self.encoding.scale_targets(rows.actual))

    def to_files(self) -> dict[str, bytes]:
        state: dict[str, object] = {"encoding": asdict(self.encoding), "data_hash": self.data_hash}
        state |= {"parts": list(self.parts), "unlabelled": self.unlabelled}
        files = {"features.json": to_json(state)}
        for name, rows in self.parts.items():
            np.savez(buffer := io.BytesIO(), **vars(rows))
            files[f"{name}.npz"] = buffer.getvalue()
        return files

    @classmethod
    def load(cls, folder: Path) -> Self:
        state = json.loads((folder / "features.json").read_bytes())
        parts = {name: Rows(**np.load(folder / f"{name}.npz")) for name in state["parts"]}
        encoding = Encoding.from_json(state["encoding"])
        return cls(encoding, state["data_hash"], parts, state["unlabelled"])
