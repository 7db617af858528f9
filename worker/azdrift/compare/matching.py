"""Defines how a rule of the catalogue says which changes it applies to.

    VAULTS = Types("key_vault", "keyvault/vaults")
    VAULTS.at({"purge_protection_enabled": "enablePurgeProtection"}, live=OFF)

Each entry maps Terraform paths to ARM paths, with spaces between alternatives. A path is dotted, has no
positions, member names or `properties`, may start at any depth, and covers all that lies below it. `*` stands
for a part of one name. A leading `!` marks a switch that means the opposite, such as `!disableLocalAuth`.
A leading `^` keeps a path to the top level.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import Any

from azdrift.compare.direction import gains, losses
from azdrift.compare.edits import Edit, text_of
from azdrift.compare.patterns import matches
from azdrift.model.declared import Declared
from azdrift.model.documents import Json
from azdrift.model.ids import ResourceId

Globs = tuple[str, ...]

ON, OFF = ("true", "Enabled", "Public"), ("false", "Disabled")
NOTHING, SOMETHING, A_BLOCK = ("",), ("?*",), ("{…}",)
# A glob cannot spell a literal *, but these settings have no other value of a single character.
A_STAR = ("?",)


@dataclass(frozen=True)
class Types:
    """Globs on Terraform types without `azurerm_`, and on ARM types without `Microsoft.`."""

    terraform: str
    arm: str

    def at(self, paths: Mapping[str, str], **conditions: Any) -> "Match":
        return Match(self, paths, **conditions)

    def include(self, resource: Declared) -> bool:
        if resource.type.startswith("azapi_"):
            return _is_among(self.arm, _arm_type(resource.id))
        return _is_among(self.terraform, resource.type.removeprefix("azurerm_"))


ANY_TYPE = Types("*", "*")


@dataclass(frozen=True)
class Match:
    """Selects changes by type, path and values. Every condition that is given must hold.

    A condition holds if one of its globs matches the value, or an item of a value that is a list.
    """

    types: Types
    # A match without paths is about the resource as a whole, as when the resource is deleted.
    paths: Mapping[str, str] = field(default_factory=dict)
    declared: Globs = ()
    live: Globs = ()
    # `gained` matches what only the live value includes, and `lost` what only the declared one does.
    gained: Globs = ()
    lost: Globs = ()
    # `where` tests the live settings beside the value, and `was` the declared ones. See `Edit.old` for names.
    where: Mapping[str, Globs] = field(default_factory=dict)
    was: Mapping[str, Globs] = field(default_factory=dict)
    when: Callable[[Edit], object] | None = None

    def holds(self, resource: Declared, edit: Edit | None) -> bool:
        if not self.types.include(resource):
            return False
        if edit is None:
            return not self.paths
        paths = tuple(self.paths.values() if edit.in_body else self.paths)
        straight, opposite = _patterns(paths, of_a_list=bool(self.gained or self.lost))
        if opposite.search(edit.place):
            edit = replace(edit, declared=_negated(edit.declared), live=_negated(edit.live))
        elif not straight.search(edit.place):
            return False
        # A switch that has vanished from a body has gone to its other position.
        if edit.in_body and isinstance(edit.declared, bool) and edit.live is None:
            edit = replace(edit, live=not edit.declared)
        return (
            globs_hold(self.declared, edit.declared)
            and globs_hold(self.live, edit.live)
            and all(globs_hold(globs, edit.new(names)) for names, globs in self.where.items())
            and all(globs_hold(globs, edit.old(names)) for names, globs in self.was.items())
            and (not self.gained or any(matches(self.gained, new) for new in gains(edit)))
            and (not self.lost or any(matches(self.lost, old) for old in losses(edit)))
            and (self.when is None or bool(self.when(edit)))
        )


@dataclass(frozen=True)
class Excuse:
    """A noise rule of the catalogue: a change that matches it is no drift."""

    name: str
    reason: str
    match: Match
    # `evidence` names what must be fetched beyond the resource's values, and `proves` tests what was fetched.
    evidence: str | None = None
    proves: Callable[[Edit, Json], object] = lambda _edit, evidence: evidence


@cache
def _patterns(entries: tuple[str, ...], *, of_a_list: bool) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Returns a pattern for the plain paths, and one for the paths of opposite switches."""
    paths = " ".join(entries).split()
    # What is gained or lost is a member of the list itself, and not a detail of one.
    end = "$" if of_a_list else r"(?:\.|$)"
    return (
        path_pattern([path for path in paths if not path.startswith("!")], end),
        path_pattern([path for path in paths if path.startswith("!")], end),
    )


def path_pattern(paths: list[str], end: str = r"(?:\.|$)") -> re.Pattern[str]:
    escaped = (re.escape(path.lstrip("!").lower()) for path in paths)
    names = (path.replace(r"\^", "^").replace(r"\*", "[^.]*") for path in escaped)
    return re.compile(rf"(?:^|\.)(?:{'|'.join(names) or '(?!)'}){end}")


def globs_hold(globs: Globs, value: Json) -> bool:
    items = value if isinstance(value, list) and value else [value]
    return not globs or any(matches(globs, text_of(item)) for item in items)


def _negated(value: Json) -> Json:
    return False if globs_hold(ON, value) else True if globs_hold(OFF, value) else value


# Each change asks every rule, and most rules are for other types.
@lru_cache(maxsize=8192)
def _is_among(globs: str, name: str) -> bool:
    return matches(globs.split(), name)


@lru_cache(maxsize=256)
def _arm_type(resource_id: str) -> str:
    resource = ResourceId.try_parse(resource_id.partition("?")[0])
    return resource.arm_type.removeprefix("microsoft.") if resource else ""
