"""Answers questions about a whole configuration, by the addresses that a state uses."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from azdrift.model.declared import Configured, Proof
from azdrift.model.documents import Json, JsonObject, stable_text
from azdrift.model.evaluated import Evaluated
from azdrift.model.paths import StatePath
from azdrift.terraform.configuration.disk import Stamp
from azdrift.terraform.configuration.expressions import Body
from azdrift.terraform.configuration.moves import MAX_MOVES, Calls, Moves
from azdrift.terraform.configuration.references import MODULE, Move, Traversal, parse_address

if TYPE_CHECKING:
    from azdrift.terraform.evaluation.evaluation import Evaluation

_ABSENT = "it is not in this configuration"
# The reason why a module is unknown is cut short, since the finding of each of its resources repeats it.
_LONGEST_REASON = 2000

_T = TypeVar("_T")


class Instances(Protocol):
    """The values of each instance, from evaluation or from a manifest. Addresses are as the code has them."""

    @property
    def fingerprint(self) -> str: ...

    def exists(self, address: Traversal) -> bool | None: ...

    def evaluated(self, address: Traversal) -> Evaluated: ...

    def proof(self, address: Traversal) -> Proof: ...


@dataclass(frozen=True)
class _DeferredProof:
    """Works out a proof when it is first asked for. Most resources never drift, and so never need one."""

    instances: Instances
    address: Traversal

    @cached_property
    def _proof(self) -> Proof:
        return self.instances.proof(self.address)

    @property
    def hint(self) -> str | None:
        return self._proof.hint

    def is_public(self, path: StatePath, recorded: Json) -> bool:
        return self._proof.is_public(path, recorded)


@dataclass(frozen=True, slots=True)
class Module:
    # The key is `type.name`.
    resources: Mapping[str, Configured]
    moves: tuple[Move, ...]
    # Why the module may hold more than we found, or None if it was read whole.
    unknown: str | None
    # The rest is for evaluation, and a manifest has none of it.
    definitions: Mapping[tuple[str, ...], Body | None] = field(default_factory=dict, compare=False)
    # The path starts from the root folder.
    folder: str = field(default=".", compare=False)
    downloaded: bool = field(default=False, compare=False)

    def lacks(self, kind: str, name: str) -> bool:
        return ((kind, name) if kind == MODULE else ("resource", kind, name)) not in self.definitions

    @property
    def code(self) -> tuple[int, int]:
        """Returns a key that is the same for all calls of one module folder."""
        return id(self.resources), id(self.moves)

    def to_json(self) -> JsonObject:
        """Returns the module as a manifest stores it, leaving out what is empty."""
        resources = {
            name: _filled(arguments=sorted(resource.arguments), ignore_changes=resource.ignore_changes)
            for name, resource in sorted(self.resources.items())
        }
        moved = sorted(({"from": move.origin, "to": move.target} for move in self.moves), key=stable_text)
        return _filled(resources=resources, moved=moved)


@dataclass(frozen=True)
class Configuration:
    modules: Mapping[Calls, Module] = field(repr=False)
    warnings: tuple[str, ...]
    # The files and folders, present or not, whose change would change the result.
    files: tuple[Path, ...] = field(default=(), repr=False)
    # What `configuration_stamp(files)` gives for as long as none of them has changed since it was read.
    stamp: Stamp = field(default=(), repr=False)
    instances: Instances | None = field(default=None, repr=False)
    # A manifest has no evaluation, only its results.
    evaluation: "Evaluation | None" = field(default=None, repr=False)
    # The texts of secret Terragrunt inputs. A state marks them only if their variables are sensitive.
    secrets: frozenset[str] = field(default=frozenset(), repr=False)

    def of(self, address: str) -> Configured:
        """Returns what the code says of the resource that a state has at this address."""
        parts = parse_address(address)
        if not parts or parts[-1].kind == MODULE:
            return Configured(unknown=_ABSENT)
        if not (parts := self._moves.followed(parts)):
            return Configured(unknown=f"its moved blocks go on for more than {MAX_MOVES} steps")
        *path, resource = parts
        calls = tuple(part.name for part in path)
        module = self.modules.get(calls)
        if module and (found := module.resources.get(f"{resource.kind}.{resource.name}")):
            if self.instances is None:
                return found
            proof = _DeferredProof(self.instances, parts)
            return replace(found, evaluate=partial(self.instances.evaluated, parts), proof=proof)
        while calls and calls not in self.modules:
            calls = calls[:-1]
        return Configured(unknown=(self.modules[calls].unknown or _ABSENT)[:_LONGEST_REASON])

    def located(self, address: str) -> Traversal | None:
        """Returns where `moved` blocks take the resource that a state has at this address."""
        parts = parse_address(address)
        return self._moves.followed(parts) if parts and parts[-1].kind != MODULE else None

    def declares(self, address: str) -> bool | None:
        """Tells whether the code has the resource, or returns None if that is unknown."""
        unknown = self.of(address).unknown
        if unknown is None:
            parts = self.located(address)
            return self.instances.exists(parts) if self.instances and parts else None
        return False if unknown == _ABSENT else None

    @cached_property
    def fingerprint(self) -> str:
        code, whole = self.by_code(_code_fingerprint), hashlib.sha256()
        whole.update(self.instances.fingerprint.encode() if self.instances else b"")
        for calls in sorted(self.modules):
            whole.update(stable_text([calls, self.modules[calls].unknown, code[calls]]).encode())
        return whole.hexdigest()

    def by_code(self, derive: Callable[[Module], _T]) -> dict[Calls, _T]:
        """Applies a function to each module, once for all the calls of one folder."""
        distinct = {module.code: module for module in self.modules.values()}
        derived = {code: derive(module) for code, module in distinct.items()}
        return {calls: derived[module.code] for calls, module in self.modules.items()}

    @cached_property
    def _moves(self) -> Moves:
        return Moves({calls: module.moves for calls, module in self.modules.items()})


def _code_fingerprint(module: Module) -> str:
    return hashlib.sha256(stable_text(module.to_json()).encode()).hexdigest()


def _filled(**members: object) -> JsonObject:
    return {name: value for name, value in members.items() if value}
