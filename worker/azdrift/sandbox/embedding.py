"""The children that ARM shows inside their parent as well as at their own ID."""

from dataclasses import dataclass

from azdrift.sandbox.messages import JsonBody
from azdrift.sandbox.paths import ArmPath
from azdrift.sandbox.trees import dig, objects


@dataclass(frozen=True)
class Embedding:
    # This is the children's collection in a URL.
    segment: str
    # This is the path of their list in the parent's body.
    at: str
    # If this is set, they survive a PUT of the parent that does not mention them.
    kept: bool = False

    def members(self, parent: JsonBody) -> list[JsonBody]:
        return objects(dig(parent, self.at))


_EMBEDDINGS = {
    "microsoft.compute/virtualmachines": (Embedding("extensions", "resources", kept=True),),
    "microsoft.compute/virtualmachinescalesets": (
        Embedding("extensions", "properties.virtualMachineProfile.extensionProfile.extensions", kept=True),
    ),
    "microsoft.network/loadbalancers": (
        Embedding("backendAddressPools", "properties.backendAddressPools"),
        Embedding("inboundNatRules", "properties.inboundNatRules"),
    ),
    "microsoft.network/networksecuritygroups": (Embedding("securityRules", "properties.securityRules"),),
    "microsoft.network/routetables": (Embedding("routes", "properties.routes"),),
    "microsoft.network/virtualnetworks": (
        Embedding("subnets", "properties.subnets", kept=True),
        Embedding("virtualNetworkPeerings", "properties.virtualNetworkPeerings", kept=True),
    ),
}


def embeddings_of(parent: ArmPath) -> tuple[Embedding, ...]:
    return _EMBEDDINGS.get(parent.type.lower(), ()) if parent.is_id else ()


def embedding_at(collection: ArmPath) -> Embedding | None:
    for embedding in embeddings_of(collection.collection):
        if embedding.segment.lower() == collection.name.lower():
            return embedding
    return None


def name_of(child: JsonBody) -> str:
    """Returns a child's own name. Some services spell it `parent/child`, and some give only an ID."""
    return str(child.get("name") or child.get("id") or "").rpartition("/")[2]
