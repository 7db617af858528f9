"""One resource, written by an apply and through the portal between the same two checks.

A story is a line of steps, a second apart. `hand.env` and `apply.source` write a value with no event yet;
`hand!` and `apply!` deliver that writer's events; `check` has azdrift do what is due, and `sweep` look.
`overwrite` is a part of the apply's write, which undoes the hand's. `save` writes the state with the apply's
values, and `absorb` with all that Azure has, which `read` and `write` do in two steps.
"""

import itertools

import pytest

from azdrift.lifecycle.advance import IN_DOUBT
from tests.lifecycle.stories import ENV, RULE, SOURCE, authors, declare, heard, hide_locks
from tests.support.bench import AZURE_CLI, DEPLOYER, small_state
from tests.support.estate import INLINE_GROUP, SPLIT_GROUP, instances

POINTERS = {"env": ENV, "source": SOURCE}
DECLARED = {"env": "prod", "source": RULE["source_address_prefix"]}
HAND, APPLY = {"env": "by hand", "source": "*"}, {"env": "applied", "source": "0.0.0.0/0"}


def play(bench, story):
    """Returns the live values of the open finding, and whether it is absorbed."""
    live, applied, unsent = dict(DECLARED), dict(DECLARED), {"hand": [], "apply": []}

    def write(values):
        live.update(values)
        for knob, value in values.items():
            bench.edit(INLINE_GROUP, POINTERS[knob], value)

    for step in story.split():
        bench.now += 1
        who, _, knob = step.rstrip("!").partition(".")
        if knob:
            write({knob: {"hand": HAND, "apply": APPLY, "undo": DECLARED}[who][knob]})
            applied |= {knob: APPLY[knob]} if who == "apply" else {}
            unsent["apply" if who == "apply" else "hand"].append(bench.now)
        elif step.endswith("!"):
            while unsent[who]:
                bench.announce(INLINE_GROUP, at=unsent[who].pop(), by=who.replace("apply", "terraform"))
        elif step == "overwrite":
            write(applied)
        elif step == "lock":
            lock = bench.lock()
        elif step == "unlock":
            lock.unlink()
        elif step == "read":
            read = dict(live)
        elif step == "write":
            declare(bench, **read)
        elif step in ("save", "absorb"):
            declare(bench, **(applied if step == "save" else live))
        else:
            if step == "sweep":
                bench.http.post("/api/v1/rescans", json={"resource_id": INLINE_GROUP})
            assert step in ("sweep", "check")
            bench.work(after=1)
    bench.work(after=61)
    found = bench.findings()
    return {change["live"] for it in found for change in it["changes"]}, any(it["absorbed"] for it in found)


def told(receiver):
    return {change["live"] for notice in receiver.notices for change in notice["data"]["changes"]}


# What the writers do, and what of the hand's is left.
WRITES = {
    "hand.env lock apply.source": {HAND["env"]},
    "hand.env lock apply.source overwrite": set(),
    "hand.source lock apply.source": set(),
    "lock hand.env apply.source": {HAND["env"]},
    "lock hand.env apply.source overwrite": set(),
    "lock hand.source apply.source": set(),
    "lock hand.source apply.env": {"*"},
    "lock apply.source hand.env": {HAND["env"]},
    "lock apply.source hand.source": {"*"},
    "lock apply.env hand.source": {"*"},
}
# How the events come, and whether the portal's is alone for a while.
EVENTS = {
    "hand! apply! check save unlock": False,
    "apply! check hand! check save unlock": False,
    "sweep save unlock check apply! check hand!": False,
    "apply! check save unlock": False,
    "hand! check apply! check save unlock": True,
    "hand! check save unlock check apply!": True,
    "sweep save unlock check hand! check apply!": True,
}


def settles_right(bench, receiver, writes, events):
    assert play(bench, f"{writes} {events}") == (WRITES[writes], False)
    assert EVENTS[events] or not told(receiver) & set(APPLY.values())


@pytest.mark.parametrize(("writes", "events"), list(zip(WRITES, itertools.cycle(EVENTS))))
def test_only_the_hands_change_is_left(bench, receiver, writes, events):
    settles_right(bench, receiver, writes, events)


@pytest.mark.parametrize("deployers", [[], [DEPLOYER]])
@pytest.mark.parametrize("events", EVENTS)
@pytest.mark.parametrize("writes", WRITES)
def test_every_order_of_writes_and_events(idle, receiver, writes, events, deployers):
    settles_right(idle.start(deployers=deployers), receiver, writes, events)


