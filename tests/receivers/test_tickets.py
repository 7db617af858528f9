import json

import pytest

from azdrift.ledger import outbox, retention, tickets
from tests.notify.desk import Desk as Estate
from tests.support.services import Fault
from tests.support.trackers import AzureBoards, GitHub, Jira

CREATE = r"POST .*(/issues?|Task)$"


@pytest.fixture(params=[GitHub, AzureBoards, Jira])
def tracker(desk, request):
    return desk.serve(request.param)


def opens(tracker):
    return [item.open for item in tracker.items]


def test_one_ticket_follows_a_finding_and_reopens_only_soon(desk, tracker):
    desk.tell()
    desk.tell("finding.updated", why="Worse now.")
    assert "Worse now." in json.dumps(tracker.items[0].body)
    desk.tell("finding.resolved", resolution="adopted")
    assert (opens(tracker), "It was adopted" in tracker.items[0].comments[-1]) == ([False], True)
    desk.tell(opened_at="second")
    assert opens(tracker) == [True]
    desk.tell("finding.resolved")
    desk.now += 8 * 86400
    desk.tell(opened_at="third")
    assert opens(tracker) == [False, True]
    assert [ticket.status for ticket in desk.read(tickets.of_finding, "f_sample")] == ["open", "closed"]


def test_a_creation_whose_answer_was_lost_is_found_and_not_repeated(desk, tracker):
    tracker.faults = [Fault(after=True, on=CREATE)]
    desk.tell()
    desk.add("finding.resolved")
    for _ in range(10):
        desk.work(20)
    assert (opens(tracker), desk.statuses) == ([False], ["delivered"] * 2)


def test_a_duplicate_that_showed_too_late_is_closed(either):
    tracker = either.serve(Jira)
    tracker.lag, tracker.faults = 900, [Fault(504, after=True, on=CREATE)]
    either.tell()
    either.work(200)
    assert opens(tracker) == [True, True]
    for _ in range(4):
        either.work(600)
    assert opens(tracker) == [False, True]


@pytest.mark.parametrize("deed", [{"open": False}, {"open": False, "deleted": True}])
def test_what_a_person_closed_or_deleted_stays_so_until_the_drift_returns(desk, tracker, deed):
    desk.tell()
    vars(tracker.items[0]).update(deed)
    desk.tell("finding.updated")
    desk.tell("finding.resolved")
    assert (opens(tracker), tracker.items[0].comments) == ([False], [])
    desk.tell(opened_at="second")
    assert (opens(tracker), desk.statuses) == ([False, True], ["delivered"] * 4)


def test_a_ticket_that_a_person_closed_gets_one_comment_when_the_drift_is_more_severe(desk, tracker):
    desk.tell()
    [item] = tracker.items
    item.open = False
    for _ in range(2):
        desk.tell("finding.updated", severity="critical")
    assert (opens(tracker), ["severity has risen" in comment for comment in item.comments]) == (
        [False],
        [True],
    )
    item.open = True
    desk.tell("finding.updated", severity="critical")
    assert item.title == "[CRITICAL] azurerm_resource_group.azdrift_test changed in sample.tfstate"
    desk.tell("finding.resolved")
    assert opens(tracker) == [False]


@pytest.mark.parametrize(("closed", "left"), [([1], [True, False]), ([0, 1], [False, False])])
def test_a_person_who_closes_ours_for_a_duplicate_leaves_the_other_in_use(desk, closed, left):
    tracker = desk.serve(Jira)
    tracker.lag, tracker.faults = 900, [Fault(504, after=True, on=CREATE)]
    desk.tell()
    desk.work(200)
    for number in closed:
        tracker.items[number].open = False
    desk.tell("finding.updated")
    for _ in range(4):
        desk.work(600)
    desk.tell("finding.updated", why="Worse now.")
    assert (opens(tracker), "Worse now." in json.dumps(tracker.items[0].body)) == (left, left[0])
    desk.tell("finding.resolved")
    assert opens(tracker) == [False, False]


@pytest.mark.parametrize("lasts", [0, 30])
def test_a_storm_is_a_few_tickets_and_one_summary_that_close(desk, tracker, lasts):
    desk.settings["storm_limit"] = 1
    desk.watcher = desk.another_process()
    estate = Estate(desk.watcher.ledger)
    estate.now, estate.notifier = desk.now, desk.watcher.notifier

    def wait(seconds):
        desk.now += seconds
        estate.wait(seconds)
        desk.work(0.001)

    estate.open(*"abcd")
    wait(lasts)
    assert opens(tracker) == [True] * (2 if lasts else 1)
    estate.resolve(*"abcd")
    wait(200)
    assert opens(tracker) == [False, False]
    assert "A storm of 3 findings" in tracker.items[1].title
    assert "azurerm_network_security_group.d" in json.dumps(tracker.items[1].body)


def test_ended_tickets_and_withheld_notices_are_pruned(desk):
    desk.settings["history_days"] = 1
    desk.serve(GitHub)
    desk.tell(id="f_open")
    desk.tell()
    desk.tell("finding.resolved")
    with desk.watcher.ledger.transaction() as connection:
        outbox.add(connection, "it", {"data": {"id": "f_sample"}}, desk.now, observed=True)
    for days, kept, withheld in ((6, 1, 1), (25, 0, 0)):
        desk.now += days * 86400
        desk.watcher.notifier.keep_up()
        with desk.watcher.ledger.transaction() as connection:
            retention.prune_routine_records(connection, desk.now)
        assert [len(desk.read(tickets.of_finding, name)) for name in ("f_open", "f_sample")] == [1, kept]
        assert desk.statuses.count("withheld") == withheld
