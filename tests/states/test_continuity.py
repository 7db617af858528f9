"""Findings outlive what happens to their state."""

import pytest

from azdrift.model.times import timestamp
from azdrift.states.backend_watch import COPY_SECONDS
from tests.support.bench import small_state
from tests.support.estate import INLINE_GROUP, SPLIT_GROUP, instances, state_of
from tests.support.services import PagerDuty
from tests.support.trackers import GitHub

INLINE, SPLIT = "azurerm_network_security_group.inline", "azurerm_network_security_group.split"


class Story:
    """A globbed state with an absorbed critical finding, and an accepted one."""

    def __init__(self, bench):
        self.bench, self.folder = bench, bench.folder / "checkout"
        self.folder.mkdir()
        self.file = self.folder / "shop.tfstate"
        bench.save(small_state(), self.file)
        self.start()
        rules = [rule["name"] for rule in bench.sandbox.get(INLINE_GROUP)["properties"]["securityRules"]]
        source = f"/properties/securityRules/{rules.index('https')}/properties/sourceAddressPrefix"
        bench.change(INLINE_GROUP, source, "*")
        bench.change(SPLIT_GROUP, "/tags/owner", "me")
        self.state = small_state()
        self.state["serial"] += 1
        for rule in instances(self.state)[INLINE]["attributes"]["security_rule"]:
            if rule["name"] == "https":
                rule["source_address_prefix"] = "*"
        bench.save(self.state, self.file)
        self.work()
        accepted = bench.http.post(
            f"/api/v1/findings/{self.findings[SPLIT]['id']}/acceptance", json={"reason": "Ours."}
        )
        assert accepted.is_success, accepted.text
        self.work(600)
        self.at_first = self.essence
        assert (self.findings[INLINE]["absorbed"], self.findings[INLINE]["severity"]) == (True, "critical")
        self._heard = len(bench.receiver.notices)

    def start(self, folder=None, **settings):
        self.bench.start(state=[str((folder or self.folder) / "*.tfstate")], **settings)

    def work(self, seconds=5):
        for after in (0, seconds, 1):
            self.bench.work(after=after)

    @property
    def findings(self):
        found = self.bench.http.get("/api/v1/findings", params={"details": True}).json()["findings"]
        return {finding["address"]: finding for finding in found}

    @property
    def essence(self):
        kept = ("id", "severity", "changes", "absorbed", "actor", "opened_at", "standing")
        return sorted([finding[key] for key in kept] for finding in self.findings.values())

    @property
    def news(self):
        notices = self.bench.receiver.notices[self._heard :]
        return sorted((notice["type"].partition(".")[2], notice["data"].get("address")) for notice in notices)

    @property
    def not_watched(self):
        return {address for address, finding in self.findings.items() if finding["not_watched_since"]}

    @property
    def troubles(self):
        return [trouble["detail"] for trouble in self.bench.http.get("/api/v1/health").json()["troubles"]]

    def assert_whole(self):
        assert self.essence == self.at_first
        assert len(self.bench.findings("all")) == 2
        assert (self.not_watched, self.troubles, self.bench.coverage()["unchecked"]) == (set(), [], [])


@pytest.fixture
def story(idle):
    return Story(idle)


@pytest.fixture(params=["sqlite", "postgresql"])
def either_story(request, idle):
    if request.param == "postgresql":
        idle.settings["database_url"] = request.getfixturevalue("migrated_postgres_url")
    return Story(idle)


LOSSES = {
    "deleted": lambda story: story.file.unlink(),
    "emptied": lambda story: story.bench.save(state_of() | {"lineage": "another"}, story.file),
    "emptied by an older version": lambda story: story.bench.save(
        story.state | {"serial": 0, "resources": []}, story.file
    ),
    "zero bytes at a restart": lambda story: (story.file.write_text(""), story.start()),
    "folder lost": lambda story: (story.file.unlink(), story.folder.rmdir()),
}


