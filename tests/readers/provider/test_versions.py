"""A state and a provider of different versions."""

from contextlib import closing

import pytest

from tests.readers.provider.applied import paths
from tests.support import programs
from tests.support.provider import exchange_for, pool_for
from tests.support.requirements import require

NAMES = (
    "kubernetes_cluster",
    "monitor_action_group",
    "private_endpoint",
    "servicebus_queue",
    "nat_gateway",
    "monitor_diagnostic_setting",
)
POOL = "/properties/agentPoolProfiles/0"


@pytest.fixture(scope="module")
def old_provider(_applied):
    provided, binary = _applied[0], require(programs.OLD_PROVIDER)
    readers = provided.readers_with(provider_path=binary)
    yield readers, binary
    readers.close()


@pytest.fixture(scope="module")
def old_instances(_applied, old_provider):
    """What 3.57 records for the same resources."""
    provided, state, _ = _applied
    binary, found = old_provider[1], {}
    with closing(pool_for(provided.sandbox.environment())) as pool:
        for resource in state["resources"]:
            name, terraform_id = resource["type"], resource["instances"][0]["attributes"]["id"]

            exchange = exchange_for(pool.arm, terraform_id)

            def imported(plugin, name=name, terraform_id=terraform_id, exchange=exchange):
                answer = plugin.call("ImportResourceState", type_name=name, id=terraform_id)
                return pool.read_state(
                    plugin, name, answer.imported_resources[0].state, exchange.subscription
                )

            if name.removeprefix("azurerm_") in NAMES:
                attributes = pool.run(binary, exchange, ("import", name, terraform_id), imported)
                found[name] = {"attributes": attributes, "schema_version": pool.schema(binary, name).version}
    return found


@pytest.fixture(params=["old state", "old provider"])
def options(request, applied, old_provider, old_instances):
    if request.param == "old provider":
        return {"readers": old_provider[0]}
    for resource in applied.state["resources"]:
        resource["instances"] = [old_instances.get(resource["type"], resource["instances"][0])]
    return {}


def test_the_gap_is_no_drift(applied, options):
    applied.change("kubernetes_cluster", {f"{POOL}/count": 4, "/properties/kubernetesVersion": "1.31.9"})

    report = applied.scan(*NAMES, **options)

    assert report["findings"] == report["unchecked"] == []
    assert all("installed provider" in entry["reason"] for entry in report["partial"])


def test_a_change_is_still_found_under_the_states_own_name(applied, options):
    applied.change("kubernetes_cluster", {f"{POOL}/enableNodePublicIP": True})

    (finding,) = applied.scan("kubernetes_cluster", **options)["findings"]

    name = "node_public_ip_enabled" if options else "enable_node_public_ip"
    assert (paths(finding), finding["severity"]) == ([f"default_node_pool.{name}"], "high")


def test_a_state_of_a_later_schema_is_unchecked(applied):
    applied.instance("nat_gateway")["schema_version"] = 99

    report = applied.scan("nat_gateway")

    assert report["findings"] == report["partial"] == []
    assert ["azdrift provider install" in entry["reason"] for entry in report["unchecked"]] == [True]


def test_a_value_that_the_other_version_never_read_is_set_aside(applied):
    attributes = applied.attributes("nat_gateway")
    attributes["idle_timeout_in_minutes"] = None
    assert paths(applied.finding("nat_gateway")) == ["idle_timeout_in_minutes"]

    del attributes["zones"]

    assert applied.finding("nat_gateway") is None


@pytest.mark.parametrize("gap", [True, False])
def test_a_call_that_fails_on_another_versions_state_says_which_to_install(applied, gap):
    if gap:
        del applied.attributes("servicebus_namespace")["minimum_tls_version"]
    applied.sandbox.faults.fail("/networkRuleSets/", 400)

    report = applied.scan("servicebus_namespace")

    (entry,) = report["unchecked"]
    assert report["partial"] + report["unchecked"] == [entry]
    assert ("install the version that wrote the state" in entry["reason"]) == gap
