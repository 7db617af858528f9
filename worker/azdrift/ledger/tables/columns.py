"""The column types and conditions that the tables share."""

import json

from sqlalchemy import (
    BigInteger,
    Dialect,
    Integer,
    MetaData,
    Text,
    TypeDecorator,
    text,
)

from azdrift.model.documents import NOT_TEXT, Json


class AnyText(TypeDecorator[str]):
    """Replaces each NUL and half surrogate pair, either of which would fail the whole transaction."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and NOT_TEXT.sub("\N{REPLACEMENT CHARACTER}", value)


class EncodedJson(str):
    """A value for a `JsonText` column that is encoded already, so that many rows can share the work."""


class JsonText(TypeDecorator[Json]):
    """Stores JSON as plain text, since PostgreSQL's own JSON types refuse some valid JSON."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Json, dialect: Dialect) -> str | None:
        return value if value is None or isinstance(value, EncodedJson) else json.dumps(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Json:
        return None if value is None else json.loads(value)


# SQLite numbers rows by itself only for a key of type INTEGER.
RowNumber = BigInteger().with_variant(Integer, "sqlite")
DUE = text("due_at IS NOT NULL")
OPEN = text("resolved_at IS NULL")

metadata = MetaData()
