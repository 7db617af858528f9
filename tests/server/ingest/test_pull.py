"""Events from a real Storage Queue, and from dead letters."""

import base64
import json
from contextlib import nullcontext

import pytest
from azure.storage.queue import QueueClient
from sqlalchemy.exc import OperationalError

from azdrift.arm import queues
from azdrift.cli import main
from azdrift.ledger import events
from azdrift.model.errors import InputError
from azdrift.model.events import OWN_CORRELATION_ID
from azdrift.server.ingest.pull import Puller, queue_at
from azdrift.settings.schema import Settings
from azdrift.states.backends import Backends
from tests.support.estate import INLINE_GROUP
from tests.support.events import as_cloud_event, event


def encoded(item):
    return base64.b64encode(json.dumps(item).encode()).decode()


def texts(queue):
    return sorted(message.content for message in queue.peek_messages(32))


@pytest.fixture
def queue(azurite):
    return azurite.queue()


@pytest.fixture
def puller(bench, azurite, queue):
    return Puller(queue_at(queue.url, Backends(Settings(), azurite.environment())), bench.watcher)


def test_a_queued_event_is_checked_and_then_deleted(bench, queue, puller):
    bench.edit(INLINE_GROUP, "/tags/env", "test")
    for number in range(queues.BATCH):
        queue.send_message(encoded(event(INLINE_GROUP, at=bench.now - 100 + number, by="earlier")))
    queue.send_message(json.dumps(as_cloud_event(event(INLINE_GROUP, at=bench.now, by="latest"))))
    puller.pull()
    bench.work()
    assert [finding["actor"]["name"] for finding in bench.findings()] == ["latest"]
    assert queue.get_queue_properties().approximate_message_count == 0


def test_a_message_stays_when_its_event_could_not_be_committed(queue, puller, monkeypatch):
    def down(*_):
        raise OperationalError("", None, Exception())

    monkeypatch.setattr(events, "record", down)
    queue.send_message(encoded(event(INLINE_GROUP)))
    with pytest.raises(OperationalError):
        puller.pull()
    assert queue.get_queue_properties().approximate_message_count == 1


def test_poison_is_set_aside_whole_and_costs_the_others_nothing(bench, azurite, queue, puller):
    poison = ["<not> & json", encoded({"no": "event"}), encoded(7), base64.b64encode(b"\xff\xfe{").decode()]
    bench.edit(INLINE_GROUP, "/tags/env", "test")
    for text in (*poison, encoded(event(INLINE_GROUP))):
        queue.send_message(text)
    puller.pull()
    bench.work()
    assert len(bench.findings()) == 1
    aside = QueueClient.from_queue_url(f"{queue.url}-poison", queue.credential)
    assert texts(aside) == sorted(poison)
    assert queue.get_queue_properties().approximate_message_count == 0


def test_poison_that_cannot_be_set_aside_is_not_deleted(bench, azurite, queue):
    from azure.storage.queue import generate_queue_sas

    sas = generate_queue_sas(queue.account_name, queue.queue_name, azurite.key, "rp", "2099-01-01T00:00:00Z")
    for text in ("junk", encoded(event(INLINE_GROUP))):
        queue.send_message(text)
    Puller(queue_at(f"{queue.url}?{sas}", Backends(Settings(), {})), bench.watcher).pull()
    assert queue.get_queue_properties().approximate_message_count == 1


def test_a_queue_that_cannot_be_read_says_why(bench, azurite):
    puller = Puller(
        queue_at(f"{azurite.queue_url}/absent", Backends(Settings(), azurite.environment())), bench.watcher
    )
    with pytest.raises(InputError, match="the queue does not exist"):
        puller.pull()
    assert "absent" in puller.error


@pytest.mark.parametrize(
    ("state", "keyed"),
    [
        ("https://other.blob.core.windows.net/states", False),
        ("https://other.blob.core.windows.net/states?sig=x", True),
        ("https://devstoreaccount1.blob.core.windows.net/states", True),
        ("prod.tfstate", True),
    ],
)
def test_the_key_of_the_states_account_is_not_used_for_a_queue_in_another(azurite, queue, state, keyed):
    environment = azurite.environment()
    found = queue_at(queue.url, Backends(Settings(state=[state]), environment))
    with nullcontext() if keyed else pytest.raises(InputError, match="Entra token is never sent over http"):
        assert found.peek() == 0


def test_the_published_queue_message_is_understood(shared):
    from azdrift.events.deliveries import parse_message

    message = json.loads((shared("events") / "11-storage-queue-message.json").read_text())
    [write] = parse_message(message["content"], 0).writes
    assert write.root.endswith("/resourcegroups/rg-example")


def test_our_own_reads_are_no_work_whatever_their_verb(bench):
    action = event(INLINE_GROUP, kind="ActionSuccess", operation="Microsoft.Network/things/unheardOf/action")
    ours = action | {"data": action["data"] | {"correlationId": OWN_CORRELATION_ID}}
    written = ours | {"eventType": "Microsoft.Resources.ResourceWriteSuccess"}
    assert [bench.post([item])["accepted"] for item in (ours, action, written)] == [0, 1, 1]


def test_dead_letters_are_replayed_from_blobs_and_files(bench, azurite, tmp_path, monkeypatch, capsys):
    container = azurite.container()
    dead = event(INLINE_GROUP, at=bench.now, by="from a blob") | {"deadLetterReason": "TimeToLiveExceeded"}
    container.put("AZDRIFT/2026/1/2/3/a.json", [dead])
    (tmp_path / "dead/1").mkdir(parents=True)
    (tmp_path / "dead/1/b.json").write_text(json.dumps([dead]), encoding="utf-16")
    (tmp_path / "dead/1/a.json").write_text("[{")
    bench.edit(INLINE_GROUP, "/tags/env", "test")
    locations = [f"{container.url}/AZDRIFT?{container.sas()}", str(tmp_path / "dead")]

    assert (
        main(["replay", *locations, "--data-dir", str(bench.settings["data_dir"]), "--format", "json"]) == 1
    )
    result = json.loads(capsys.readouterr().out)
    assert (result["files"], result["accepted"]) == (2, 2)
    assert result["errors"] == [f"{tmp_path}/dead/1/a.json: is truncated: its JSON stops short at line 1"]
    bench.work(after=60)
    assert [writer["name"] for writer in bench.findings()[0]["writers"]] == ["from a blob"]
    with bench.watcher.ledger.reading() as connection:
        assert events.last_heard(connection) == {}


def test_replay_makes_no_ledger_of_its_own(tmp_path, capsys):
    assert main(["replay", "dead.json", "--data-dir", str(tmp_path)]) == 1
    assert "holds no ledger" in capsys.readouterr().err
