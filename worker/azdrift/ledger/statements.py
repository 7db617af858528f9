"""Statements that SQLite and PostgreSQL spell differently."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Connection, Engine, Table, insert
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine.default import DefaultDialect


def upsert(
    database: Connection | Engine, table: Table, changes: Callable[[Any], Mapping[str, Any]]
) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that changes the rows which exist. `changes` is given the columns of the new row."""
    adding = sqlite.insert(table) if database.dialect.name == "sqlite" else postgresql.insert(table)
    return adding.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes(adding.excluded))


def insert_as_they_are(connection: Connection, table: Table, rows: Sequence[Mapping[str, object]]) -> None:
    """Past the columns' types, which for many rows cost more than the database does."""
    if rows:
        connection.exec_driver_sql(_insert_text(connection.dialect.name, table, tuple(rows[0])), rows)


@cache
def _insert_text(database: str, table: Table, columns: tuple[str, ...]) -> str:
    # Of our drivers, each takes rows as dictionaries, in a style of its own.
    dialect = DefaultDialect(paramstyle="named" if database == "sqlite" else "pyformat")
    return str(insert(table).inline().compile(dialect=dialect, column_keys=list(columns)))
