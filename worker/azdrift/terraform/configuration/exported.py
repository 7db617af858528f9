"""Holds a manifest's instances: what evaluation gave for each, less anything that could be a secret."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial

from azdrift.compare.secrets import secret_places
from azdrift.model.declared import Proof
from azdrift.model.documents import Json, JsonObject, stable_text
from azdrift.model.evaluated import Evaluated, Setting, place_key, value_fingerprint
from azdrift.model.paths import StatePath
from azdrift.terraform.configuration.lookup import Instances
from azdrift.terraform.configuration.proof import (
    NO_TOKENS,
    ValueProof,
    exported_tokens,
    published_tokens,
)
from azdrift.terraform.configuration.publishable import may_confirm, publishable
from azdrift.terraform.configuration.references import MODULE, Part, Traversal, parse_address
from azdrift.terraform.evaluation.evaluation import ANY_KEY
from azdrift.terraform.evaluation.instances import EvaluatedInstances

_EXPORT_AGAIN = "This manifest has no values for the resource; a new `azdrift config export` may show them."


def exported(instances: Instances | None) -> tuple[str | None, Iterator[tuple[str, JsonObject]]]:
    """Returns the workspace and the instances, as a manifest stores them."""
    if isinstance(instances, EvaluatedInstances):
        workspace, entries = instances.evaluation.inputs.workspace, _entries(instances)
    else:
        assert isinstance(instances, ExportedInstances)
        workspace, entries = instances.workspace, iter(instances.entries.items())
    return workspace, ((address, entry.to_json()) for address, entry in entries)


def _entries(instances: EvaluatedInstances) -> Iterator[tuple[str, "ManifestEntry"]]:
    """Yields each instance by its address. An address that ends in `[*]` stands for any other of a block."""
    evaluation = instances.evaluation
    certain, unsure = set[str](), set[str]()
    for address in evaluation.addresses():
        parts = parse_address(address.replace("[*]", "[0]")) or ()
        if parts and "[*]" not in address:
            exists = instances.exists(parts)
            (certain if exists else unsure).add(_block(parts))
            yield address, _entry(parts[-1].kind, instances.evaluated(parts), exists)
        else:
            unsure.add(_block(parts))
    for calls, module in evaluation.configuration.modules.items():
        for kind, _, name in (resource.partition(".") for resource in module.resources):
            parts = (*(Part(MODULE, call, ANY_KEY) for call in calls), Part(kind, name, ANY_KEY))
            above = {_block(parts[:depth]) for depth in range(len(parts) + 1)}
            if _block(parts) not in certain or above & unsure:
                yield f"{_block(parts)}[*]", _entry(kind, instances.evaluated(parts), None)


def _entry(resource_type: str, evaluated: Evaluated, exists: bool | None) -> "ManifestEntry":
    settings, confirmable = dict(evaluated.settings), partial(may_confirm, resource_type)
    values = publishable(_without_secrets(evaluated.values, (), settings, confirmable))
    tokens = " ".join(sorted(exported_tokens(evaluated, confirmable) if settings else NO_TOKENS))
    return ManifestEntry(Evaluated(values, settings, evaluated.has_var_files), tokens, exists)


def _without_secrets(
    value: Json,
    path: StatePath,
    settings: dict[str, Setting],
    confirmable: Callable[[StatePath, Json], bool],
    hide: bool = False,
) -> Json:
    """Makes each sensitive value unknown, and adds to `settings` the fingerprints of the other texts."""
    key = place_key(path)
    setting = settings.get(key, Setting())
    if hide and setting.sensitive:
        # The key of its place could confirm a guess at a sensitive map's keys.
        del settings[key]
    hide = hide or setting.sensitive
    if isinstance(value, dict):
        secret = secret_places(value)
        value = {
            name: _without_secrets(it, (*path, name), settings, confirmable, hide or name in secret)
            for name, it in value.items()
        }
    elif isinstance(value, list):
        value = [
            _without_secrets(it, (*path, at), settings, confirmable, hide) for at, it in enumerate(value)
        ]
    elif isinstance(value, str) and not hide and confirmable(path, value):
        settings[key] = setting._replace(fingerprint=value_fingerprint(path, value))
    return None if hide else value


@dataclass(frozen=True)
class ManifestEntry:
    evaluated: Evaluated
    tokens: str
    exists: bool | None

    def to_json(self) -> JsonObject:
        return {
            "exists": self.exists,
            "values": self.evaluated.values,
            "settings": self.evaluated.settings,
            "public": self.tokens,
            "var_files": self.evaluated.has_var_files,
        }


@dataclass(frozen=True)
class ExportedInstances:
    entries: dict[str, ManifestEntry] = field(default_factory=dict, repr=False)
    workspace: str | None = None

    @cached_property
    def fingerprint(self) -> str:
        whole = [(a, it.evaluated.values, it.evaluated.settings, it.exists) for a, it in self.entries.items()]
        return hashlib.sha256(stable_text(whole).encode()).hexdigest()

    def exists(self, address: Traversal) -> bool | None:
        if entry := self._by_address.get(_unnumbered(address)):
            return entry.exists
        if self.entries:
            return None if f"{_block(address)}[*]" in self.entries else False
        return True if all(part.key is None for part in address) else None

    def evaluated(self, address: Traversal) -> Evaluated:
        entry = self._entry(address)
        return entry.evaluated if entry else Evaluated()

    def proof(self, address: Traversal) -> Proof:
        if not (entry := self._entry(address)):
            return ValueProof(NO_TOKENS, _EXPORT_AGAIN)
        return ValueProof(frozenset(entry.tokens.split()) | published_tokens(entry.evaluated.values))

    def _entry(self, address: Traversal) -> ManifestEntry | None:
        return self._by_address.get(_unnumbered(address)) or self.entries.get(f"{_block(address)}[*]")

    @cached_property
    def _by_address(self) -> dict[Traversal, ManifestEntry]:
        return {_unnumbered(at): it for text, it in self.entries.items() if (at := parse_address(text))}


def _unnumbered(address: Traversal) -> Traversal:
    """Drops each `[0]`, since Terraform moves that instance by itself when `count` is added or removed."""
    return tuple(part._replace(key=None) if part.key == 0 else part for part in address)


def _block(address: Traversal) -> str:
    return ".".join(f"{part.kind}.{part.name}" for part in address)
