"""The index of the states: which version of each we know, and what it claims. It holds no attribute."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field

from sqlalchemy import (
    ColumnElement,
    Connection,
    Text,
    bindparam,
    cast,
    delete,
    func,
    select,
    update,
)

from azdrift.ledger.database import batches
from azdrift.ledger.statements import add_rows, put, unless_locked
from azdrift.ledger.tables.index import claims, states
from azdrift.model.claims import Claim

# A container or a glob has this as its `error` while its first listing is under way.
LOADING = "its states are still being loaded"

# A claim's row is written again when any of these changes.
_DECLARATION = ("fingerprint", "owned_as", "outline")

# Every check runs these, and building a statement costs more than running it.
_ALL_STATES = select(states).order_by(states.c.name)
_SOME_STATES = _ALL_STATES.where(states.c.key.in_(bindparam("keys", expanding=True)))


@dataclass(frozen=True)
class IndexedState:
    """A row of the `states` table, which explains the fields."""

    key: str
    name: str
    config: str | None
    digest: str = ""
    serial: int | None = None
    lineage: str | None = None
    resources: int = 0
    loaded_at: float = 0.0
    modified_at: float = 0.0
    applying: bool = False
    error: str | None = None
    owner: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    subscriptions: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    locked_since: float | None = None
    setback: str | None = None
    former_lineage: str | None = None
    origin: str | None = None
    missing_since: float | None = None
    copy_of: str | None = None
    other_providers: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class IndexedClaim:
    claim: Claim
    # This is empty for a deposed object, which is not checked.
    finding_id: str
    fingerprint: str
    owned_as: str | None = None
    outline: str | None = field(default=None, compare=False)
    earlier_outline: str | None = field(default=None, compare=False)


def states_where(connection: Connection, *conditions: ColumnElement[bool]) -> list[IndexedState]:
    query = select(states).where(*conditions).order_by(states.c.key)
    return [IndexedState(**row._mapping) for row in connection.execute(query)]


def all_states(connection: Connection, keys: Collection[str] | None = None) -> dict[str, IndexedState]:
    """Returns the states with these keys, or else all states, by key and in the order of their names."""
    query, parameters = (_ALL_STATES, {}) if keys is None else (_SOME_STATES, {"keys": list(keys)})
    return {row.key: IndexedState(**row._mapping) for row in connection.execute(query, parameters)}


def states_in(connection: Connection, subscription: str) -> list[IndexedState]:
    """Returns the states of a subscription, and the empty ones, whose first apply may be anywhere."""
    listed = cast(states.c.subscriptions, Text)
    return states_where(connection, (listed == "[]") | listed.contains(f'"{subscription}"', autoescape=True))


def state_names(connection: Connection) -> list[str]:
    return list(connection.scalars(select(states.c.name).distinct().order_by(states.c.name)))


def copies_of_unreadable(connection: Connection) -> dict[str, IndexedState]:
    """Returns each original that cannot be read or is missing, by the key of its copy."""
    copies = states.alias("copies")
    query = select(copies.c.key.label("copy"), states).join(copies, copies.c.copy_of == states.c.key)
    rows = connection.execute(query.where(states.c.error.is_not(None)))
    return {row.copy: IndexedState(**{it.name: row._mapping[it] for it in states.c}) for row in rows}


def state_digests(connection: Connection) -> dict[str, str]:
    return {row.key: row.digest for row in connection.execute(select(states.c.key, states.c.digest))}


def save_state(connection: Connection, state: IndexedState) -> None:
    put(connection, states, **vars(state))


def warned_states(connection: Connection) -> set[str]:
    return set(connection.scalars(select(states.c.key).where(cast(states.c.warnings, Text) != "[]")))


def update_state(connection: Connection, key: str, **columns: object) -> None:
    connection.execute(update(states).where(states.c.key == key).values(columns))


def forget_state(connection: Connection, key: str) -> set[str]:
    """Takes a state out of the index, and returns the roots that it claimed."""
    connection.execute(delete(states).where(states.c.key == key))
    return replace_claims(connection, key, ())


def replace_claims(
    connection: Connection, state: str, current: Iterable[IndexedClaim], *, is_successor: bool = False
) -> set[str]:
    """Stores the claims of a state, and returns the roots whose declarations differ from before.

    If the new version succeeds the indexed one, each address that it changes keeps its earlier outline.
    """
    wanted = {(item.claim.address, item.claim.target, item.claim.property): item for item in current}
    still_claimed = {(target, owned) for _, target, owned in wanted}
    touched: set[str] = set()
    earlier: dict[str, str] = {}
    obsolete, tombstones = [], []
    for row in connection.execute(select(claims).where(claims.c.state == state)).all():
        key = (row.address, row.target, row.property)
        item = None if row.removed else wanted.get(key)
        # The oldest outline that no check has seen covers all the versions since.
        unchecked = (row.earlier_outline or row.outline) if is_successor and not row.removed else None
        if item and all(getattr(item, name) == getattr(row, name) for name in _DECLARATION):
            del wanted[key]
        elif (row.target, row.property) in still_claimed:
            earlier |= {row.finding_id: unchecked} if unchecked else {}
            obsolete.append(row.number)
            touched.add(row.root)
        elif not row.removed:
            tombstones.append({"row": row.number, "earlier_outline": unchecked})
            touched.add(row.root)
    for batch in batches(obsolete):
        connection.execute(delete(claims).where(claims.c.number.in_(batch)))
    if tombstones:
        bury = update(claims).where(claims.c.number == bindparam("row")).values(removed=True, outline=None)
        connection.execute(bury, tombstones)
    add_rows(connection, claims, [_row(it, earlier.get(it.finding_id)) for it in wanted.values()])
    return touched | {item.claim.root for item in wanted.values()}


def _row(item: IndexedClaim, earlier_outline: str | None) -> dict[str, object]:
    return (
        asdict(item.claim)
        | {name: getattr(item, name) for name in ("finding_id", *_DECLARATION)}
        | {"earlier_outline": earlier_outline if item.outline not in (None, earlier_outline) else None}
    )


def outlines_of(connection: Connection, state: str) -> dict[str, str]:
    """Returns the state's outlines by the fingerprints of their declarations."""
    query = select(claims.c.fingerprint, claims.c.outline).where(claims.c.state == state)
    return {row.fingerprint: row.outline for row in connection.execute(query) if row.outline}


