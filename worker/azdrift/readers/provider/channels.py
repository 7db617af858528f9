"""An AKS cluster's upgrade channel moves its version, and that of its node pools."""

from dataclasses import replace

from azdrift.model.declared import Declared
from azdrift.model.errors import ReadFailed
from azdrift.model.ids import ResourceId
from azdrift.model.observation import Observation, Unread
from azdrift.readers.bodies import dig
from azdrift.readers.sources import Reading

_API = "2025-07-01"
_VERSION = "orchestrator_version"


def with_upgrade_channel(
    reading: Reading, declared: Declared, target: ResourceId, seen: Observation
) -> Observation:
    live = seen.values or {}
    if declared.type == "azurerm_kubernetes_cluster":
        channel = live.get("automatic_upgrade_channel") or live.get("automatic_channel_upgrade")
    elif declared.type == "azurerm_kubernetes_cluster_node_pool" and live.get(
        _VERSION
    ) != declared.attributes.get(_VERSION):
        try:
            cluster = reading.get(str(target.parent), _API)
        except ReadFailed as failure:
            if failure.transient:
                raise
            unread = Unread(
                f"the version differs, but the cluster's upgrade channel could not be read: {failure}"
            )
            return replace(seen, values=live | {_VERSION: unread})
        channel = dig(cluster, "properties.autoUpgradeProfile.upgradeChannel")
    else:
        return seen
    return replace(seen, facts={**seen.facts, "upgrade_channel": channel})
