"""Functions that choose and rearrange values. Each member keeps its own source and marks."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from azdrift.terraform.evaluation.conversion import (
    MAPPINGS,
    PRIMITIVES,
    SEQUENCES,
    convert,
    equal,
    identity,
    in_order,
    required,
    unify,
)
from azdrift.terraform.evaluation.functions.signatures import STRINGS, Function, plain
from azdrift.terraform.evaluation.functions.text import simple
from azdrift.terraform.evaluation.operators import index
from azdrift.terraform.evaluation.values import (
    ANY,
    BOOL,
    NUMBER,
    SENSITIVE,
    STRING,
    Invalid,
    Type,
    Unsure,
    Value,
    checked_size,
    mapping,
    partly_known,
    scalar,
    sequence,
    unknown,
)

_LIST, _SET, _MAP = (Type(kind, (ANY,)) for kind in ("list", "set", "map"))


def _known(value: Value, *kinds: str) -> Value:
    if value.data is None:
        raise Invalid
    if not value.is_known or (kinds and value.type.kind not in kinds):
        raise Unsure
    return value


def _wholly(value: Value) -> Value:
    if not value.is_wholly_known:
        raise Unsure
    return value


def _whole_number(value: Value) -> int:
    if not isinstance(number := required(value, NUMBER).data, int) or number < 0:
        raise Unsure
    return number


def _like(original: Value, members: list[Value]) -> Value:
    """Returns other members as a tuple if the original is one, and otherwise as a list."""
    of_type = None if original.type.kind == "tuple" else Type("list", original.type.members)
    return sequence(members, of_type).within(original)


def _length(value: Value) -> Value:
    if not value.is_known:
        return unknown(value, of_type=NUMBER)
    if _known(value).type in (NUMBER, BOOL):
        raise Invalid
    size = scalar(len(simple(value.data) if value.type == STRING else value.data))
    return size.derived_from(value) if value.type.kind == "set" else size.within(value)


def _merge(*maps: Value) -> Value:
    members: dict[str, Value] = {}
    for it in maps:
        if not it.is_known:
            # It may replace any member that came before.
            members = {name: unknown(member) for name, member in members.items()}
        elif it.data is not None:
            _known(it, *MAPPINGS)
        given = it.data if isinstance(it.data, dict) else it.partial or {}
        # An earlier member is there only because this map lacks its key.
        if it.assumed:
            members = {name: replace(member, assumed=True) for name, member in members.items()}
        members |= {name: member.within(it) for name, member in given.items()}
    types = {it.type for it in maps}
    if not all(it.is_known for it in maps):
        found = partly_known(members)
    else:
        found = mapping(members, maps[0].type if len(types) == 1 and maps[0].type.kind == "map" else None)
    # The keys of a sensitive map are secrets, and only the whole can say so.
    return found.within(*(it for it in maps if it.sensitive or it.assumed or not it.is_known))


def _lookup(collection: Value, key: Value, default: Value | None = None) -> Value:
    key = _known(required(key, STRING))
    if key.data in (collection.partial or _known(collection, *MAPPINGS).data) or default is None:
        return index(collection, key)
    if _known(collection).type.kind == "map":
        default = convert(default, collection.type.members[0])
    return default.within(collection, key)


def _coalesce(*values: Value) -> Value:
    shared = unify([value.type for value in values])
    for at, value in enumerate(values):
        if not value.is_known:
            raise Unsure
        if value.data not in (None, ""):
            return convert(value, shared).within(*values[:at])
    raise Invalid


def _coalescelist(*lists: Value) -> Value:
    for at, value in enumerate(lists):
        if value.data is not None and _known(value, "list", "tuple").data:
            return value.within(*lists[:at])
    raise Invalid


def _concat(*lists: Value) -> Value:
    found = sequence(member for it in lists for member in _known(it, "list", "tuple").data).within(*lists)
    if all(it.type.kind == "list" for it in lists):
        return convert(found, unify([it.type for it in lists]))
    return found


def _flatten(value: Value) -> Value:
    def leaves(listed: Value) -> Iterator[Value]:
        holders.append(listed)
        for member in in_order(listed):
            if member.type.kind in SEQUENCES and member.data is not None and member.is_known:
                yield from leaves(member)
            elif member.type in PRIMITIVES or member.type.kind in MAPPINGS:
                yield member
            else:
                raise Unsure

    holders: list[Value] = []
    return sequence(leaves(_known(value, *SEQUENCES))).within(*holders)


def _contains(collection: Value, wanted: Value) -> Value:
    answers = {equal(member, wanted) for member in _known(collection, *SEQUENCES).data}
    if wanted.data is None or (None in answers and True not in answers):
        raise Unsure
    return scalar(True in answers).derived_from(collection, wanted)


def _index(collection: Value, wanted: Value) -> Value:
    for at, member in enumerate(_known(collection, "list", "tuple").data):
        if (same := equal(member, wanted)) is not False:
            return (scalar(at) if same else unknown()).derived_from(collection, wanted)
    raise Invalid


def _element(collection: Value, at: Value) -> Value:
    if not (members := _known(collection, "list", "tuple").data):
        raise Invalid
    found: Value = members[_whole_number(at) % len(members)]
    return found.within(collection, at)


def _one(collection: Value) -> Value:
    if len(members := _known(collection, *SEQUENCES).data) > 1:
        raise Invalid
    return (members[0] if members else Value(None, (*collection.type.members, ANY)[0])).within(collection)


def _slice(collection: Value, start: Value, end: Value) -> Value:
    members, first, last = _known(collection, "list", "tuple").data, _whole_number(start), _whole_number(end)
    if not first <= last <= len(members):
        raise Invalid
    return _like(collection, members[first:last]).within(start, end)


def _filtered(of_type: Type, keep: Callable[[tuple[Value, ...]], list[Value]]) -> Function:
    def function(collection: Value) -> Value:
        listed = _wholly(required(collection, of_type))
        kept = keep(listed.data)
        same = set(map(id, kept))
        return _like(listed, kept).derived_from(*(it for it in listed.data if id(it) not in same))

    return function


def _distinct(members: tuple[Value, ...]) -> list[Value]:
    first: dict[object, Value] = {}
    for member in members:
        first.setdefault(identity(member), member)
    return list(first.values())


def _keys(collection: Value) -> Value:
    names = sequence(map(scalar, _known(collection, *MAPPINGS).data)).within(collection)
    return convert(names, STRINGS) if collection.type.kind == "map" else names


def _values(collection: Value) -> Value:
    of_type = Type("list", collection.type.members) if collection.type.kind == "map" else None
    return sequence(_known(collection, *MAPPINGS).members, of_type).within(collection)


def _zipmap(keys: Value, values: Value) -> Value:
    names = [member.data for member in _wholly(required(keys, STRINGS)).data]
    if None in names or len(names) != len(_known(values, "list", "tuple").data):
        raise Unsure
    of_type = Type("map", values.type.members) if values.type.kind == "list" else None
    return mapping(dict(zip(names, values.data, strict=True)), of_type).within(values).derived_from(keys)


def _sets(combine: Callable[..., set[object]]) -> Function:
    def function(first: Value, *others: Value) -> Value:
        sets = [_wholly(required(it, _SET)) for it in (first, *others)]
        shared = unify([it.type for it in sets])
        keyed = [{identity(member): member for member in _known(convert(it, shared)).data} for it in sets]
        kept, members = combine(*map(set, keyed)), {key: it for each in keyed for key, it in each.items()}
        found = sequence(member for key, member in members.items() if key in kept)
        return convert(found, shared).derived_from(*sets)

    return function


def _setproduct(first: Value, second: Value, *others: Value) -> Value:
    given = [_known(it, *SEQUENCES) for it in (first, second, *others)]
    checked_size(math.prod(len(it.data) for it in given) * len(given))
    product = itertools.product(*(_known(convert(it, _LIST)).data for it in given))
    is_set = any(it.type.kind == "set" for it in given)
    return convert(sequence(map(sequence, product)), _SET if is_set else _LIST).within(*given)


FUNCTIONS: dict[str, Function] = {
    "alltrue": plain(all, BOOL, Type("list", (BOOL,))),
    "anytrue": plain(any, BOOL, Type("list", (BOOL,))),
    "coalesce": _coalesce,
    "coalescelist": _coalescelist,
    "compact": _filtered(STRINGS, lambda members: [member for member in members if member.data]),
    "concat": _concat,
    "contains": _contains,
    "distinct": _filtered(_LIST, _distinct),
    "element": _element,
    "flatten": _flatten,
    "index": _index,
    "keys": _keys,
    "length": _length,
    "lookup": _lookup,
    "merge": _merge,
    # What came from a sensitive variable stays hidden, even where the code tells Terraform to show it.
    "nonsensitive": lambda value: value,
    "one": _one,
    "reverse": lambda value: _like(value, list(reversed(in_order(_known(value, *SEQUENCES))))),
    "sensitive": lambda value: value.within(SENSITIVE),
    "setintersection": _sets(set.intersection),
    "setproduct": _setproduct,
    "setsubtract": _sets(set.difference),
    "setunion": _sets(set.union),
    "slice": _slice,
    "tobool": lambda value: convert(value, BOOL),
    "tolist": lambda value: convert(value, _LIST),
    "tomap": lambda value: convert(value, _MAP),
    "tonumber": lambda value: convert(value, NUMBER),
    "toset": lambda value: convert(value, _SET),
    "tostring": lambda value: convert(value, STRING),
    "values": _values,
    "zipmap": _zipmap,
}
