"""Finds the copies of known secrets in a text, in a time that does not grow with their number."""

from collections.abc import Collection, Iterable
from functools import cached_property

from azdrift.compare.secrets.syntax import SecretSpan

# Up to this many secrets, trying each one is quicker than asking an index.
_FEW = 200
# A text that resembles more secrets than this is hidden whole.
_MOST_CANDIDATES = 2000
_WIDTH = 8


class KnownSecrets(frozenset[str]):
    """A set of secrets that keeps an index of itself, so that a large one is still quick to search for."""

    @cached_property
    def index(self) -> "Index":
        return Index(self)


class Index:
    """Files each secret under a piece of it that few others are filed under."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._by_piece: dict[str, list[str]] = {}
        for secret in sorted(filter(None, secrets)):
            self._by_piece.setdefault(self._rarest_piece(secret), []).append(secret)
        self._widths = {len(piece) for piece in self._by_piece}

    def candidates(self, text: str) -> list[str] | None:
        """Returns the secrets that the text may hold, or None if there are too many to try."""
        pieces = self._by_piece.keys() & (
            text[start : start + width] for width in self._widths for start in range(len(text) - width + 1)
        )
        if sum(len(self._by_piece[piece]) for piece in pieces) > _MOST_CANDIDATES:
            return None
        return [secret for piece in pieces for secret in self._by_piece[piece]]

    def _rarest_piece(self, secret: str) -> str:
        rarest = secret[:_WIDTH]
        for start in range(len(secret) - _WIDTH + 1):
            if (piece := secret[start : start + _WIDTH]) not in self._by_piece:
                return piece
            if len(self._by_piece[piece]) < len(self._by_piece[rarest]):
                rarest = piece
        return rarest


Known = Collection[str] | Index


def searchable(known: frozenset[str]) -> frozenset[str] | Index:
    """Returns the secrets in a form that is quick to search for, and quick as a cache's key."""
    return known.index if isinstance(known, KnownSecrets) and len(known) > _FEW else known


def copies(text: str, known: Known) -> list[SecretSpan]:
    """Returns where the text holds a known secret. Past the limits, all of the text counts as one."""
    if isinstance(known, KnownSecrets):
        known = searchable(known)
    candidates = known.candidates(text) if isinstance(known, Index) else known
    if candidates is None:
        return [(0, len(text))]
    spans: list[SecretSpan] = []
    for secret in candidates:
        start = text.find(secret) if secret else -1
        while start >= 0:
            spans.append((start, start + len(secret)))
            start = text.find(secret, start + len(secret))
        # Only secrets that overlap again and again can have more copies than the text has characters.
        if len(spans) > len(text):
            return [(0, len(text))]
    return spans
