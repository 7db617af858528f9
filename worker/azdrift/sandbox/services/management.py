"""Subscriptions, deployments, locks, identities, automation and logs."""

import re

from azdrift.sandbox.callers import TENANT_ID, stable_guid
from azdrift.sandbox.messages import JsonBody
from azdrift.sandbox.paths import ArmPath
from azdrift.sandbox.services.quirks import KEY, Quirks, answer, computed
from azdrift.sandbox.store import BodyStore
from azdrift.sandbox.trees import branch, dig

# A deployment's template is kept at this path, which ARM does not have.
_TEMPLATE = "template/default"
_BILLING = {"CurrentBillingFeatures": ["Basic"], "DataVolumeCap": {"Cap": 100}}


def _subscription(store: BodyStore, path: ArmPath) -> JsonBody:
    return {"subscriptionId": path.name, "tenantId": TENANT_ID, "displayName": "Sandbox", "state": "Enabled"}


def _identity(path: ArmPath) -> JsonBody:
    principal = stable_guid(path.key)
    return {"principalId": principal, "clientId": stable_guid(principal), "tenantId": TENANT_ID}


def _component(path: ArmPath) -> JsonBody:
    key = stable_guid(path.key)
    return {
        "AppId": stable_guid(key),
        "InstrumentationKey": key,
        "ConnectionString": f"InstrumentationKey={key}",
    }


def _write_deployment(store: BodyStore, path: ArmPath, deployment: JsonBody) -> None:
    """Keeps the template for export, and hides the values that it declares secure. Nothing is deployed."""
    properties = deployment["properties"]
    template = properties.pop("template", None) or _export(store, path, store.get(path) or {})["template"]
    store.set(path / _TEMPLATE, {"id": str(path / _TEMPLATE), "template": template})
    # azurerm will not destroy a deployment that lacks these lists.
    for made in ("providers", "outputResources"):
        properties.setdefault(made, [])
    declared = dig(template, "parameters")
    types = (
        {name.lower(): dig(declared[name], "type") for name in declared} if isinstance(declared, dict) else {}
    )
    parameters = branch(properties, "parameters")
    for name in parameters:
        if str(types.get(name.lower())).lower().startswith("secure"):
            parameters[name] = {"type": types[name.lower()]}


def _export(store: BodyStore, path: ArmPath, deployment: JsonBody) -> JsonBody:
    template = dig(deployment, "properties.template") or dig(store.get(path / _TEMPLATE), "template")
    return {"template": template or {}}


def _write_module(store: BodyStore, path: ArmPath, module: JsonBody) -> None:
    """Takes an Automation module's version from its link, where Azure would read the package."""
    properties = module["properties"]
    if version := re.search(
        r"(?<!\d)\d+(\.\d+)+", str(dig(properties, "contentLink.uri")).rpartition("/")[2]
    ):
        properties["version"] = version[0]
    properties.setdefault("isGlobal", False)


QUIRKS = (
    Quirks("Microsoft.Resources/subscriptions", built_in=_subscription),
    Quirks(
        "Microsoft.Resources/deployments",
        on_write=_write_deployment,
        actions={"exportTemplate": _export},
        untracked=True,
        missing_code="DeploymentNotFound",
    ),
    Quirks("Microsoft.Authorization/locks", untracked=True, missing_code="LockNotFound"),
    Quirks("Microsoft.ManagedIdentity/userAssignedIdentities", on_write=computed(_identity)),
    Quirks("Microsoft.Automation/automationAccounts", singletons={"agentRegistrationInformation": {}}),
    Quirks(
        "Microsoft.Automation/automationAccounts/modules",
        on_write=_write_module,
        withheld=("properties.contentLink",),
    ),
    Quirks(
        "Microsoft.OperationalInsights/workspaces",
        on_write=computed(lambda path: {"customerId": stable_guid(path.key)}),
        actions={"sharedKeys": answer({"primarySharedKey": KEY, "secondarySharedKey": KEY})},
    ),
    Quirks("Microsoft.OperationsManagement/solutions", written=201),
    Quirks(
        "Microsoft.Insights/components",
        on_write=computed(_component),
        singletons={"currentBillingFeatures/default": _BILLING},
        unnamed=frozenset({"currentbillingfeatures"}),
    ),
)
