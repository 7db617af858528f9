"""Both major versions configure, read, plan and fail alike."""

import traceback
from contextlib import closing
from types import SimpleNamespace

import pytest

from azdrift.arm.budget import Budget, MemoryBuckets
from azdrift.model.errors import ReadFailed, Refused
from azdrift.readers.provider.process.failures import failure_from
from azdrift.readers.provider.process.pool import ProviderPool
from azdrift.sandbox import Sandbox
from tests.readers.provider.process.resources import IDENTITY, NSG, SUBSCRIPTION, add, read
from tests.support import programs
from tests.support.provider import exchange_for, pool_for, refresh
from tests.support.requirements import require


@pytest.fixture(scope="module", params=[programs.PROVIDER, programs.OLD_PROVIDER], ids=["4.74", "3.57"])
def running(request, tmp_path_factory):
    binary = require(request.param)
    with Sandbox(tmp_path_factory.mktemp("azure")) as sandbox:
        # What would make Terraform register resource providers must not reach the child.
        environment = sandbox.environment() | {
            "ARM_RESOURCE_PROVIDER_REGISTRATIONS": "all",
            "ARM_SKIP_PROVIDER_REGISTRATION": "false",
            "ARM_PROVIDER_ENHANCED_VALIDATION": "true",
        }
        with closing(pool_for(environment)) as pool:
            read(pool, binary, add(sandbox, name="first"))
            yield SimpleNamespace(pool=pool, binary=binary, sandbox=sandbox, at_start=sandbox.requests)


@pytest.fixture
def azure(running):
    running.sandbox.load([], replace=True)
    return running.sandbox


def test_starting_registers_nothing_and_lists_nothing(running):
    asked = {(seen.method, seen.path.split("/")[-1]) for seen in running.at_start}
    assert asked == {("GET", "first")}


def test_a_read_gives_both_sides_in_the_shape_of_state(running, azure):
    id = add(azure, tags={"owner": "ops"})
    declared, live = read(running.pool, running.binary, id, tags={"owner": "dev"}, since_removed=1)
    assert (declared["tags"], live["tags"]) == ({"owner": "dev"}, {"owner": "ops"})
    assert declared.keys() == live.keys() >= {"security_rule", "location"}


def test_a_deleted_resource_has_no_live_values(running, azure):
    id = add(azure)
    azure.delete(id)
    assert read(running.pool, running.binary, id).live is None


def test_an_older_schema_is_upgraded_and_a_newer_one_refused(running, azure):
    id = add(azure, IDENTITY)
    old = {"id": id.replace("resourceGroups", "resourcegroups")}
    assert refresh(running.pool, running.pool.arm, running.binary, IDENTITY, old, 0).declared["id"] == id
    with pytest.raises(ReadFailed, match="newer provider"):
        refresh(running.pool, running.pool.arm, running.binary, IDENTITY, old, 99)


@pytest.mark.parametrize(
    ("change", "paths"), [({"tags": {"a": "b"}}, []), ({"location": "northeurope"}, [("location",)])]
)
def test_a_plan_names_what_forces_a_replacement_and_writes_nothing(running, azure, change, paths):
    live = read(running.pool, running.binary, add(azure)).live
    azure.clear_requests()
    exchange = exchange_for(running.pool.arm, live["id"])
    assert running.pool.replacing_paths(running.binary, exchange, NSG, live | change, live) == paths
    assert azure.requests == []


@pytest.mark.parametrize("type_name", [NSG, IDENTITY])
@pytest.mark.parametrize(
    ("status", "code", "kind"),
    [(403, "AuthorizationFailed", Refused), (400, "InvalidApiVersion", ReadFailed)],
)
def test_a_failure_tells_its_status_and_code_and_nothing_else(
    running, azure, capfd, type_name, status, code, kind
):
    id = add(azure, type_name)
    azure.faults.fail(id, status, body={"error": {"code": code, "message": "the key is CANARY"}})
    with pytest.raises(ReadFailed, match=f"^Azure answered {status} {code}") as raised:
        read(running.pool, running.binary, id)
    assert raised.type is kind
    assert "CANARY" not in "".join([*traceback.format_exception(raised.value), *capfd.readouterr()])


@pytest.mark.parametrize("version", ["binary", "old_binary"])
def test_a_resource_provider_that_is_not_registered_stays_so(new_pool, sandbox, request, version):
    # Left to itself, 3.57 would answer this error by registering it.
    id = add(sandbox, IDENTITY)
    namespace = "Microsoft.ManagedIdentity"
    sandbox.load(
        [{"id": f"/subscriptions/{SUBSCRIPTION}/providers/{namespace}", "registrationState": "NotRegistered"}]
    )
    error = {"code": "MissingSubscriptionRegistration", "details": [{"target": namespace}]}
    sandbox.faults.fail(id, 409, body={"error": error})
    with pytest.raises(ReadFailed):
        read(new_pool(read_seconds=1), request.getfixturevalue(version), id)
    assert {seen.method for seen in sandbox.requests} == {"GET"}


@pytest.mark.parametrize(
    "diagnostics",
    [
        "unexpected status 400 (400 Bad Request) with error: Q0FOQVJZLWtleQ8x: no",
        'unexpected status 400 with response: {"code": "CanaryValue"}',
        'StatusCode=400 -- Original Error: cannot be parsed: "x" Code="CanaryValue"',
    ],
)
def test_text_from_a_body_is_not_taken_for_a_code(diagnostics):
    assert str(failure_from("ReadResource", diagnostics)) == "Azure answered 400"


def test_a_schema_needs_no_azure_and_leaves_no_process(binary):
    with closing(ProviderPool(environment={})) as pool:
        schema = pool.schema(binary, "azurerm_kubernetes_cluster")
        assert pool.schema(binary, "azurerm_teapot") is None
        assert pool.process_ids == []
    assert schema.version == 2
    assert schema.attributes["kube_config_raw"].sensitive
    assert schema.attributes["fqdn"].computed_only
    assert schema.blocks["default_node_pool"].max_items == 1


def test_only_the_calls_that_reach_azure_are_charged(new_pool, sandbox, binary):
    buckets = MemoryBuckets()
    pool = new_pool(budget=Budget(buckets, 1.0, patience=1e9, clock=lambda: 0.0, sleep=lambda _: None))
    vault = add(sandbox).replace("Network/networkSecurityGroups", "Automation/automationAccounts")
    sandbox.load(
        [{"id": vault, "name": "one", "location": "westeurope", "properties": {"sku": {"name": "Basic"}}}]
    )
    refresh(pool, pool.arm, binary, "azurerm_automation_account", {"id": vault})
    assert buckets.update([SUBSCRIPTION], lambda spent: {})[SUBSCRIPTION] == len(sandbox.requests) == 1


def test_a_spent_budget_holds_a_read_back(new_pool, sandbox, binary):
    budget = Budget(MemoryBuckets(), 1.0)
    budget.pause(SUBSCRIPTION, 600)
    with pytest.raises(ReadFailed, match="budget is spent"):
        read(new_pool(budget=budget), binary, add(sandbox))
    assert sandbox.requests == []
