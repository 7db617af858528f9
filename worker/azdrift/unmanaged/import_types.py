"""Finds the Terraform type that imports an ARM resource, and writes its ID as the provider wants it."""

from collections.abc import Callable
from functools import cache

from azdrift.model.documents import JsonObject
from azdrift.model.ids import ResourceId
from azdrift.model.resource_types import type_pairs
from azdrift.readers.bodies import dig, text

AZAPI = "azapi_resource"
DIAGNOSTIC_SETTINGS = "microsoft.insights/diagnosticsettings"
ROLE_ASSIGNMENTS = "microsoft.authorization/roleassignments"


def _system(body: JsonObject, profile: str) -> str:
    disk = text(dig(body, f"{profile}.storageProfile.osDisk.osType"))
    configured = [
        name
        for name in ("linux", "windows")
        if dig(body, f"{profile}.osProfile.{name}Configuration") is not None
    ]
    return next((name for name in (disk, *configured) if name in ("linux", "windows")), "")


def _machine(body: JsonObject) -> str | None:
    if dig(body, "properties.storageProfile.osDisk.vhd"):
        return "virtual_machine"
    system = _system(body, "properties")
    return f"{system}_virtual_machine" if system else None


def _scale_set(body: JsonObject) -> str | None:
    if text(dig(body, "properties.orchestrationMode")) == "flexible":
        return "orchestrated_virtual_machine_scale_set"
    system = _system(body, "properties.virtualMachineProfile")
    return f"{system}_virtual_machine_scale_set" if system else None


def _site(body: JsonObject) -> str | None:
    kinds = text(body.get("kind")).replace(" ", "").split(",")
    if "workflowapp" in kinds:
        return "logic_app_standard"
    if {"kubernetes", "azurecontainerapps"}.intersection(kinds):
        return None
    if dig(body, "properties.functionAppConfig") or text(dig(body, "properties.sku")) == "flexconsumption":
        return "function_app_flex_consumption"
    system = "linux" if "linux" in kinds or dig(body, "properties.reserved") is True else "windows"
    return f"{system}_{'function' if 'functionapp' in kinds else 'web'}_app"


def _slot(body: JsonObject) -> str | None:
    site = _site(body)
    return f"{site}_slot" if site and site.endswith("_app") else None


def _by(at: str, otherwise: str | None = None, **types: str | None) -> Callable[[JsonObject], str | None]:
    """Makes a function that picks a type by the first of the words that the value at a path contains."""
    return lambda body: next((name for word, name in types.items() if word in text(dig(body, at))), otherwise)


def _hub(body: JsonObject) -> str:
    is_route_server = text(body.get("kind")) == "routeserver" or not dig(body, "properties.addressPrefix")
    return "route_server" if is_route_server else "virtual_hub"


_CHOICES: dict[str, Callable[[JsonObject], str | None]] = {
    "AlertsManagement/actionRules": _by(
        "properties.actions[].actionType",
        removeall="monitor_alert_processing_rule_suppression",
        addaction="monitor_alert_processing_rule_action_group",
    ),
    "BotService/botServices": _by(
        "kind", azurebot="bot_service_azure_bot", sdk="bot_web_app", bot="bot_channels_registration"
    ),
    "Cdn/profiles": _by("sku.name", "cdn_profile", azurefrontdoor="cdn_frontdoor_profile"),
    "Compute/virtualMachines": _machine,
    "Compute/virtualMachineScaleSets": _scale_set,
    "Insights/scheduledQueryRules": _by(
        "kind", "monitor_scheduled_query_rules_alert_v2", logtometric="monitor_scheduled_query_rules_log"
    ),
    "Insights/webTests": _by(
        "kind", "application_insights_web_test", standard="application_insights_standard_web_test"
    ),
    "Kubernetes/connectedClusters": _by(
        "kind", "arc_kubernetes_cluster", provisioned="arc_kubernetes_provisioned_cluster"
    ),
    "MachineLearningServices/workspaces": _by(
        "kind", "machine_learning_workspace", hub="ai_foundry", project="ai_foundry_project"
    ),
    "Network/frontDoorWebApplicationFirewallPolicies": _by(
        "sku.name", "cdn_frontdoor_firewall_policy", classic="frontdoor_firewall_policy"
    ),
    "Network/virtualHubs": _hub,
    "Resources/deploymentScripts": _by(
        "kind",
        cli="resource_deployment_script_azure_cli",
        powershell="resource_deployment_script_azure_power_shell",
    ),
    "SignalRService/webPubSub": _by("kind", "web_pubsub", socketio="web_pubsub_socketio"),
    "Web/certificates": lambda body: (
        "app_service_managed_certificate"
        if dig(body, "properties.canonicalName")
        else "app_service_certificate"
    ),
    "Web/sites": _site,
    "Web/sites/slots": _slot,
}


