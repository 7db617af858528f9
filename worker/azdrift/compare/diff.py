"""Walks declared and live values side by side, and lists every difference that this address answers for."""

from collections import Counter, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from azdrift.compare.noise import LETTER_CASE
from azdrift.compare.schema import FAILURE, Attribute, Block, Difference, NoiseRule, Shape
from azdrift.compare.secrets import secret_places
from azdrift.compare.values import (
    canonical,
    fingerprint,
    is_unset,
    meaningful,
    members,
    normaliser_between,
    same,
    with_default,
)
from azdrift.model.claims import Claims
from azdrift.model.declared import Configured
from azdrift.model.documents import Json, JsonObject, embedded_json, exactly, is_empty
from azdrift.model.observation import Unread
from azdrift.model.paths import Key, Path

STALE_COPY = NoiseRule(
    "stale-copy", "The parent's copy still lists something that a separate resource owned."
)
EMPTY = NoiseRule("empty", "Within a JSON document, null, absent and empty are one value.")

# A member's position in the state, its declared values and its live values. A missing side is None.
_Pair = tuple[int | None, JsonObject | None, JsonObject | None]


@dataclass(frozen=True)
class Differ:
    """Lists the differences of one address. If a difference's `live` is `Unread`, it was not compared."""

    claims: Claims
    configured: Configured | None
    disabled: Collection[str]

    def resource(self, schema: Block, declared: JsonObject, live: JsonObject) -> Iterator[Difference]:
        top = Difference(path=(), state_path=(), node=schema, declared=declared, live=live)
        return self._member(top, schema, self.claims.target)

    def failed_children(
        self, schema: Block, declared: JsonObject, live: JsonObject
    ) -> Iterator[tuple[Path, str]]:
        """Yields the inline children that failed to provision, which have no address but their parent's."""
        for name, block in schema.attributes.items():
            if not (isinstance(block, Block) and block.collection) or self._is_inline((name,)) is False:
                continue
            failed = [item for item in members(live.get(name)) if FAILURE in item]
            if not failed:
                continue
            for key, (_, copy, item) in _match(block, members(declared.get(name)), failed):
                child = f"{self.claims.target}/{block.collection}/{key}".lower()
                if copy and item and not self.claims.child_is_separate(child):
                    yield (name, Key(key)), item[FAILURE]

    def _member(self, at: Difference, block: Block, target: str | None) -> Iterator[Difference]:
        """Compares the attributes of one member. `target` is its ARM ID, if it has one."""
        declared, live = at.declared or {}, at.live or {}
        for name, node in block.attributes.items():
            if (
                isinstance(node, Attribute)
                and not node.walk
                and _plainly_equal(declared.get(name), live.get(name))
            ):
                continue
            if at.declared is None:
                recorded = node.superseded_by is None
            else:
                recorded = node.superseded_by not in declared and (name in declared or node.child)
            claims = self.claims.on_property(target, node.origin) if target and node.origin else []
            if not recorded or any(not claim.removed for claim in claims):
                continue
            here = Difference(
                path=(*at.path, name),
                state_path=(*at.state_path, name),
                node=node,
                declared=declared.get(name),
                live=live.get(name),
                declared_block=declared,
                live_block=live,
                outer_blocks=((at.declared_block, at.live_block), *at.outer_blocks),
            )
            if isinstance(here.live, Unread):
                yield here
                continue
            # Destroying the resource that owned a property resets it, and the parent's copy lags behind.
            reset = bool(claims) and not self._is_inline(here.path) and is_unset(node, here.live)
            for found in (
                self._block(here, node, target) if isinstance(node, Block) else self._attribute(here, node)
            ):
                if isinstance(node, Attribute) and node.child and is_empty(found.declared):
                    found = replace(found, unowned=True)
                yield self._stale(found) if reset else found

    def _attribute(self, at: Difference, node: Attribute) -> Iterator[Difference]:
        if node.walk:
            yield from node.walk(at, self)
        elif node.shape is Shape.MAP:
            yield from self._map(at, node)
        elif node.shape is Shape.JSON:
            # An absent document is an empty one, so one that is new still names each of its values.
            declared, live = embedded_json(at.declared), embedded_json(at.live)
            declared, live = ({} if is_empty(side) else side for side in (declared, live))
            yield from self._document(replace(at, declared=declared, live=live), node)
        else:
            declared = with_default(node, at.declared, at.live)
            live = with_default(node, at.live, at.declared)
            if not same(declared, live):
                yield replace(at, explained_by=normaliser_between(node, declared, live, self.disabled))

    def _map(self, at: Difference, node: Attribute) -> Iterator[Difference]:
        declared = at.declared if isinstance(at.declared, dict) else {}
        live = dict(at.live) if isinstance(at.live, dict) else {}
        recased = {}
        if node.keys_ignore_case and LETTER_CASE.name not in self.disabled:
            recased = {key.lower(): key for key in live if key not in declared}
        for key, value in declared.items():
            live_key = key if key in live else recased.get(key.lower(), key)
            entry = at.below(Key(key), key, value, live.pop(live_key, None))
            if live_key != key:
                yield replace(entry, declared=key, live=live_key, explained_by=LETTER_CASE)
            yield from self._leaf(entry, node)
        for key in sorted(live):
            yield from self._leaf(at.below(Key(key), key, None, live[key]), node)

    def _document(self, at: Difference, node: Attribute) -> Iterator[Difference]:
        declared, live = at.declared, at.live
        steps: list[str] | range
        if isinstance(declared, dict) and isinstance(live, dict):
            steps = sorted(declared.keys() | live.keys())
        elif isinstance(declared, list) and isinstance(live, list) and len(declared) == len(live):
            steps = range(len(declared))
        else:
            yield from self._leaf(at, node)
            return
        secret = secret_places(declared) | secret_places(live)
        for step in steps:
            inner = at.below(step, None, exactly(declared, step), exactly(live, step))
            yield from self._document(replace(inner, named_secret=True) if step in secret else inner, node)

    def _leaf(self, at: Difference, node: Attribute) -> Iterator[Difference]:
        if same(at.declared, at.live):
            return
        both_empty = is_empty(at.declared) and is_empty(at.live)
        if node.shape is Shape.JSON and both_empty and EMPTY.name not in self.disabled:
            yield replace(at, explained_by=EMPTY)
        else:
            yield replace(at, explained_by=normaliser_between(node, at.declared, at.live, self.disabled))

    def _block(self, at: Difference, block: Block, target: str | None) -> Iterator[Difference]:
        declared, live = members(at.declared), members(at.live)
        if block.key is not None:
            yield from self._named(at, block, target)
        elif block.ordered:
            for index in range(max(len(declared), len(live))):
                pair = at.below(index, index, exactly(declared, index), exactly(live, index))
                yield from self._pair(pair, block, None)
        elif declared or live:
            pair = replace(
                at, state_path=(*at.state_path, 0), declared=exactly(declared, 0), live=exactly(live, 0)
            )
            only_zeros = block.zeros_matter and not any(meaningful(block, pair.declared or pair.live))
            compare = self._pair if block.presence_matters or only_zeros else self._member
            yield from compare(pair, block, None)

    def _named(self, at: Difference, block: Block, target: str | None) -> Iterator[Difference]:
        collection = f"{target}/{block.collection.lower()}" if target and block.collection else None
        inline = self._is_inline(at.path) if collection else None
        copy_may_be_stale = inline is False or (
            inline is None and collection is not None and self.claims.had_separate_children(collection)
        )
        for name, (index, declared, live) in _match(block, members(at.declared), members(at.live)):
            child = f"{collection}/{name.lower()}" if collection else None
            if child and self.claims.child_is_separate(child):
                continue
            if inline is False and live is not None:
                # The code declares no such block, so the state has only absorbed this child.
                index, declared = None, None
            pair = at.below(Key(name), index, declared, live)
            if child and declared is None:
                yield replace(pair, unowned=True)
            elif live is None and copy_may_be_stale:
                yield self._stale(pair)
            else:
                yield from self._pair(pair, block, child)

    def _pair(self, at: Difference, block: Block, target: str | None) -> Iterator[Difference]:
        if at.declared is None or at.live is None:
            yield at
        else:
            yield from self._member(at, block, target)

    def _is_inline(self, path: Path) -> bool | None:
        """Tells whether the configuration sets this block of the resource. None means unknown."""
        if self.configured is None or self.configured.unknown or len(path) != 1:
            return None
        return path[0] in self.configured.arguments

    def _stale(self, at: Difference) -> Difference:
        return at if STALE_COPY.name in self.disabled else replace(at, explained_by=STALE_COPY)


