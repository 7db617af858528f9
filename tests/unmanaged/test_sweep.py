import pytest

from azdrift.ledger import unmanaged
from azdrift.model.times import timestamp
from tests.support.bench import DEPLOYER
from tests.support.estate import GROUP, SUBSCRIPTION, state_of
from tests.unmanaged.sweeping import OWN_GROUP, Sweeping

HANDMADE = f"{GROUP}/providers/Microsoft.Network/applicationSecurityGroups/hand"
DECLARED = ("azurerm_application_security_group.hand", {"id": HANDMADE, "name": "hand"})
ADDRESS = "azurerm_application_security_group.hand"


class Creating(Sweeping):
    def create(self):
        self.sandbox.put({"id": HANDMADE})
        self.announce(HANDMADE)
        self.work(after=3)


@pytest.fixture
def idle(request, tmp_path, sandbox, receiver):
    on_postgresql = getattr(request, "param", None) == "postgresql"
    bench = Creating(
        tmp_path,
        sandbox,
        receiver,
        request.getfixturevalue("migrated_postgres_url") if on_postgresql else None,
    )
    sandbox.load([{"id": GROUP, "location": "westeurope"}], replace=True)
    bench.save(state_of(OWN_GROUP))
    bench.settings["unmanaged"] = True
    yield bench
    bench.close()


@pytest.mark.parametrize("idle", ["sqlite", "postgresql"], indirect=True)
def test_a_new_resource_is_reported_once_with_its_creator_until_it_is_gone(idle):
    bench = idle.start()
    bench.create()
    assert [(f["kind"], f["actor"]["name"]) for f in bench.findings()] == [("unmanaged", "alex@example.com")]
    bench.work(after=4000)
    bench.sandbox.delete(HANDMADE)
    bench.announce(HANDMADE, kind="DeleteSuccess", operation="Microsoft.Network/things/delete")
    bench.work(after=11)
    assert bench.receiver.summary == [("opened", ADDRESS), ("resolved", ADDRESS)]
    assert bench.findings("resolved")[0]["resolution"] == "reverted"


def test_an_import_adopts_it(idle):
    bench = idle.start()
    bench.create()
    bench.save(state_of(OWN_GROUP, DECLARED) | {"serial": 2})
    bench.work(after=11)
    assert [f["resolution"] for f in bench.findings("all") if f["kind"] == "unmanaged"] == ["adopted"]


@pytest.mark.parametrize("applied", [True, False])
def test_it_waits_for_an_apply_and_is_judged_by_the_new_state(idle, applied):
    bench = idle.start()
    lock = bench.lock()
    bench.create()
    assert bench.findings() == []
    if applied:
        bench.save(state_of(OWN_GROUP, DECLARED) | {"serial": 2})
    lock.unlink()
    bench.work(after=11)
    assert [f["kind"] for f in bench.findings("all")].count("unmanaged") == (0 if applied else 1)


def test_it_waits_for_the_first_apply_of_a_blob_that_is_not_indexed_yet(idle, azurite):
    container = azurite.container()
    container.put("shop", state_of(OWN_GROUP))
    bench = idle.start(state=[f"{container.url}?{container.sas()}"], state_poll_seconds=3600)
    container.lock("new")
    bench.create()
    assert (bench.findings(), "being applied" in str(bench.coverage())) == ([], True)
    container.unlock("new")
    bench.work(after=11)
    assert len(bench.findings()) == 1


@pytest.mark.parametrize("name", ["terraform.tfstate", "copy.json"])
def test_what_a_deployer_made_without_a_lock_gets_its_grace(idle, name):
    idle.save(state_of(OWN_GROUP), idle.folder / name)
    bench = idle.start(state=[str(idle.folder / name)], deployers=[DEPLOYER])
    bench.sandbox.put({"id": HANDMADE})
    bench.announce(HANDMADE, by="terraform")
    bench.work(after=890)
    assert bench.findings() == []
    bench.work(after=11)
    assert len(bench.findings()) == 1


def test_where_no_lock_shows_a_slow_creation_waits_for_its_event(idle):
    copy, began = idle.folder / "copy.json", {"createdAt": timestamp(idle.now - 1000)}
    idle.save(state_of(OWN_GROUP), copy)
    idle.sandbox.load([{"id": HANDMADE, "systemData": began, "provisioningState": "Creating"}])
    bench = idle.start(state=[str(copy)], deployers=[DEPLOYER])
    bench.sandbox.load([{"id": HANDMADE, "systemData": began}])
    bench.announce(HANDMADE, by="terraform")
    bench.work(after=60)
    assert bench.findings() == []
    bench.work(after=900)
    assert len(bench.findings()) == 1