@pytest.mark.parametrize(
    ("story", "left"),
    [
        ("hand.env sweep lock apply.source hand! check apply! save unlock", {HAND["env"]}),
        ("hand.env sweep lock apply.source overwrite sweep hand! check save unlock", set()),
        ("lock apply.source sweep hand.env sweep hand! check save unlock", {HAND["env"]}),
        ("hand.env hand! check lock apply.source sweep undo.env hand! check save unlock", set()),
        ("lock apply.source hand.env hand! apply! check undo.env hand! check save unlock", set()),
        ("lock apply.source apply.env hand.env hand! apply! check save unlock", {HAND["env"]}),
    ],
)
def test_a_write_that_another_change_explains_is_not_held_against_the_apply(bench, receiver, story, left):
    assert play(bench, story) == (left, False)
    assert not told(receiver) & set(APPLY.values())


@pytest.mark.parametrize("during_the_read", [-0.5, 0.5])
def test_an_applys_late_event_ends_a_change_that_looked_absorbed(idle, receiver, during_the_read):
    idle.start(deployers=[DEPLOYER])
    lock, checked = idle.lock(), idle.now
    idle.change(INLINE_GROUP, SOURCE, "*", client=AZURE_CLI, at=checked - 1)
    declare(idle, source="*")
    lock.unlink()
    idle.work(after=1)
    idle.announce(INLINE_GROUP, by="terraform", at=checked + during_the_read)
    idle.work(after=10)
    assert heard(receiver)[-2:] == ["opened absorbed", "resolved adopted"]


def test_both_wait_for_a_lock_that_cannot_be_looked_at(bench, receiver, monkeypatch):
    hide_locks(monkeypatch)
    assert play(bench, "hand.source apply.source hand! apply! check save") == (set(), False)
    assert receiver.notices == []


def test_the_portal_does_not_wait_for_a_write_that_an_earlier_check_saw(bench):
    assert play(bench, "lock apply.env sweep hand.source sweep apply! hand! check") == ({"*"}, False)


@pytest.mark.parametrize(
    "story",
    [
        "hand.source lock apply.env hand! apply! check absorb unlock",
        "lock apply.env hand.source hand! check apply! absorb unlock",
        "lock apply.source hand.source hand! apply! check absorb unlock",
        # The apply wrote only to undo something.
        "hand.env hand! check lock hand.source apply.env undo.env hand! apply! check absorb unlock",
        # The apply saved its refresh first.
        "hand.source lock read apply.env hand! apply! check write check absorb unlock",
        # A later refresh took it.
        "lock apply.env hand.source hand! apply! check save unlock check absorb",
    ],
)
def test_a_severe_change_by_hand_that_the_state_takes_stays_open(bench, story):
    assert play(bench, story) == ({"*"}, True)
    assert IN_DOUBT in bench.findings()[0]["notes"]


def test_a_change_that_the_state_leaves_does_not_excuse_an_earlier_write(bench):
    story = "lock hand.source apply.env read hand.env hand! apply! check write unlock"
    assert play(bench, story) == ({"*", HAND["env"]}, True)


@pytest.fixture(params=["learned", "named"])
def deployed(request, idle, receiver):
    """A bench that knows its deployer, whose applies show no lock."""
    if request.param == "named":
        return idle.start(deployers=[DEPLOYER])
    idle.start()
    for env in ("first", "prod"):
        idle.change(INLINE_GROUP, ENV, env, by="terraform")
        declare(idle, env=env)
        idle.work(after=1)
    idle.work(after=3600)
    idle.now += 60
    receiver.posts.clear()
    return idle


def test_a_person_who_wrote_after_a_recorded_apply_does_not_wait_for_the_grace(deployed, receiver):
    assert play(deployed, "apply.source save hand.env hand! apply! check") == ({HAND["env"]}, False)
    assert told(receiver) == {HAND["env"]}


@pytest.mark.parametrize(
    "story", ["apply.env hand.env hand! apply! check", "hand.env apply.env hand! apply! check"]
)
def test_a_change_that_either_can_have_made_is_reported_when_the_grace_ends(deployed, receiver, story):
    assert play(deployed, story) == (set(), False)
    deployed.work(after=901)
    assert told(receiver) == {deployed.sandbox.get(INLINE_GROUP)["tags"]["env"]}