def _plainly_equal(declared: Json, live: Json) -> bool:
    """Tells quickly whether two values are equal. Most are, so this spares most of a clean check's work."""
    if type(declared) in (str, int, bool) and type(live) is type(declared):
        return bool(declared == live)
    return is_empty(declared) and is_empty(live)


def _match(block: Block, declared: list[JsonObject], live: list[JsonObject]) -> Iterator[tuple[str, _Pair]]:
    """Pairs declared and live members by name. Where several share a name, equal ones pair first."""
    assert block.key is not None
    unmatched: dict[str, dict[int, JsonObject]] = {}
    for position, item in enumerate(live):
        unmatched.setdefault(block.key(item).lower(), {})[position] = item
    names = [block.key(item) for item in declared]
    namesakes = Counter(map(str.lower, names))
    # Live members are indexed by their values, so that pairing many of one name takes linear time. Only the
    # attributes that the state records count, so there is an index for each name and set of attributes.
    forms: dict[tuple[str, frozenset[str]], dict[str, deque[int]]] = {}
    waiting = []
    for index, (name, item) in enumerate(zip(names, declared, strict=True)):
        candidates = unmatched.get(name.lower(), {})
        if len(candidates) == namesakes[name.lower()] == 1:
            yield name, (index, item, candidates.popitem()[1])
            continue
        if (kind := (name.lower(), _recorded(block, item))) not in forms:
            forms[kind] = _by_form(block, candidates, kind[1])
        twins = forms[kind].get(fingerprint(canonical(block, item))) if candidates else None
        while twins and twins[0] not in candidates:
            twins.popleft()
        if twins:
            yield name, (index, item, candidates.pop(twins.popleft()))
        else:
            waiting.append((name, index, item))
    rest = {folded: deque(candidates.values()) for folded, candidates in unmatched.items()}
    for name, index, item in waiting:
        others = rest.get(name.lower())
        yield name, (index, item, others.popleft() if others else None)
    for folded in sorted(rest):
        for item in rest[folded]:
            yield block.key(item), (None, None, item)


def _recorded(block: Block, declared: JsonObject) -> frozenset[str]:
    known = {*block.attributes, *(node.superseded_by for node in block.attributes.values())}
    return frozenset(name for name in declared if name in known)


def _by_form(block: Block, live: dict[int, JsonObject], recorded: frozenset[str]) -> dict[str, deque[int]]:
    """Groups the positions of live members by the values of the recorded attributes."""
    found: dict[str, deque[int]] = {}
    for position, item in live.items():
        form = canonical(block, {name: item[name] for name in recorded if name in item})
        found.setdefault(fingerprint(form), deque()).append(position)
    return found
