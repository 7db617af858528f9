"""Remembers what was worked out from a large list or object, which cannot be a cache's key itself."""

from collections.abc import Callable, Sized
from functools import lru_cache
from typing import Generic, TypeVar

_S = TypeVar("_S", bound=Sized)
_T = TypeVar("_T")

# Working out less than this again is quicker than remembering it.
SMALL = 64


class _Same(Generic[_S]):
    def __init__(self, value: _S) -> None:
        self.value, self._key = value, (id(value), len(value))

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and self._key == other._key


def remembered(derive: Callable[[_S], _T]) -> Callable[[_S], _T]:
    """For the last few values. Neither they nor the results may be changed in place, except by growing."""
    cached = lru_cache(maxsize=16)(lambda same: derive(same.value))
    return lambda value: derive(value) if len(value) <= SMALL else cached(_Same(value))
