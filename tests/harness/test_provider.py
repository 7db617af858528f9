import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.provider import ProviderCrashed, ProviderError, configurable

ESTATE = Path(__file__).parents[1] / "estate"
NSG = "azurerm_network_security_group"


@pytest.fixture
def provider(oracle):
    oracle.sandbox.load(json.loads((ESTATE / "azure.json").read_text()), replace=True)
    yield oracle.provider
    oracle.sandbox.load([], replace=True)


@pytest.fixture
def declared():
    resources = json.loads((ESTATE / "state.json").read_text())["resources"]
    return next(resource for resource in resources if resource["type"] == NSG)["instances"][0]["attributes"]


def test_a_schema_is_plain_data(provider):
    schema = json.loads(json.dumps(provider.schema("azurerm_linux_virtual_machine_scale_set")))
    assert schema["attributes"]["admin_password"] == {
        "type": "string",
        "required": False,
        "optional": True,
        "computed": False,
        "sensitive": True,
        "deprecated": False,
    }
    assert schema["attributes"]["tags"]["type"] == ["map", "string"]
    assert (schema["blocks"]["os_disk"]["nesting"], schema["blocks"]["os_disk"]["max_items"]) == ("list", 1)
    assert schema["blocks"]["extension"]["nesting"] == "set"


def test_an_unknown_type_is_named(provider):
    with pytest.raises(KeyError, match="azurerm_teapot"):
        provider.schema("azurerm_teapot")


def test_configurable_lists_the_leaves_that_a_user_can_set(provider):
    paths = configurable(provider.schema("azurerm_linux_virtual_machine_scale_set"))
    assert {"sku", "tags", "zones", "network_interface.ip_configuration.subnet_id"} <= paths
    assert not {"id", "unique_id", "os_disk", "identity.principal_id", "timeouts.read"} & paths
    assert "security_rule.priority" in configurable(provider.schema(NSG))


def test_a_read_gives_the_live_values_in_the_shape_of_state(provider, oracle, declared):
    oracle.sandbox.put({**oracle.sandbox.get(declared["id"]), "tags": {"owner": "ops"}})
    live = provider.read(NSG, declared)
    assert live.keys() == declared.keys()
    assert (live["name"], live["tags"]) == (declared["name"], {"owner": "ops"})


def test_a_deleted_resource_reads_as_none_and_cannot_be_imported(provider, oracle, declared):
    oracle.sandbox.delete(declared["id"])
    assert provider.read(NSG, declared) is None
    with pytest.raises(ProviderError, match="does not exist"):
        provider.import_resource(NSG, declared["id"])


def test_an_import_needs_only_the_id(provider, oracle, declared):
    rules = oracle.sandbox.get(declared["id"])["properties"]["securityRules"]
    imported = provider.import_resource(NSG, declared["id"])
    assert imported["location"] == declared["location"]
    assert {rule["name"] for rule in imported["security_rule"]} == {rule["name"] for rule in rules} != set()


def test_error_diagnostics_are_raised(provider, declared):
    with pytest.raises(ProviderError, match="could not parse an ID"):
        provider.read(NSG, {**declared, "id": "/not/an/id"})


def test_a_crash_costs_only_the_read_that_caused_it(provider, oracle, declared):
    # A disk with empty properties crashes azurerm 4.74.
    disk = declared["id"].split("/providers/")[0] + "/providers/Microsoft.Compute/disks/odd"
    oracle.sandbox.load([{"id": disk, "name": "odd", "location": "westeurope", "properties": {}}])
    oracle.sandbox.faults.latency = 0.2  # so that the reads are in flight together
    with ThreadPoolExecutor(4) as pool:
        culprit = pool.submit(provider.read, "azurerm_managed_disk", {"id": disk})
        others = [pool.submit(provider.import_resource, NSG, declared["id"]) for _ in range(9)]
    assert isinstance(culprit.exception(), ProviderCrashed)
    assert {other.result()["name"] for other in others} == {declared["name"]}
    assert provider.read(NSG, declared)["name"] == declared["name"]
