"""Keeps what a plan leaves to the apply out of a comparison, and lists it as not compared."""

from collections import deque
from collections.abc import Iterable, Iterator

from azdrift.compare.schema import Attribute, Block, Difference, Shape
from azdrift.compare.values import canonical, fingerprint, first_member
from azdrift.model.declared import Declared
from azdrift.model.documents import Json, JsonObject
from azdrift.model.observation import Unread
from azdrift.model.paths import Key, Path, PathSet, StatePath

_UNKNOWN = Unread("known only after apply")
# No block of a provider has so many attributes.
_WIDEST_BLOCK = 200
# azapi takes these in the body too, and they are compared beside it.
_BESIDE_THE_BODY = (("body", "location"), ("body", "tags"), ("body", "identity"))


def known_only(declared: Declared, schema: Block, differences: Iterable[Difference]) -> Iterator[Difference]:
    """Yields an unread difference for each unknown value, and then the differences that none explains."""
    if not declared.unknown:
        yield from differences
        return
    unknown = list(declared.unknown)
    unknown += (
        path[1:] if path[1] == "tags" else path[1:2]
        for path in declared.unknown
        if path[:2] in _BESIDE_THE_BODY
    )
    # A member whose name is unknown cannot be paired by name. These are kept by their block and position.
    nameless: dict[StatePath, dict[int, JsonObject]] = {}
    names: dict[StatePath, str] = {}
    for place in unknown:
        if path := _locate(schema, declared.attributes, place, nameless, names):
            yield Difference(path=path, state_path=place, node=Attribute(), declared=None, live=_UNKNOWN)
    places, unpaired = PathSet(unknown), dict[StatePath, _Nameless]()
    for found in differences:
        at, node = found.state_path, found.node
        if places.covers(at):
            continue
        if isinstance(node, Attribute):
            if places.touches(at):
                continue
        elif found.live is None:
            if at[-1] in nameless.get(at[:-1], ()):
                continue
        elif found.declared is None and at in nameless:
            if at not in unpaired:
                unpaired[at] = _Nameless(node, nameless[at].values())
            if unpaired[at].take_twin(found.live):
                continue
        yield found


def _locate(
    schema: Block,
    values: Json,
    place: StatePath,
    nameless: dict[StatePath, dict[int, JsonObject]],
    names: dict[StatePath, str],
) -> Path | None:
    """Returns the path of an unknown value, or None if the value would not have been compared anyway.

    If the value is part of a member's name, the member is added to `nameless`. `names` caches members' names.
    """
    path: Path = ()
    node: Attribute | Block = schema
    for depth, step in enumerate(place):
        if isinstance(node, Attribute):
            if node.shape is Shape.MAP:
                return (*path, Key(str(step)))
            return (*path, *place[depth:]) if node.walk else path
        if isinstance(step, str):
            if step not in node.attributes:
                return None
            path, node, values = (*path, step), node.attributes[step], values.get(step)
            continue
        listed = values[step : step + 1] if isinstance(values, list) else None if step else values
        values = first_member(listed)
        if node.key:
            if (above := place[: depth + 1]) not in names:
                names[above] = node.key(values)
            name, rest = names[above], place[depth + 1 :]
            may_name_it = len(rest) == 1 and (rest[0] in node.attributes or len(values) <= _WIDEST_BLOCK)
            if not rest or (may_name_it and name != node.key(values | {rest[0]: "?"})):
                nameless.setdefault(place[:depth], {})[step] = values
                return path
            path = (*path, Key(name))
        elif node.ordered:
            path = (*path, step)
    return path


class _Nameless:
    """Pairs live members with the planned members of one block whose names are unknown."""

    def __init__(self, block: Block, items: Iterable[JsonObject]) -> None:
        self._block = block
        # The members' positions are indexed by which attributes are known, and then by their values.
        self._waiting: dict[tuple[str, ...], dict[str, deque[int]]] = {}
        for position, item in enumerate(items):
            known = {name: value for name, value in canonical(block, item).items() if _is_seen(block, name)}
            alike = self._waiting.setdefault(tuple(known), {})
            alike.setdefault(fingerprint(list(known.values())), deque()).append(position)

    def take_twin(self, live: JsonObject) -> bool:
        """Tells whether a live member has all the known values of a planned one, and uses that one up."""
        actual = canonical(self._block, live)
        found = (
            alike.get(fingerprint(list(map(actual.get, names)))) for names, alike in self._waiting.items()
        )
        if twins := min(filter(None, found), key=lambda twins: twins[0], default=None):
            twins.popleft()
            return True
        return False


def _is_seen(block: Block, name: str) -> bool:
    node = block.attributes[name]
    return isinstance(node, Attribute) and not node.secret
