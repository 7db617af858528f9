"""What a person adds below or on a declared resource is reported with default settings."""

import pytest

from azdrift.ledger import unmanaged
from azdrift.model.times import timestamp
from tests.support.estate import GROUP, state_of
from tests.unmanaged.sweeping import OWN_GROUP, Sweeping

ZONE = f"{GROUP}/providers/Microsoft.Network/dnsZones/shop.example"
BUS = f"{GROUP}/providers/Microsoft.ServiceBus/namespaces/bus"
SQL = f"{GROUP}/providers/Microsoft.Sql/servers/sql"
RECORD = f"{ZONE}/CNAME/promo"
ON = "providers/Microsoft.Authorization"
DECLARED = (
    OWN_GROUP,
    ("azurerm_dns_zone.it", {"id": ZONE, "name": "shop.example"}),
    ("azurerm_servicebus_namespace.it", {"id": BUS, "name": "bus"}),
    ("azurerm_mssql_server.it", {"id": SQL, "name": "sql"}),
)


@pytest.fixture
def bench(request, tmp_path, sandbox, receiver):
    on_postgresql = getattr(request, "param", None) == "postgresql"
    url = request.getfixturevalue("migrated_postgres_url") if on_postgresql else None
    bench = Sweeping(tmp_path, sandbox, receiver, url)
    parents = [{"id": parent} for parent in (ZONE, BUS, SQL)]
    sandbox.load([{"id": GROUP, "location": "westeurope"}, *parents], replace=True)
    bench.save(state_of(*DECLARED))
    yield bench.start()
    bench.close()


def add(bench, resource, body=None, **options):
    bench.sandbox.put({"id": resource, **(body or {})})
    bench.announce(resource, **options)
    bench.work(after=11)


def summary(bench, status="open"):
    return [(finding["address"], finding["resolution"]) for finding in bench.findings(status)]


@pytest.mark.parametrize(
    ("resource", "address"),
    [
        (RECORD, "azurerm_dns_cname_record.promo"),
        (f"{BUS}/queues/orders", "azurerm_servicebus_queue.orders"),
        (f"{SQL}/dnsAliases/orders", "azurerm_mssql_server_dns_alias.orders"),
        (f"{ZONE}/{ON}/roleAssignments/owner", "azurerm_role_assignment.owner"),
        (f"{GROUP}/{ON}/locks/keep", "azurerm_management_lock.keep"),
        (f"{GROUP}/{ON}/policyExemptions/off", "azurerm_resource_group_policy_exemption.off"),
        # This one is drift on its parent, and is not reported twice.
        (f"{BUS}/authorizationRules/key", "azurerm_servicebus_namespace.it"),
    ],
)
def test_it_is_reported_once_with_its_author_and_a_way_out(bench, resource, address):
    add(bench, resource)

    (finding,) = bench.findings()
    assert (finding["address"], finding["actor"]["name"]) == (address, "alex@example.com")
    assert resource in finding["advice"]["adopt"]["hcl"]
    assert finding["advice"]["revert"]["command"].endswith(f"delete --ids {resource}")
    assert not any(request.path.endswith("/resources") for request in bench.sandbox.requests)


@pytest.mark.parametrize("bench", ["sqlite", "postgresql"], indirect=True)
def test_it_outlasts_a_restart_and_resolves_when_deleted_after_which_nothing_is_swept(bench):
    add(bench, RECORD)
    bench.start().work(after=4000)
    assert summary(bench) == [("azurerm_dns_cname_record.promo", None)]

    bench.sandbox.delete(RECORD)
    bench.announce(RECORD, kind="DeleteSuccess", operation="Microsoft.Network/dnsZones/CNAME/delete")
    bench.work(after=11)

    assert summary(bench, "all") == [("azurerm_dns_cname_record.promo", "reverted")]
    with bench.watcher.ledger.reading() as connection:
        assert unmanaged.scheduled(connection) == {}


@pytest.mark.parametrize("by_an_apply", [True, False])
def test_a_state_that_takes_it_ends_it(bench, by_an_apply):
    lock = bench.lock() if by_an_apply else None
    add(bench, RECORD)
    bench.save(state_of(*DECLARED, ("azurerm_dns_cname_record.a", {"id": RECORD})) | {"serial": 2})
    if lock:
        lock.unlink()
    bench.work(after=11)

    assert summary(bench, "all") == ([] if by_an_apply else [("azurerm_dns_cname_record.promo", "adopted")])


def test_what_is_no_persons_addition_to_a_declared_resource_is_left_alone(bench):
    theirs = f"{GROUP}/providers/Microsoft.Network/dnsZones/theirs.example"
    add(bench, RECORD, by="terraform")
    add(bench, theirs)
    add(bench, f"{theirs}/A/www")
    add(bench, f"{BUS}/networkRuleSets/default")
    add(bench, f"{BUS}/queues/old", {"systemData": {"createdAt": timestamp(bench.now - 90_000)}})

    assert bench.findings("all") == []


def test_a_search_keeps_it_without_listing_quiet_resources_again(bench):
    bench.start(unmanaged=True)
    add(bench, RECORD, by="terraform")

    assert summary(bench) == [("azurerm_dns_cname_record.promo", None)]
    assert not any(
        request.path.endswith(("/all", "/diagnosticSettings")) for request in bench.sandbox.requests
    )


def test_a_search_finds_a_record_that_leaves_its_state_at_once(bench):
    bench.sandbox.put({"id": RECORD})
    bench.save(state_of(*DECLARED, ("azurerm_dns_cname_record.a", {"id": RECORD})) | {"serial": 2})
    bench.start(unmanaged=True)

    bench.save(state_of(*DECLARED) | {"serial": 3})
    bench.work(after=11)

    assert summary(bench) == [("azurerm_dns_cname_record.promo", None)]


def test_an_apply_in_another_subscription_holds_nothing_back(bench):
    other = bench.folder / "other.tfstate"
    group = GROUP.replace("00000000-", "11111111-", 1)
    bench.sandbox.load([{"id": group}])
    bench.save(state_of(("azurerm_resource_group.other", {"id": group})) | {"lineage": "other"}, other)
    bench.start(state=[str(bench.state_file), str(other)])
    bench.lock(path=other)

    add(bench, RECORD)

    assert len(bench.findings()) == 1


def test_one_apply_after_another_holds_it_back_no_longer_than_a_single_one(bench):
    bench.lock()
    add(bench, RECORD)
    wait = bench.watcher.settings.apply_wait_seconds
    bench.now += wait * 0.6
    bench.lock()
    bench.work(after=11)
    assert bench.findings() == []

    bench.work(after=wait * 0.6)

    assert len(bench.findings()) == 1
