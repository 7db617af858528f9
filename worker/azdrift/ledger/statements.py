"""Statements that many modules need, and those that SQLite and PostgreSQL spell differently."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Engine, Row, Table, Text, insert, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement


class Bytewise(FunctionElement[str]):
    """Compares text byte by byte, as Python and SQLite do.

    PostgreSQL would follow the database's language.
    """

    type = Text()
    inherit_cache = True


@compiles(Bytewise)
def _as_it_is(element: Bytewise, compiler: SQLCompiler, **options: Any) -> str:
    return compiler.process(element.clauses, **options)


@compiles(Bytewise, "postgresql")
def _collated(element: Bytewise, compiler: SQLCompiler, **options: Any) -> str:
    return f'{compiler.process(element.clauses, **options)} COLLATE "C"'


def is_below(column: ColumnElement[str], scope: str) -> ColumnElement[bool]:
    """Matches the lower-cased IDs below a scope.

    It is a range up to "0", which follows "/", to use an index.
    """
    return (Bytewise(column) >= f"{scope}/") & (Bytewise(column) < f"{scope}0")


def during(
    column: ColumnElement[float], since: float | None, until: float | None
) -> Iterator[ColumnElement[bool]]:
    """Yields the conditions for a time from `since` up to `until`. None leaves that end open."""
    if since is not None:
        yield column >= since
    if until is not None:
        yield column < until


def unless_locked(table: Table, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    """Matches the rows that meet the conditions, and skips those that another transaction has locked."""
    [key] = table.primary_key
    return key.in_(select(key).where(*conditions).with_for_update(skip_locked=True).correlate(None))


def add_rows(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    # SQLAlchemy would take an empty list for one row of defaults.
    if rows:
        connection.execute(insert(table), rows)


def add_new(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Inserts rows in one round trip, and skips those which exist already."""
    if not rows:
        return
    statement = _insert(connection, table).on_conflict_do_nothing()
    # SQLAlchemy joins the rows of such a statement only where it returns something.
    joined = statement if connection.dialect.name == "sqlite" else statement.returning(*table.primary_key)
    connection.execute(joined, rows)


def put(connection: Connection, table: Table, **row: object) -> None:
    """Inserts a row, or sets these columns of the row that has its primary key."""
    connection.execute(upsert(connection, table, lambda new: {name: new[name] for name in row}), row)


def lock(connection: Connection, table: Table, **initial: object) -> Row[Any]:
    """Locks a row until the transaction ends, and returns it. If there is none, `initial` is inserted."""
    unchanged = upsert(connection, table, lambda _: {key.name: key for key in table.primary_key})
    return connection.execute(unchanged.returning(table), initial).one()


def upsert(
    database: Connection | Engine, table: Table, changes: Callable[[Any], Mapping[str, Any]]
) -> postgresql.Insert | sqlite.Insert:
    """Returns an INSERT that changes the rows which exist. `changes` is given the columns of the new row."""
    adding = _insert(database, table)
    return adding.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes(adding.excluded))


def _insert(database: Connection | Engine, table: Table) -> postgresql.Insert | sqlite.Insert:
    return sqlite.insert(table) if database.dialect.name == "sqlite" else postgresql.insert(table)
