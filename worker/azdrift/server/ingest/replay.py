"""Takes events that Event Grid gave up on. Taking one twice does no harm, and nothing is deleted."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from azdrift.arm.blobs import Blobs
from azdrift.arm.storage import Storage
from azdrift.events.deliveries import MAX_BYTES, parse_delivery
from azdrift.files import read_bytes
from azdrift.ledger.database import Ledger
from azdrift.model.documents import DocumentError
from azdrift.model.errors import InputError
from azdrift.model.storage import StorageUrl, is_url
from azdrift.server.ingest.events import ingest
from azdrift.states.backends import Backends

# A dead letter is its name, for error messages, and a function that reads its content.
DeadLetter = tuple[str, Callable[[], bytes]]


@dataclass
class Replayed:
    files: int = 0
    accepted: int = 0
    ignored: int = 0
    rejected: int = 0
    errors: list[str] = field(default_factory=list)


def replay(ledger: Ledger, locations: list[str], places: Backends, clock: Callable[[], float]) -> Replayed:
    """Takes the events in each file or blob. One that cannot be read is reported, and the rest go on."""
    result = Replayed()
    for location in locations:
        try:
            found = list(
                _blobs(places, location) if is_url(location) else _files(Path(location).expanduser())
            )
        except InputError as error:
            result.errors.append(str(error))
            continue
        for name, read in found:
            try:
                delivery = parse_delivery(read(), clock())
            except (DocumentError, InputError) as error:
                result.errors.append(f"{name}: {error}" if isinstance(error, DocumentError) else str(error))
                continue
            accepted = len(ingest(ledger, delivery, clock(), live=False))
            result.files += 1
            result.accepted += accepted
            result.ignored += delivery.ignored + len(delivery.writes) - accepted
            result.rejected += len(delivery.rejected)
            result.errors += [f"{name}: item {item.index}: {item.reason}" for item in delivery.rejected[:10]]
    return result


def _blobs(places: Backends, location: str) -> Iterator[DeadLetter]:
    prefix = StorageUrl.parse(location)
    blobs = Blobs(Storage(places.environment_for(prefix)))
    found = blobs.under(prefix)
    if prefix.path and not found:
        raise InputError(f"{prefix}: no blob's name starts so")
    for blob in found:
        url = replace(prefix, path=blob.name)
        yield str(url), partial(blobs.read, url, MAX_BYTES)


def _files(path: Path) -> Iterator[DeadLetter]:
    found = sorted(file for file in path.rglob("*.json") if file.is_file()) if path.is_dir() else [path]
    if not found:
        raise InputError(f"{path}: holds no .json file")
    return ((str(file), partial(read_bytes, file, MAX_BYTES)) for file in found)
