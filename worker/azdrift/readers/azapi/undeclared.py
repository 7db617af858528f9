"""Compares the children and links that an azapi body says nothing of, as the built-in readers would.

They appear under their azurerm attributes, beside `body`, so every rule and all advice holds for them too.
"""

from dataclasses import dataclass, replace

from azdrift.compare.schema import Attribute, Block
from azdrift.model.claims import Claims
from azdrift.model.declared import Declared
from azdrift.model.documents import Json, JsonObject, member, objects
from azdrift.model.ids import ResourceId
from azdrift.model.paths import PathSet, StatePath, names_in
from azdrift.model.resource_types import pairs_of
from azdrift.readers.azapi.declaration import Options
from azdrift.readers.bodies import dig, text
from azdrift.readers.fields import Fields, Nested, read_fields, schema_of
from azdrift.readers.reader import Sides
from azdrift.readers.registry import TYPES

# These are no children to azurerm, which always records them, but an azapi body may say nothing of them.
_SUBNET_SERVICES = ("delegation", "service_endpoints")


@dataclass(frozen=True)
class DeclaredBody:
    # This is the resource as the azapi reader prepared it.
    declared: Declared
    options: Options

    def covers(self, at: str, within: StatePath = (), holder: Json = None) -> bool:
        """Tells whether the body sets a property, ignores it or leaves it to a plan's apply.

        `holder` is the object at `within` that the path starts from, if that is not the body itself.
        """
        declared, place = self.declared, (*within, *at.split("."))
        ignored = declared.configured.ignore_changes if declared.configured else ()
        if PathSet((*ignored, *declared.unknown)).covers(("body", *place)):
            return True
        if ".".join(names_in(place)) in self.options.ignored_paths:
            return True
        above, _, name = at.rpartition(".")
        holder = dig(holder if within else declared.attributes.get("body"), above)
        # Modules write null for whatever their caller did not set.
        has_null = isinstance(holder, dict) and name in holder and not self.options.ignore_null
        return has_null or member(holder, name) is not None


def with_undeclared(sides: Sides, body: DeclaredBody, target: ResourceId, claims: Claims) -> Sides:
    fields = _children_of(target.arm_type)
    if not fields:
        return sides
    declared, values = sides.declared, sides.observation.values or {}
    undeclared = [field for field in fields if not body.covers(_property(field.at))]
    nodes, live = _as_children(undeclared), read_fields(undeclared, values["body"])
    for field in fields:
        if isinstance(field, Nested) and field.name == "subnet" and field.name not in nodes:
            links = _children_among(field.fields)
            nodes["subnet"] = Block(attributes=_as_children(links), key=lambda subnet: str(subnet["name"]))
            live["subnet"] = _inline_subnets(body, values["body"], links, claims)
            named = [{"name": subnet["name"]} for subnet in live["subnet"]]
            declared = replace(declared, attributes=declared.attributes | {"subnet": named})
    return replace(
        sides,
        declared=declared,
        schema=replace(sides.schema, attributes={**sides.schema.attributes, **nodes}),
        observation=replace(sides.observation, values=values | live),
    )


def _children_of(arm_type: str) -> Fields:
    """Returns the children and links that the first built-in type of this ARM type compares."""
    names = (f"azurerm_{pair.terraform}" for pair in pairs_of(arm_type))
    return next((_children_among(TYPES[name].fields) for name in names if name in TYPES), ())


def _children_among(fields: Fields) -> Fields:
    return [field for field in fields if field.child or field.name in _SUBNET_SERVICES]


def _inline_subnets(body: DeclaredBody, network: Json, links: Fields, claims: Claims) -> list[JsonObject]:
    """Returns the live links of the subnets that a network's body lists, where it does not set them."""
    listed = objects(dig(body.declared.attributes, "body.properties.subnets"))
    by_name = {text(dig(subnet, "name")): (position, subnet) for position, subnet in enumerate(listed)}
    found = []
    for live in objects(member(member(network, "properties"), "subnets")):
        name = text(dig(live, "name"))
        if name in by_name and not claims.child_is_separate(f"{claims.target}/subnets/{name}"):
            position, subnet = by_name[name]
            within = ("properties", "subnets", position)
            unset = [link for link in links if not body.covers(_property(link.at), within, subnet)]
            found.append({"name": dig(live, "name")} | read_fields(unset, live))
    return found


def _as_children(fields: Fields) -> dict[str, Attribute | Block]:
    return {name: replace(node, child=True) for name, node in schema_of(fields).items()}


def _property(at: str | None) -> str:
    """Returns the path of the property itself, for one that leads on into its members or to its ID."""
    return str(at).partition("[]")[0].removesuffix(".id")
