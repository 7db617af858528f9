"""Adds a resource's live children to what its reader saw, whichever reader that was.

Each kind in `rules.children` becomes one more block of the parent, with no declared members. The comparison
then reports every member that no address claims, as it does for a security group's rules.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from azdrift.compare.matching import globs_hold
from azdrift.compare.patterns import matches
from azdrift.compare.schema import Attribute, Block
from azdrift.compare.values import members
from azdrift.model.claims import Claims
from azdrift.model.declared import Declared
from azdrift.model.documents import Json, JsonObject, objects
from azdrift.model.errors import ReadFailed, Refused
from azdrift.model.ids import ResourceId
from azdrift.model.observation import Unread
from azdrift.readers.api_versions import DISK_API
from azdrift.readers.azapi.declaration import RESOURCE, Options
from azdrift.readers.azapi.undeclared import DeclaredBody, with_undeclared
from azdrift.readers.bodies import NotReadable, dig, last_segment, text
from azdrift.readers.reader import Sides
from azdrift.readers.registry import TYPES, target_of
from azdrift.readers.sources import Reading
from azdrift.rules.children import CHILDREN
from azdrift.rules.children.child import Child, ParentSetting


def with_children(sides: Sides, declared: Declared, reading: Reading, claims: Claims) -> Sides:
    """Adds the live children. A refused list is marked `Unread`, and a transient failure is raised."""
    if sides.observation.values is None or not claims.target:
        return sides
    target, body = ResourceId.parse(claims.target), None
    if declared.type == RESOURCE:
        body = DeclaredBody(sides.declared, Options.of(declared.attributes))
        sides = with_undeclared(sides, body, target, claims)
    for child in kinds_below(declared.type, target.arm_type):
        sides = _Parent(sides, declared, body, reading, claims).with_kind(child)
    return sides


@cache
def kinds_below(terraform_type: str, arm_type: str) -> tuple[Child, ...]:
    """Returns the kinds of children that count below a resource of these types."""
    return tuple(
        child
        for child in CHILDREN
        if arm_type == f"microsoft.{child.parent.arm}"
        and terraform_type in (RESOURCE, *(f"azurerm_{name}" for name in child.parent.terraform.split()))
    )


@cache
def kinds_of(arm_type: str) -> tuple[Child, ...]:
    """Returns the kinds that a child of this ARM type can be."""
    return tuple(child for child in CHILDREN if arm_type == f"microsoft.{child.arm_type.lower()}")


def counts(child: Child, body: JsonObject) -> bool:
    """Tells whether a body is a child of this kind that is not harmless, Azure's own or being deleted."""
    # A traffic manager holds the members of three collections in one list.
    collection = text(body.get("id")).rpartition("/")[0].rpartition("/")[2]
    return not (
        (child.embedded and collection not in ("", child.collection.lower()))
        or matches(child.azures, _name(body))
        or (child.left_out and globs_hold(child.left_out[1], dig(body, child.left_out[0])))
        or (child.applies and not child.applies(body))
        or text(dig(body, "properties.provisioningState")) == "deleting"
    )


