"""Tells from a state's marks whether a resource's inline children may have sensitive names."""

from azdrift.compare.schema import Block
from azdrift.compare.secrets.marks import Cover, cover_of
from azdrift.compare.values import members
from azdrift.model.declared import Declared
from azdrift.model.paths import StatePath

_NAMES = ("name", "object_id", "objectId")


def has_sensitive_child_names(declared: Declared, schema: Block | None) -> bool:
    """Tells whether a mark may cover a child's name. Without a schema, any member with an ID is a child."""
    return any(_may_cover_a_name(mark, declared, schema) for mark in declared.marks)


def _may_cover_a_name(mark: StatePath, declared: Declared, schema: Block | None) -> bool:
    if not mark:
        return True
    if declared.type.startswith("azapi_"):
        # Children are listed at body.properties.<collection>.
        return mark[0] in ("body", "payload") and (len(mark) <= 3 or mark[-1] in _NAMES)
    if len(mark) > 2 and mark[-1] not in _NAMES:
        return False
    if schema is None:
        return any(item.get("id") for item in members(declared.attributes.get(str(mark[0]))))
    node = schema.attributes.get(str(mark[0]))
    return isinstance(node, Block) and bool(node.collection) and cover_of(mark, schema) is not Cover.EXPLAINED
