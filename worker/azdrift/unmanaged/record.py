"""Turns one subscription's sweep into findings and notices, within the transaction that ends its lease."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from azdrift.ledger import findings, unmanaged
from azdrift.ledger.findings import Finding, Gap
from azdrift.lifecycle.change import Resolution
from azdrift.model.findings import Drift, Subject
from azdrift.model.fingerprints import Fingerprints
from azdrift.model.ids import ResourceId
from azdrift.model.notices import OPENED, RESOLVED, UPDATED
from azdrift.notify.notifier import Notifier
from azdrift.unmanaged.additions import is_by_hand
from azdrift.unmanaged.verdicts import NO_STATE

NOT_WATCHED = "It is no longer in a watched scope. It may still exist."


@dataclass(frozen=True)
class SweepRecorder:
    connection: Connection
    fingerprints: Fingerprints
    notifier: Notifier
    now: float

    def stands(self, subject: Subject, drift: Drift, before: Finding | None) -> None:
        """Opens or updates the finding of a resource that is still unmanaged."""
        root, actor = (
            ResourceId.parse(subject.resource_id).root,
            subject.creator or (before.actor if before else None),
        )
        after = replace(
            findings.describe(self.connection, subject, root, drift, before, self.now),
            digest=before.digest if before else self.fingerprints.of(subject.finding_id.encode()),
            actor=actor,
            writers=[actor] if actor else [],
        )
        if before is None or before.severity != after.severity:
            self._announce(UPDATED if before else OPENED, after)
        elif after != before:
            # A creator that is learnt late, or a new tag, is not worth a second alert.
            findings.save(self.connection, after)

    def resolve(self, finding: Finding, resolution: Resolution, notes: Iterable[str] = ()) -> None:
        resolved = replace(
            finding, resolved_at=self.now, resolution=resolution.value, notes=[*finding.notes, *notes]
        )
        self._announce(RESOLVED, resolved)

    def watch_only(self, scopes: Mapping[str, list[str]]) -> None:
        """Watches just these scopes, and resolves what is open elsewhere, except what people added."""
        dropped = unmanaged.watched(self.connection).keys() - scopes.keys()
        unmanaged.watch(self.connection, scopes, self.now)
        for subscription in dropped:
            self.gaps(subscription, ())
            for finding in unmanaged.open_findings(self.connection, subscription):
                if not is_by_hand(ResourceId.parse(finding.resource_id), finding.actor):
                    self.resolve(finding, Resolution.IGNORED, [NOT_WATCHED])

    def gaps(self, subscription: str, reasons: Iterable[tuple[str, str]]) -> None:
        """Replaces the subscription's unchecked scopes, each of which comes with its reason."""
        # They get a root of their own, or a check would replace them with its gaps.
        gaps = [Gap(NO_STATE, scope, "unchecked", reason) for scope, reason in reasons]
        findings.replace_gaps(self.connection, f"unmanaged:{subscription}", gaps)

    def _announce(self, notice_type: str, finding: Finding) -> None:
        saved = findings.save_as_news(self.connection, finding, self.now)
        self.notifier.announce(self.connection, notice_type, saved, self.now)
