"""Expands `count`, `for_each` and `dynamic`, and evaluates the arguments and nested blocks of a resource."""

from collections.abc import Callable
from dataclasses import replace

from azdrift.terraform.configuration.declarations import META_ARGUMENTS
from azdrift.terraform.configuration.expressions import Body, Expression
from azdrift.terraform.evaluation.conversion import has_order, required
from azdrift.terraform.evaluation.interpreter import Bindings, Interpreter, Scope
from azdrift.terraform.evaluation.operators import entries
from azdrift.terraform.evaluation.values import (
    NUMBER,
    UNTOLD,
    Type,
    Unsure,
    Value,
    checked_size,
    mapping,
    scalar,
    sequence,
    unknown,
)

InstanceKey = str | int | None


def repetition(block: Body, evaluate: Callable[[Expression], Value]) -> Value:
    """Returns the number or the map that gives a block its instances, or null for a block with neither."""
    if "count" in block.arguments:
        count = required(evaluate(block.arguments["count"]), NUMBER)
        return count if isinstance(count.data, int) and checked_size(count.data) >= 0 else unknown(count)
    if "for_each" not in block.arguments:
        return scalar(None)
    listed = evaluate(block.arguments["for_each"])
    is_set = isinstance(listed.data, tuple) and listed.type.kind == "set"
    if is_set and all(isinstance(member.data, str) for member in listed.data):
        return listed.holding(mapping({member.data: member for member in listed.data}))
    return listed if isinstance(listed.data, dict) else unknown(listed)


def instance_names(listed: Value) -> dict[InstanceKey, Bindings]:
    """Returns what `count` or `each` means in each instance, given a known result of `repetition`."""
    keys = [None] if listed.data is None else listed.data
    return {key: names_of(listed, key) or {} for key in (range(keys) if isinstance(keys, int) else keys)}


def names_of(listed: Value, key: InstanceKey) -> Bindings | None:
    """Returns what `count` or `each` means in one instance, or None if there is no such instance."""
    if key is None:
        return {} if listed.data is None else None
    if isinstance(key, int):
        exists = not listed.is_known or (isinstance(listed.data, int) and key < listed.data)
        return {"count": mapping({"index": scalar(key)})} if exists else None
    if not listed.is_known:
        return {"each": mapping({"key": scalar(key), "value": unknown(listed)})}
    if not isinstance(listed.data, dict) or key not in listed.data:
        return None
    return {"each": mapping({"key": scalar(key), "value": listed.data[key].within(listed)})}


def body_value(body: Body, scope: Scope, names: Bindings) -> Value:
    """Returns a block as an object. The nested blocks of one type are a sequence of objects within it."""
    left_out = META_ARGUMENTS if body.header[0] == "resource" else ()
    members = {
        name: Interpreter(scope).settled(expression, names)
        for name, expression in body.arguments.items()
        if name not in left_out
    }
    nested: dict[str, list[Body]] = {}
    for block in body.blocks:
        if block.name not in left_out:
            nested.setdefault(block.name, []).append(block)
    for name, blocks in nested.items():
        try:
            found = unknown() if name in members else _nested(blocks, scope, names)
        except Unsure:
            found = unknown()
        members[name] = replace(found, source=found.source or scope.source(blocks[0].span))
    return replace(mapping(members), source=scope.source(body.span))


def _nested(blocks: list[Body], scope: Scope, names: Bindings) -> Value:
    made, collections = [], []
    for block in blocks:
        if block.header[0] != "dynamic":
            made.append(body_value(block, scope, names))
            continue
        if "for_each" not in block.arguments or len(block.blocks) != 1:
            raise Unsure
        listed = Interpreter(scope).settled(block.arguments["for_each"], names)
        scope.budget.spend(listed.size)
        is_collection = isinstance(listed.data, dict | tuple)
        collections.append(listed if is_collection else unknown(listed))
        iterator = block.arguments["iterator"].detail if "iterator" in block.arguments else block.name
        for key, member in entries(listed) if is_collection else [(unknown(), unknown(listed))]:
            inner = {**names, str(iterator): mapping({"key": key, "value": member})}
            content = body_value(block.blocks[0], scope, inner)
            made.append(replace(content, source=member.source) if member.depth else content)
    if not all(listed.is_known for listed in collections):
        return unknown(*made, *collections)
    found = sequence(made, None if all(map(has_order, collections)) else Type("set", (UNTOLD,)))
    # A block that the code lacks would be added where the collection is written.
    return replace(found, source=collections[0].source if collections else None).within(*collections)
