"""Keeps the live items of a list that have yet to be paired with declared ones."""

from collections.abc import Iterator
from itertools import chain, islice

from azdrift.compare.values import fingerprint
from azdrift.model.documents import Json, member

# In a list no longer than this, trying each item against each other costs little.
FEW = 50


class Unpaired:
    def __init__(self, items: list[Json]) -> None:
        self._items = dict(enumerate(items))
        self._names: list[str] = []
        self._by_look: dict[str, dict[int, Json]] = {}

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Json]:
        return iter(self._items.values())

    def offered_to(self, declared: Json) -> Iterator[tuple[int, Json]]:
        """Yields the live items, with their places. In a long list, those like `declared` come first."""
        if not self._by_look and len(self._items) > FEW:
            self._names = list(islice(declared, FEW)) if isinstance(declared, dict) else []
            for place, item in self._items.items():
                self._by_look.setdefault(self._look(item), {})[place] = item
        alike = self._by_look.get(self._look(declared), {}) if self._by_look else {}
        return chain(alike.items(), self._items.items())

    def take(self, place: int | None) -> Json:
        """Removes and returns the item at a place, or the first one if no place is given."""
        place = next(iter(self._items)) if place is None else place
        item = self._items.pop(place)
        if self._by_look:
            del self._by_look[self._look(item)][place]
        return item

    def _look(self, item: Json) -> str:
        return fingerprint([member(item, name) for name in self._names] if self._names else item).lower()
