"""Tracked changes, states that move, people and baselines, and the record of watching.

The revision before this one is 0003, since no release had one between them.
"""

import hashlib
import json
import secrets
from typing import Any

import sqlalchemy as sa
from alembic import op

from azdrift.ledger.due import partition_of

revision = "0013"
down_revision = "0003"

_ROW_NUMBER = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_FALSE, _TRUE = sa.text("false"), sa.text("true")
_CAVEATS = ("The apply lock of", "Its state's lock", "A deployer wrote it", "An apply and someone else")
_WITHOUT_STANDING = """
SELECT id, sequence, severity, updated_at, resolved_at FROM findings
WHERE NOT EXISTS (SELECT 1 FROM standings WHERE finding_id = findings.id) ORDER BY number
"""
_ADD_STANDING = "INSERT INTO standings (finding_id, sequence, told) VALUES (:id, :sequence, :told)"


def upgrade() -> None:
    _create_tables()
    _add_columns()
    _partition_roots()
    _track_changes()
    _add_standings()
    _name_baselines()
    # A fingerprint begins with the ID of its key, and the newest claim has the key that was used last.
    op.execute(
        "INSERT INTO facts (name, value) SELECT 'digest_key_id', substr(fingerprint, 1, 8) FROM claims"
        " WHERE NOT removed ORDER BY number DESC LIMIT 1"
    )
    # A check may now cover a part of its root. What is due at the upgrade is still checked in full.
    op.execute("""UPDATE roots SET unfinished = '["*"]' WHERE due_at IS NOT NULL""")
    op.execute("UPDATE silences SET starts_at = created_at")
    # A finding with no basis is routed again, which fills in `unrouted`.
    op.execute("UPDATE standings SET basis = NULL")