def restore(story, path=None):
    story.folder.mkdir(exist_ok=True)
    story.bench.save(story.state, path or story.file)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_missing_state_keeps_its_findings_as_not_watched(story, loss):
    LOSSES[loss](story)
    story.work()
    assert (story.essence, story.not_watched) == (story.at_first, {INLINE, SPLIT})
    assert "not watched" in story.findings[INLINE]["notes"][0]
    [trouble] = story.troubles
    assert "end within 72 hours" in trouble
    story.start()
    story.work()
    assert story.not_watched == {INLINE, SPLIT}
    restore(story)
    story.work()
    story.assert_whole()
    assert story.news == []


def test_a_change_while_the_state_is_missing_is_reported_with_its_author_on_its_return(story):
    story.file.unlink()
    story.work()
    story.bench.change(SPLIT_GROUP, "/tags/owner", "you", by="sam@example.com")
    assert story.news == []
    restore(story)
    story.work()
    assert story.news == [("updated", SPLIT)]
    assert story.findings[SPLIT]["actor"]["name"] == "sam@example.com"


@pytest.mark.parametrize(("loss", "name"), [("deleted", "store.tfstate"), ("emptied", "shop.tfstate")])
def test_findings_end_after_the_stated_time_and_still_come_back_whole(either_story, loss, name):
    story = either_story
    LOSSES[loss](story)
    story.work()
    story.work(71 * 3600)
    assert story.not_watched == {INLINE, SPLIT}
    story.work(3600)
    assert [finding["resolution"] for finding in story.bench.findings("all")] == ["removed", "removed"]
    assert story.troubles == []
    restore(story, story.folder / name)
    story.work(60)
    story.assert_whole()
    assert [news for news in story.news if news[1]] == [
        ("opened", INLINE),
        ("resolved", INLINE),
        ("resolved", SPLIT),
    ]


def test_a_state_that_the_settings_drop_and_name_again_comes_back_whole(story):
    story.start(story.bench.folder / "data")
    assert (story.findings, story.news) == ({}, [("resolved", INLINE), ("resolved", SPLIT)])
    story.bench.edit(SPLIT_GROUP, "/tags/owner", "you")
    story.start()
    story.work(60)
    assert story.findings[INLINE]["absorbed"]
    # What was accepted has changed meanwhile.
    assert story.findings[SPLIT]["standing"]["accepted"] is None


def test_a_state_that_another_replaced_comes_back_whole(story):
    group = instances(small_state())["azurerm_resource_group.main"]["attributes"]
    story.bench.save(state_of(("azurerm_resource_group.main", group)) | {"lineage": "another"}, story.file)
    story.work()
    assert story.findings == {}
    restore(story)
    story.work(60)
    story.assert_whole()


@pytest.mark.parametrize("how", ["renamed", "gone first", "copied first", "checkout moved"])
def test_a_moved_state_keeps_everything_and_notifies_nobody(either_story, how):
    story, moved = either_story, either_story.folder / "store.tfstate"
    if how == "renamed":
        story.file.rename(moved)
    elif how == "checkout moved":
        moved = story.folder.rename(story.folder.with_name("elsewhere")) / story.file.name
        story.start(moved.parent)
    else:
        steps = [story.file.unlink, lambda: restore(story, moved)]
        for step in steps if how == "gone first" else reversed(steps):
            step()
            story.work()
    story.work(600)
    story.start(moved.parent)
    story.assert_whole()
    assert story.news == []
    assert {finding["state"] for finding in story.findings.values()} == {str(moved)}
    assert [state["state"] for state in story.bench.coverage()["states"]] == [str(moved)]

    story.bench.edit(SPLIT_GROUP, "/tags/owner", "you")
    story.bench.announce(SPLIT_GROUP)
    assert story.bench.another_process(state=[]).scheduler.work_next()
    assert story.findings[SPLIT]["changes"][0]["live"] == "you"
    assert len(story.bench.findings("all")) == 2


@pytest.mark.parametrize("ending", ["deleted", "zero bytes", "restarted, then deleted"])
def test_a_copy_takes_its_originals_place_however_late_that_goes(either_story, ending):
    story, moved = either_story, either_story.folder / "store.tfstate"
    restore(story, moved)
    story.work(600)
    if ending.startswith("restarted"):
        story.start()
    story.file.write_text("") if ending == "zero bytes" else story.file.unlink()
    for seconds in (5, 600):
        story.work(seconds)
    assert (story.essence, story.not_watched, story.troubles) == (story.at_first, set(), [])
    assert {finding["state"] for finding in story.findings.values()} == {str(moved)}
    assert [news for news in story.news if news[1]] == []


