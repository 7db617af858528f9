"""What the provider's schema, as nested dictionaries, lets a configuration set."""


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