def forget_earlier_outlines(connection: Connection, checked: Iterable[IndexedClaim]) -> None:
    """Drops the earlier outlines that a check has used. A claim that was replaced meanwhile keeps its own."""
    for item in checked:
        same = (
            claims.c.root == item.claim.root,
            claims.c.finding_id == item.finding_id,
            claims.c.fingerprint == item.fingerprint,
            claims.c.removed == item.claim.removed,
        )
        # Waiting for a row that the indexer is replacing could deadlock, since a check holds its root.
        connection.execute(update(claims).where(unless_locked(claims, *same)).values(earlier_outline=None))


def shared_claims(connection: Connection) -> list[tuple[Claim, str]]:
    """Returns the claims on objects that several states own whole, each with its Terraform type."""
    whole = claims.c.owned_as.is_not(None) & ~claims.c.removed
    shared = (
        select(claims.c.target)
        .where(whole)
        .group_by(claims.c.target)
        .having(func.count(claims.c.state.distinct()) > 1)
    )
    return [
        (Claim(row.state, row.address, row.root, row.target), row.owned_as)
        for row in connection.execute(select(claims).where(whole, claims.c.target.in_(shared)))
    ]


def roots_of(connection: Connection, state: str) -> set[str]:
    return set(connection.scalars(select(claims.c.root).where(claims.c.state == state, ~claims.c.removed)))
