"""Lists that leave values out, lag, break off or are refused."""

import random

import pytest

from azdrift.sandbox.messages import Response
from tests.check.sweeping import LIST, Swept, answer_lists_with, names_read, retagged
from tests.support import estate
from tests.support.fleet import Fleet, subscription_id
from tests.support.scanning import scan


@pytest.fixture(params=["scan", "sweep"])
def drifted(request, sandbox):
    """Given a fleet, and then what goes wrong with it, returns the IDs that have findings."""

    def find(fleet, spoil):
        if request.param == "scan":
            sandbox.load(fleet.bodies)
            spoil()
            report = scan(sandbox, fleet.state)
            assert report["unchecked"] == []
            return sorted(finding["resource_id"] for finding in report["findings"])
        swept = Swept(request.getfixturevalue("idle"), fleet)
        spoil()
        swept.sweep()
        swept.work(after=20)
        return sorted(swept.drifted())

    return find


def test_a_list_without_tags_does_not_hide_one_that_was_added(sandbox, drifted):
    fleet = Fleet().add("security_group", 6)
    for body, instance in list(zip(fleet.bodies, estate.instances(fleet.state).values(), strict=True))[1:]:
        body["tags"] = instance["attributes"]["tags"] = {}

    def spoil():
        sandbox.put(fleet.bodies[4] | {"tags": {"owner": "someone"}})
        page = [{key: value for key, value in sandbox.get(id).items() if key != "tags"} for id in fleet.ids]
        answer_lists_with(sandbox, lambda _: Response(body={"value": page}))

    assert drifted(fleet, spoil) == [fleet.ids[4]]


@pytest.mark.parametrize("count", [8, 50])
def test_a_list_without_a_flag_does_not_hide_that_it_was_flipped(sandbox, drifted, count):
    fleet, flag = Fleet().add("route_table", count), "disableBgpRoutePropagation"
    for body in fleet.bodies:
        body["properties"][flag] = False
    for instance in estate.instances(fleet.state).values():
        if "bgp_route_propagation_enabled" in instance["attributes"]:
            instance["attributes"]["bgp_route_propagation_enabled"] = True

    def spoil():
        sandbox.put(estate.with_value(sandbox.get(fleet.ids[7]), f"/properties/{flag}", True))
        page = [sandbox.get(id) for id in fleet.ids]
        for body in page:
            del body["properties"][flag]
        sandbox.routes.append(
            lambda request: Response(body={"value": page}) if request.path.endswith("routeTables") else None
        )

    assert drifted(fleet, spoil) == [fleet.ids[7]]


def lag(sandbox, fleet, page_size=100):
    old = [sandbox.get(id) for id in fleet.ids]
    sandbox.load([retagged(body) for body in old])

    def page(request):
        start = int(request.path.split("/")[-2]) if "/next/" in request.path else 0
        end = start + page_size
        link = f"{sandbox.url}/subscriptions/{subscription_id(0)}/next/{end}/{LIST}"
        return Response(body={"value": old[start:end], "nextLink": link if old[end:] else None})

    answer_lists_with(sandbox, page)


@pytest.mark.parametrize(("count", "page_size"), [(5, 100), (50, 100), (50, 10)])
def test_a_list_that_lags_clears_nothing(sandbox, drifted, count, page_size):
    fleet = Fleet().add("security_group", count)
    assert drifted(fleet, lambda: lag(sandbox, fleet, page_size)) == sorted(fleet.ids)


def test_a_list_that_still_has_what_was_removed_clears_nothing(sandbox, drifted):
    fleet = Fleet().add("security_group", 50)

    def spoil():
        page = [sandbox.get(id) for id in fleet.ids]
        sandbox.load([body | {"tags": {}} for body in page])
        answer_lists_with(sandbox, lambda _: Response(body={"value": page}))

    assert drifted(fleet, spoil) == sorted(fleet.ids)


