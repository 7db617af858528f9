"""What azdrift can tell of the provider's types because it sees Azure's answers."""

import pytest

from azdrift.arm.budget import Spent
from tests.support.estate import GROUP, state_of
from tests.support.provider import untrusting_provider
from tests.support.recorded import attributes_reported
from tests.support.scanning import changes, connect, scan

IDENTITY = f"{GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/it"
REGISTRY = f"{GROUP}/providers/Microsoft.ContainerRegistry/registries/it"
TOPIC = f"{GROUP}/providers/Microsoft.ServiceBus/namespaces/bus/topics/topic"
APP = f"{GROUP}/providers/Microsoft.App/containerApps/it"
CACHE = f"{GROUP}/providers/Microsoft.Cache/redis/it"
# The provider fails on some of these types without them.
NEEDED = {
    "publicNetworkAccess": "Enabled",
    "zoneRedundancy": "Disabled",
    "managedEnvironmentId": f"{GROUP}/providers/Microsoft.App/managedEnvironments/it",
}


def put(provided, id, **properties):
    body = {"id": id, "location": "westeurope", "sku": {"name": "Basic", "tier": "Basic"}}
    provided.sandbox.load([body | {"properties": NEEDED | properties}])


def declared(provided, type_name, id, **properties):
    provided.sandbox.load([{"id": GROUP}], replace=True)
    put(provided, id, **properties)
    return state_of((f"{type_name}.it", provided.read(type_name, {"id": id})))


def kinds(report):
    return [finding["kind"] for finding in report["findings"]]


def test_a_failed_provisioning_is_a_finding(provided):
    state = declared(provided, "azurerm_user_assigned_identity", IDENTITY, provisioningState="Ready")
    assert kinds(provided.scan(state)) == []
    put(provided, IDENTITY, provisioningState="Failed")
    assert kinds(provided.scan(state)) == ["failed"]


def test_a_429_pauses_the_budget(provided):
    state, arm = declared(provided, "azurerm_user_assigned_identity", IDENTITY), connect(provided.sandbox)
    provided.sandbox.faults.fail(IDENTITY, 429, retry_after=600)
    provided.sandbox.clear_requests()

    report = scan(
        provided.sandbox, state, arm=arm, readers=provided.readers_with(provider_path=provided.binary)
    )

    assert "429" in report["unchecked"][0]["reason"]
    assert len(provided.sandbox.requests) == 1
    with pytest.raises(Spent):
        arm.get(GROUP, "2021-04-01")


def test_one_passing_404_is_nothing(provided):
    state = declared(provided, "azurerm_user_assigned_identity", IDENTITY)
    provided.sandbox.faults.fail(IDENTITY, 404, times=1)
    report = provided.scan(state)
    assert report["findings"] == report["unchecked"] == report["partial"] == []


@pytest.mark.parametrize(("times", "lost"), [(1, []), (None, ["patch_schedule"])])
def test_a_part_is_gone_only_if_azure_says_so_twice(provided, times, lost):
    access = {"hostName": "it.example.test", "port": 6379, "sslPort": 6380, "enableNonSslPort": False}
    put(provided, CACHE, sku={"name": "Basic", "family": "C", "capacity": 0}, redisConfiguration={}, **access)
    schedule = {"dayOfWeek": "Monday", "startHourUtc": 6, "maintenanceWindow": "PT5H"}
    put(provided, f"{CACHE}/patchSchedules/default", scheduleEntries=[schedule])
    state = state_of(("azurerm_redis_cache.it", provided.read("azurerm_redis_cache", {"id": CACHE})))
    provided.sandbox.faults.fail("/patchSchedules/", 404, times=times)
    report = provided.scan(state)
    assert (sorted(attributes_reported(report)), report["unchecked"]) == (lost, [])


def test_one_passing_404_for_a_part_that_the_provider_needs_is_tried_again(provided):
    state = declared(provided, "azurerm_container_app", APP, configuration={"activeRevisionsMode": "Single"})
    provided.sandbox.faults.fail("/listSecrets", 404, times=1)
    report = provided.scan(state)
    assert report["findings"] == report["unchecked"] == report["partial"] == []


@pytest.mark.parametrize(("failing", "found"), [(f"{TOPIC}/subscriptions/it", ["deleted"]), (GROUP, [])])
def test_service_bus_calls_a_deleted_child_a_missing_subscription(provided, failing, found):
    state = declared(
        provided, "azurerm_servicebus_subscription", f"{TOPIC}/subscriptions/it", status="Active"
    )
    provided.sandbox.faults.fail(failing, 404, "SubscriptionNotFound")
    assert kinds(provided.scan(state)) == found


def test_a_refused_action_leaves_out_its_attributes_and_no_others(provided):
    state = declared(provided, "azurerm_container_app", APP, configuration={"activeRevisionsMode": "Single"})
    provided.sandbox.faults.reader_only = True
    put(provided, APP, configuration={"activeRevisionsMode": "Multiple"})

    report = provided.scan(state)

    assert [path for _, path in changes(report)] == ["revision_mode"]
    assert report["partial"][0]["reason"].startswith("secret not compared: it needs the action listSecrets")


def test_an_admin_user_is_seen_by_a_reader_and_unchecked_without_the_gateway(provided, tmp_path):
    state = declared(provided, "azurerm_container_registry", REGISTRY, adminUserEnabled=False)
    direct = provided.readers_with(provider_path=untrusting_provider(tmp_path, provided.sandbox))
    provided.sandbox.faults.reader_only = True
    report = provided.scan(state, readers=direct)
    assert report["findings"] == report["unchecked"] == report["partial"] == []

    put(provided, REGISTRY, adminUserEnabled=True)

    assert [path for _, path in changes(provided.scan(state))] == ["admin_enabled"]
    assert "403" in provided.scan(state, readers=direct)["unchecked"][0]["reason"]
    provided.sandbox.delete(REGISTRY)
    assert kinds(provided.scan(state, readers=direct)) == ["deleted"]