def test_a_change_is_reported_once_while_a_copy_stands_beside_its_original(story):
    restore(story, story.folder / "store.tfstate")
    story.work(600)
    story.bench.change(SPLIT_GROUP, "/tags/owner", "you")
    story.work(600)
    assert [news for news in story.news if news[1]] == [("updated", SPLIT)]
    assert [finding["state"] for finding in story.bench.findings("all")] == [str(story.file)] * 2


def test_a_copy_is_checked_for_what_its_original_no_longer_declares(story):
    restore(story, copy := story.folder / "store.tfstate")
    story.work(600)
    kept = [it for it in story.state["resources"] if f"{it['type']}.{it['name']}" != SPLIT]
    story.bench.save(story.state | {"serial": story.state["serial"] + 1, "resources": kept}, story.file)
    story.work(600)
    assert {address: it["state"] for address, it in story.findings.items()} == {
        INLINE: str(story.file),
        SPLIT: str(copy),
    }


def test_a_copy_that_was_written_before_it_was_first_seen_is_checked(story):
    instances(story.state)[INLINE]["attributes"]["tags"]["env"] = "newer"
    story.bench.save(story.state | {"serial": story.state["serial"] + 1}, copy := story.folder / "b.tfstate")
    story.work(600)
    of_copy = [finding for finding in story.bench.findings() if finding["state"] == str(copy)]
    assert "newer" in [change["declared"] for finding in of_copy for change in finding["changes"]]


@pytest.mark.parametrize(
    ("serials", "settings", "reporting"),
    [
        ({"shop": 5, "shop-backup": 5}, {}, ["shop"]),
        ({"old-shop": 5, "shop": 5, "shop2": 5}, {}, ["shop"]),
        ({"a": 4, "b": 5, "current": 6, "d": 3}, {}, ["current"]),
        ({"a": 4, "b": 5}, {"routes": [{"receivers": "webhook"}]}, ["b"]),
        # A wrong guess between these could keep a finding from its team.
        ({"a": 5, "b": 5}, {"routes": [{"state": "*b.tfstate", "receivers": "webhook"}]}, ["a", "b"]),
        ({"a": 5, "b": 5}, {"states": [{"key": "*b.tfstate", "owner": "shop"}]}, ["a", "b"]),
        ({"a": 5, "b": 5}, {"ignore": [{"state": "*a.tfstate", "path": "location"}]}, ["a", "b"]),
    ],
)
def test_of_copies_that_are_there_at_the_first_start_only_the_original_reports(
    idle, serials, settings, reporting
):
    (folder := idle.folder / "checkout").mkdir()
    for name, serial in serials.items():
        idle.save(small_state() | {"serial": serial}, folder / f"{name}.tfstate")
    idle.edit(INLINE_GROUP, "/tags/env", "test")
    for _ in range(2):
        idle.start(state=[str(folder / "*.tfstate")], **settings).work(after=60)
        states = sorted(finding["state"] for finding in idle.findings("all"))
        assert states == [str(folder / f"{name}.tfstate") for name in reporting]


def test_a_copy_that_has_been_written_since_is_a_state_of_its_own(story):
    restore(story, copy := story.folder / "store.tfstate")
    story.work(600)
    story.bench.save(story.state | {"serial": story.state["serial"] + 1}, copy)
    story.work()
    story.file.unlink()
    story.work()
    assert len([finding for finding in story.bench.findings() if finding["not_watched_since"]]) == 2


def test_a_ticket_and_an_alert_follow_their_finding(idle, monkeypatch):
    with GitHub(lambda: idle.now) as tracker, PagerDuty(lambda: idle.now) as pager:
        environment = idle.sandbox.environment() | tracker.environment | pager.environment
        monkeypatch.setattr(idle.sandbox, "environment", lambda: environment)
        idle.settings["receivers"] = {"tickets": tracker.table, "pager": pager.table}
        story, moved = Story(idle), idle.folder / "checkout" / "store.tfstate"

        def standing():
            story.work(600)
            tickets = [(item.number, item.open) for item in tracker.items if INLINE in item.title]
            return tickets, [key for key, alert in pager.alerts.items() if INLINE in str(alert["payload"])]

        at_first = [(ticket, is_open)], [_] = standing()
        sent = len(tracker.messages), len(pager.messages)
        story.file.rename(moved)
        assert (standing(), (len(tracker.messages), len(pager.messages))) == (at_first, sent)
        moved.unlink()
        assert (standing(), is_open) == (at_first, True)
        story.work(72 * 3600)
        assert standing() == ([(ticket, False)], [])
        restore(story)
        assert standing() == at_first


