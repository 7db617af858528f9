"""The provider's schema as plain data."""

import json


def plain_block(block):
    """`{"attributes": {name: {...}}, "blocks": {name: {...}}}`, from the protocol's message.

    An attribute's `type` is in Terraform's JSON notation, such as `["set", "string"]`. A nested block
    has the same two keys, and `nesting`, `min_items` and `max_items` (0 for no limit).
    """
    return {
        "attributes": {attribute.name: _plain_attribute(attribute) for attribute in block.attributes},
        "blocks": {nested.type_name: _plain_nested(nested) for nested in block.block_types},
        "deprecated": block.deprecated,
    }


def _plain_attribute(attribute):
    flags = ("required", "optional", "computed", "sensitive", "deprecated")
    return {"type": json.loads(attribute.type), **{flag: getattr(attribute, flag) for flag in flags}}


def _plain_nested(nested):
    return {
        **plain_block(nested.block),
        "nesting": nested.NestingMode.Name(nested.nesting).lower(),
        "min_items": nested.min_items,
        "max_items": nested.max_items,
    }


def filled(schema, values):
    """The values with a null or an empty list for all that they leave out, as the protocol demands."""
    result = {name: values.get(name) for name in schema["attributes"]}
    for name, block in schema["blocks"].items():
        if block["nesting"] == "single":
            result[name] = filled(block, values[name]) if name in values else None
        else:
            result[name] = [filled(block, item) for item in values.get(name, [])]
    return result


def configurable(schema):
    """Dotted paths of the leaves that a configuration can set, such as `os_disk.caching`.

    Some blocks are typed as collections of objects (a security group's `security_rule`). The schema
    has no flags for their members, so all are listed, computed ones too.
    """
    # The plugin SDK adds these two to every resource, and neither is a setting in Azure.
    return {path for path in _block_leaves(schema) if path != "id" and not path.startswith("timeouts.")}


def _block_leaves(block):
    for name, attribute in block["attributes"].items():
        if attribute["required"] or attribute["optional"]:
            yield from _type_leaves(name, attribute["type"])
    for name, nested in block["blocks"].items():
        yield from (f"{name}.{path}" for path in _block_leaves(nested))


def _type_leaves(path, type_):
    match type_:
        case ["object", members, *_]:
            for name, member in members.items():
                yield from _type_leaves(f"{path}.{name}", member)
        case ["list" | "set" | "map", element]:
            yield from _type_leaves(path, element)
        case _:
            yield path
