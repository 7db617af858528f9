"""Silences, acceptance, expected changes, damping and observe-only mode."""

from dataclasses import replace

import pytest

from azdrift.ledger import acceptances, due, findings, silences
from azdrift.model.errors import InputError
from azdrift.model.notices import OBSERVE_ONLY, OPENED
from azdrift.notify import acceptance
from azdrift.notify.silences import create_silence
from azdrift.notify.standing import standing_of
from tests.notify.desk import a_finding, tag_change

EXPOSED = {"path": 'security_rule["ssh"]', "declared": None, "live": {}}


def standing(desk, name):
    [found] = desk.ask(standing_of, [desk.ask(findings.latest, f"f_{name}")], desk.now)
    return {key for key, value in found.to_json().items() if value}


def test_what_is_still_drifted_when_a_silence_ends_is_notified(either_desk):
    either_desk.open("before", "edited")
    silence = either_desk.silence(state="shop.tfstate")
    either_desk.open("brief", "lasting")
    either_desk.update("edited")
    either_desk.resolve("before", "brief")
    either_desk.wait(599)
    assert either_desk.heard("webhook")[2:] == ["resolved before"]
    assert standing(either_desk, "lasting") == {"silenced"}
    either_desk.wait(1)
    assert sorted(either_desk.heard("webhook")[3:]) == ["opened lasting", "updated edited"]
    assert either_desk.timeline("f_lasting") == ["opened", "silenced", "released"]
    assert either_desk.timeline(silence.id) == ["created", "ended"]
    assert either_desk.ask(silences.list_silences, either_desk.now) == []


def test_a_silence_that_is_ended_early_hands_over_to_one_that_overlaps(either_desk):
    long, _ = either_desk.silence(9000, kind="changed"), either_desk.silence(600, finding="f_b")
    either_desk.open("a", "b")
    with either_desk.ledger.transaction() as connection:
        for author in ("on-call", "too late"):
            silences.end(connection, long.id, author, either_desk.now)
    assert either_desk.ask(silences.find, long.id).ended_by == "on-call"
    either_desk.wait(0)
    assert either_desk.heard("chat") == ["opened a"]
    either_desk.wait(600)
    assert either_desk.heard("chat") == ["opened a", "opened b"]
    assert either_desk.timeline(long.id) == ["created", "ended"]


def test_a_states_whole_name_means_that_state_alone(desk):
    desk.watch("network.tfstate", "prod/network.tfstate")
    desk.silence(state="network.tfstate")
    for name, state in (("lab", "network.tfstate"), ("prod", "prod/network.tfstate")):
        desk.open(name, state=f"file:///qa/{state}", state_name=state)
    assert desk.heard("webhook") == ["opened prod"]
    accepted, _ = desk.do(acceptance.accept_matching, {"state": "network.tfstate"})
    assert [finding.id for finding in accepted] == ["f_lab"]


def test_a_silence_of_a_path_hides_no_other_change(desk):
    desk.silence(path="tags")
    desk.open("a")
    desk.open("gone", kind="deleted", changes=[])
    desk.update("a", changes=[tag_change(), EXPOSED])
    assert desk.heard("chat") == ["opened gone", "opened a"]


@pytest.mark.parametrize(
    ("matcher", "options", "message"),
    [
        ({}, {}, "would silence everything"),
        ({"state": "*", "severity": ["low", "medium", "high", "critical"]}, {}, "would silence everything"),
        ({"stat": "x"}, {}, "'stat' is not a condition; did you mean state"),
        ({"kind": "changed", "state": []}, {}, "matcher.state: is empty"),
        ({"kind": "odd"}, {}, "matcher.kind: must be"),
        ({"state": "x" * 30_000}, {}, "longer than the limit"),
        ("state=x", {}, "must be a table"),
        ({"state": "x"}, {"author": " "}, "author: is required"),
        ({"state": "x"}, {"reason": "x" * 2001}, "reason: is longer"),
        ({"state": "x"}, {"ends_at": 5.0}, "in the future"),
        ({"state": "x"}, {"ends_at": float("nan")}, "in the future"),
        ({"state": "x"}, {"ends_at": float("inf")}, "at most 366 days"),
    ],
)
def test_a_bad_silence_is_refused(desk, matcher, options, message):
    with pytest.raises(InputError, match=message):
        desk.do(create_silence, matcher, **{"ends_at": desk.now + 60} | options)


def test_accepting_quiets_a_finding_until_its_changes_differ(either_desk):
    either_desk.start(routes=[{"receivers": "chat", "remind_seconds": 60}])
    either_desk.open("a")
    with either_desk.ledger.transaction() as connection:
        due.add(connection, [a_finding("a").root])
    either_desk.do(acceptance.accept, "f_a")
    assert either_desk.ask(due.ready, either_desk.now, 5) == 1
    either_desk.update("a", digest="key:first", absorbed=True)
    either_desk.wait(600)
    assert (either_desk.heard("chat"), standing(either_desk, "a")) == (["opened a"], {"accepted"})
    either_desk.update("a")
    assert (either_desk.heard("chat"), standing(either_desk, "a")) == (["opened a", "updated a"], set())
    assert either_desk.timeline("f_a") == ["opened", "accepted", "updated", "updated", "unaccepted"]


