"""Reads one module's folder: it picks the files that count, and merges them as Terraform does."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from azdrift.model.declared import Configured
from azdrift.model.documents import DocumentError
from azdrift.terraform.configuration.declarations import (
    EVERYTHING,
    Call,
    Declarations,
    blocks_in,
    declarations_in,
    in_order,
)
from azdrift.terraform.configuration.disk import Disk
from azdrift.terraform.configuration.expressions import Body
from azdrift.terraform.configuration.references import Move

MAX_FILE_BYTES = 16 * 1024 * 1024
MAX_CACHED_FILES = 4096
# Few files larger than `_SMALL_BYTES` are cached, since each edit of one leaves the last version behind.
MAX_CACHED_LARGE_FILES = 16
_SMALL_BYTES = 256 * 1024
# The overrides and repeats of one resource are limited, since each is merged with all before it.
MAX_BLOCKS_PER_RESOURCE = 20

_SOURCE = re.compile(r"(?P<stem>[^.].*)\.(?P<tool>tf|tofu)(?P<json>\.json|)")


@dataclass(slots=True, repr=False)
class Folder:
    resources: dict[str, Configured] = field(default_factory=dict)
    calls: dict[str, Call] = field(default_factory=dict)
    moves: tuple[Move, ...] = ()
    # The key is the block's header. None stands for a block that is declared twice,
    # or that an unread file may override.
    definitions: dict[tuple[str, ...], Body | None] = field(default_factory=dict)
    # Each problem is a file's name and what is wrong with it.
    problems: list[tuple[str, str]] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)


def is_source(name: str) -> bool:
    return _SOURCE.fullmatch(name) is not None


def read_folder(path: Path, disk: Disk) -> Folder:
    """Reads and merges one module's files. Raises DocumentError if there is nothing to read."""
    sources = _sources(disk.names(path))
    if not sources:
        raise DocumentError("holds no Terraform files")
    folder, blocks = Folder(), Counter[str]()
    for is_override, name in sources:
        try:
            declarations = _parsed(disk.read_regular(path / name, MAX_FILE_BYTES), name)
            _count(declarations, blocks)
        except DocumentError as error:
            folder.problems.append((name, str(error)))
            folder.unread.append(name)
            if is_override:
                folder.definitions = dict.fromkeys(folder.definitions)
            continue
        folder.problems.extend((name, problem) for problem in declarations.problems)
        if is_override:
            _override(folder, declarations)
        else:
            _add(folder, declarations, name)
    return folder


def blocks_of_folder(path: Path, disk: Disk) -> Iterator[Body]:
    """Yields a module's top-level blocks in merge order. `read_folder` warns of the files that this skips."""
    for _, name in _sources(disk.names(path)):
        with suppress(DocumentError):
            yield from list(blocks_in(disk.read_regular(path / name, MAX_FILE_BYTES), name))


def _sources(names: list[str]) -> list[tuple[bool, str]]:
    """Returns the files in merge order, and whether each overrides. `a.tofu` hides `a.tf`, as in OpenTofu."""
    present = set(names)
    return sorted(
        (match["stem"] == "override" or match["stem"].endswith("_override"), match[0])
        for match in map(_SOURCE.fullmatch, names)
        if match and (match["tool"] == "tofu" or f"{match['stem']}.tofu{match['json']}" not in present)
    )


def _count(declarations: Declarations, blocks: Counter[str]) -> None:
    added = Counter(name for name, _ in declarations.resources)
    if any(blocks[name] + count > MAX_BLOCKS_PER_RESOURCE for name, count in added.items()):
        raise DocumentError(f"takes a resource past the limit of {MAX_BLOCKS_PER_RESOURCE} blocks")
    blocks.update(added)


def _add(folder: Folder, declarations: Declarations, file: str) -> None:
    for name, resource in declarations.resources:
        if first := folder.resources.get(name):
            # Terraform would refuse the folder. Either block may be the one that was applied.
            folder.problems.append((file, f"declares {name} a second time; both blocks count"))
            ignored = in_order(first.ignore_changes + resource.ignore_changes)
            resource = Configured(ignored, first.arguments | resource.arguments)
        folder.resources[name] = resource
    for name, call in declarations.calls:
        if name in folder.calls:
            folder.problems.append((file, f"declares module.{name} a second time; the first block counts"))
        folder.calls.setdefault(name, call)
    folder.moves += tuple(declarations.moves)
    for body in declarations.definitions:
        folder.definitions[body.header] = None if body.header in folder.definitions else body


def _override(folder: Folder, declarations: Declarations) -> None:
    for body in declarations.definitions:
        if overridden := folder.definitions.get(body.header):
            folder.definitions[body.header] = overridden.overridden(body)
    for name, resource in declarations.resources:
        if base := folder.resources.get(name):
            # In Terraform an override's list replaces the original, but an empty one does not, and
            # nothing takes `all` back.
            replaces = resource.ignore_changes and EVERYTHING not in base.ignore_changes
            ignored = (resource if replaces else base).ignore_changes
            folder.resources[name] = Configured(ignored, base.arguments | resource.arguments)
    for name, call in declarations.calls:
        if name in folder.calls:
            # The first block's arguments belong to the cache, so they are not updated in place.
            folder.calls[name] = folder.calls[name] | call


def _parsed(content: bytes, file: str) -> Declarations:
    """Parses a file. The cache is by content, since `init` copies a module for each call of it."""
    result = (_read_small if len(content) <= _SMALL_BYTES else _read_large)(content, file)
    if isinstance(result, str):
        raise DocumentError(result)
    return result


def _read(content: bytes, file: str) -> Declarations | str:
    """Returns what a file declares, or else the cause of the failure, so that the cache keeps that too."""
    try:
        return declarations_in(content, file)
    except DocumentError as error:
        return str(error)


_read_small = lru_cache(MAX_CACHED_FILES)(_read)
_read_large = lru_cache(MAX_CACHED_LARGE_FILES)(_read)
