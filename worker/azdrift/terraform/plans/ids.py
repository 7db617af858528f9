"""Works out from its arguments the ID that a planned resource will have."""

from collections.abc import Callable
from dataclasses import dataclass

from azdrift.model.documents import JsonObject
from azdrift.model.ids import ResourceId
from azdrift.model.resource_types import pairs_named


class NoId(Exception):
    """A planned resource's ID cannot be worked out. The message says why, and never quotes a value."""


@dataclass(frozen=True, repr=False)
class _Arguments:
    values: JsonObject
    subscription_id: str | None

    def name(self, argument: str = "name") -> str:
        value = self._text(argument)
        if any(mark in value for mark in "/?#|\\") or value in (".", ".."):
            raise NoId(f"its {argument} cannot be part of an ID")
        return value

    def id(self, argument: str, arm_type: str | None = None) -> str:
        value = self._text(argument)
        parsed = ResourceId.try_parse(value)
        whole = parsed and str(parsed) == value.rstrip("/") and not any(mark in value for mark in "?#|")
        if not (parsed and whole and arm_type in (None, parsed.arm_type)):
            raise NoId(f"its {argument} is not the ARM ID of its parent")
        return str(parsed)

    @property
    def subscription(self) -> str:
        if not self.subscription_id:
            raise NoId(
                "its subscription is not known (give the provider's subscription_id or ARM_SUBSCRIPTION_ID)"
            )
        return f"/subscriptions/{self.subscription_id}"

    @property
    def group(self) -> str:
        name = self.name("resource_group_name")
        return f"{self.subscription}/resourceGroups/{name}"

    def _text(self, argument: str) -> str:
        value = self.values.get(argument)
        if not isinstance(value, str) or not value:
            raise NoId(f"its {argument} is not known before the apply")
        return value


def _in_storage(path: str) -> Callable[[_Arguments], str]:
    return lambda given: f"{given.id('storage_account_id')}/{path}/{given.name()}"


def _access_policy(given: _Arguments) -> str:
    policy = f"{given.id('key_vault_id')}/objectId/{given.name('object_id')}"
    return (
        f"{policy}/applicationId/{given.name('application_id')}"
        if given.values.get("application_id")
        else policy
    )


def _azapi(given: _Arguments) -> str:
    arm_type = str(given.values.get("type")).partition("@")[0]
    namespace, *kinds = arm_type.split("/")
    if not kinds:
        raise NoId("its type is not known before the apply")
    if arm_type.lower() == "microsoft.resources/resourcegroups":
        return f"{given.id('parent_id')}/resourceGroups/{given.name()}"
    if len(kinds) > 1:
        return f"{given.id('parent_id', arm_type.rpartition('/')[0].lower())}/{kinds[-1]}/{given.name()}"
    scope = "" if given.values.get("parent_id") == "/" else given.id("parent_id")
    return f"{scope}/providers/{namespace}/{kinds[0]}/{given.name()}"


_OWN_FORMS: dict[str, Callable[[_Arguments], str]] = {
    "azapi_resource": _azapi,
    "resource_group": lambda given: f"{given.subscription}/resourceGroups/{given.name()}",
    "subscription_template_deployment": lambda given: (
        f"{given.subscription}/providers/Microsoft.Resources/deployments/{given.name()}"
    ),
    "monitor_diagnostic_setting": lambda given: f"{given.id('target_resource_id')}|{given.name()}",
    "key_vault_access_policy": _access_policy,
    "storage_container": _in_storage("blobServices/default/containers"),
    "storage_share": _in_storage("fileServices/default/shares"),
    **{
        f"subnet_{kind}_association": lambda given: given.id("subnet_id")
        for kind in ("network_security_group", "route_table", "nat_gateway")
    },
}


def planned_id(terraform_type: str, values: JsonObject, subscription: str | None) -> str:
    """Returns the ID that a planned resource will have, as `terraform import` takes it. Raises NoId."""
    given, short = _Arguments(values, subscription), terraform_type.removeprefix("azurerm_")
    if short in _OWN_FORMS:
        return _OWN_FORMS[short](given)
    pairs = [pair for pair in pairs_named(short) if "plan" in pair.uses]
    if not pairs:
        raise NoId("azdrift does not know how its type's IDs are made")
    pair = next((pair for pair in pairs if all(map(values.get, pair.parents))), pairs[0])
    namespace, *kinds = f"Microsoft.{pair.arm}".split("/")
    if pair.parents and len(kinds) == 1:
        # The parent of a top-level type is the scope that it extends.
        return f"{given.id(pair.parents[0])}/providers/{namespace}/{kinds[0]}/{given.name()}"
    if pair.parents and pair.parents[0].endswith("_id"):
        parent = given.id(pair.parents[0], "/".join((namespace, *kinds[:-1])).lower())
        return f"{parent}/{kinds[-1]}/{given.name()}"
    path = "/".join(
        f"{kind}/{given.name(name)}" for kind, name in zip(kinds, (*pair.parents, "name"), strict=True)
    )
    return f"{given.group}/providers/{namespace}/{path}"
