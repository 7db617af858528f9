"""How one resource type differs from "store what was sent, and give it back"."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from azdrift.sandbox.messages import JsonBody
from azdrift.sandbox.paths import ArmPath
from azdrift.sandbox.store import BodyStore
from azdrift.sandbox.trees import branch

# This domain is reserved, so no host name that the sandbox makes up can resolve.
DOMAIN = "example.test"
# Every access key is "CANARY-key" in base64, so that a leak is easy to find.
KEY = "Q0FOQVJZLWtleQ=="

ActionHook = Callable[[BodyStore, ArmPath, JsonBody], JsonBody]
WriteHook = Callable[[BodyStore, ArmPath, JsonBody], None]


@dataclass(frozen=True)
class Quirks:
    type: str
    # Dotted paths that are accepted and never given back.
    withheld: tuple[str, ...] = ()
    # Edits a body on its way in.
    on_write: WriteHook | None = None
    # What exists under every such resource without being written, by its path from there.
    singletons: Mapping[str, JsonBody] = field(default_factory=dict)
    # Answers to POST, by verb. Any other verb succeeds with an empty object.
    actions: Mapping[str, ActionHook] = field(default_factory=dict)
    # Makes up the body of a type that Azure itself provides, whatever name is asked for.
    built_in: Callable[[BodyStore, ArmPath], JsonBody] | None = None
    # Answers a list that has a `$filter`. With None for an answer, the filter is ignored.
    search: Callable[[BodyStore, ArmPath, str], list[JsonBody] | None] | None = None
    # Lower-cased children whose URL has no name in it. Each is kept under the name `default`.
    unnamed: frozenset[str] = frozenset()
    # Lower-cased names that hold secrets, so GET refuses them and lists leave them out.
    listed_by_post: frozenset[str] = frozenset()
    # Whether it has a provisioning state.
    provisioned: bool = True
    # The status of a write that succeeds. Some clients take nothing but 202.
    written: int = 200
    # Whether a group's list of resources leaves it out.
    untracked: bool = False
    # The code of its 404, if it has its own.
    missing_code: str | None = None


def answer(body: JsonBody) -> ActionHook:
    """Makes an action that always gives the same answer."""
    return lambda store, path, resource: body


def computed(values: Callable[[ArmPath], JsonBody]) -> WriteHook:
    """Makes a hook that fills in the properties which the writer left out."""

    def fill(store: BodyStore, path: ArmPath, body: JsonBody) -> None:
        properties = branch(body, "properties")
        for name, value in values(path).items():
            properties.setdefault(name, value)

    return fill
