"""Describes findings and states by the traits that the matchers of routes and silences look at."""

from collections.abc import Iterator

from sqlalchemy import Connection

from azdrift.ledger import findings
from azdrift.ledger.findings import Finding
from azdrift.ledger.index import IndexedState
from azdrift.model.findings import Severity
from azdrift.model.ids import subscription_of
from azdrift.settings.matchers import Matcher, Traits


def open_findings(connection: Connection, matcher: Matcher) -> Iterator[Finding]:
    return (finding for finding in findings.all_open(connection) if matcher.covers(traits_of(finding)))


def traits_of(finding: Finding) -> Traits:
    return Traits(
        id=finding.id,
        severity=finding.severity,
        kind=finding.kind,
        state=finding.state,
        state_name=finding.state_name,
        owner=finding.owner,
        subscriptions=[subscription] if (subscription := subscription_of(finding.root)) else [],
        type=finding.type,
        address=finding.address,
        resource_id=finding.resource_id,
        paths=[change["path"] for change in finding.changes],
        tags=finding.tags,
        labels=finding.labels,
    )


def traits_of_state(state: IndexedState, severity: Severity) -> Traits:
    return Traits(
        severity=severity,
        state=state.key,
        state_name=state.name,
        owner=state.owner,
        labels=state.labels,
        subscriptions=state.subscriptions,
    )
