"""Turns the provider's schema into the comparison's, with only the attributes that a state records."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from azdrift.compare.schema import Attribute, Block, Shape
from azdrift.compare.secrets import is_secret_attribute, is_secret_name
from azdrift.compare.values import members, members_of
from azdrift.model.documents import JsonObject, embedded_json, is_empty
from azdrift.readers.provider.noise import MASKED, SPELLED_NONE, VERSION_GAP
from azdrift.readers.provider.process.schemas import ProviderAttribute, ProviderBlock
from azdrift.rules.attributes import ENCODINGS, is_unordered, normalisers_of
from azdrift.rules.normalisers import JSON_ENCODING, LOCATION_NAME
from azdrift.rules.renames import twin_of

# Every resource of a type needs mostly the same nodes, so this many are cached.
_CACHED = 8192
# These attributes name a member of a repeated block, best first. None of these holds a secret.
_KEYS = tuple(
    re.compile(pattern)
    for pattern in (
        r"name",
        r"category(_group)?|location|lun|ip_range|ip_mask|ip_range_or_cidr|address_prefix",
        r"(?!display_|user_)\w+_name",
        r"(\w+_)?id",
        r"email|day(_of_week)?|port",
    )
)
# The schema does not bound a block that is typed as a list of objects. These occur once.
_SINGLE = ("encryption", "headers", "network_rule_set", "network_rulesets")
# In these lists of nameless blocks, a member's position matters. Other such lists are compared as sets.
_IN_ORDER = (
    *("action", "additional_unattend_content", "boot_recovery_group", "cors_rule", "index", "input"),
    *("ipsec_policy", "overrides", "parameter", "protected_parameter", "radius_server", "server"),
)
# The members of these blocks have names and run one after another, so a new order is a change.
_STEPS = ("init_container", "script_actions", "stage", "steps")
# These attributes are named like secrets, and are not.
_PUBLIC = re.compile(
    r"^(?:key|key_data|key_value|ssh_key|host_key|shard_key)$|public|_(?:id|thumbprint|interval|location)$"
)


def is_compared(name: str, attribute: ProviderAttribute) -> bool:
    """Tells whether both a state and Azure can hold an attribute, which write-only ones cannot."""
    return not attribute.computed_only and not name.endswith(("_wo", "_wo_version"))


@lru_cache(maxsize=_CACHED)
def nested_blocks(schema: ProviderBlock) -> Mapping[str, ProviderBlock]:
    """Returns the real blocks, and the attributes that are blocks in all but their type."""
    blocks = {name: block for name, block in schema.blocks.items() if name != "timeouts"}
    for name, attribute in schema.attributes.items():
        if is_compared(name, attribute) and (block := _as_block(name, attribute)):
            blocks[name] = block
    return blocks


def resource_block(schema: ProviderBlock, declared: JsonObject, live: JsonObject | None = None) -> Block:
    nodes = _nodes("", schema, [declared], [live or {}])
    nodes.pop("id", None)
    return Block(attributes=nodes)


def _nodes(
    block_name: str,
    schema: ProviderBlock,
    declared: Sequence[JsonObject],
    live: Sequence[JsonObject],
) -> dict[str, Attribute | Block]:
    nodes: dict[str, Attribute | Block] = {}
    for name, attribute in schema.attributes.items():
        if is_compared(name, attribute):
            plain = _attribute(name, attribute, [member.get(name) for member in declared])
            hidden = is_secret_attribute(name, block_name, [*declared, *live])
            nodes[name] = replace(plain, secret=True) if hidden else plain
    if isinstance(label := nodes.get("name"), Attribute) and "value" in nodes and schema.nesting != "single":
        # This is an environment variable or the like, so the letter case of its name matters.
        nodes["name"] = replace(label, normalisers=())
    for name, block in nested_blocks(schema).items():
        old, new = members_of(declared, name), members_of(live, name)
        if not (old or new):
            nodes[name] = _unused(name, block)
            continue
        # Azure can hold more than the one member that the schema allows, such as a cluster's second SSH key.
        overflows = block.max_items == 1 and any(len(members(it.get(name))) > 1 for it in (*declared, *live))
        nodes[name] = _nested(name, replace(block, max_items=0) if overflows else block, old, new)

    recorded = {name for member in declared for name in member} or nodes.keys()
    nodes = {name: node for name, node in nodes.items() if name in recorded}
    for name, node in nodes.items():
        deprecated = (schema.attributes.get(name) or schema.blocks[name]).deprecated
        if deprecated and (successor := twin_of(name, nodes)):
            nodes[name] = replace(node, superseded_by=successor, deprecated=True)
    return nodes


def _nested(
    name: str, schema: ProviderBlock, declared: Sequence[JsonObject], live: Sequence[JsonObject]
) -> Block:
    nodes = _nodes(name, schema, declared, live)
    if name in _STEPS and schema.nesting == "list" and _is_reordered(declared, live):
        return Block(attributes=nodes, ordered=True)
    return _block(name, schema, nodes)


@lru_cache(maxsize=_CACHED)
def _unused(name: str, schema: ProviderBlock) -> Block:
    """Returns the node of a block that has no member on either side, as most blocks of a resource do."""
    return _nested(name, schema, (), ())


def _is_reordered(declared: Sequence[JsonObject], live: Sequence[JsonObject]) -> bool:
    old, new = ([str(member.get("name")).lower() for member in side] for side in (declared, live))
    return [name for name in old if name in new] != [name for name in new if name in old]


def _attribute(name: str, attribute: ProviderAttribute, declared: Sequence[Any]) -> Attribute:
    container = attribute.type[0] if isinstance(attribute.type, list) else None
    if container is None and any(isinstance(embedded_json(value), dict | list) for value in declared):
        container = "json"
    # The provider does not mark every secret as sensitive.
    unmarked = attribute.type == "string" and is_secret_name(name) and not _PUBLIC.search(name)
    return _attribute_node(name, container, attribute.sensitive or unmarked)


@lru_cache(maxsize=_CACHED)
def _attribute_node(name: str, container: str | None, sensitive: bool) -> Attribute:
    node = Attribute(
        secret=sensitive, noise=(MASKED, VERSION_GAP) if sensitive else (SPELLED_NONE, VERSION_GAP)
    )
    if container == "map":
        is_tags = name == "tags"
        node = replace(node, noise=(MASKED,) if sensitive else ())
        return replace(
            node, shape=Shape.MAP, keys_ignore_case=is_tags, normalisers=() if is_tags else ENCODINGS
        )
    if container == "json":
        return replace(node, shape=Shape.JSON, noise=(MASKED,) if sensitive else (), normalisers=ENCODINGS)
    unordered = container == "set" or (container == "list" and is_unordered(name))
    return replace(
        node,
        shape=Shape.SET if unordered else Shape.VALUE,
        normalisers=(JSON_ENCODING,) if node.secret else normalisers_of(name),
    )


def _block(block_name: str, schema: ProviderBlock, nodes: Mapping[str, Attribute | Block]) -> Block:
    if schema.max_items == 1 or schema.nesting not in ("list", "set"):
        # Such a block says nothing but "switched on" when none of its strings is set.
        plain = all(item.type == "string" and item.optional for item in schema.attributes.values())
        return Block(
            attributes=nodes,
            presence_matters=plain and not schema.blocks,
            # The provider records a block only if Azure has it, and `false` in one can turn a safeguard off.
            zeros_matter=True,
            noise=(VERSION_GAP,),
            is_set=schema.nesting == "set",
        )
    names = [
        name
        for name, node in nodes.items()
        if isinstance(node, Attribute) and not node.secret and isinstance(schema.attributes[name].type, str)
        # Azure fills in a computed one, so it cannot tell which member is which.
        if not schema.attributes[name].computed or name == "name"
    ]
    for pattern in _KEYS:
        if found := [name for name in names if pattern.fullmatch(name)]:
            return Block(attributes=nodes, key=_key(found))
    if schema.nesting == "list" and block_name in _IN_ORDER:
        return Block(attributes=nodes, ordered=True)
    # All members get the same key. Equal ones are paired first, so the one that differs is still found.
    return Block(attributes=nodes, key=_key([]))


def _key(names: Sequence[str]) -> Callable[[JsonObject], str]:
    def key(member: JsonObject) -> str:
        name = next((name for name in names if not is_empty(member.get(name))), None)
        if name is None:
            return "*"
        label = str(member[name])
        return LOCATION_NAME.canonical(label) if name == "location" else label.removesuffix("/32")

    return key


def _as_block(name: str, attribute: ProviderAttribute) -> ProviderBlock | None:
    match attribute.type:
        case ["list" | "set" as nesting, ["object", fields, *_]]:
            # The schema gives an object's members no flags. An `id` among them is Azure's to choose.
            inner = {
                field: ProviderAttribute(
                    type=type_,
                    required=False,
                    optional=field != "id",
                    computed=field == "id",
                    sensitive=attribute.sensitive or field.endswith(("password", "connection_string")),
                    deprecated=False,
                )
                for field, type_ in fields.items()
            }
            return ProviderBlock(inner, {}, nesting=nesting, max_items=int(name in _SINGLE))
    return None
