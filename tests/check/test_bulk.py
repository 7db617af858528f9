"""Lists stand in for reads, in `scan` and in `serve`, and never decide a finding."""

import pytest

from azdrift.ledger import counters, findings, progress, rescans
from azdrift.sandbox.messages import Response
from tests.check.sweeping import LIST, Swept, answer_lists_with, names_read, retagged
from tests.support import estate
from tests.support.events import event
from tests.support.fleet import Fleet, subscription_id
from tests.support.scanning import changes, scan


def test_a_scan_lists_each_type_once_and_takes_children_from_their_parents(sandbox):
    fleet = Fleet()
    for kind in ("split_group", "network", "public_ip", "route_table", "role_assignment"):
        fleet.add(kind, 6)
    sandbox.load(fleet.bodies)
    report = scan(sandbox, fleet.state)
    assert (report["findings"], report["unchecked"], report["summary"]["resources"]) == ([], [], fleet.size)
    assert len(sandbox.requests) == 5 + 5
    assert all("/resourcegroups/rg-fleet/" in request.path.lower() for request in sandbox.requests)


@pytest.mark.parametrize(("kind", "count"), [("security_group", 2), ("scale_set", 6), ("automation", 6)])
def test_a_few_resources_and_types_with_partial_lists_are_read_singly(sandbox, kind, count):
    fleet = Fleet().add(kind, count)
    sandbox.load(fleet.bodies)
    scan(sandbox, fleet.state)
    read = [request.path for request in sandbox.requests if not request.path.endswith("/webHooks")]
    assert sorted(read) == fleet.ids


def test_only_a_resources_own_read_makes_a_finding(sandbox):
    fleet = Fleet().add("security_group", 8)
    sandbox.load(fleet.bodies)
    changed, stale, unlisted, gone, summary, *rest = fleet.bodies
    sandbox.put(retagged(changed))
    sandbox.delete(gone["id"])
    page = [retagged(changed), retagged(stale), {"id": summary["id"]}, *rest]
    answer_lists_with(sandbox, lambda _: Response(body={"value": page}))
    report = scan(sandbox, fleet.state)
    assert {(item["resource_id"], item["kind"]) for item in report["findings"]} == {
        (changed["id"], "changed"),
        (gone["id"], "deleted"),
    }
    read = (changed, stale, unlisted, gone, summary, rest[-1])
    assert set(names_read(sandbox)) == {LIST, *(body["name"] for body in read)}


def test_a_role_on_groups_alone_lists_those(sandbox):
    fleet = Fleet().add("security_group", 5, group="a").add("security_group", 5, group="b", first=5)
    sandbox.load(fleet.bodies)
    sandbox.faults.fail(f"{subscription_id(0)}/providers/", 403)
    assert scan(sandbox, fleet.state)["unchecked"] == []
    *lists, _audited = names_read(sandbox)
    assert lists == [LIST] * 3


def test_a_list_of_other_peoples_resources_is_given_up(sandbox):
    ours = Fleet().add("security_group", 5, first=100)
    sandbox.load([*Fleet().add("security_group", 50).bodies, *ours.bodies[1:], retagged(ours.bodies[0])])
    sandbox.faults.page_size = 2
    assert list(changes(scan(sandbox, ours.state)).values()) == [("prod", "test")]
    assert names_read(sandbox).count(LIST) == 2


@pytest.fixture
def bench(request, idle):
    """Not yet started."""
    if getattr(request, "param", "") == "postgresql":
        idle.settings["database_url"] = request.getfixturevalue("migrated_postgres_url")
    return idle


@pytest.fixture
def swept(bench):
    return Swept(bench, Fleet().add("security_group", 24))


on_both = pytest.mark.parametrize("bench", ["sqlite", "postgresql"], indirect=True)


@on_both
def test_a_sweep_lists_and_reads_only_what_differs_or_is_open(swept):
    read = [LIST, "nsg-inline3", "nsg-inline9"]
    swept.bench.edit(swept.ids[3], "/tags/env", "test")
    swept.sweep()
    assert (names_read(swept.sandbox), swept.drifted()) == (read, [swept.ids[3]])
    now = swept.bench.now
    rescan = rescans.described(swept.bench.watcher.ledger, rescans.Rescan("r_1", "someone", now, {}, {}, 24))
    assert (rescan["status"], rescan["checked"], rescan["retrying"]) == ("done", 24, 0)
    assert list(swept.ask(progress.checks_by_state).values()) == [progress.StateProgress(now, now)]

    swept.bench.edit(swept.ids[3], "/tags/env", "prod")
    swept.sweep()
    assert (names_read(swept.sandbox), swept.drifted()) == (read, [])
    swept.watcher.ledger.counters.flush(now)
    [clean] = [c for c in swept.ask(counters.all_counts) if c.labels == {"outcome": "clean"}]
    assert (clean.value, swept.ask(progress.last_progress)) == (24 + 23 + 24, now)


