"""The body of an HTTP answer, read within limits of size and time."""

import time
import zlib
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Protocol

# So that no library offers a server an encoding that is not unpacked here.
ACCEPTED = {"Accept-Encoding": "gzip"}
# A large answer has its time to wait, and one second more for each of these.
SLOWEST_BYTES_PER_SECOND = 16 * 1024
_PART_BYTES = 2**20
# Either a gzip or a zlib header.
_ANY_HEADER = zlib.MAX_WBITS | 32


class BadBody(Exception):
    """Worded to follow the name of who sent it."""


class BodyTooLarge(BadBody):
    pass


class BodyTooSlow(BadBody):
    pass


class Streamed(Protocol):
    """As a response of httpx is. Its own decoder unpacks each part whole, which can come to gigabytes."""

    @property
    def headers(self) -> Mapping[str, str]: ...

    def iter_raw(self) -> Iterator[bytes]: ...


def parts(response: Streamed, limit: int, seconds: float, bytes_per_second: int = 0) -> Iterator[bytes]:
    """Unpacked. It has `seconds` to arrive, and longer while it keeps up the given rate. Raises BadBody."""
    started, size = time.monotonic(), 0
    for part in _unpacked(response):
        if (size := size + len(part)) > limit:
            raise BodyTooLarge(f"sent more than {limit // 2**20} MiB")
        if time.monotonic() - started > seconds + (bytes_per_second and size / bytes_per_second):
            raise BodyTooSlow("did not answer in time")
        yield part


def _unpacked(response: Streamed) -> Iterator[bytes]:
    names = [name.strip() for name in response.headers.get("Content-Encoding", "").lower().split(",")]
    layers = sum(name in ("gzip", "x-gzip", "deflate") for name in names)
    if layers > 1:
        raise BadBody("sent an answer that is compressed more than once")
    if not layers:
        yield from response.iter_raw()
        return
    raw, start = response.iter_raw(), b""
    while len(start) < 2 and (more := next(raw, None)) is not None:
        start += more
    # Some servers send deflate without its header.
    is_bare = "deflate" in names and not _has_header(start)
    unpacker, is_first = zlib.decompressobj(-zlib.MAX_WBITS if is_bare else _ANY_HEADER), True
    for packed in chain([start], raw):
        part = b""
        while packed or len(part) == _PART_BYTES:
            try:
                part = unpacker.decompress(packed, _PART_BYTES)
            except zlib.error:
                if is_first:
                    raise BadBody("sent an answer that cannot be unpacked") from None
                return
            # An empty one too, so that a stream which unpacks to nothing runs out of time.
            yield part
            packed = unpacker.unconsumed_tail
            if unpacker.eof:
                # Another stream may follow, or padding.
                packed, unpacker, is_first = unpacker.unused_data, zlib.decompressobj(_ANY_HEADER), False


def _has_header(start: bytes) -> bool:
    try:
        zlib.decompressobj(_ANY_HEADER).decompress(start[:2])
    except zlib.error:
        return False
    return True