# These extend any scope.
_EXTENSIONS = (
    "Authorization/locks",
    "Authorization/policyAssignments",
    "Authorization/policyExemptions",
    "Authorization/roleAssignments",
    "Consumption/budgets",
    "EventGrid/eventSubscriptions",
    "GuestConfiguration/guestConfigurationAssignments",
    "Insights/dataCollectionRuleAssociations",
    "Insights/diagnosticSettings",
    "KubernetesConfiguration/extensions",
    "KubernetesConfiguration/fluxConfigurations",
    "Maintenance/configurationAssignments",
    "SecurityInsights/alertRules",
    "SecurityInsights/automationRules",
    "SecurityInsights/dataConnectors",
    "ServiceLinker/linkers",
)
# azurerm has one of these for each kind of scope, such as `subscription_policy_assignment`.
_BY_SCOPE = {
    "Authorization/policyAssignments": "policy_assignment",
    "Authorization/policyExemptions": "policy_exemption",
}


@cache
def plain_types() -> dict[str, str]:
    """Maps each ARM type that azurerm manages to its Terraform type, which is empty if azapi imports it."""
    return {pair.arm: pair.terraform for pair in type_pairs() if "import" in pair.uses}


@cache
def _cased_names() -> dict[str, str]:
    names = (*plain_types(), *_CHOICES, *_EXTENSIONS)
    return {f"microsoft.{name.lower()}": name for name in names}


def azurerm_manages(resource: ResourceId) -> bool:
    return resource.arm_type in _cased_names()


def is_extension(resource: ResourceId) -> bool:
    return _cased_names().get(resource.arm_type) in _EXTENSIONS


def import_type(resource: ResourceId, body: JsonObject) -> str:
    if not resource.arm_type:
        return "azurerm_resource_group"
    name = _cased_names().get(resource.arm_type, "")
    chosen = _CHOICES[name](body) if name in _CHOICES else plain_types().get(name)
    if name in _BY_SCOPE:
        scope = {1: "subscription", 2: "resource_group"}.get(len(resource.pairs) - 2, "resource")
        chosen = f"{scope}_{_BY_SCOPE[name]}"
    return f"azurerm_{chosen}" if chosen else AZAPI


def import_id(resource: ResourceId) -> str:
    if resource.arm_type == DIAGNOSTIC_SETTINGS:
        return f"{in_azurerms_case(ResourceId(resource.pairs[:-2]))}|{resource.name}"
    return in_azurerms_case(resource)


def in_azurerms_case(resource: ResourceId) -> str:
    """Rewrites the fixed words of an ID, which ARM returns in any case, in the one that azurerm takes."""
    pairs = list(resource.pairs)
    for position, (kind, name) in enumerate(pairs):
        if position < 2 and kind.lower() in ("subscriptions", "resourcegroups"):
            pairs[position] = ("subscriptions", name.lower()) if position == 0 else ("resourceGroups", name)
        elif kind.lower() == "providers":
            pairs[position] = ("providers", name)
        elif cased := _cased_names().get(ResourceId(resource.pairs[: position + 1]).arm_type):
            namespace, *kinds = cased.split("/")
            start = position - len(kinds)
            pairs[start] = ("providers", f"Microsoft.{namespace}")
            for at, word in enumerate(kinds, start + 1):
                pairs[at] = (word, pairs[at][1])
    return str(ResourceId(tuple(pairs)))