@dataclass(frozen=True)
class _Parent:
    sides: Sides
    # This is the resource as the state has it, since a reader may keep only what it compares.
    declared: Declared
    # This is set only if the parent is an azapi resource.
    body: DeclaredBody | None
    reading: Reading
    claims: Claims

    def with_kind(self, child: Child) -> Sides:
        sides = self.sides
        nodes, values = dict(sides.schema.attributes), dict(self._live)
        if child.name in self.declared.attributes:
            # The parent has an attribute for its one such child, which is a mere copy if an address owns it.
            if self.claims.has_separate_children(f"{self.claims.target}/{child.collection.lower()}"):
                nodes.pop(child.name, None)
        elif self._can_have(child) and (inline := self._inline_names(child)) is not None:
            nodes[child.name] = _block(child, self.declared.type)
            values[child.name] = self._read(child, inline)
            if self.body and child.at and not child.embedded:
                values["body"] = _keeping(values["body"], child.at.split("."), inline)
        return replace(
            sides,
            schema=replace(sides.schema, attributes=nodes),
            observation=replace(sides.observation, values=values),
        )

    @property
    def _live(self) -> JsonObject:
        return self.sides.observation.values or {}

    def _can_have(self, child: Child) -> bool:
        if child.beside_owned and not self.claims.has_separate_children(self.claims.target):
            return False
        values = self.declared.attributes | self._live

        def holds(setting: ParentSetting, if_unread: bool) -> bool:
            at = f"body.{setting.arm}" if self.body else setting.terraform
            try:
                return globs_hold(setting.globs, dig(values, at))
            except NotReadable:
                return if_unread

        is_ruled_out = any(holds(setting, if_unread=False) for setting in child.unless)
        return not is_ruled_out and (child.only_if is None or holds(child.only_if, if_unread=True))

    def _inline_names(self, child: Child) -> set[str] | None:
        """Returns the names of the children declared inline, or None if the reader compares them."""
        declared = self.declared
        if self.body is None:
            if any(path[:1] == (child.inline,) and path[2:] in ((), ("name",)) for path in declared.unknown):
                return None
            sides = declared.attributes, self._live
            return {text(item.get("name")) for side in sides for item in members(side.get(child.inline))}
        if not (child.at and self.body.covers(child.at)):
            return set()
        inline = dig(self.sides.declared.attributes, f"body.{child.at}")
        if child.embedded or not isinstance(inline, list):
            return None
        return {_name(item).lower() for item in objects(inline)}

    def _read(self, child: Child, inline: set[str]) -> Json:
        try:
            bodies = [body for body in self._bodies(child) if _name(body).lower() not in inline]
            return [
                _shown(child, body) for body in bodies if counts(child, body) and self._exists(child, body)
            ]
        except NotReadable as hidden:
            return hidden.unread
        except ReadFailed as failure:
            if failure.transient:
                raise
            return Unread(f"they could not be listed: {failure}")

    def _exists(self, child: Child, body: JsonObject) -> bool:
        """Tells whether a child exists. Only a 404 for its disk says no, and an owned one costs no read."""
        attached = dig(body, child.disk) if child.disk else None
        own = f"{self.claims.target}/{child.collection}/{_name(body)}".lower()
        if not attached or self.claims.child_is_separate(own):
            return True
        with suppress(Refused):
            return self.reading.get(attached, DISK_API) is not None
        return True

    def _bodies(self, child: Child) -> list[JsonObject]:
        declared, target = self.declared, target_of(self.declared)
        assert target
        if not child.embedded:
            return self.reading.list(f"{target}/{child.collection}", child.api_version)
        if self.body:
            parent = self._live["body"]
        elif declared.type in TYPES:
            parent = TYPES[declared.type].source.fetch(self.reading, target)
        else:
            parent = self.reading.relayed.get(target.key) or self.reading.get(str(target), child.api_version)
        return objects(dig(parent, child.at))


def _keeping(value: Json, steps: list[str], names: set[str]) -> Json:
    """Leaves only the named members in a list within a live body, so that no other is reported twice."""
    if not steps and isinstance(value, list):
        return [item for item in objects(value) if _name(item).lower() in names]
    if steps and isinstance(value, dict) and steps[0] in value:
        return value | {steps[0]: _keeping(value[steps[0]], steps[1:], names)}
    return value


def _shown(child: Child, body: JsonObject) -> JsonObject:
    properties = body.get("properties") or body
    return {"name": _name(body)} | {path: dig(properties, path) for path in child.shows.split()}


def _name(body: JsonObject) -> str:
    """Prefers the ID's last segment, since some services give `parent/child` or a principal as the name."""
    return last_segment(body.get("id") or body.get("name"))


def _block(child: Child, parent_type: str) -> Block:
    terraform = child.terraform_below(parent_type)
    return Block(
        attributes={name: Attribute() for name in ("name", *child.shows.split())},
        key=lambda item: str(item["name"]),
        collection=child.collection,
        child=True,
        imported_as=f"azurerm_{terraform}" if terraform else RESOURCE,
        api_version=child.api_version,
    )