@on_both
def test_an_event_during_a_list_is_not_answered_by_its_stale_page(swept):
    page = {"value": [swept.sandbox.get(resource) for resource in swept.ids]}

    def change_meanwhile(_):
        swept.bench.edit(swept.ids[0], "/tags/env", "test")
        swept.bench.announce(swept.ids[0])
        # The event does not wait for the list.
        assert swept.watcher.scheduler.work_next()
        return Response(body=page)

    answer_lists_with(swept.sandbox, change_meanwhile)
    swept.sweep()
    assert names_read(swept.sandbox) == [LIST, "nsg-inline0", "nsg-inline9"]
    assert swept.drifted() == [swept.ids[0]]


@on_both
def test_a_storm_collapses_into_a_list_and_one_during_it_earns_another(swept):
    def storm():
        swept.bench.post([event(resource, at=swept.bench.now) for resource in swept.ids])

    page = {"value": [swept.sandbox.get(resource) for resource in swept.ids]}

    def change_meanwhile(_):
        swept.sandbox.routes.clear()
        swept.bench.edit(swept.ids[5], "/tags/env", "test")
        storm()
        return Response(body=page)

    answer_lists_with(swept.sandbox, change_meanwhile)
    storm()
    assert swept.ask(progress.backlog, swept.bench.now + 2) == progress.Backlog(24, 24, 2.0, 0)
    swept.work()
    swept.work(after=2)
    assert names_read(swept.sandbox) == [LIST, LIST, "nsg-inline5"]
    assert swept.bench.findings()[0]["actor"]["name"] == "alex@example.com"
    assert swept.ask(progress.backlog, swept.bench.now).roots == 0


def test_a_cleared_root_gets_the_gaps_that_a_check_would_give_it(bench):
    fleet = Fleet().add("split_group", 5)
    old_rule = fleet.state["resources"][1]["instances"][0]
    old_rule["attributes_flat"] = {"id": old_rule.pop("attributes")["id"]}
    swept = Swept(bench, fleet)
    [gap] = swept.ask(findings.all_gaps)
    with swept.watcher.ledger.transaction() as connection:
        findings.replace_gaps(connection, fleet.ids[0].lower(), [])
        findings.replace_gaps(connection, fleet.ids[1].lower(), [gap, gap])
    swept.sweep()
    assert names_read(bench.sandbox) == [LIST, "nsg-split4"]
    assert (swept.ask(findings.all_gaps), gap.kind) == ([gap], "partial")


@pytest.mark.parametrize(("status", "lists"), [(403, 1), (500, 1), (429, 2)])
def test_a_failed_list_falls_back_to_single_reads(bench, status, lists):
    swept = Swept(bench, Fleet().add("security_group", 6))
    bench.edit(swept.ids[1], "/tags/env", "test")
    bench.sandbox.faults.fail(f"{LIST}?", status)
    swept.sweep()
    for _ in range(2):
        swept.work(after=10)
    read = names_read(bench.sandbox)
    assert (read.count(LIST), len(read), swept.drifted()) == (lists, lists + 6, [swept.ids[1]])


def test_a_throttled_subscription_delays_no_other_and_a_sweep_leaves_a_reserve(bench):
    fleet = Fleet().add("scale_set", 12).add("scale_set", 3, subscription=1, first=12)
    swept = Swept(bench, fleet)
    # Ten reads at once, on a clock that stands still.
    swept.watcher = bench.another_process(reads_per_second=1)
    bench.now += 3600
    bench.watcher.keep_up()
    while swept.watcher.scheduler.work_next():
        pass
    order = [request.path.split("/")[2][-1] for request in bench.sandbox.requests]
    assert (order[:6].count("1"), order.count("0")) == (3, 8)

    bench.now += 0.3
    bench.edit(fleet.ids[11], "/tags", {"env": "test"})
    bench.announce(fleet.ids[11])
    assert swept.watcher.scheduler.work_next()
    assert swept.drifted() == [fleet.ids[11]]
    assert not swept.watcher.scheduler.work_next()
    assert bench.coverage()["unchecked"] == []


@pytest.mark.parametrize("kept", [(), ("provisioningState",)])
def test_a_list_that_leaves_children_out_clears_nothing(sandbox, kept):
    fleet = Fleet().add("security_group", 5)
    for instance in estate.instances(fleet.state).values():
        instance["attributes"]["security_rule"] = []
    sandbox.load(fleet.bodies)
    page = [body | {"properties": dict.fromkeys(kept, "Succeeded")} for body in fleet.bodies]
    answer_lists_with(sandbox, lambda _: Response(body={"value": page}))
    assert len(scan(sandbox, fleet.state)["findings"]) == 5


@pytest.mark.parametrize(
    ("bench", "apart", "calls"),
    [("postgresql", 0.01, 50 + 1 + 1), ("sqlite", 0.01, 52), ("sqlite", 0.1, 60)],
    indirect=["bench"],
)
def test_a_storm_that_comes_one_event_at_a_time_collapses_too(bench, apart, calls):
    swept = Swept(bench, Fleet().add("security_group", 60))
    bench.now = int(bench.now) + 1.0
    bench.edit(swept.ids[-1], "/tags/env", "test")
    for resource in swept.ids:
        bench.now += apart
        bench.announce(resource, by="terraform")
        assert swept.watcher.scheduler.work_next()
    bench.work(after=1)
    assert (len(names_read(bench.sandbox)), swept.drifted()) == (calls, [swept.ids[-1]])
