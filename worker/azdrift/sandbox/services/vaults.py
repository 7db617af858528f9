"""Key vaults and their access policies. A vault's address answers, but it holds no secrets."""

from copy import deepcopy

from azdrift.sandbox.messages import ArmError, Incoming, JsonBody, Response
from azdrift.sandbox.paths import ArmPath
from azdrift.sandbox.services.quirks import Quirks
from azdrift.sandbox.store import BodyStore
from azdrift.sandbox.trees import dig, objects, plant

_ADDRESSES = "/vaults/"
_POLICIES = "properties.accessPolicies"


def answer_data_plane(request: Incoming) -> Response | None:
    """Answers at a vault's address, where azurerm waits for a new vault and then asks for its contacts."""
    if not request.path.startswith(_ADDRESSES):
        return None
    if request.path.endswith("/certificates/contacts"):
        return ArmError(404, "ContactsNotFound", "The vault has no contacts.").response()
    # azurerm finds a secret's vault by the host name NAME.vault.*, which would not resolve to loopback.
    return ArmError(400, "NotInSandbox", "The sandbox has no vault secrets, keys or certificates.").response()


def _write_vault(store: BodyStore, path: ArmPath, vault: JsonBody) -> None:
    properties = vault["properties"]
    properties["vaultUri"] = f"{store.endpoint}{_ADDRESSES}{path.name}/"
    properties.setdefault("softDeleteRetentionInDays", 90)


def _change_policies(store: BodyStore, path: ArmPath, change: JsonBody) -> None:
    """Applies a PUT of `accessPolicies/add`, `replace` or `remove` to the vault's own list."""
    vault = deepcopy(store.get(path.parent))
    if vault is None:
        return
    sent = objects(dig(change, _POLICIES))
    holders = [_holder(policy) for policy in sent]
    others = [policy for policy in objects(dig(vault, _POLICIES)) if _holder(policy) not in holders]
    plant(vault, _POLICIES, others if path.name.lower() == "remove" else others + sent)
    store.set(path.parent, vault)


def _holder(policy: JsonBody) -> tuple[object, object]:
    return policy.get("objectId"), policy.get("applicationId")


QUIRKS = (
    Quirks("Microsoft.KeyVault/vaults", on_write=_write_vault, withheld=("properties.createMode",)),
    Quirks("Microsoft.KeyVault/vaults/accessPolicies", on_write=_change_policies),
)
