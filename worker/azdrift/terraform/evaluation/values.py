"""Defines Terraform's values, each with its type, its sensitivity and the code that it came from."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, NamedTuple

from azdrift.model.documents import Json
from azdrift.model.paths import StatePath

# These limit one value. Its size counts each member, and each 16 characters of text.
MAX_SIZE = 100_000
MAX_DEPTH = 32
CHARACTERS_PER_UNIT = 16


class Invalid(Exception):
    """Terraform would certainly refuse the expression, which is what `try` and `can` ask about."""


class Unsure(Exception):
    """We cannot tell what Terraform would make of the expression, so its value is unknown."""


class CodePlace(NamedTuple):
    """An expression in a file. The bytes count in the file's text as UTF-8 with `\\n` line ends."""

    # The path starts from the root module's folder, and has forward slashes.
    file: str
    line: int
    start: int = 0
    end: int = 0
    # It is in a module that `terraform init` downloaded.
    downloaded: bool = False


# The source of a value that no file sets, such as that of a `TF_VAR_` variable.
OUTSIDE = CodePlace("", 0)


class Type(NamedTuple):
    kind: str
    # A list, set or map has the type of its members here. A tuple or an object has one for each member.
    members: tuple["Type", ...] = ()
    names: tuple[str, ...] = ()


STRING, NUMBER, BOOL = Type("string"), Type("number"), Type("bool")
# `any` in a constraint, and the type of a bare `null`.
ANY = Type("any")
# The type of an unknown value, where we cannot tell that either.
UNTOLD = Type("untold")


class _Unknown:
    def __repr__(self) -> str:
        return "UNKNOWN"


UNKNOWN = _Unknown()


@dataclass(frozen=True, slots=True)
class Value:
    """A value with its marks, which are `sensitive`, `assumed` and `literals`. Its members share them."""

    # UNKNOWN, None, a bool, an int, a Fraction, a str, a tuple of values, or a dict of values by name.
    data: Any = field(repr=False)
    type: Type
    source: CodePlace | None = None
    sensitive: bool = False
    # It rests on a root variable that a pipeline may well set otherwise.
    assumed: bool = False
    # Every literal that it depends on. An unknown value has them too.
    literals: frozenset[CodePlace] = frozenset()
    # For an unknown object, the members that it has for certain.
    partial: Mapping[str, "Value"] | None = field(default=None, repr=False)
    # For the result of `jsonencode`, what was encoded. Parts of it can be known although the text is not.
    # It has its own marks, since one sensitive member makes all of the text sensitive.
    document: "Value | None" = field(default=None, repr=False)
    size: int = 1
    depth: int = 0

    @property
    def is_known(self) -> bool:
        """Tells whether the value itself is known. Its members need not be."""
        return self.data is not UNKNOWN

    @property
    def is_wholly_known(self) -> bool:
        return all(part.is_known for part in self.walk())

    @property
    def is_sensitive(self) -> bool:
        """Tells whether any part of the value is sensitive."""
        return any(part.sensitive for part in self.walk())

    @property
    def candidates(self) -> frozenset[CodePlace]:
        """Returns the literals that the value or any part of it depends on."""
        return frozenset().union(*(part.literals for part in self.walk()))

    @property
    def members(self) -> Iterable["Value"]:
        if isinstance(self.data, dict):
            return self.data.values()
        return self.data if isinstance(self.data, tuple) else (self.partial or {}).values()

    def walk(self) -> Iterator["Value"]:
        pending = [self]
        while pending:
            yield (value := pending.pop())
            pending.extend(value.members)

    def plain(self) -> Json:
        """Returns the value as JSON, with UNKNOWN in place of what is unknown."""
        if isinstance(self.data, dict):
            return {name: member.plain() for name, member in self.data.items()}
        if isinstance(self.data, tuple):
            return [member.plain() for member in self.data]
        return float(self.data) if isinstance(self.data, Fraction) else self.data

    def at(self, path: StatePath) -> "Value | None":
        """Returns the part at a path, which can go on into `jsonencode`. None means that there is none."""
        value = self
        for step in path:
            value = value.document or value
            if not value.is_known:
                member = (value.partial or {}).get(str(step)) or unknown()
            elif isinstance(value.data, dict) and step in value.data:
                member = value.data[step]
            elif isinstance(value.data, tuple) and step in range(len(value.data)):
                member = value.data[int(step)]
            else:
                return None
            value = member.within(value)
        return value

    def within(self, *others: "Value") -> "Value":
        """Adds the marks of the values that hold this one, or that chose it."""
        # A document can lack a mark that its text already has from one member.
        has = self.document or self
        adds = any(it.sensitive > has.sensitive or it.assumed > has.assumed or it.literals for it in others)
        return self._marked_by(others) if adds else self

    def derived_from(self, *inputs: "Value") -> "Value":
        """Adds the marks of every part of the values that this one was computed from."""
        return self._marked_by([part for given in inputs for part in given.walk()])

    def _marked_by(self, others: Sequence["Value"]) -> "Value":
        return replace(
            self,
            sensitive=self.sensitive or any(other.sensitive for other in others),
            assumed=self.assumed or any(other.assumed for other in others),
            literals=self.literals.union(*(other.literals for other in others)),
            document=self.document and self.document._marked_by(others),
        )

    def holding(self, other: "Value") -> "Value":
        """Returns another value with this one's source and marks, as a conversion gives."""
        return replace(other, source=self.source).within(self)


