"""Remembers what the provider made of a resource, so that unchanged bodies are not decoded again.

The provider's result follows from the declared values and from the answers to its calls. So the gateway makes
the remembered calls itself, and the provider is only needed if an answer has changed.
"""

import hashlib
import json
import threading
import time
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgpack

from azdrift.arm.relay import Answer, Request
from azdrift.model.declared import Declared
from azdrift.readers.provider.gateway.exchange import Exchange
from azdrift.readers.provider.process.pool import Refreshed

# This is enough for some 50,000 resources. Any more are decoded each time.
_MOST_BYTES = 64 * 2**20
_BYTES_PER_CALL = 400
# The provider's own caches can affect a result without any call, so no result is kept for good.
_KEPT_SECONDS = 24 * 3600.0


class _Decoding(NamedTuple):
    until: float
    declaration: bytes
    # Each call with the fingerprint of its answer.
    calls: Sequence[tuple[Request, bytes]]
    # This is compressed, since most of a resource's values are nulls and names.
    result: bytes

    @property
    def size(self) -> int:
        return len(self.result) + _BYTES_PER_CALL * len(self.calls)


class Decodings:
    """Caches the provider's results, in memory only since they hold secrets. Threads may share it."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        # The oldest comes first.
        self._kept: dict[str, _Decoding] = {}
        self._size = 0
        self._lock = threading.Lock()

    def recall(self, binary: Path, declared: Declared, exchange: Exchange) -> Refreshed | None:
        """Repeats the last read's calls on `exchange`, and returns its result if no answer has changed."""
        kept = self._kept.get(_key(declared))
        if not kept or kept.until < self._clock() or kept.declaration != _fingerprint(binary, declared):
            return None
        for request, fingerprint in kept.calls:
            answer = exchange.answer(request)
            if exchange.failure:
                raise exchange.failure
            if _answer_fingerprint(answer) != fingerprint:
                return None
        return Refreshed(*msgpack.unpackb(zlib.decompress(kept.result)))

    def keep(self, binary: Path, declared: Declared, exchange: Exchange, refreshed: Refreshed) -> None:
        if exchange.is_bypassed or not exchange.given:
            return
        now, calls = (
            self._clock(),
            [(call, _answer_fingerprint(answer)) for call, answer in exchange.given.items()],
        )
        result = zlib.compress(msgpack.packb(refreshed), 1)
        decoding = _Decoding(now + _KEPT_SECONDS, _fingerprint(binary, declared), calls, result)
        with self._lock:
            self._forget(_key(declared))
            # Sweeps go round in a circle, so making room for a new entry would evict each before its use.
            while self._kept and self._kept[oldest := next(iter(self._kept))].until < now:
                self._forget(oldest)
            if self._size + decoding.size <= _MOST_BYTES:
                self._kept[_key(declared)] = decoding
                self._size += decoding.size

    def _forget(self, key: str) -> None:
        if decoding := self._kept.pop(key, None):
            self._size -= decoding.size


def _key(declared: Declared) -> str:
    return f"{declared.address} {declared.id}"


def _answer_fingerprint(answer: Answer) -> bytes:
    """Hashes the parsed body, so that a listed body and the resource's own have one fingerprint."""
    content = json.dumps(answer.body).encode() if answer.body else answer.content
    return hashlib.sha256(b"%d %b" % (answer.status, content)).digest()


def _fingerprint(binary: Path, declared: Declared) -> bytes:
    inputs = [str(binary), declared.type, declared.schema_version, declared.attributes]
    return hashlib.sha256(json.dumps(inputs).encode()).digest()
