"""Where training ends and testing begins: the one rule that features and the split both follow."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ridecast.base.errors import require
from ridecast.base.settings import SplitSettings, parse_duration


@dataclass(frozen=True)
class Cutoffs:
    """The last time of the training rows, and of the validation rows."""

    train: pd.Timestamp
    valid: pd.Timestamp

    def parts(self, times: pd.Index) -> dict[str, NDArray[np.bool_]]:
        """A row mask for each of train, valid and test that has rows."""
        masks = {
            "train": times <= self.train,
            "valid": (times > self.train) & (times <= self.valid),
            "test": times > self.valid,
        }
        return {name: mask for name, mask in masks.items() if mask.any()}


def find_cutoffs(times: pd.Index, split: SplitSettings) -> Cutoffs:
    """Count the test period back from the last of the sorted times, then the validation period."""
    too_few = (
        f"too few rows for the split: the {len(times):,} rows from {times[0]} to {times[-1]} leave "
        f"fewer than 2 to train on after split.valid={split.valid} and split.test={split.test}"
    )
    ends = [times[-1]]
    for name, length in (("test", split.test), ("valid", split.valid)):
        rows = (times <= ends[-1]).sum()
        if isinstance(length, int):
            ends.append(times[max(rows - length - 1, 0)] if length else ends[-1])
        else:
            ends.append(ends[-1] - parse_duration(length))
        left = (times <= ends[-1]).sum()
        require(left >= 2, too_few)
        require(left < rows or ends[-1] == ends[-2], f"split.{name}={length} holds no rows")
    return Cutoffs(train=ends[2], valid=ends[1])


def labelled(table: pd.DataFrame, targets: tuple[str, ...]) -> pd.DataFrame:
    """The rows that can be learned from or scored."""
    rows = table.dropna(subset=list(targets))
    require(len(rows), f"no row has a value for {', '.join(targets)}")
    return rows
