"""Lets a built-in type declare its attributes. One declaration yields its schema and its live values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass

from azdrift.compare.schema import Attribute, Block, Node
from azdrift.model.documents import Json, JsonObject, objects
from azdrift.readers.bodies import NotReadable, dig


@dataclass(frozen=True)
class _Declaration(Node):
    """Ties Terraform's `name` for an attribute or a block to its place in the ARM body."""

    name: str
    # This is a path for `dig`, relative to the enclosing block. It is None if ARM never returns the value.
    at: str | None
    _: KW_ONLY
    # This rewrites the live value as the provider does. It is not called for an absent value.
    convert: Callable[[Json], Json] | None = None
    # A sibling resource claims the value by this ARM property, where that is not `at`.
    claimed_as: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "origin", (self.claimed_as or self.at or "").replace("[]", "").lower())

    def read(self, body: Json) -> Json:
        value = None if self.at is None else dig(body, self.at)
        return value if value is None or self.convert is None else self.convert(value)


@dataclass(frozen=True)
class Field(_Declaration, Attribute):
    """Declares an attribute. `Attribute` explains the options."""


@dataclass(frozen=True)
class Nested(_Declaration):
    """Declares a block: one ARM object, or with `key` or `ordered` a list. `Block` explains the options."""

    fields: "Fields"
    _: KW_ONLY
    # Members are named by this attribute, or by this function of a member in Terraform's shape.
    key: str | Callable[[JsonObject], str] | None = None
    ordered: bool = False
    # This tells which ARM objects count as present. If it is set, an empty block differs from none.
    when: Callable[[JsonObject], object] | None = None
    collection: str = ""

    def read(self, body: Json) -> Json:
        value = super().read(body)
        found = [value] if isinstance(value, dict) else objects(value)
        return [read_fields(self.fields, item) for item in found if self.when is None or self.when(item)]

    def block(self) -> Block:
        key = self.key
        return Block(
            attributes=schema_of(self.fields),
            key=(lambda item: _label(item.get(key))) if isinstance(key, str) else key,
            ordered=self.ordered,
            presence_matters=self.when is not None,
            collection=self.collection,
            child=self.child,
            noise=self.noise,
            origin=self.origin,
            superseded_by=self.superseded_by,
        )


Fields = Sequence[Field | Nested]


def read_fields(fields: Fields, body: Json) -> JsonObject:
    values = {}
    for field in fields:
        try:
            values[field.name] = field.read(body)
        except NotReadable as refusal:
            values[field.name] = refusal.unread
    return values


def schema_of(fields: Fields) -> Mapping[str, Attribute | Block]:
    return {field.name: field.block() if isinstance(field, Nested) else field for field in fields}


def _label(value: Json) -> str:
    return "" if value is None else str(value)
