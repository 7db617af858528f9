"""The resources that a state or a plan declares, and what the code says about them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from azdrift.model.documents import Json, JsonObject
from azdrift.model.evaluated import Evaluated
from azdrift.model.invocation import UNTOLD, Invocation
from azdrift.model.paths import StatePath

_INSTANCE_KEY = re.compile(r'\[(?:\d+|"(?:[^"\\]|\\.)*+")\]')


class Proof(Protocol):
    """What the code proves about the sensitivity of one resource's values. Redaction asks it nothing else."""

    @property
    def hint(self) -> str | None:
        """Returns a sentence that tells a user how to get a proof that shows more, if there is a way."""

    def is_public(self, path: StatePath, recorded: Json) -> bool:
        """Tells whether `recorded`, which the state has at this path, is public. In doubt it says no.

        The path goes on into maps and JSON documents, and can lack positions. `recorded` is empty where the
        state has nothing. A key of a map is asked about as a value at the map's own path.
        """


@dataclass(frozen=True, slots=True)
class Configured:
    """What only the `.tf` files say about a resource."""

    # The empty path stands for `ignore_changes = all`.
    ignore_changes: tuple[StatePath, ...] = ()
    # The top-level arguments and blocks, static or dynamic, that the resource's own block sets.
    arguments: frozenset[str] = frozenset()
    # If the resource's block could not be found, this says why, and the fields above mean nothing.
    unknown: str | None = None
    # Evaluates the instance, the first time that it is called.
    evaluate: Callable[[], Evaluated] = field(default=Evaluated, repr=False, compare=False)
    proof: Proof | None = field(default=None, repr=False, compare=False)

    @property
    def evaluated(self) -> Evaluated:
        return self.evaluate()


@dataclass(frozen=True, slots=True)
class Declared:
    """One resource instance of one state."""

    state: str
    address: str
    type: str
    id: str
    finding_id: str
    attributes: JsonObject = field(repr=False)
    marks: tuple[StatePath, ...] = ()
    # The secret strings of the whole state, since Terraform does not mark every copy of one.
    known_secrets: frozenset[str] = field(default=frozenset(), repr=False)
    # The IDs of all that the state declares, among which rules look for the cause of a change.
    state_ids: tuple[str, ...] = field(default=(), repr=False, compare=False)
    configured: Configured | None = None
    tainted: bool = False
    # If the state holds the resource in a form that cannot be compared, this says why.
    opaque: str | None = None
    # The version of the type's schema in the provider that wrote the state.
    schema_version: int | None = None
    # It is declared by a plan, which may have left its values as the state recorded them.
    is_in_plan: bool = False
    # Its values come from a plan, so they are what the configuration asks for.
    planned: bool = False
    # The arguments that its plan's copy of the configuration sets, if the plan has one.
    written: frozenset[StatePath] | None = None
    # The values that its plan leaves to the apply. What `attributes` has there is not compared.
    unknown: tuple[StatePath, ...] = ()
    # This is "create" or "replace" if its plan will make the resource, which then need not exist.
    pending: str = ""
    # The name that users see for the state. `state` is its key.
    state_name: str = ""
    # The resource blocks that it depends on, directly or not, as the state lists them.
    dependencies: tuple[str, ...] = ()
    invocation: Invocation = field(default=UNTOLD, compare=False)


@dataclass(frozen=True, slots=True)
class State:
    """The Azure resources of one state or plan, by address."""

    key: str
    name: str
    digest: str
    resources: Mapping[str, Declared] = field(repr=False)
    # These objects were replaced and await deletion. They own their IDs, and are not checked.
    deposed: tuple[Declared, ...] = field(default=(), repr=False)
    serial: int | None = None
    lineage: str | None = None
    size: int = 0
    is_plan: bool = False
    # It is encrypted, or its providers come from OpenTofu's registry.
    is_opentofu: bool = False
    # How many resources it has of each provider that is not Azure's.
    other_providers: Mapping[str, int] = field(default_factory=dict)
    # What a person should know of a plan, such as that it failed.
    warning: str | None = None


def without_keys(address: str) -> str:
    """Returns the address of the block that an instance belongs to."""
    return _INSTANCE_KEY.sub("", address)
