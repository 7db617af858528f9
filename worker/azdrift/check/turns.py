"""Shares the threads between partitions, so that a large or throttled one holds up no other."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import count
from typing import TypeVar

_P = TypeVar("_P", bound=Hashable)


class Turns:
    """Subscriptions take turns, since each has its own quota, and so do the partitions within each."""

    def __init__(self) -> None:
        self._last_turn = defaultdict[Hashable, int](int)
        self._numbers = count(1)

    def order(self, partitions: Mapping[str, Iterable[_P]]) -> Iterator[_P]:
        """Yields partitions, which are given by subscription, beginning with the one whose turn it is."""
        last_turn = self._last_turn.__getitem__
        for subscription in sorted(partitions, key=last_turn):
            yield from sorted(partitions[subscription], key=last_turn)

    def take(self, subscription: str, partition: Hashable) -> None:
        self._last_turn[subscription] = self._last_turn[partition] = next(self._numbers)
