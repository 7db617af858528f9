"""One round on each set-up, and the proof that the harness can fail. FAULTS_SEED picks another seed."""

import base64
import os
import re
import sys

import pytest

from tests.faults import faults, invariants, rounds
from tests.faults.rig import CLUSTER, SINGLE, Rig
from tests.faults.timing import SHORT

SEED = int(os.environ.get("FAULTS_SEED", "1"))

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="it limits and inspects processes as Linux can"
)


@pytest.fixture
def play(tmp_path, azurite):
    """Gives the violations, the evidence of the faults and the report."""

    def one_round(setup, *, breaks=(), only=None, **options):
        evidence = {}
        with Rig(tmp_path, setup, SHORT, azurite, breaks, **options) as rig:

            def action():
                rounds.begin(rig)
                evidence.update(rounds.play(rig, SEED, only, busy=only is None))

            problems = rounds.judged(rig, action)
            return (
                problems,
                evidence,
                rounds.report(rig, SEED, problems, f"FAULTS_SEED={SEED} pytest tests/faults"),
            )

    return one_round


@pytest.mark.parametrize("setup", [SINGLE, CLUSTER])
def test_nothing_is_lost_under_every_fault(play, setup):
    problems, evidence, report = play(setup)
    assert not problems, report
    assert evidence.keys() == {name for lane in faults.lanes_of(setup) for name in lane}, report


def test_an_event_that_is_acknowledged_before_its_commit_is_missed_despite_the_restart_s_sweep(play):
    problems, _, report = play(SINGLE, breaks=["acknowledge-early"], only=["kill-after-acknowledging"])
    assert list(problems) == ["events"], report
    assert re.search(r"witness_\d+: the model has .*, and azdrift \[\]", report)
    assert f"seed {SEED}" in report
    assert "SCHEDULE kill-after-acknowledging" in report


def test_each_other_invariant_notices_a_broken_promise(play):
    shown_by = {
        "trust-events-alone": "drop-event",
        "write-without-lease": "pause-past-lease",
        "ignore-locks": "check-during-apply",
        "forget-refused-notices": "webhook-403",
        "create-tickets-blindly": "kill-while-filing-ticket",
    }
    problems, _, report = play(CLUSTER, breaks=[*shown_by, "spill-secrets"], only=list(shown_by.values()))
    for invariant, signs in {
        "findings": ["apart_001: the model has"],
        "events": ["the model has"],
        "false alarms": ["apart_000: nobody made"],
        "notices": ["the webhook lacks"],
        "tickets": ["open tickets"],
        "secrets": ["table findings", "ledger's file", "log of worker", "Redis", "webhook", "API"],
    }.items():
        for sign in signs:
            assert sign in "\n".join(problems.get(invariant, ())), f"{invariant}: {sign}\n{report}"


def test_an_applys_value_that_is_held_against_the_portal_is_noticed(play):
    problems, _, report = play(SINGLE, breaks=["blame-the-portal"], only=["portal-during-apply"])
    assert list(problems) == ["findings", "false alarms"], report
    assert "apart_002: nobody made" in report


def test_a_seed_gives_one_schedule():
    def names(seed):
        return [[name for name, _ in lane] for lane in faults.schedule(CLUSTER, seed)]

    assert names(1) == names(1) != names(2)


@pytest.mark.parametrize("before", ["", "x", "xy"])
@pytest.mark.parametrize("after", ["", "z", "zz"])
def test_a_secret_is_found_inside_base64(before, after):
    encoded = base64.b64encode(f"{before}CANARY{after}".encode())
    assert any(spelling in encoded for spelling in invariants.spellings("CANARY"))
