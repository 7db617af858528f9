"""Every rule of the catalogue, in the order in which they are asked."""

from azdrift.compare.severity import FALLBACKS, TAGS
from azdrift.rules import (
    access,
    allow_lists,
    apps,
    bookkeeping,
    children,
    compute,
    defender,
    dependents,
    detection,
    dns,
    exposure,
    firewalls,
    governance,
    ingress,
    networks,
    peerings,
    scaling,
    security_rules,
    storage,
    subnet_services,
    transport,
    upkeep,
    web_firewalls,
)
from azdrift.rules.policy import changes as policy

NOISE = (
    *bookkeeping.NOISE,
    *apps.NOISE,
    *compute.NOISE,
    *governance.NOISE,
    *networks.NOISE,
    *scaling.NOISE,
    *security_rules.NOISE,
    *storage.NOISE,
    *defender.NOISE,
    *dependents.NOISE,
    *ingress.NOISE,
    *peerings.NOISE,
    *policy.NOISE,
    *subnet_services.NOISE,
    *upkeep.NOISE,
)

# The first rule that matches decides. What Azure probably did comes first, and then tags, so that no broad
# rule takes either for an exposure. The rules for any type come after those of a service, which know better.
SEVERITIES = (
    *defender.SEVERITIES,
    *ingress.SEVERITIES,
    *peerings.SEVERITIES,
    *policy.SEVERITIES,
    *upkeep.SEVERITIES,
    TAGS,
    *children.SEVERITIES,
    *access.SEVERITIES,
    *apps.SEVERITIES,
    *compute.SEVERITIES,
    *dns.SEVERITIES,
    *governance.SEVERITIES,
    *networks.SEVERITIES,
    *security_rules.SEVERITIES,
    *storage.SEVERITIES,
    *web_firewalls.SEVERITIES,
    *firewalls.SEVERITIES,
    *allow_lists.SEVERITIES,
    *detection.SEVERITIES,
    *transport.SEVERITIES,
    *exposure.SEVERITIES,
    *FALLBACKS,
)
