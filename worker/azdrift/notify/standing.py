"""A finding's standing tells the page, the API and exports why it is quiet."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from azdrift.ledger import standings
from azdrift.ledger.acceptances import Acceptance
from azdrift.ledger.findings import Finding
from azdrift.ledger.silences import Silence
from azdrift.model.documents import JsonObject
from azdrift.model.times import timestamp_or_none
from azdrift.notify.silences import covering


@dataclass(frozen=True)
class Standing:
    silenced: Silence | None = None
    accepted: Acceptance | None = None
    damped_until: float | None = None
    expected_until: float | None = None
    unrouted: bool = False

    def to_json(self) -> JsonObject:
        return {
            "silenced": self.silenced.to_json() if self.silenced else None,
            "accepted": self.accepted.to_json() if self.accepted else None,
            "damped_until": timestamp_or_none(self.damped_until),
            "expected_until": timestamp_or_none(self.expected_until),
            "unrouted": self.unrouted,
        }


def standing_of(connection: Connection, page: Sequence[Finding], now: float) -> list[Standing]:
    """Returns the standing of each finding, in order, with two queries for the whole page."""
    stored = standings.stored_standings(connection, [finding.id for finding in page])

    def ahead(time: float | None) -> float | None:
        return time if time and time > now else None

    def standing(finding: Finding, silence: Silence | None) -> Standing:
        damped_until, unrouted, acceptance = stored.get(finding.id, (None, False, None))
        if finding.resolved_at is not None:
            return Standing(damped_until=ahead(damped_until))
        accepted = acceptance if acceptance and acceptance.covers(finding) else None
        return Standing(silence, accepted, ahead(damped_until), ahead(finding.expected_until), unrouted)

    return list(map(standing, page, covering(connection, page, now)))
