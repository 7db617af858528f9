"""Asks Resource Graph who made a change that no event announced.

It runs after the notice, and sends none. The history lags by minutes, so an early answer can name an earlier
writer: each finding is asked about a few times, and the last answer counts.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from azdrift.arm.client import Arm
from azdrift.events.actors import actor_in_history
from azdrift.ledger import declarations, findings
from azdrift.ledger.database import Ledger
from azdrift.ledger.findings import Finding
from azdrift.ledger.index import IndexedClaim
from azdrift.lifecycle.writers import SLACK_SECONDS, Writer, actors_of, between, concerning, is_tag, likeliest
from azdrift.logs import log
from azdrift.model.documents import JsonObject, embedded_json
from azdrift.model.errors import ReadFailed
from azdrift.model.findings import Kind
from azdrift.model.ids import ResourceId, is_within
from azdrift.model.times import parse_time, timestamp

# The wait lets the findings of one sweep share a query, and a late event may make the query needless.
FIRST_ASK_SECONDS = 10.0
LATER_ASK_SECONDS = (120.0, 360.0, 900.0)
# Resource Graph allows a caller about 15 queries in 5 seconds, and fewer than 300 IDs in one.
PAUSE_SECONDS = 5.0
BATCH = 100
KEPT_SECONDS = 14 * 24 * 3600


@dataclass
class ChangeHistory:
    """Names the authors of changes that have none, in batches that stay within Resource Graph's quota."""

    ledger: Ledger
    arm: Arm
    clock: Callable[[], float]
    _next_at: float = 0.0

    def keep_up(self) -> None:
        """Looks up the authors that are due. Each process that runs checks calls it every second."""
        now = self.clock()
        if now < self._next_at <= now + PAUSE_SECONDS:
            return
        self._next_at = now + PAUSE_SECONDS
        with self.ledger.reading() as connection:
            if not findings.any_unnamed(connection, now):
                return
        with self.ledger.transaction() as connection:
            unnamed = findings.take_unnamed(connection, now, BATCH, again_at=now + LATER_ASK_SECONDS[0])
        if not unnamed:
            return
        try:
            rows = self._ask(unnamed, now)
        except ReadFailed as failure:
            log.info("the change history is not available", reason=str(failure))
            rows = []
        with self.ledger.transaction() as connection:
            for taken in sorted(unnamed, key=lambda finding: (finding.root, finding.number)):
                # It is read again, and locked, since a check may have changed it during the query.
                finding = findings.open_on(connection, taken.root, to_write=True).get(taken.id)
                if finding and finding.history_due_at and finding.sequence == taken.sequence:
                    claims = declarations.claims_on(connection, [taken.root])[taken.root]
                    findings.save(connection, _named(finding, rows, claims, now))

    def _ask(self, unnamed: Sequence[Finding], now: float) -> list[JsonObject]:
        since = max(
            min(change.origin.unseen_at or 0.0 for finding in unnamed for change in finding.tracked) - 60,
            now - KEPT_SECONDS,
        )
        return read_history(self.arm, (finding.root for finding in unnamed), since)


def _named(
    finding: Finding, rows: Sequence[JsonObject], claims: Sequence[IndexedClaim], now: float
) -> Finding:
    """Gives an author to each change that no event has named one for."""
    target = next((item.claim.target for item in claims if item.finding_id == finding.id), finding.root)
    changes, named = [], []
    for change in finding.tracked:
        origin = change.origin
        writers = concerning(
            writers_of(finding.root, change.kind, change.path, rows), target, [item.claim for item in claims]
        )
        actors = (
            []
            if origin.writers
            else actors_of(between(writers, origin.unseen_at, origin.seen_at + SLACK_SECONDS))
        )
        changes.append(change.with_origin(actor=likeliest([origin.actor, *actors], change.path)))
        named += actors
    later = (finding.updated_at + after for after in LATER_ASK_SECONDS)
    again_at = next((at for at in later if at > now), None)
    return replace(finding, writers=[*finding.writers, *named], history_due_at=again_at).reporting(changes)


def read_history(arm: Arm, roots: Iterable[str], since: float) -> list[JsonObject]:
    """Asks each table of changes about its own roots, since Resource Graph documents no union of the two."""
    tables: dict[str, list[str]] = {}
    for root in sorted(set(roots)):
        if ResourceId.parse(root).subscription:
            table = "resourcechanges" if "/providers/" in root else "resourcecontainerchanges"
            tables.setdefault(table, []).append(root)
    rows = []
    for table, asked in tables.items():
        subscriptions = sorted({ResourceId.parse(root).subscription for root in asked})
        rows += arm.query_graph(subscriptions, history_query(table, asked, since))
    return rows


def history_query(table: str, roots: Sequence[str], since: float) -> str:
    """Writes the Resource Graph query. It asks for the names of changed properties, never their values."""
    # This finds the top-level resource in a child's ID.
    pattern = "^(/subscriptions/[^/]+(?:/resourcegroups/[^/]+)?/providers/[^/]+/[^/]+/[^/]+)"
    listed = ", ".join(map(_quoted, roots))
    return f"""{table}
| extend target = tolower(tostring(properties.targetResourceId)), facts = properties.changeAttributes
| where todatetime(facts.timestamp) > datetime({timestamp(since)})
| where target in ({listed}) or extract({_quoted(pattern)}, 1, target) in ({listed})
| project id, target, changeType = tostring(properties.changeType), changedAt = tostring(facts.timestamp),
    changedBy = tostring(facts.changedBy), changedByType = tostring(facts.changedByType),
    clientType = tostring(facts.clientType), operation = tostring(facts.operation),
    correlationId = tostring(facts.correlationId), paths = bag_keys(properties.changes)
| order by id asc"""


def _quoted(text: str) -> str:
    """Quotes an ID for Kusto. An ID is printable, so JSON escapes just what Kusto does."""
    return json.dumps(text, ensure_ascii=False)


def writers_of(root: str, kind: Kind, path: str, rows: Sequence[JsonObject]) -> Iterator[Writer]:
    """Yields the writes that can have made a change, going by the properties that each row names."""
    for row in rows:
        target, changed_at = str(row.get("target")).lower(), parse_time(row.get("changedAt"))
        if not (changed_at and is_within(target, root)):
            continue
        paths = embedded_json(row.get("paths"))
        of_tags = [str(it).lower().startswith("tags") for it in paths] if isinstance(paths, list) else []
        if of_tags and (kind is Kind.DELETED or is_tag(path) not in of_tags):
            continue
        time = changed_at.timestamp()
        if actor := actor_in_history(row, time):
            yield Writer(0, root, "", target, time, bool(of_tags) and all(of_tags), True, actor.to_json())