# These two only carry a mark, for `Value.within`.
SENSITIVE = Value(None, ANY, sensitive=True)
ASSUMED = Value(None, ANY, assumed=True)


def unknown(*inputs: Value, of_type: Type = UNTOLD) -> Value:
    return Value(UNKNOWN, of_type).derived_from(*inputs)


def partly_known(members: Mapping[str, Value]) -> Value:
    whole = mapping(members)
    return Value(UNKNOWN, UNTOLD, partial=whole.data, size=whole.size, depth=whole.depth)


def scalar(data: bool | int | Fraction | str | None) -> Value:
    if isinstance(data, str):
        return Value(data, STRING, size=checked_size(1 + len(data) // CHARACTERS_PER_UNIT))
    if data is None or isinstance(data, bool):
        return Value(data, ANY if data is None else BOOL)
    if not -(10**60) < data < 10**60:
        raise Unsure
    return Value(int(data) if data.denominator == 1 else data, NUMBER)


def sequence(members: Iterable[Value], of_type: Type | None = None) -> Value:
    """Returns a tuple, unless another type is given."""
    data = tuple(members)
    return _collection(data, data, of_type or Type("tuple", tuple(member.type for member in data)))


def mapping(members: Mapping[str, Value], of_type: Type | None = None) -> Value:
    """Returns an object, unless another type is given."""
    data = dict(sorted(members.items()))
    of_type = of_type or Type("object", tuple(member.type for member in data.values()), tuple(data))
    return _collection(data, tuple(data.values()), of_type, sum(map(len, data)) // CHARACTERS_PER_UNIT)


def value_of(plain: Json, source: CodePlace | None = None) -> Value:
    """Makes a value of JSON, in which UNKNOWN may stand. Each part gets the source."""
    if isinstance(plain, dict):
        value = mapping({name: value_of(member, source) for name, member in plain.items()})
    elif isinstance(plain, list | tuple):
        value = sequence(value_of(member, source) for member in plain)
    elif plain is UNKNOWN:
        value = unknown()
    else:
        value = scalar(Fraction(repr(plain)) if isinstance(plain, float) else plain)
        value = replace(value, literals=frozenset([source] if source else []))
    return replace(value, source=source)


def checked_size(size: int) -> int:
    if size > MAX_SIZE:
        raise Unsure
    return size


def _collection(data: object, members: tuple[Value, ...], of_type: Type, names: int = 0) -> Value:
    depth = 1 + max((member.depth for member in members), default=0)
    if depth > MAX_DEPTH:
        raise Unsure
    size = checked_size(1 + names + sum(member.size for member in members))
    return Value(data, of_type, size=size, depth=depth)
