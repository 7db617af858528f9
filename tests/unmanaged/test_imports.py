"""The real provider imports each type by the ID that we give, however ARM spelled it."""

import re

import pytest

from azdrift.model.ids import ResourceId
from azdrift.rules.children import CHILDREN
from azdrift.unmanaged.import_types import import_id, import_type, plain_types
from tests.support import programs
from tests.support.provider import Lending, exchange_for
from tests.support.requirements import require

SUBSCRIPTION = "/subscriptions/00000000-0000-0000-0000-000000000000"
GUID = "44444444-4444-4444-4444-444444444444"


def machine(system):
    return {"storageProfile": {"osDisk": {"osType": system}}}


CHOICES = [
    ("Compute/virtualMachines", {"properties": machine("Linux")}, "linux_virtual_machine"),
    ("Compute/virtualMachines", {"properties": machine("Windows")}, "windows_virtual_machine"),
    (
        "Compute/virtualMachineScaleSets",
        {"properties": {"virtualMachineProfile": machine("Linux")}},
        "linux_virtual_machine_scale_set",
    ),
    (
        "Compute/virtualMachineScaleSets",
        {"properties": {"virtualMachineProfile": {"osProfile": {"windowsConfiguration": {}}}}},
        "windows_virtual_machine_scale_set",
    ),
    (
        "Compute/virtualMachineScaleSets",
        {"properties": {"orchestrationMode": "Flexible"}},
        "orchestrated_virtual_machine_scale_set",
    ),
    ("Web/sites", {"kind": "app"}, "windows_web_app"),
    ("Web/sites", {"kind": "app,linux,container"}, "linux_web_app"),
    ("Web/sites", {"kind": "functionapp"}, "windows_function_app"),
    ("Web/sites", {"kind": "functionapp,linux"}, "linux_function_app"),
    (
        "Web/sites",
        {"kind": "functionapp,linux", "properties": {"sku": "FlexConsumption"}},
        "function_app_flex_consumption",
    ),
    ("Web/sites", {"kind": "functionapp,workflowapp"}, "logic_app_standard"),
    ("Web/sites/slots", {"kind": "app,linux"}, "linux_web_app_slot"),
    ("Web/sites/slots", {"kind": "functionapp"}, "windows_function_app_slot"),
    ("Web/certificates", {}, "app_service_certificate"),
    (
        "Web/certificates",
        {"properties": {"canonicalName": "a.example.com"}},
        "app_service_managed_certificate",
    ),
    ("Cdn/profiles", {"sku": {"name": "Premium_AzureFrontDoor"}}, "cdn_frontdoor_profile"),
    ("Cdn/profiles", {"sku": {"name": "Standard_Microsoft"}}, "cdn_profile"),
    ("BotService/botServices", {"kind": "azurebot"}, "bot_service_azure_bot"),
    ("Insights/webTests", {"kind": "standard"}, "application_insights_standard_web_test"),
    ("Insights/webTests", {"kind": "ping"}, "application_insights_web_test"),
    ("Insights/scheduledQueryRules", {}, "monitor_scheduled_query_rules_alert_v2"),
    ("Kubernetes/connectedClusters", {}, "arc_kubernetes_cluster"),
    ("MachineLearningServices/workspaces", {"kind": "Hub"}, "ai_foundry"),
    ("MachineLearningServices/workspaces", {"kind": "Default"}, "machine_learning_workspace"),
    ("Network/frontDoorWebApplicationFirewallPolicies", {}, "cdn_frontdoor_firewall_policy"),
    (
        "Network/frontDoorWebApplicationFirewallPolicies",
        {"sku": {"name": "Classic_AzureFrontDoor"}},
        "frontdoor_firewall_policy",
    ),
    ("Network/virtualHubs", {"properties": {"addressPrefix": "10.0.0.0/23"}}, "virtual_hub"),
    ("Network/virtualHubs", {"kind": "RouteServer"}, "route_server"),
    ("Resources/deploymentScripts", {"kind": "AzureCLI"}, "resource_deployment_script_azure_cli"),
    ("SignalRService/webPubSub", {}, "web_pubsub"),
    (
        "AlertsManagement/actionRules",
        {"properties": {"actions": [{"actionType": "RemoveAllActionGroups"}]}},
        "monitor_alert_processing_rule_suppression",
    ),
]


def misspelled(arm_type):
    namespace, *kinds = arm_type.lower().split("/")
    path = "".join(f"/{kind}/Name1" for kind in kinds)
    path = re.sub("(blob|file|queue|table)services/Name1", r"\1services/default", path)
    return ResourceId.parse(f"{SUBSCRIPTION}/resourcegroups/Group/providers/microsoft.{namespace}{path}")


@pytest.mark.parametrize(("arm_type", "body", "expected"), CHOICES)
def test_the_type_follows_the_kind_or_the_body(arm_type, body, expected):
    assert import_type(misspelled(arm_type), body) == f"azurerm_{expected}"


@pytest.mark.parametrize("arm_type", ["Future/things", "Compute/virtualMachines", "Web/sites/unheardOf"])
def test_what_no_type_is_known_to_fit_goes_to_azapi(arm_type):
    assert import_type(misspelled(arm_type), {}) == "azapi_resource"


def refusal(oracle, terraform_type, resource_id):
    """Why the provider's importer turns the ID down, or None. Some importers go on to read Azure."""

    def attempt(plugin):
        plugin.call("ImportResourceState", type_name=terraform_type, id=resource_id)

    oracle.sandbox.clear_requests()
    try:
        oracle.provider._pool.run(
            require(programs.PROVIDER),
            exchange_for(oracle.provider._pool.arm, resource_id),
            ("import", terraform_type, resource_id),
            attempt,
            Lending.NONE,
        )
    except Exception as error:
        path = ResourceId.parse(resource_id.partition("|")[0]).root
        asked = any(request.path.lower().startswith(path) for request in oracle.sandbox.requests)
        return None if asked else str(error)
    return None


def test_the_provider_takes_every_id_as_we_spell_it(oracle):
    cases = [(misspelled(name), {}) for name, imported in plain_types().items() if imported]
    cases += [(misspelled(name), body) for name, body, _ in CHOICES]
    kinds = ("roleassignments", "locks", "policyassignments", "policyexemptions")
    kinds = (*(f"authorization/{kind}" for kind in kinds), "insights/diagnosticsettings")
    group = f"{SUBSCRIPTION}/resourcegroups/Group"
    scopes = (SUBSCRIPTION, group, misspelled("Storage/storageAccounts"))
    extensions = [f"{scope}/providers/microsoft.{kind}/{GUID}" for scope in scopes for kind in kinds]
    cases += [(ResourceId.parse(text), {}) for text in (group, *extensions)]

    refused = {
        import_id(resource): reason
        for resource, body in cases
        if (reason := refusal(oracle, import_type(resource, body), import_id(resource)))
    }

    assert not refused, "\n".join(f"{name}: {reason[:300]}" for name, reason in refused.items())
    assert refusal(oracle, "azurerm_service_plan", str(misspelled("Web/serverFarms")))


def test_the_provider_takes_the_id_of_each_child_that_is_drift(oracle):
    ids = {
        f"azurerm_{name}": f"{import_id(misspelled(child.parent.arm))}/{child.collection}/{GUID}"
        for child in CHILDREN
        for parent in child.parent.terraform.split() or [""]
        if (name := child.terraform_below(parent))
    }

    refused = [f"{ids[kind]}: {reason}" for kind in ids if (reason := refusal(oracle, kind, ids[kind]))]

    assert not refused, "\n".join(refused)