def test_a_list_that_lags_is_not_believed_because_its_first_page_is_short(sandbox, drifted):
    fleet = Fleet().add("security_group", 6)

    def spoil():
        first, *rest = (sandbox.get(id) for id in fleet.ids)
        untagged = first | {"tags": {}, "etag": "older"}
        link = f"{sandbox.url}/subscriptions/{subscription_id(0)}/next/{LIST}"
        sandbox.load([retagged(body) for body in (first, *rest)])
        pages = {True: {"value": rest}, False: {"value": [untagged], "nextLink": link}}
        answer_lists_with(sandbox, lambda request: Response(body=pages["/next/" in request.path]))

    assert drifted(fleet, spoil) == sorted(fleet.ids)


@pytest.mark.parametrize(("status", "times"), [(503, 1), (503, 2), (403, 1), (403, 3)])
def test_a_list_is_not_believed_because_its_audit_failed(sandbox, drifted, status, times):
    fleet = Fleet().add("security_group", 50)

    def spoil():
        lag(sandbox, fleet)
        sandbox.faults.fail(f"{LIST}/", status, times=times)

    assert drifted(fleet, spoil) == sorted(fleet.ids)


@pytest.mark.parametrize("status", [503, 403])
def test_one_failed_read_of_an_audit_does_not_cost_a_sound_list(sandbox, drifted, status):
    fleet = Fleet().add("security_group", 50)
    assert drifted(fleet, lambda: sandbox.faults.fail(f"{LIST}/", status, times=1)) == []
    assert 3 <= len(sandbox.requests) <= 4


def test_a_fault_of_ours_in_an_audit_leaves_the_list_unused(sandbox, monkeypatch):
    fleet = Fleet().add("security_group", 50)
    sandbox.load(fleet.bodies)
    lag(sandbox, fleet)
    monkeypatch.setattr("azdrift.check.bulk.audit", lambda *_, **__: 1 / 0)
    assert len(scan(sandbox, fleet.state)["findings"]) == 50


@pytest.mark.parametrize("count", [5, 50])
def test_a_sound_list_costs_one_own_read(sandbox, drifted, count):
    assert drifted(Fleet().add("security_group", count), lambda: None) == []
    assert len(sandbox.requests) == 2


def test_audits_read_different_resources(sandbox, monkeypatch):
    monkeypatch.setattr("azdrift.check.audit.random", random.Random(0))
    fleet = Fleet().add("security_group", 5)
    sandbox.load(fleet.bodies)
    for _ in range(4):
        scan(sandbox, fleet.state)
    assert len(set(names_read(sandbox)) - {LIST}) > 1


def test_short_lists_that_come_at_the_same_time_share_one_audit(sandbox):
    fleet = Fleet()
    for number in range(4):
        fleet.add("security_group", 5, subscription=number, first=5 * number)
    sandbox.load(fleet.bodies)
    sandbox.faults.latency = 0.05
    assert scan(sandbox, fleet.state)["findings"] == []
    assert len(sandbox.requests) == 4 + 1


def test_a_long_list_that_fails_once_is_tried_again(sandbox, drifted):
    fleet = Fleet().add("security_group", 50)
    assert drifted(fleet, lambda: sandbox.faults.fail(f"{LIST}?", 503, times=1)) == []
    assert len(sandbox.requests) == 3


def test_one_refused_group_costs_no_other_its_list(sandbox, drifted):
    fleet = Fleet()
    for number, group in enumerate("abc"):
        fleet.add("security_group", 5, group=group, first=5 * number)

    def spoil():
        for scope in (subscription_id(0), "resourcegroups/a", "resourcegroups/c"):
            sandbox.faults.fail(f"{scope}/providers/Microsoft.Network/{LIST}?", 403)

    assert drifted(fleet, spoil) == []
    assert (len(sandbox.requests), names_read(sandbox).count(LIST)) == (4 + 1 + 10, 4)


def test_groups_are_listed_when_their_subscription_holds_mostly_others(sandbox, drifted):
    fleet = Fleet().add("security_group", 5, group="y").add("security_group", 5, group="z", first=5)

    def spoil():
        others = Fleet().add("security_group", 5, group="a", first=10).bodies
        page = {"value": others, "nextLink": f"{sandbox.url}/subscriptions/{subscription_id(0)}/x/{LIST}"}
        answer_lists_with(sandbox, lambda it: None if "/resourcegroups/" in it.path else Response(body=page))

    assert drifted(fleet, spoil) == []
    *lists, _audited = names_read(sandbox)
    assert lists == [LIST] * 4
