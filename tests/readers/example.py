"""A resource as ARM serves it, and the ways to change one value of it."""

import json
import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import jsonpatch

# Each changed copy of an example gets a number of its own in place of this, so all can exist at once.
COPY = "n0000"
SUBSCRIPTION = "/subscriptions/00000000-0000-0000-0000-000000000000"
GROUP = f"{SUBSCRIPTION}/resourceGroups/rg{COPY}"

_GUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_OPPOSITES = {"Enabled": "Disabled", "Allow": "Deny", "Inbound": "Outbound"}
_OPPOSITES |= {value: key for key, value in _OPPOSITES.items()}


@dataclass(frozen=True, kw_only=True)
class Example:
    """Places are globs on `/BODY NUMBER/json/pointer`, such as `/0/properties/subnets/*/name`."""

    type: str
    id: str
    bodies: list
    name: str = ""
    # What only the configuration supplies, such as a password.
    configured: dict = field(default_factory=dict)
    # Place to replacement, where the provider needs a valid value that `another` would not give.
    replacements: dict = field(default_factory=dict)
    # Place to reason, where azdrift means to judge otherwise than the provider reads.
    departures: dict = field(default_factory=dict)
    # Place to reason, where a change would make it another resource, or one that ARM cannot return.
    fixed: dict = field(default_factory=dict)
    # Further (address, attributes) of the same state, such as the association of a subnet's group.
    siblings: tuple = ()

    def __str__(self):
        return self.name or self.type

    def changes(self):
        """(place, bodies) for each value, changed in turn."""
        for place, value in _leaves(self.bodies, ""):
            names_the_body = re.fullmatch(r"/\d+/(id|name|type)", place) or place.endswith(
                "/provisioningState"
            )
            if value is not None and not names_the_body and not first_match(self.fixed, place):
                chosen = first_match(self.replacements, place)
                changed = self.replacements[chosen] if chosen else another(value)
                assert changed != value, place
                yield (
                    place,
                    jsonpatch.apply_patch(self.bodies, [{"op": "replace", "path": place, "value": changed}]),
                )


def first_match(places, place):
    return next((pattern for pattern in places if fnmatchcase(place, pattern)), None)


def numbered(value, number):
    return json.loads(json.dumps(value).replace(COPY, f"n{number:04}"))


def another(value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + 1
    if _GUID.fullmatch(value[-36:]):
        return value[:-1] + ("1" if value[-1] != "1" else "2")
    if re.fullmatch(r"\d+\.\d+\.\d+\.\d+(/\d+)?", value):
        return "172" + value[value.index(".") :]
    if value.isdigit():
        return str(int(value) + 1)
    return _OPPOSITES.get(value, value + "x")


def _leaves(value, place):
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(inner, f"{place}/{str(step).replace('~', '~0').replace('/', '~1')}")
    else:
        yield place, value