def _create_tables() -> None:
    op.create_table(
        "former_states",
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("lineage", sa.Text()),
        sa.Column("origin", sa.Text()),
    )
    op.create_table(
        "facts", sa.Column("name", sa.Text(), primary_key=True), sa.Column("value", sa.Text(), nullable=False)
    )
    op.create_table(
        "deployers",
        sa.Column("state", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
    )
    op.create_table(
        "uptime",
        sa.Column("number", _ROW_NUMBER, primary_key=True),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("seen_at", sa.Double(), nullable=False),
        sa.Column("stalled", sa.Boolean(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "coverage_log",
        sa.Column("number", _ROW_NUMBER, primary_key=True),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text()),
        sa.Column("resources", sa.Integer()),
        sa.Column("unchecked", sa.Integer(), nullable=False),
        sa.Column("partial", sa.Integer(), nullable=False),
        sa.Column("cause", sa.Text()),
        sa.Column("partial_cause", sa.Text()),
        sqlite_autoincrement=True,
    )
    op.create_index("coverage_log_by_state", "coverage_log", ["state", "number"])


def _add_columns() -> None:
    op.add_column("acceptances", sa.Column("expires_at", sa.Double()))
    op.add_column("acceptances", sa.Column("baseline", sa.Text()))
    op.create_index("acceptances_by_expiry", "acceptances", ["expires_at"])
    op.add_column("claims", sa.Column("outline", sa.Text()))
    op.add_column("claims", sa.Column("earlier_outline", sa.Text()))
    op.add_column("findings", sa.Column("not_watched_since", sa.Double()))
    op.add_column("findings", sa.Column("ending", sa.Text()))
    op.add_column("rescans", sa.Column("outcome", sa.Text()))
    op.add_column("roots", sa.Column("child_marks", sa.Text()))
    op.add_column("roots", sa.Column("unfinished", sa.Text()))
    op.add_column("roots", sa.Column("begun_at", sa.Double()))
    op.add_column("roots", sa.Column("read_by", sa.Double()))
    op.add_column("roots", sa.Column("owes_reads", sa.Boolean(), nullable=False, server_default=_FALSE))
    op.add_column("sign_ins", sa.Column("person", sa.Text()))
    op.add_column("silences", sa.Column("starts_at", sa.Double(), nullable=False, server_default="0"))
    op.add_column("silences", sa.Column("begun", sa.Boolean(), nullable=False, server_default=_TRUE))
    op.add_column("standings", sa.Column("unrouted", sa.Boolean(), nullable=False, server_default=_FALSE))
    op.add_column("states", sa.Column("origin", sa.Text()))
    op.add_column("states", sa.Column("missing_since", sa.Double()))
    op.add_column("states", sa.Column("copy_of", sa.Text()))
    op.add_column("states", sa.Column("other_providers", sa.Text(), nullable=False, server_default="{}"))


def _partition_roots() -> None:
    """Gives each root that the first ledger stored its partition."""
    connection, roots = op.get_bind(), sa.table("roots", sa.column("root"), sa.column("lane"))
    names = connection.scalars(sa.select(roots.c.root).where(roots.c.lane == ""))
    if rows := [{"name": name, "lane": partition_of(name)} for name in names]:
        connection.execute(sa.update(roots).where(roots.c.root == sa.bindparam("name")), rows)


def _add_standings() -> None:
    """Gives the findings of the first ledger a standing. That release told the webhook of every finding."""
    op.execute("DELETE FROM standings WHERE told IS NULL")
    connection, add = op.get_bind(), sa.text(_ADD_STANDING)
    for last in {row.id: row for row in connection.execute(sa.text(_WITHOUT_STANDING))}.values():
        heard = {"sequence": last.sequence, "severity": last.severity, "at": last.updated_at}
        told = json.dumps({"webhook": heard} if last.resolved_at is None else {})
        connection.execute(add, {"id": last.id, "sequence": last.sequence, "told": told})


def _name_baselines() -> None:
    """Makes a baseline of what one person accepted at one instant, so that it can be undone as one."""
    connection = op.get_bind()
    together = "SELECT author, accepted_at FROM acceptances GROUP BY author, accepted_at HAVING count(*) > 1"
    naming = sa.text("UPDATE acceptances SET baseline = :id WHERE author = :author AND accepted_at = :at")
    for author, at in connection.execute(sa.text(together)).all():
        connection.execute(naming, {"id": f"b_{secrets.token_hex(6)}", "author": author, "at": at})


def _track_changes() -> None:
    """Rewrites each stored trace as a tracked change with one status, and gives each change its author."""
    connection, tables = op.get_bind(), sa.MetaData()
    tables.reflect(connection, only=["acceptances", "findings", "waits"])
    acceptances, findings, waits = (tables.tables[name] for name in ("acceptances", "findings", "waits"))

    accepted = {row.finding_number: row for row in connection.execute(sa.select(acceptances))}
    last = 0
    page = sa.select(findings).order_by(findings.c.number).limit(500)
    while rows := connection.execute(page.where(findings.c.number > last)).all():
        for row in rows:
            connection.execute(findings.update().where(findings.c.number == row.number), _finding(row))
            if row.number in accepted and _outlived_its_key(accepted[row.number], row):
                ours = acceptances.c.finding_number == row.number
                connection.execute(acceptances.update().where(ours), {"digest": row.digest})
        last = rows[-1].number
    op.drop_column("acceptances", "shown")

    for row in connection.execute(sa.select(waits)).all():
        changes = [
            _change(trace, "taken" if trace.get("taken") else "waiting") for trace in json.loads(row.traces)
        ]
        ours = (waits.c.root == row.root) & (waits.c.finding_id == row.finding_id)
        connection.execute(waits.update().where(ours), {"traces": json.dumps(changes)})


def _finding(row: Any) -> dict[str, str]:
    changes, actor = json.loads(row.changes), json.loads(row.actor or "null")
    traces = json.loads(row.traces)
    if not traces and row.resolved_at is None and row.state:
        traces = _untraced(row, changes)
    # The finding's own actor is known to be a change's only where it has no other.
    fallback = actor if max(len(changes), len(traces)) == 1 or not json.loads(row.traces) else None
    traces = [trace | {"actor": trace.get("actor") or fallback} for trace in traces]
    actors = {trace["path"]: trace["actor"] for trace in traces}
    only = actor if len(changes) == 1 else None
    return {
        "changes": json.dumps([change | {"actor": actors.get(change["path"], only)} for change in changes]),
        "traces": json.dumps(
            [_change(trace, "absorbed" if trace.get("taken") else "open", row.updated_at) for trace in traces]
        ),
    }


def _untraced(row: Any, changes: list[Any]) -> list[Any]:
    """The first ledger kept no traces. These get fingerprints at their next check, as after a new key."""
    whole = {"severity": row.severity, "why": row.why, "unseen_at": row.unseen_at, "seen_at": row.updated_at}
    traces = [whole | {"path": change["path"], "change": change} for change in changes]
    if row.kind != "changed":
        traces.insert(0, whole | {"path": "", "kind": row.kind, "error": row.error})
    return [trace | {"digest": f"unkeyed:{number}"} for number, trace in enumerate(traces)]


def _change(trace: Any, status: str, updated_at: float | None = None) -> dict[str, Any]:
    change, notes, began = trace.get("change"), trace.get("notes", []), trace.get("lock_began")
    lock = {"began": began, "ended": trace.get("lock_ended"), "outlasted": trace.get("outlasted", False)}
    return {
        "path": trace["path"],
        "kind": trace.get("kind", "changed"),
        "shown": {side: change[side] for side in ("declared", "live")}
        if change
        else {"error": trace.get("error")},
        "severity": trace["severity"],
        "why": trace["why"],
        "note": next((note for note in notes if not note.startswith(_CAVEATS)), None),
        "ownership": "unowned" if trace.get("unowned") else "claimable" if trace.get("claimable") else "own",
        "fingerprint": trace["digest"],
        "place": trace.get("place", trace["path"]),
        "declared": trace.get("declared", ""),
        "live": trace.get("live", ""),
        "status": "restored" if trace.get("restored") else status,
        "origin": {
            "unseen_at": trace.get("unseen_at"),
            "seen_at": trace["seen_at"],
            "written_after": trace.get("written_after", 0.0),
            "actor": trace.get("actor"),
            "writers": trace.get("writers", []),
            "explained": trace.get("elsewhere", []),
            "rest": trace.get("rest", ""),
            "group_size": 2 if trace.get("accompanied") else 1,
            "received_at": trace.get("received_at"),
        },
        "lock": None if began is None else lock,
        "in_code": trace.get("configured", False),
        "expected_until": trace.get("expected_until"),
        "taken": trace.get("taken"),
        "taken_at": (updated_at or lock["ended"] or trace["seen_at"]) if trace.get("taken") else None,
        # What was absorbed stays so until there is evidence, whatever is now presumed of its writers.
        "contradicted": status == "absorbed",
        "caveat": next((note for note in reversed(notes) if note.startswith(_CAVEATS)), None),
    }


def _outlived_its_key(acceptance: Any, finding: Any) -> bool:
    """Tells whether an acceptance holds only by the shown values. Those prove nothing about a secret."""
    shown = json.dumps([finding.kind, json.loads(finding.changes), finding.error], sort_keys=True)
    return (
        acceptance.digest.partition(":")[0] != finding.digest.partition(":")[0]
        and acceptance.shown == hashlib.sha256(shown.encode()).hexdigest()[:32]
        and "(secret)" not in shown
    )
