"""Gathering the jobs or runs that have something in common."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable


def grouped[T](items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """The items with equal keys, adjacent or not, in the order that they came."""
    groups: defaultdict[Hashable, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
