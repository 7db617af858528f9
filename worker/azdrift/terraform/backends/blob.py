"""Reads states from Azure Blob Storage, where a lock is a lease and its details are in the metadata."""

import base64
import os
import re
from dataclasses import dataclass, replace
from typing import Protocol

from azdrift.model.errors import InputError
from azdrift.model.storage import Blob, StorageUrl, StoreFailed
from azdrift.terraform.backends.stores import (
    FEW,
    MAX_STATE_BYTES,
    FoundState,
    HostGuard,
    Sight,
    StateListing,
    apply_lock,
    is_backup,
    key_matches,
)


class BlobReader(Protocol):
    """The calls of `arm.blobs.Blobs`, which this package may not import."""

    def under(self, url: StorageUrl) -> list[Blob]: ...

    def find(self, url: StorageUrl) -> Blob: ...

    def read(self, url: StorageUrl, limit: int) -> bytes: ...

    def start_of(self, url: StorageUrl, length: int) -> bytes: ...


def is_pattern(path: str) -> bool:
    return not path or path.endswith("/") or "*" in path or "?" in path


@dataclass(frozen=True)
class StateBlob:
    url: StorageUrl
    blobs: BlobReader
    guard: HostGuard
    is_remote = True
    shows_locks = True

    @property
    def key(self) -> str:
        return self.url.canonical

    @property
    def name(self) -> str:
        return str(self.url)

    def look(self) -> Sight:
        try:
            with self.guard.to(self.url.account_url):
                return _sight(self.blobs.find(self.url))
        except InputError as problem:
            return Sight.failed(problem)

    def read(self, limit: int = MAX_STATE_BYTES) -> bytes:
        with self.guard.to(self.url.account_url):
            return self.blobs.read(self.url, limit)

    def start(self, length: int) -> bytes:
        with self.guard.to(self.url.account_url):
            return self.blobs.start_of(self.url, length)


class Container:
    """Collects the names and patterns that are wanted from one container, so that one listing serves all."""

    is_remote = True

    def __init__(self, url: StorageUrl, blobs: BlobReader, guard: HostGuard) -> None:
        self._url, self._blobs, self._guard = replace(url, path=""), blobs, guard
        self._named: dict[str, None] = {}
        self._patterns: dict[str, None] = {}

    def add(self, path: str, *, literally: bool = False) -> None:
        if literally or not is_pattern(path):
            self._named[path] = None
        else:
            self._patterns[f"{path}*" if not path or path.endswith("/") else path] = None

    @property
    def name(self) -> str:
        return f"{self._url}/{','.join(self._patterns or self._named)}"

    def covers(self, key: str) -> bool:
        return key.startswith(self._url.canonical) and self.concerns(StorageUrl.parse(key))

    def concerns(self, url: StorageUrl) -> bool:
        """Tells whether that blob is wanted, whichever of the account's hosts its URL names."""
        is_here = (url.account, url.container) == (self._url.account, self._url.container)
        return is_here and (url.path in self._named or self._matches(url.path))

    def list_states(self) -> StateListing:
        if not self._patterns and len(self._named) <= FEW:
            return StateListing(self._one_by_one())
        starts = [*self._named, *(re.split(r"[*?[]", pattern)[0] for pattern in self._patterns)]
        prefix = os.path.commonprefix(starts)  # noqa: RUF071 (a blob's prefix is letters, not folders)
        try:
            with self._guard.to(self._url.account_url):
                blobs = self._blobs.under(replace(self._url, path=prefix))
        except InputError as problem:
            # The right to read does not bring the right to list.
            refused = isinstance(problem, StoreFailed) and problem.status == 403
            named = self._one_by_one(None if refused else Sight(str(problem), problem=problem))
            return StateListing(named, problem if self._patterns else None)
        found = {
            blob.name: self._found(blob)
            for blob in blobs
            if blob.name in self._named or self._matches(blob.name)
        }
        for store in map(self._store, self._named.keys() - found.keys()):
            absent = StoreFailed(f"{store.name}: the blob does not exist", status=404)
            found[store.url.path] = FoundState(store, Sight.failed(absent), discovered=False)
        return StateListing([*found.values()])

    def _found(self, blob: Blob) -> FoundState:
        takes_plans = any(glob.endswith(".json") and key_matches(glob, blob.name) for glob in self._patterns)
        return FoundState(self._store(blob.name), _sight(blob), blob.name not in self._named, takes_plans)

    def _matches(self, path: str) -> bool:
        return any(key_matches(pattern, path) and not is_backup(path, pattern) for pattern in self._patterns)

    def _one_by_one(self, sight: Sight | None = None) -> list[FoundState]:
        return [FoundState(store, sight or store.look(), False) for store in map(self._store, self._named)]

    def _store(self, path: str) -> StateBlob:
        return StateBlob(replace(self._url, path=path), self._blobs, self._guard)


def _sight(blob: Blob) -> Sight:
    # The details are set just after the lease and cleared just before its release, and outlive a broken one.
    try:
        details = base64.b64decode(blob.metadata.get("terraformlockid", ""))
    except ValueError:
        details = b""
    return Sight(blob.etag, blob.modified_at, blob.size, apply_lock(details) if blob.leased else None)