def test_a_value_that_the_deployer_or_a_persons_cli_wrote_is_absorbed_in_doubt(deployed):
    deployed.edit(INLINE_GROUP, SOURCE, APPLY["source"])
    deployed.announce(INLINE_GROUP, by="terraform", at=deployed.now - 2)
    deployed.change(INLINE_GROUP, ENV, HAND["env"], client=AZURE_CLI, at=deployed.now - 1)
    deployed.now += 1
    deployed.edit(INLINE_GROUP, ENV, APPLY["env"])
    deployed.announce(INLINE_GROUP, by="terraform")
    declare(deployed, **APPLY)
    deployed.work(after=10)
    [finding] = deployed.findings()
    assert (finding["absorbed"], IN_DOUBT in finding["notes"]) == (True, True)


def test_an_apply_is_not_drift_if_a_person_then_saves_the_resource_unchanged(deployed, receiver):
    deployed.edit(INLINE_GROUP, ENV, APPLY["env"])
    deployed.announce(INLINE_GROUP, by="terraform", at=deployed.now - 2)
    deployed.announce(INLINE_GROUP, at=deployed.now - 1)
    deployed.work()
    declare(deployed, env=APPLY["env"])
    deployed.work(after=10)
    assert (told(receiver), deployed.findings()) == (set(), [])


def test_of_two_changes_the_persons_waits_only_until_the_state_has_the_applys(deployed, receiver):
    deployed.edit(INLINE_GROUP, "/tags/team", "by hand")
    assert play(deployed, "apply.env apply! hand.source undo.source hand! check") == (set(), False)
    declare(deployed, env=APPLY["env"])
    deployed.work(after=10)
    assert told(receiver) == {"by hand"}


@pytest.mark.parametrize("events", ["hand! apply! check", "apply! check hand! check"])
def test_an_apply_still_waits_if_a_person_then_undoes_an_earlier_change(deployed, receiver, events):
    play(deployed, f"hand.source hand! check {'sweep ' * 5} apply.env undo.source {events}")
    assert told(receiver) == {"*"}


@pytest.mark.parametrize("person_at", [-2, 0])
def test_a_deployers_write_of_another_child_holds_nothing_back(deployed, receiver, person_at):
    names = [rule["name"] for rule in deployed.sandbox.get(INLINE_GROUP)["properties"]["securityRules"]]
    for position in (0, 1):
        deployed.edit(
            INLINE_GROUP, f"/properties/securityRules/{position}/properties/priority", 900 + position
        )
    rules = f"{INLINE_GROUP}/securityRules"
    deployed.announce(f"{rules}/{names[0]}", by="terraform", at=deployed.now - 1)
    deployed.announce(f"{rules}/{names[1]}", client=AZURE_CLI, at=deployed.now + person_at)
    deployed.work()
    assert told(receiver) == {901}
    assert authors(deployed.findings()[0]) == ["alex@example.com"]


def test_an_apply_still_waits_if_a_person_then_writes_something_below_the_resource(deployed, receiver):
    deployed.edit(INLINE_GROUP, ENV, APPLY["env"])
    deployed.announce(INLINE_GROUP, by="terraform", at=deployed.now - 2)
    deployed.announce(f"{INLINE_GROUP}/securityRules/{RULE['name']}", at=deployed.now - 1)
    deployed.work()
    declare(deployed, env=APPLY["env"])
    deployed.work(after=10)
    assert (told(receiver), deployed.findings()) == (set(), [])


def test_an_apply_that_wrote_the_parent_does_not_excuse_a_childs_change(bench, receiver):
    lock, rule = bench.lock(), f"{SPLIT_GROUP}/securityRules/ssh"
    bench.edit(rule, "/properties/sourceAddressPrefix", "*")
    bench.announce(rule, at=bench.now - 2)
    bench.announce(SPLIT_GROUP, by="terraform", at=bench.now - 1)
    bench.work()
    state = small_state()
    instances(state)['azurerm_network_security_rule.split["ssh"]']["attributes"]["source_address_prefix"] = (
        "*"
    )
    bench.save(state)
    lock.unlink()
    bench.work(after=61)
    assert heard(receiver) == ["opened absorbed"]


def test_undoing_the_applys_value_by_hand_is_drift_though_that_value_was_reported(bench):
    story = "lock hand.env apply.source hand! check apply! save unlock undo.source hand! check"
    assert play(bench, story) == ({HAND["env"], DECLARED["source"]}, False)
