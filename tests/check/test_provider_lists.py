"""Lists answer the provider too, and every listed resource still has its own read each day."""

import json

import pytest

from azdrift.readers.provider.process.pool import ProviderPool
from azdrift.sandbox.messages import Response
from tests.check.sweeping import Swept, answer_lists_with, names_read, retagged
from tests.support import estate
from tests.support.fleet import Fleet, subscription_id
from tests.support.scanning import changes

ZONE = f"{estate.GROUP}/providers/Microsoft.Network/dnsZones/example.test"
GROUPS = f"{estate.GROUP}/providers/Microsoft.Network/applicationSecurityGroups"


def fleet_of(provided, type_name, parent, count, **body):
    """Returns so many resources that differ only in their names, and puts them in the sandbox."""
    fleet = Fleet()
    bodies = [{"id": f"{parent}/n{number:03}", "name": f"n{number:03}", **body} for number in range(count)]
    provided.sandbox.load(bodies, replace=True)
    first = provided.read(type_name, {"id": bodies[0]["id"]})
    for one in bodies:
        attributes = first | {"id": one["id"], "name": one["name"]}
        fleet.include(estate.state_of((f"{type_name}.it", attributes))["resources"], [one])
    provided.sandbox.clear_requests()
    return fleet


@pytest.fixture
def groups(provided):
    body = {"location": "westeurope", "tags": {"env": "prod"}, "properties": {}}
    return fleet_of(provided, "azurerm_application_security_group", GROUPS, 8, **body)


def records(provided, count):
    values = {"TTL": 60, "ARecords": [{"ipv4Address": "203.0.113.1"}]}
    return fleet_of(provided, "azurerm_dns_a_record", f"{ZONE}/A", count, properties=values)


def test_a_list_and_its_audit_clear_a_type_and_a_change_comes_from_its_own_read(provided, groups):
    assert provided.scan(groups.state)["findings"] == []
    assert len(names_read(provided.sandbox)) == 2

    provided.sandbox.put(retagged(groups.bodies[3]))

    assert list(changes(provided.scan(groups.state)).values()) == [("prod", "test")]
    assert "n003" in names_read(provided.sandbox)


def test_a_list_that_lags_is_found_out(provided, groups):
    provided.sandbox.load(map(retagged, groups.bodies))
    stale = Response(body={"value": groups.bodies})
    provided.sandbox.routes.append(lambda request: stale if request.path.endswith("securitygroups") else None)
    try:
        assert len(provided.scan(groups.state)["findings"]) == 8
    finally:
        provided.sandbox.routes.pop()


def test_a_resource_is_decoded_again_only_when_its_body_or_declaration_changes(provided, groups, monkeypatch):
    provided.scan(groups.state)
    decoded, read = [], ProviderPool.read
    monkeypatch.setattr(ProviderPool, "read", lambda *given: decoded.append(given[4]["name"]) or read(*given))
    assert provided.scan(groups.state)["findings"] == decoded == []

    provided.sandbox.put(retagged(groups.bodies[3]))
    state = groups.state
    state["resources"][0]["instances"][5]["attributes"]["tags"] = {"env": "dev"}

    assert len(provided.scan(state)["findings"]) == 2
    assert set(decoded) == {"n003", "n005"}


def test_no_list_hides_drift_for_more_than_a_day(idle):
    fleet = Fleet().add("security_group", 6)
    swept = Swept(idle, fleet)
    answer_lists_with(swept.sandbox, lambda _: Response(body={"value": fleet.bodies}))
    swept.work()
    for body in fleet.bodies[:2]:
        swept.sandbox.load([retagged(body)])
        before = len(swept.drifted())
        swept.sweep()
        assert len(swept.drifted()) == before
        for _ in range(23):
            if len(swept.drifted()) == before:
                swept.sweep()
        assert body["id"] in swept.drifted()


def test_a_zone_is_scanned_from_one_list_and_a_changed_or_deleted_record_from_its_own_read(provided):
    zone = records(provided, 12)
    provided.sandbox.put(estate.with_value(zone.bodies[3], "/properties/TTL", 1))
    provided.sandbox.delete(zone.ids[5])

    report = provided.scan(zone.state)

    assert {(item["resource_id"], item["kind"]) for item in report["findings"]} == {
        (zone.ids[3], "changed"),
        (zone.ids[5], "deleted"),
    }
    assert set(names_read(provided.sandbox)) == {"A", "n003", "n005", "n011"}


def test_a_short_list_of_records_that_lags_is_found_out(provided, monkeypatch):
    zone = records(provided, 6)
    provided.sandbox.load(estate.with_value(body, "/properties/TTL", 1) for body in zone.bodies)

    def stale(request):
        return Response(body={"value": zone.bodies}) if request.path.endswith("/A") else None

    monkeypatch.setattr(provided.sandbox, "routes", [*provided.sandbox.routes, stale])
    assert len(provided.scan(zone.state)["findings"]) == 6


def mixed_zone(provided, tags):
    zone = Fleet()
    for kind in ("A", "AAAA", "CAA", "MX", "NS", "PTR", "SRV", "TXT"):
        values = {"TTL": 60, "metadata": tags}
        some = fleet_of(
            provided, f"azurerm_dns_{kind.lower()}_record", f"{ZONE}/{kind}", 5, properties=values
        )
        zone.include(some.state["resources"], some.bodies)
    provided.sandbox.load(zone.bodies)
    return zone