@pytest.mark.parametrize(("status", "reported"), [(200, 1), (404, 0), (503, 0)])
def test_what_left_a_state_and_is_still_listed_counts_only_if_a_read_finds_it(idle, status, reported):
    idle.sandbox.put({"id": HANDMADE})
    idle.save(state_of(OWN_GROUP, DECLARED))
    bench = idle.start()
    bench.watcher.unmanaged_sweep.arm.budget.sleep = lambda _seconds: None
    if status != 200:
        bench.sandbox.faults.fail("/hand?", status)
    bench.save(state_of(OWN_GROUP) | {"serial": 2})
    bench.work(after=11)
    assert len(bench.findings()) == reported
    assert ("whether it was destroyed" in str(bench.coverage())) == (status == 503)


def test_an_unreadable_state_holds_it_back(idle):
    bench = idle.start()
    bench.state_file.write_text("{")
    bench.create()
    assert bench.findings() == []
    bench.save(state_of(OWN_GROUP))
    bench.work(after=11)
    assert len(bench.findings()) == 1


@pytest.mark.parametrize("restarted", [False, True])
def test_a_missing_state_holds_back_nothing_that_it_cannot_own(idle, restarted):
    other = GROUP.replace("rg-shop", "rg-other")
    owned = f"{other}/providers/Microsoft.Network/applicationSecurityGroups/owned"
    idle.sandbox.load([{"id": other, "location": "westeurope"}, {"id": owned}])
    theirs = state_of(("azurerm_resource_group.it", {"id": other}), (ADDRESS, {"id": owned}))
    idle.save(theirs | {"lineage": "theirs"}, lost := idle.folder / "other.tfstate")
    bench = idle.start(state=[str(idle.folder / "*.tfstate")])
    lost.unlink()
    for seconds in (0, 5):
        bench.work(after=seconds)
    if restarted:
        bench.start(state=[str(idle.folder / "*.tfstate")])
    bench.create()
    bench.work(after=4000)
    assert [finding["resource_id"] for finding in bench.findings()] == [HANDMADE]
    assert ("groups of the missing" in str(bench.coverage())) == restarted


def test_a_failed_list_resolves_nothing_and_shows(idle):
    bench = idle.start()
    bench.create()
    bench.sandbox.delete(HANDMADE)
    bench.sandbox.faults.fail("/resources?", 403)
    bench.work(after=4000)
    assert len(bench.findings()) == 1
    assert "its resources could not be read" in str(bench.coverage())


def test_it_is_reported_on_reaching_the_minimum_age(idle):
    bench = idle.start(unmanaged_min_age_seconds=300)
    bench.create()
    bench.work(after=200)
    assert bench.findings() == []
    bench.work(after=100)
    assert len(bench.findings()) == 1


def test_whoever_changes_it_later_is_not_its_creator(idle):
    idle.sandbox.put({"id": HANDMADE})
    bench = idle.start()
    bench.now += 100
    bench.create()
    assert [f["actor"] for f in bench.findings()] == [None]


def test_one_process_holds_a_subscription_and_a_late_one_cannot_write(idle):
    bench = idle.start()
    name, now = SUBSCRIPTION.rpartition("/")[2], bench.now + 4000
    with bench.watcher.ledger.transaction() as connection:
        first = unmanaged.take(connection, name, now)
        assert unmanaged.take(connection, name, now) is None
        second = unmanaged.take(connection, name, now + unmanaged.LEASE_SECONDS)
        unmanaged.bring_forward(connection, [name], now + 130)
        assert not unmanaged.finish(connection, first, now + 3600)
        assert unmanaged.finish(connection, second, now + 3600)
        assert unmanaged.due(connection, now + 131) == [name]


def test_workers_follow_the_flag_that_serve_was_given(idle):
    bench = idle.start()
    bench.sandbox.put({"id": HANDMADE})
    bench.another_process(unmanaged=False).unmanaged_sweep.keep_up()
    assert len(bench.findings()) == 1
    bench.start(unmanaged=False)
    assert [f["resolution"] for f in bench.findings("all")] == ["ignored"]