def test_acceptance_outlives_a_new_key_only_when_carried_over_and_never_a_resolution(desk):
    desk.open("a")
    desk.do(acceptance.accept, "f_a")
    rekeyed = replace(desk.ask(findings.latest, "f_a"), digest="other:x")
    assert not desk.ask(acceptances.is_accepted, rekeyed)
    with desk.ledger.transaction() as connection:
        acceptances.carry_over(connection, rekeyed)
    assert desk.ask(acceptances.is_accepted, rekeyed)
    desk.resolve("a")
    desk.open("a")
    assert desk.heard("chat") == ["opened a", "resolved a", "opened a"]


def test_only_what_is_open_and_was_seen_can_be_accepted(desk):
    desk.open("a", "b")
    desk.update("a")
    desk.resolve("b")
    for action, name, options, message in (
        (acceptance.accept, "f_a", {"sequence": 1}, "has changed since"),
        (acceptance.accept, "f_b", {}, "is resolved"),
        (acceptance.accept, "f_\0", {}, "is not a finding"),
    ):
        with pytest.raises(InputError, match=message):
            desk.do(action, name, **options)
    with pytest.raises(InputError, match="is not accepted"):
        desk.withdraw("f_a")


def test_a_rollout_observes_then_accepts_a_baseline_and_tells_the_rest(either_desk):
    either_desk.open("known")
    either_desk.start(observe_only=True, storm_limit=2)
    either_desk.open("a", "b", "brief")
    either_desk.open("severe", severity="high")
    either_desk.resolve("known", "brief")
    either_desk.wait(30)
    assert either_desk.heard("chat", OBSERVE_ONLY) == ["opened a", "opened b", "digest"]
    assert either_desk.heard("chat") == either_desk.heard("webhook") == ["opened known"]
    assert len(either_desk.do(acceptance.accept_matching, {}, dry_run=True)[0]) == 3
    assert len(either_desk.do(acceptance.accept_matching, {"severity": "low"})[0]) == 2
    assert either_desk.do(acceptance.accept_matching, {"severity": "low"}) == ([], [])
    either_desk.start()
    assert sorted(either_desk.heard("chat")[1:]) == ["opened severe", "resolved known"]
    either_desk.withdraw("f_a")
    either_desk.wait(1)
    either_desk.resolve("a", "b")
    assert either_desk.heard("chat")[3:] == ["opened a", "resolved a"]


def test_an_expected_change_is_told_only_if_it_outstays_its_time(desk):
    desk.open("brief", "lasting", "worse", expected_until=desk.now + 600)
    desk.update("worse", expected_until=None)
    desk.resolve("brief")
    desk.wait(599)
    assert (desk.heard("webhook"), standing(desk, "lasting")) == (["opened worse"], {"expected_until"})
    desk.wait(1)
    assert desk.heard("webhook") == ["opened worse", "opened lasting"]
    assert desk.timeline("f_lasting") == ["opened", "held", "released"]


def flap(desk, times):
    for _ in range(times):
        desk.open("a")
        desk.wait(30)
        desk.resolve("a")
        desk.wait(30)


def test_a_flapping_finding_stays_open_until_it_is_still(desk):
    flap(desk, 10)
    assert desk.heard("pager") == ["opened a", "resolved a"] * 2 + ["opened a"]
    assert len(desk.heard("webhook")) == 20
    assert standing(desk, "a") == {"damped_until"}
    assert desk.timeline("f_a").count("damped") == 1
    desk.wait(1800)
    assert desk.heard("pager")[5:] == ["resolved a"]
    flap(desk, 1)
    assert desk.heard("pager")[6:] == ["opened a", "resolved a"]


def test_damping_never_holds_back_what_is_more_severe(desk):
    flap(desk, 3)
    desk.open("a", severity="critical")
    assert desk.heard("pager")[-1] == "updated a"
    assert desk.rows("pager")[-1].payload["data"]["flapping"]


def test_many_edits_are_damped_and_their_resolution_is_not(desk):
    desk.open("a")
    for _ in range(8):
        desk.update("a")
    desk.resolve("a")
    assert desk.heard("pager") == ["opened a", *["updated a"] * 4, "resolved a"]


def test_a_route_chooses_whether_to_damp(desk):
    desk.start(routes=[{"receivers": "webhook", "damp": True}, {"receivers": "pager", "damp": False}])
    flap(desk, 5)
    assert (len(desk.data("webhook", OPENED)), len(desk.data("pager", OPENED))) == (3, 5)