@pytest.mark.parametrize("tags", [{}, {"env": "prod"}])
def test_a_zone_with_several_kinds_of_records_costs_one_list_and_its_audit(provided, tags):
    zone = mixed_zone(provided, tags)
    provided.sandbox.put(estate.with_value(zone.bodies[6], "/properties/TTL", 1))

    report = provided.scan(zone.state)

    assert [item["resource_id"] for item in report["findings"]] == [zone.bodies[6]["id"]]
    assert names_read(provided.sandbox) == ["all", "n001", "n004"]


def test_without_that_list_each_kind_has_its_own_and_they_share_one_audit(provided, monkeypatch):
    zone = mixed_zone(provided, {})

    def hardly_any(request):
        return Response(body={"value": zone.bodies[:2]}) if request.path.endswith("/all") else None

    monkeypatch.setattr(provided.sandbox, "routes", [*provided.sandbox.routes, hardly_any])
    report = provided.scan(zone.state)

    assert (report["findings"], report["unchecked"], len(names_read(provided.sandbox))) == ([], [], 1 + 8 + 1)


def test_a_scans_retry_does_not_let_an_older_list_clear_what_it_has_seen(provided, monkeypatch):
    zone = records(provided, 12)
    changed = estate.with_value(zone.bodies[3], "/properties/TTL", 1)
    provided.sandbox.put(changed)
    provided.sandbox.delete(zone.ids[5])

    def old_the_second_time(request):
        is_again = request.path.endswith("/A") and "A" in names_read(provided.sandbox)
        return Response(body={"value": zone.bodies}) if is_again else None

    monkeypatch.setattr(provided.sandbox, "routes", [*provided.sandbox.routes, old_the_second_time])
    assert {item["resource_id"] for item in provided.scan(zone.state)["findings"]} == {
        zone.ids[3],
        zone.ids[5],
    }


def test_a_sweep_lists_a_zone_but_reads_a_record_with_a_finding_and_all_of_them_daily(idle, provided):
    zone = records(provided, 12)
    swept = Swept(idle, zone, provider_path=provided.binary)
    swept.sandbox.load([estate.with_value(zone.bodies[3], "/properties/TTL", 1)])
    swept.sweep()
    assert swept.drifted() == [zone.ids[3]]
    swept.sandbox.load([zone.bodies[3]])
    swept.sandbox.clear_requests()

    swept.sweep()

    assert (swept.drifted(), names_read(swept.sandbox)) == ([], ["A", "n003", "n011"])
    swept.work(after=24 * 3600)
    assert names_read(swept.sandbox) == [body["name"] for body in zone.bodies]
    swept.sweep()
    assert names_read(swept.sandbox) == ["A", "n011"]


def answer_with_old_records(swept, zone):
    stale = Response(body={"value": zone.bodies})
    swept.sandbox.routes.append(lambda request: stale if request.path.endswith("/A") else None)


def test_a_daily_read_that_fails_is_not_replaced_by_a_list(idle, provided):
    zone = records(provided, 6)
    swept = Swept(idle, zone, provider_path=provided.binary)
    answer_with_old_records(swept, zone)
    swept.sandbox.load([estate.with_value(zone.bodies[3], "/properties/TTL", 1)])
    swept.sandbox.faults.fail("/n003", 503)
    swept.work(after=24 * 3600)
    swept.sandbox.faults.clear()
    swept.work(after=60)
    assert swept.drifted() == [zone.ids[3]]


def test_a_list_does_not_answer_for_the_events_that_a_check_had_no_time_for(idle, provided):
    zone = records(provided, 14)
    swept = Swept(idle, zone, provider_path=provided.binary)
    answer_with_old_records(swept, zone)
    for record in zone.ids:
        idle.edit(record, "/properties/TTL", 1)
        idle.announce(record)

    def be_slow(_request):
        idle.now += 1

    swept.sandbox.routes.append(be_slow)
    assert swept.watcher.scheduler.work_next()
    swept.sandbox.routes.remove(be_slow)
    assert len(swept.drifted()) == 1

    swept.work(after=10)
    assert sorted(swept.drifted()) == zone.ids


def test_a_sweep_clears_a_type_from_its_list(idle, provided, groups):
    swept = Swept(idle, groups, provider_path=provided.binary)
    swept.sandbox.clear_requests()
    swept.sweep()
    assert (swept.drifted(), len(names_read(swept.sandbox))) == ([], 2)


def test_short_lists_share_an_audit_and_need_no_new_decoding(idle, provided, monkeypatch):
    body = {"location": "westeurope", "tags": {"env": "prod"}, "properties": {}}
    two, fleet = fleet_of(provided, "azurerm_application_security_group", GROUPS, 2, **body), Fleet()
    for number in range(3):
        text = json.dumps([two.state["resources"], two.bodies])
        fleet.include(
            *json.loads(text.replace(estate.SUBSCRIPTION, f"/subscriptions/{subscription_id(number)}"))
        )
    swept = Swept(idle, fleet, provider_path=provided.binary)
    monkeypatch.setattr(ProviderPool, "read", lambda *_: pytest.fail("decoded again"))
    for _ in range(2):
        swept.sweep()
        read = names_read(swept.sandbox)
        assert (swept.drifted(), read.count("applicationsecuritygroups"), len(read)) == ([], 3, 3 + 1)
