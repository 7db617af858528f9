"""Reads blobs. It has no call that writes or takes a lease. Failures are InputErrors, mostly StoreFailed."""

import io
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from azdrift.arm.storage import Storage
from azdrift.model.storage import Blob, StorageUrl, StoreFailed

if TYPE_CHECKING:
    from azure.storage.blob import BlobProperties, ContainerClient

T = TypeVar("T")

MAX_BLOBS = 100_000
MAX_PAGES = 1000


class _Limited(io.BytesIO):
    """Refuses to grow past a limit, since a blob can unpack to more than its stated size."""

    def __init__(self, url: StorageUrl, limit: int) -> None:
        self._url, self._limit = url, limit

    def expect(self, size: int) -> None:
        if size > self._limit:
            raise StoreFailed(f"{self._url}: is larger than the limit of {self._limit // 2**20} MiB")

    def write(self, part: Any, /) -> int:
        self.expect(self.tell() + len(part))
        return super().write(part)


class Blobs:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage

    def under(self, url: StorageUrl) -> list[Blob]:
        """Lists every blob whose name starts with the URL's path. It raises rather than return only some."""

        def every_page(client: "ContainerClient") -> list[Blob]:
            found: list[Blob] = []
            pages = client.list_blobs(name_starts_with=url.path or None, include=["metadata"]).by_page()
            for number, page in enumerate(pages):
                found += map(_blob, page)
                if len(found) > MAX_BLOBS or number >= MAX_PAGES:
                    raise StoreFailed(f"{url}: holds more than {MAX_BLOBS} blobs; name a longer prefix")
            if not getattr(pages, "service_endpoint", None):
                # The SDK takes any XML for an empty list.
                raise StoreFailed(f"{url}: the answer is not a list of blobs", transient=True)
            # With a hierarchical namespace, a folder is listed as an empty blob.
            return [blob for blob in found if blob.metadata.get("hdi_isfolder") != "true"]

        return self._ask(replace(url, path=""), every_page)

    def find(self, url: StorageUrl) -> Blob:
        return self._ask(url, lambda client: _blob(client.get_blob_client(url.path).get_blob_properties()))

    def read(self, url: StorageUrl, limit: int) -> bytes:
        def download(client: "ContainerClient") -> bytes:
            stream, content = client.download_blob(url.path), _Limited(url, limit)
            content.expect(stream.size)
            stream.readinto(content)
            return content.getvalue()

        return self._ask(url, download)

    def start_of(self, url: StorageUrl, length: int) -> bytes:
        return self._ask(url, lambda client: client.download_blob(url.path, 0, length).readall())

    def _ask(self, url: StorageUrl, call: Callable[["ContainerClient"], T], *, again: bool = True) -> T:
        from azure.storage.blob import ContainerClient

        try:
            with self.storage.explained(url):
                return call(
                    ContainerClient(url.account_url, url.container, **self.storage.client_options(url))
                )
        except StoreFailed as failure:
            # An idle connection gets dropped, and a large blob can be replaced between two of its parts.
            if again and failure.transient and not failure.hung:
                return self._ask(url, call, again=False)
            raise


def _blob(found: "BlobProperties") -> Blob:
    return Blob(
        name=found.name,
        # A list gives the ETag bare, and a header gives it in quotes.
        etag=found.etag.strip('"'),
        size=found.size,
        modified_at=found.last_modified.timestamp(),
        leased=found.lease.status == "locked",
        metadata={name.lower(): value or "" for name, value in (found.metadata or {}).items()},
    )
