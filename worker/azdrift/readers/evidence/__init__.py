"""Fetches the evidence that a rule names, whichever reader saw the change that calls for it.

Nothing is fetched until a change matches such a rule, and lists are shared among checks. All of it is
plain GETs, which the Reader role allows. `rules.evidence` describes what each gatherer returns.
"""

from collections.abc import Callable
from contextlib import suppress

from azdrift.model.declared import Declared
from azdrift.model.documents import Json
from azdrift.model.errors import ReadFailed
from azdrift.model.ids import ResourceId
from azdrift.model.observation import Unread
from azdrift.readers.evidence import networks, policies, services, slots
from azdrift.readers.evidence.inquiry import Inquiry
from azdrift.readers.sources import Reading
from azdrift.rules.evidence import RuleEvidence

GATHERERS: dict[RuleEvidence, Callable[[Inquiry], Json]] = {
    RuleEvidence.AUTOSCALE_BOUNDS: services.autoscale_bounds,
    RuleEvidence.BLOB_BACKUPS: services.blob_backups,
    RuleEvidence.CERTIFICATES: services.certificates,
    RuleEvidence.DEFAULT_MODELS: services.default_models,
    RuleEvidence.DEFENDER_PLAN: services.defender_plan,
    RuleEvidence.HUBS: networks.hubs,
    RuleEvidence.INGRESS: networks.ingress,
    RuleEvidence.JUST_IN_TIME: networks.just_in_time,
    RuleEvidence.KUBENET: networks.kubenet,
    RuleEvidence.MANAGED_TOPOLOGIES: networks.managed_topologies,
    RuleEvidence.OTHER_SLOT: slots.other_slot,
    RuleEvidence.SHARE_BACKUPS: services.share_backups,
    RuleEvidence.SUBNETS: networks.subnets,
    RuleEvidence.TAG_POLICIES: policies.tag_policies,
    RuleEvidence.UPGRADE_CHANNEL: services.upgrade_channel,
    RuleEvidence.WORKSPACE_IDENTITIES: services.workspace_identities,
    RuleEvidence.ZONE_POLICIES: policies.zone_policies,
}
# These values move all the time where the cause exists, so without evidence they are left uncompared.
_ESSENTIAL = (RuleEvidence.AUTOSCALE_BOUNDS, RuleEvidence.UPGRADE_CHANNEL)


def read_policies_ahead(reading: Reading, resource: ResourceId, declared: Declared) -> None:
    """Reads the policy assignments into the reading's shared answers. Any thread may call it."""
    # A check that needs them asks again, and meets the failure itself.
    with suppress(ReadFailed):
        policies.assignments(Inquiry(Reading(reading.arm, share=reading.share), declared, resource))


def gather(reading: Reading, resource: ResourceId | None, declared: Declared, evidence: str) -> Json:
    """Returns None or `Unread` if Azure refuses. A failure that may pass is raised, to be tried again."""
    assert resource, "a reader declines what has no ARM ID"
    inquiry = Inquiry(reading, declared, resource)
    try:
        return reading.once(
            (evidence, resource.key, declared.state, declared.type),
            lambda: GATHERERS[RuleEvidence(evidence)](inquiry),
        )
    except ReadFailed as failure:
        if failure.transient:
            raise
        reason = f"it differs, but {evidence} could not be read: {failure}"
        return Unread(reason) if evidence in _ESSENTIAL else None
