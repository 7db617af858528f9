"""The second process gives the same answers as the first, and no fault of its own costs a batch."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from structlog.testing import capture_logs

from azdrift.events.deliveries import MAX_EVENTS, parse_delivery
from azdrift.model.documents import DocumentError, TooLarge
from azdrift.server.ingest import batches
from tests.support.estate import INLINE_GROUP
from tests.support.events import as_cloud_event, batch, event
from tests.support.processes import children, eventually

NOW = 5.0


class Rig:
    def __init__(self):
        self._parser, self._others, self.parsed_here = batches.BatchParser(), children(), []

    @property
    def children(self):
        return list(children() - self._others)

    def parse_here(self, body, now):
        self.parsed_here.append(body)
        return parse_delivery(body, now)

    def parse(self, body=None):
        """Checks the answer to a batch, and returns which process gave it."""
        body = body or batch(INLINE_GROUP, 50)
        assert self._parser.parse(body, NOW) == parse_delivery(body, NOW)
        return "first" if body in self.parsed_here else "second"


@pytest.fixture
def rig(monkeypatch):
    rig = Rig()
    monkeypatch.setattr(batches, "parse_delivery", rig.parse_here)
    monkeypatch.setattr(batches, "PATIENCE_SECONDS", 60)
    yield rig
    for child in rig.children:
        with suppress(psutil.NoSuchProcess):
            child.kill()


def test_every_kind_of_item_is_parsed_alike_in_both_processes(rig):
    blob = {"eventType": "Microsoft.Storage.BlobCreated", "data": {"url": "https://example.test/a.tfstate"}}
    validation = {
        "eventType": "Microsoft.EventGrid.SubscriptionValidationEvent",
        "data": {"validationCode": "c0de"},
    }
    odd = event(INLINE_GROUP, by="zoë\ud800@example.com") | {"eventTime": "soon"}
    mixed = json.dumps([odd, as_cloud_event(event(INLINE_GROUP)), 7, blob, validation]).encode()
    bodies = batch(INLINE_GROUP, 50), mixed, b"[]", batch(INLINE_GROUP, 5000)
    assert [rig.parse(body) for body in bodies] == ["first", "second", "second", "second"]


def test_an_unusable_body_keeps_its_cause_and_the_process_goes_on(rig):
    rig.parse()
    before = rig.children
    with pytest.raises(DocumentError, match="is truncated"):
        rig.parse(batch(INLINE_GROUP, 50)[:-30])
    with pytest.raises(TooLarge, match="limit"):
        rig.parse(json.dumps([{}] * (MAX_EVENTS + 1)).encode())
    assert (rig.parse(), len(rig.parsed_here), rig.children) == ("second", 1, before)


def test_a_killed_process_costs_no_batch_and_is_replaced_after_a_pause(rig, monkeypatch):
    rig.parse()
    rig.children[0].kill()
    with capture_logs() as logs:
        assert [rig.parse(), rig.parse(), rig.children] == ["first", "first", []]
        monkeypatch.setattr(batches, "RETRY_SECONDS", 0)
        assert [rig.parse(), rig.parse()] == ["first", "second"]
    [warning] = logs
    assert warning["event"].startswith("the batch parser failed")


@pytest.mark.parametrize("size", [1, 5000], ids=["awaiting the answer", "sending the batch"])
def test_a_frozen_process_is_ended_so_that_it_cannot_answer_for_a_later_batch(rig, monkeypatch, size):
    monkeypatch.setattr(batches, "PATIENCE_SECONDS", 0.2)
    rig.parse()
    monkeypatch.setattr(batches, "PATIENCE_SECONDS", 60)
    [frozen] = rig.children
    frozen.suspend()
    monkeypatch.setattr(batches, "RETRY_SECONDS", 0)
    with capture_logs() as logs:
        assert [rig.parse(batch(INLINE_GROUP, size)), rig.parse()] == ["first", "second"]
    assert [line["error"] for line in logs] == ["TimeoutError"]
    assert not frozen.is_running()


def test_an_idle_process_ends_without_a_warning(rig, monkeypatch):
    monkeypatch.setattr(batches, "IDLE_SECONDS", 0.01)
    rig.parse()
    eventually(lambda: not rig.children)
    monkeypatch.setattr(batches, "IDLE_SECONDS", 60)
    with capture_logs() as logs:
        assert [rig.parse(), rig.parse()] == ["first", "second"]
    assert not logs


def test_batches_are_parsed_where_no_process_can_start(rig, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    with capture_logs() as logs:
        assert [rig.parse(), rig.parse()] == ["first", "first"]
    assert logs[0]["error"] == "No such file or directory"


def test_no_process_starts_on_code_that_was_replaced(rig, monkeypatch, tmp_path):
    newer = tmp_path / "events.py"
    newer.touch()
    monkeypatch.setattr("azdrift.model.events.__file__", str(newer))
    with capture_logs() as logs:
        assert [rig.parse(), rig.parse(), rig.children] == ["first", "first", []]
    assert [line["error"] for line in logs] == ["azdrift was upgraded while it ran; restart it"]


def test_the_process_imports_from_the_same_folders_and_no_other(rig, monkeypatch, tmp_path, capfd):
    (tmp_path / "pickle.py").write_text("raise SystemExit('CANARY')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(filter(None, sys.path)))
    monkeypatch.setattr(batches, "RETRY_SECONDS", 0)
    assert [rig.parse(), rig.parse()] == ["first", "second"]
    rig.children[0].kill()
    sys.path.insert(0, str(tmp_path))
    assert [rig.parse(), rig.parse()] == ["first", "first"]
    assert "CANARY" not in "".join(capfd.readouterr())


def test_ctrl_c_does_not_reach_the_process(rig):
    rig.parse()
    assert os.getpgid(rig.children[0].pid) != os.getpgrp()


def test_threads_get_the_answers_to_their_own_batches(rig):
    rig.parse()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(rig.parse, [None] * 20)) == ["second"] * 20
