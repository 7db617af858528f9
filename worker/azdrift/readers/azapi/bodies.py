"""Compares a declared body with Azure's. Only what the body sets counts, and any item added to its lists."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from azdrift.compare.diff import EMPTY, STALE_COPY, Differ
from azdrift.compare.noise import LETTER_CASE, ORDER
from azdrift.compare.schema import Attribute, Difference, NoiseRule, Normaliser
from azdrift.compare.secrets import names_a_secret_header, secret_places
from azdrift.compare.values import fingerprint, normaliser_between, same
from azdrift.model.documents import Json, JsonObject, is_empty, member, stable_text, with_each
from azdrift.model.observation import Unread
from azdrift.model.paths import Key, last_name, names_in
from azdrift.readers.azapi import noise
from azdrift.readers.azapi.declaration import Options, policy_name
from azdrift.readers.bodies import text
from azdrift.rules.attributes import normalisers_at

# An import or a refresh can copy these into a body. Nobody configures them.
_COMPUTED = ("etag", "provisioningstate", "resourceguid", "systemdata")
_HEADER_VALUES = ("headerValue", "value")
_POLICIES = "properties.accessPolicies"
_SITE_CONFIG = "properties.siteConfig."
_MOST_REMEMBERED = 20_000

# In a list no longer than this, trying each item against each other costs little.
FEW = 50


class Unpaired:
    """Keeps the live items of a list that have yet to be paired with declared ones."""

    def __init__(self, items: list[Json]) -> None:
        self._items = dict(enumerate(items))
        self._names: list[str] = []
        self._by_look: dict[str, dict[int, Json]] = {}

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Json]:
        return iter(self._items.values())

    def offered_to(self, declared: Json) -> Iterator[tuple[int, Json]]:
        """Yields the live items, with their places. In a long list, those like `declared` come first."""
        if not self._by_look and len(self._items) > FEW:
            self._names = list(islice(declared, FEW)) if isinstance(declared, dict) else []
            for place, item in self._items.items():
                self._by_look.setdefault(self._look(item), {})[place] = item
        alike = self._by_look.get(self._look(declared), {}) if self._by_look else {}
        return chain(alike.items(), self._items.items())

    def take(self, place: int | None) -> Json:
        """Removes and returns the item at a place, or the first one if no place is given."""
        place = next(iter(self._items)) if place is None else place
        item = self._items.pop(place)
        if self._by_look:
            del self._by_look[self._look(item)][place]
        return item

    def _look(self, item: Json) -> str:
        return fingerprint([member(item, name) for name in self._names] if self._names else item).lower()


@dataclass(frozen=True)
class BodyWalk:
    options: Options
    differ: Differ
    # This is false if the provider reads with headers or parameters that we lack, and so may see more.
    references_show: bool
    # This is true if Azure answered at another API version than the body's, whose names may differ.
    other_version: bool = False
    # Pairing walks an item once more, which doubles the work at each nested list unless it is remembered.
    _tried: dict[object, tuple[bool, Difference]] = field(default_factory=dict, repr=False)

    def differences(self, at: Difference) -> Iterator[Difference]:
        if isinstance(at.live, Unread):
            yield at
        elif _option_path(at) in self.options.ignored_paths:
            yield from (replace(found, explained_by=noise.IGNORED_PATH) for found in self._value(at))
        elif _option_path(at) in self.options.write_only_paths:
            found_there = self._value(replace(at, named_secret=True))
            yield from (replace(found, explained_by=noise.WRITE_ONLY) for found in found_there)
        elif self.other_version and not _both_versions_have(at):
            yield replace(at, live=Unread("the other API version lacks it, or has it in another form"))
        else:
            yield from self._value(at)

    def _value(self, at: Difference) -> Iterator[Difference]:
        declared, live = at.declared, at.live
        if isinstance(declared, dict) and (isinstance(live, dict) or (declared and live is None)):
            yield from self._object(at, declared, live or {})
        elif isinstance(declared, list) and isinstance(live, list):
            yield from self._list(at, declared, live)
        elif not same(declared, live):
            # What Azure keeps back is as a rule a secret, whatever its name.
            excuse = self._excuse(at)
            withheld = excuse is noise.IGNORED_MISSING or (
                live != "" and noise.is_masked(last_name(at.state_path), live)
            )
            yield self._explained(replace(at, named_secret=at.named_secret or withheld), excuse)

    def _object(self, at: Difference, declared: JsonObject, live: JsonObject) -> Iterator[Difference]:
        secret = {text(key) for key in secret_places(declared) | secret_places(live)}
        # A map whose keys are IDs is a set of references, so one that is new counts.
        known = {key.lower() for key in declared}
        added = [key for key in live if noise.is_reference(key) and key.lower() not in known]
        outer = ((at.declared_block, at.live_block), *at.outer_blocks) if at.path[1:] else ()
        sides = noise.with_lower_case(declared), noise.with_lower_case(live)
        for key in (*declared, *added):
            if key.lower() in _COMPUTED:
                continue
            inner = replace(
                at.below(key, key, declared.get(key), noise.live_member(*sides, key)),
                declared_block=declared,
                live_block=live,
                outer_blocks=outer,
                named_secret=at.named_secret or key.lower() in secret,
            )
            if noise.is_reference(key) and (inner.declared is None) != (inner.live is None):
                yield inner
            else:
                yield from self.differences(inner)

    def _list(self, at: Difference, declared: list[Json], live: list[Json]) -> Iterator[Difference]:
        if all(self._label(at, item) for item in (*declared, *live)):
            yield from self._named(at, declared, live)
            return
        partial = _option_path(at) in self.options.partial_lists
        if len(declared) == len(live):
            secret = secret_places(declared) | secret_places(live)
            found = [
                difference
                for index, pair in enumerate(zip(declared, live, strict=True))
                for difference in self.differences(
                    replace(at.below(index, index, *pair), named_secret=at.named_secret or index in secret)
                )
            ]
            unordered = partial or noise.is_set(at.state_path, declared)
            if all(difference.explained_by for difference in found):
                yield from found
            elif unordered and self._all_found(at, declared, live):
                yield self._explained(at, ORDER)
            elif any(isinstance(item, dict | list) for item in declared):
                yield from found
            else:
                yield at
        elif partial and self._all_found(at, declared, live):
            yield replace(at, explained_by=noise.IGNORED_ITEM)
        else:
            yield at

    def _all_found(self, at: Difference, declared: list[Json], live: list[Json]) -> bool:
        rest = Unpaired(live)
        for index, item in enumerate(declared):
            pairs = ((place, at.below(index, index, item, other)) for place, other in rest.offered_to(item))
            if (twin := self._twin(pairs)) is None:
                return False
            rest.take(twin)
        return True

    def _twin(self, pairs: Iterable[tuple[int, Difference]]) -> int | None:
        return next((place for place, pair in pairs if self._matches(pair)), None)

    def _matches(self, at: Difference) -> bool:
        key = id(at.declared), id(at.live), _option_path(at), isinstance(at.path[-1], Key)
        if key in self._tried:
            return self._tried[key][0]
        alike = all(found.explained_by or isinstance(found.live, Unread) for found in self.differences(at))
        if len(self._tried) > _MOST_REMEMBERED:
            self._tried.clear()
        # Keeping `at` keeps its values alive, so that no other value can get their IDs.
        self._tried[key] = alike, at
        return alike

    def _named(self, at: Difference, declared: list[Json], live: list[Json]) -> Iterator[Difference]:
        by_label: dict[str, list[Json]] = {}
        for item in live:
            by_label.setdefault(self._label(at, item).lower(), []).append(item)
        rest = {label: Unpaired(items) for label, items in by_label.items()}
        for index, item in enumerate(declared):
            label = self._label(at, item)
            other = None
            if others := rest.get(label.lower()):
                offered = islice(others.offered_to(item), FEW if len(others) > 1 else 0)
                twin = self._twin((p, at.below(Key(label), index, item, one)) for p, one in offered)
                other = others.take(twin)
            if self._is_separate(at, item):
                continue
            if other is not None:
                yield from self.differences(at.below(Key(label), index, item, other))
            else:
                # A declared item has an ID only if a refresh copied it into the state.
                collection = text(member(item, "id")).rpartition("/")[0]
                stale = collection and self.differ.claims.had_separate_children(collection)
                yield self._explained(at.below(Key(label), index, item, None), STALE_COPY if stale else None)

        partial = _option_path(at) in self.options.partial_lists
        for item in (item for label in sorted(rest) for item in rest[label]):
            if not self._is_separate(at, item):
                yield replace(
                    at.below(Key(self._label(at, item)), None, None, item),
                    unowned=self._child(at, item).startswith(f"{self.differ.claims.target}/"),
                    explained_by=noise.IGNORED_ITEM if partial else None,
                )

    def _label(self, at: Difference, item: Json) -> str:
        path = _option_path(at)
        names = self.options.item_keys.get(path)
        if not names and path == _POLICIES and policy_name(item):
            return policy_name(item)
        values = (member(item, name.strip()) for name in (names or "name").split(","))
        return ",".join(str(value) for value in values if isinstance(value, str | int) and value != "")

    def _child(self, at: Difference, item: Json) -> str:
        """Returns the ID that a list's item would have as a resource of its own."""
        target = self.differ.claims.target
        if _option_path(at) == _POLICIES:
            return f"{target}/objectid/{policy_name(item)}"
        return f"{target}/{last_name(at.state_path)}/{text(member(item, 'name'))}".lower()

    def _is_separate(self, at: Difference, item: Json) -> bool:
        return self.differ.claims.child_is_separate(self._child(at, item))

    def _excuse(self, at: Difference) -> NoiseRule | Normaliser | None:
        declared, live, name, options = at.declared, at.live, last_name(at.state_path), self.options
        if _option_path(at).startswith(_SITE_CONFIG):
            # The provider sees little of this, so nothing has made the body's author match Azure's form.
            options = replace(options, ignore_null=True, ignore_casing=True)
            declared = None if declared == "" else declared
        if declared is False and live is None and name.lower() in noise.ON_UNLESS_SET:
            return noise.IGNORED_MISSING if options.ignore_missing else None
        if declared is None and options.ignore_null:
            return noise.IGNORED_NULL
        if (is_empty(declared) and not live) or (is_empty(live) and not declared):
            return EMPTY
        if live is None or (isinstance(declared, str) and noise.is_masked(name, live)):
            gone = is_empty(live) and self.references_show and noise.is_returned(at.state_path)
            gone = gone and (noise.holds_reference(name, declared) or noise.is_always_returned(at.state_path))
            return noise.IGNORED_MISSING if options.ignore_missing and not gone else None
        if isinstance(declared, str) != isinstance(live, str):
            quoted, bare = (declared, live) if isinstance(declared, str) else (live, declared)
            return noise.QUOTED_VALUE if quoted.lower() == stable_text(_readable(bare)) else None
        if not isinstance(declared, str):
            return None
        if options.ignore_casing and declared.lower() == live.lower():
            return noise.IGNORED_CASE
        if name == "name" and isinstance(at.path[-2], Key) and declared.lower() == live.lower():
            return LETTER_CASE
        return normaliser_between(
            Attribute(normalisers=normalisers_at(name)), declared, live, self.differ.disabled
        )

    def _explained(self, at: Difference, rule: NoiseRule | Normaliser | None) -> Difference:
        return at if rule is None or rule.name in self.differ.disabled else replace(at, explained_by=rule)


def _both_versions_have(at: Difference) -> bool:
    if is_empty(at.declared):
        return True
    return at.live is not None and all(
        isinstance(at.declared, kind) == isinstance(at.live, kind) for kind in (dict, list)
    )


def _option_path(at: Difference) -> str:
    return ".".join(names_in(at.state_path[1:]))


def _readable(value: Json) -> Json:
    return with_each(value, dict, _without_unread)


def _without_unread(value: JsonObject) -> JsonObject:
    return {key: inner for key, inner in value.items() if not isinstance(inner, Unread)}


def shown(found: Difference) -> Difference:
    """Returns the difference without what other addresses own, and marked if it holds a secret header."""
    if isinstance(found.live, Unread):
        return found
    holders = [found.declared, found.live]
    if found.path[-1] in _HEADER_VALUES:
        holders += [found.declared_block, found.live_block]
    secret = found.named_secret or names_a_secret_header(holders)
    return replace(found, live=_readable(found.live), named_secret=secret)
