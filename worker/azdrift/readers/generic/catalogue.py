"""Asks Azure which API versions each resource type has, and whether it has tags."""

import re
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from azdrift.arm.client import Arm
from azdrift.model.documents import JsonObject, member, objects
from azdrift.model.errors import ReadFailed
from azdrift.model.ids import ResourceId
from azdrift.readers.bodies import text

RESOURCES_API = "2021-04-01"
KEEP_SECONDS = 24 * 3600.0
ASK_AGAIN_SECONDS = 600.0
# The newest version is not always in every region yet.
_STABLE_TRIED = 3

_VERSION = re.compile(r"\d{4}-\d\d-\d\d(-[\w.-]{1,30})?")


@dataclass(frozen=True)
class TypeFacts:
    # The versions are in the order in which to try them.
    versions: tuple[str, ...]
    # This says whether Azure lists the type itself. Many children are not, and use their parent's versions.
    listed: bool = False
    has_tags: bool | None = None


@dataclass
class _Namespace:
    lock: threading.Lock = field(default_factory=threading.Lock)
    types: Mapping[str, TypeFacts] = field(default_factory=dict)
    fresh_until: float | None = None


class Catalogue:
    """Asks Azure about each namespace once, whatever the number of checks and subscriptions."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._namespaces: dict[str, _Namespace] = {}

    def facts(self, arm: Arm, resource: ResourceId) -> TypeFacts | None:
        """Returns what Azure says of a resource's type, if anything. A transient failure is raised."""
        name, _, path = resource.arm_type.partition("/")
        namespace = self._namespaces.setdefault(name, _Namespace())
        with namespace.lock:
            if namespace.fresh_until is None or self._clock() >= namespace.fresh_until:
                found = _read(arm, resource.subscription, name)
                namespace.types = found or namespace.types
                namespace.fresh_until = self._clock() + (KEEP_SECONDS if found else ASK_AGAIN_SECONDS)
            types = namespace.types
        if path in types:
            return types[path]
        while path := path.rpartition("/")[0]:
            if path in types:
                return TypeFacts(types[path].versions)
        return None


def _read(arm: Arm, subscription: str, namespace: str) -> dict[str, TypeFacts]:
    # An identity whose role is on one group may be refused at the subscription, but not at the tenant.
    for scope in (f"/subscriptions/{subscription}", "") if subscription else ("",):
        try:
            body = arm.get(f"{scope}/providers/{namespace}", RESOURCES_API)
        except ReadFailed as failure:
            if failure.transient:
                raise
            continue
        types = {
            text(entry.get("resourceType")): _facts(entry) for entry in objects(member(body, "resourceTypes"))
        }
        return {name: facts for name, facts in types.items() if facts.versions}
    return {}


def _facts(entry: JsonObject) -> TypeFacts:
    listed = entry.get("apiVersions")
    found = (_VERSION.fullmatch(str(version)) for version in (listed if isinstance(listed, list) else ()))
    versions = sorted(((match[0], bool(match[1])) for match in found if match), reverse=True)
    stable = [version for version, preview in versions if not preview]
    previews = [version for version, preview in versions if preview]
    capabilities = text(entry.get("capabilities"))
    return TypeFacts(
        (*stable[:_STABLE_TRIED], *previews[: 1 if stable else _STABLE_TRIED]),
        listed=True,
        has_tags="supportstags" in capabilities if capabilities else None,
    )
