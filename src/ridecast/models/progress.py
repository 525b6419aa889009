"""How a long fit tells its caller how far it has come."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True)
class Progress:
    """A stretch of some work, from the share `start` of the whole to the share `stop`."""

    listener: Callable[[float], object] | None = None  # is told the share of the whole that is done
    start: float = 0.0
    stop: float = 1.0

    def reach(self, share: float) -> None:
        """Report that this share of the stretch is done."""
        if self.listener:
            self.listener(self._of_whole(share))

    def part(self, start: float, stop: float) -> Self:
        """Return the stretch between two shares of this one."""
        return replace(self, start=self._of_whole(start), stop=self._of_whole(stop))

    def split(self, count: int) -> list[Self]:
        return [self.part(at / count, (at + 1) / count) for at in range(count)]

    def over[T](self, items: Sequence[T]) -> Iterator[tuple[T, Self]]:
        """Give each item an equal part, which is reported as done when the next is asked for."""
        for item, part in zip(items, self.split(len(items)), strict=True):
            yield item, part
            part.reach(1)

    def _of_whole(self, share: float) -> float:
        return self.start + share * (self.stop - self.start)


SILENT = Progress()
