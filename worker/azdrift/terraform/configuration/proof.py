"""Proves a value not sensitive by finding that the code gives that very value from nothing sensitive.

The code may be ahead of the state, so a place that is not sensitive today proves nothing about another value
that the state has there. Positions play no part, since the state orders blocks in its own way.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from azdrift.compare.secrets import is_secret_name, may_be_secret, scrub, secret_places
from azdrift.model.documents import Json, JsonObject, embedded_json, is_empty
from azdrift.model.evaluated import OTHER_KEYS, Evaluated, place_key, value_fingerprint
from azdrift.model.paths import StatePath, names_in


@dataclass(frozen=True)
class ValueProof:
    # The key of each place where something is unknown or sensitive, and a token for each public value.
    tokens: frozenset[str] = field(repr=False)
    hint: str | None = None

    def is_public(self, path: StatePath, recorded: Json) -> bool:
        names = names_in(path)
        # The provider records an empty value, false or zero for what the code leaves out.
        if not recorded and self.tokens.isdisjoint(place_key(names[:at]) for at in range(len(names) + 1)):
            return True
        return not is_empty(recorded) and self._gives(names, recorded)

    def _gives(self, names: StatePath, value: Json) -> bool:
        value = embedded_json(value)
        if isinstance(value, dict):
            return all(self._gives((*names, key), item) for key, item in value.items())
        if isinstance(value, list):
            return all(self._gives(names, item) for item in value)
        return value_fingerprint(names, value) in self.tokens


# These tokens prove nothing, not even that the code leaves a place out.
NO_TOKENS = frozenset([place_key(())])


def tokens_of(evaluated: Evaluated) -> frozenset[str]:
    leaves = list(_leaves(evaluated, (), evaluated.values))
    public = {value_fingerprint(names, value) for names, value, is_public in leaves if is_public}
    hidden = {value_fingerprint(names, value) for names, value, is_public in leaves if not is_public}
    return frozenset(_doubtful(leaves) | (public - hidden))


def exported_tokens(evaluated: Evaluated, may_confirm: Callable[[StatePath, Json], bool]) -> set[str]:
    """Returns the tokens that a manifest may hold.

    No value gets one at a place where something may be sensitive, or its absence would give a secret away.
    """
    leaves = list(_leaves(evaluated, (), evaluated.values))
    doubtful = _doubtful(leaves)
    return doubtful | {
        value_fingerprint(names, value)
        for names, value, _ in leaves
        if place_key(names) not in doubtful and may_confirm(names, value)
    }


def published_tokens(values: JsonObject) -> set[str]:
    """Returns the tokens of the values that a manifest spells out."""
    return {
        value_fingerprint(names, it) for names, it, is_public in _leaves(Evaluated(), (), values) if is_public
    }


def looks_secret(path: StatePath, value: Json) -> bool:
    is_named = any(map(is_secret_name, names_in(path))) and may_be_secret(value)
    return is_named or (isinstance(value, str) and scrub(value) != value)


_Leaf = tuple[StatePath, Json, bool]


def _leaves(evaluated: Evaluated, path: StatePath, value: Json) -> Iterator[_Leaf]:
    """Yields each value and each key of a map, with its place and whether it is public."""
    names, setting, value = names_in(path), evaluated.settings.get(place_key(path)), embedded_json(value)
    if value is None or (setting and setting.sensitive):
        yield names, None if isinstance(value, dict | list) else value, False
    elif isinstance(value, dict):
        secret = secret_places(value)
        for key, item in value.items():
            yield names, key, key != OTHER_KEYS
            yield from _leaves(evaluated, (*path, key), None if key in secret else item)
    elif isinstance(value, list):
        for at, item in enumerate(value):
            yield from _leaves(evaluated, (*path, at), item)
    else:
        yield names, value, not looks_secret((names[0], names[-1]), value)


def _doubtful(leaves: list[_Leaf]) -> set[str]:
    return {place_key(names) for names, _, is_public in leaves if not is_public}