def test_a_silence_follows_its_state(bench, receiver):
    bench.start(state=[str(bench.folder / "*.tfstate")])
    silence = {
        "matcher": {"state": "shop.tfstate"},
        "reason": "Moving.",
        "ends_at": timestamp(bench.now + 3600),
    }
    assert bench.http.post("/api/v1/silences", json=silence).is_success
    bench.change(INLINE_GROUP, "/tags/env", "test")
    bench.state_file.rename(bench.folder / "store.tfstate")
    for seconds in (1, 600):
        bench.work(after=seconds)
    assert receiver.notices == []
    bench.work(after=3600)
    assert receiver.summary == [("opened", INLINE)]


def test_a_written_copy_at_the_old_location_has_findings_of_its_own(story):
    story.file.rename(story.folder / "store.tfstate")
    story.work()
    restore(story)
    story.work(COPY_SECONDS)
    story.bench.save(story.state | {"serial": story.state["serial"] + 1}, story.file)
    story.work()
    ids = [finding["id"] for finding in story.bench.findings() if finding["address"] == SPLIT]
    assert len(set(ids)) == 2


def test_a_workspace_with_the_same_lineage_is_no_move(story):
    story.file.unlink()
    other = state_of(("azurerm_resource_group.it", {"id": "/subscriptions/s/resourceGroups/it"}))
    story.bench.save(other | {"lineage": story.state["lineage"]}, story.folder / "test.tfstate")
    story.work()
    assert story.not_watched == {INLINE, SPLIT}


def test_a_destroyed_state_ends_its_findings_and_can_be_deleted_without_trouble(story):
    story.bench.save(story.state | {"serial": story.state["serial"] + 1, "resources": []}, story.file)
    story.work()
    story.file.unlink()
    story.work()
    assert (story.findings, story.troubles, story.bench.coverage()["states"]) == ({}, [], [])


def test_a_named_state_that_stays_gone_is_not_watched(bench):
    bench.change(INLINE_GROUP, "/tags/env", "test")
    bench.state_file.unlink()
    for seconds in (0, 5):
        bench.work(after=seconds)
    assert bench.findings()[0]["not_watched_since"]
    for seconds in (72 * 3600, 1):
        bench.work(after=seconds)
    [state] = bench.coverage()["states"]
    assert (bench.findings(), state["resources"], state["missing_since"]) == ([], 0, None)
    assert "No such file" in state["error"]


def test_an_acceptance_that_expires_does_not_close_an_absorbed_finding(idle):
    story = Story(idle)
    path = f"/api/v1/findings/{story.findings[INLINE]['id']}"
    for terms, status in (({"seconds": 3600}, "open"), ({}, "resolved")):
        idle.http.post(f"{path}/acceptance", json={"reason": "For now."} | terms).raise_for_status()
        story.work()
        assert idle.http.get(path).json()["status"] == status


def test_a_baseline_leaves_an_absorbed_finding_open_so_that_it_can_be_undone(idle):
    story = Story(idle)
    finding_id = story.findings[INLINE]["id"]

    def accept(**more):
        terms = {"matcher": {"finding": finding_id}, "reason": "As found."}
        baseline = idle.http.post("/api/v1/acceptances", json=terms | more).json()["baseline"]
        story.work()
        return baseline

    idle.http.delete(f"/api/v1/baselines/{accept()}").raise_for_status()
    finding = idle.http.get(f"/api/v1/findings/{finding_id}").json()
    assert (finding["status"], finding["absorbed"], finding["standing"]["accepted"]) == ("open", True, None)
    assert accept(as_baseline=False) is None
    assert idle.http.get(f"/api/v1/findings/{finding_id}").json()["resolution"] == "accepted"
