"""One member's record of its training, which decides when it stops and which weights it keeps."""

import math
from dataclasses import dataclass, field

from ridecast.nn.arrays import Array


@dataclass
class History:
    weights: Array  # those of `kept_epoch`
    kept_epoch: int = 0  # epochs count from 1
    train_loss: list[float] = field(default_factory=list)
    valid_loss: list[float] = field(default_factory=list)
    diverged_in: int | None = None
    overflowed_on_validation: bool = False
    stopped: bool = False

    def record(self, weights: Array, train: float, valid: float | None, patience: int) -> None:
        """Note an epoch. Keep the newest weights or, with patience, the best on validation."""
        if valid is not None and not math.isfinite(valid):
            self.overflowed_on_validation = True
            self.diverge()
            return
        is_best = valid is not None and (
            not self.kept_epoch or valid < self.valid_loss[self.kept_epoch - 1]
        )
        self.train_loss.append(train)
        if valid is not None:
            self.valid_loss.append(valid)

        epoch = len(self.train_loss)
        if is_best or not patience:
            self.weights, self.kept_epoch = weights.copy(), epoch
        elif epoch - self.kept_epoch >= patience:
            self.stopped = True

    def diverge(self) -> None:
        self.diverged_in, self.stopped = len(self.train_loss) + 1, True
