"""The `celery` command and a user's own Celery programs, against real Redis."""

import json
import os
import subprocess
import sys
import threading
from contextlib import closing, contextmanager

import pytest
from celery import Celery
from sqlalchemy import create_engine, make_url

from tests.support.estate import INLINE_GROUP, with_value
from tests.support.processes import AZDRIFT, Service, eventually, run
from tests.support.servers import free_port

CELERY = [sys.executable, "-m", "celery", "-A", "azdrift.tasks"]


def service(site, command, program):
    return Service(site.folder, command, environment=site.environment, program=program)


def celery(deployment, *arguments):
    environment = os.environ | deployment.environment
    return subprocess.run(
        [*CELERY, *arguments], cwd=deployment.folder, env=environment, capture_output=True, text=True
    )


def open_port(sandbox):
    pointer = "/properties/securityRules/0/properties/sourceAddressPrefix"
    sandbox.put(with_value(sandbox.get(INLINE_GROUP), pointer, "203.0.113.9"))


@pytest.fixture
def client(redis_url):
    """A program that knows nothing of azdrift. It keeps the events that Flower would see in `seen`."""
    with Celery(broker=redis_url, backend=redis_url, set_as_current=False) as app:
        app.seen = []
        with app.connection() as connection:
            receiver = app.events.Receiver(connection, handlers={"*": app.seen.append})
            listening = threading.Thread(target=receiver.capture, daemon=True)
            listening.start()
            yield app
            receiver.should_stop = True
            listening.join()


def rescan(client, *unnamed, **request):
    sent = client.send_task("azdrift.rescan", unnamed, request, queue="azdrift")
    sent.get(timeout=60, propagate=False)
    return sent


def test_the_celery_command_runs_a_worker_that_rescans_and_shows_failures(
    distributed, sandbox, client, postgres_url
):
    distributed.start_on_the_estate(workers=0)
    sandbox.unsubscribe()
    with service(distributed, "worker", CELERY) as worker:
        distributed.services.append(worker)
        worker.wait_for("worker started")
        distributed.wait_for_checks(INLINE_GROUP)

        open_port(sandbox)
        called = celery(
            distributed, "call", "azdrift.rescan", "-k", json.dumps({"resource_id": INLINE_GROUP})
        )
        result = client.AsyncResult(called.stdout.strip()).get(timeout=60)
        assert result["roots"] == 1
        assert distributed.api.get(f"/rescans/{result['id']}").json()["author"] == "celery"
        distributed.wait_for_notices(1)

        for request, cause in [
            ({"resource_id": "nsg-inline"}, "resource_id: "),
            ({"resource": INLINE_GROUP}, "one of resource_id, scope and state"),
            ({"scope": None}, "as text"),
            ({"state": "https://a.blob.core.windows.net/b/c?sv=1&sig=CANARY0123456789"}, "no watched state"),
        ]:
            refused = rescan(client, **request)
            assert refused.state == "FAILURE"
            assert cause in str(refused.result)
        signed = {"state": "https://a.blob.core.windows.net/b/c?sv=1&sig=CANARY0123456789"}
        client.send_task("azdrift.rescan", kwargs=signed, queue="azdrift", countdown=600)
        assert "keyword" in str(rescan(client, INLINE_GROUP).result)
        waiting = str(client.control.inspect(limit=1, timeout=30).scheduled())
        assert "a.blob.core.windows.net" in waiting
        assert "CANARY" not in waiting

        engine = create_engine(make_url(postgres_url).set(drivername="postgresql+psycopg"))
        with closing(engine.connect()) as connection:
            connection.exec_driver_sql("ALTER TABLE findings RENAME TO away")
            connection.commit()
        engine.dispose()
        rescan(client, resource_id=INLINE_GROUP)
        eventually(lambda: any("TaskFailed" in event.get("exception", "") for event in client.seen))

        received = {event["name"] for event in client.seen if event["type"] == "task-received"}
        assert received == {"azdrift.check", "azdrift.deliver", "azdrift.rescan"}
        assert "CANARY" not in str(client.seen) + worker.log + str(client.control.inspect(limit=1).conf())
        assert worker.stop() == 0


def test_azdrift_worker_answers_inspect_and_a_beat_schedule(distributed):
    distributed.start_on_the_estate()
    distributed.wait_for_checks(INLINE_GROUP)
    [tasks] = json.loads(celery(distributed, "inspect", "--json", "-t", "3", "registered").stdout).values()
    assert tasks == ["azdrift.check", "azdrift.deliver", "azdrift.rescan"]

    (distributed.folder / "schedule.py").write_text(
        "from azdrift.tasks import app\n"
        "app.conf.beat_schedule = {\n"
        "    'shop': {'task': 'azdrift.rescan', 'schedule': 1, 'kwargs': {'state': 'shop.tfstate'}}\n"
        "}\n"
    )
    program = [*CELERY[:-1], "schedule"]
    with service(distributed, "beat", program) as beat:
        eventually(lambda: distributed.api.get("/rescans").json()["rescans"], lambda: beat.log)
    assert distributed.api.get("/rescans").json()["rescans"][0]["request"] == {"state": "shop.tfstate"}


@contextmanager
def crashed(redis_server):
    redis_server.process.kill()
    redis_server.process.wait()
    try:
        yield
    finally:
        redis_server.start()


@contextmanager
def demoted(redis_server):
    """A failover leaves the old primary a replica, which ends blocked reads and refuses writes."""
    with redis_server.client() as redis:
        redis.replicaof("127.0.0.1", free_port())
        try:
            yield
        finally:
            redis.replicaof("NO", "ONE")


@pytest.mark.parametrize(
    ("program", "outage"),
    [(AZDRIFT, crashed), (AZDRIFT, demoted), (CELERY, crashed)],
    ids=["crash", "failover", "crash under the celery command"],
)
def test_a_worker_that_holds_a_message_outlives_an_outage_of_redis(
    distributed, sandbox, redis_server, program, outage
):
    distributed.start_on_the_estate(workers=0)
    with service(distributed, "worker", program) as worker:
        distributed.services.append(worker)
        distributed.wait_for_checks(INLINE_GROUP)
        # A worker acknowledges a scheduled message only when its time comes.
        task = celery(distributed, "call", "azdrift.rescan", "--countdown", "600").stdout.strip()
        with redis_server.client() as redis:
            eventually(lambda: task and task in str(redis.hvals("unacked")))

        with outage(redis_server):
            # The outage lasts until the worker has lost Redis, and has failed to get it back once.
            eventually(
                lambda: worker.log.count("consumer: ") > 1 or worker.process.poll(), lambda: worker.log
            )
            open_port(sandbox)
        eventually(lambda: distributed.receiver.notices or worker.process.poll(), lambda: worker.log)
        assert worker.stop() == 0, worker.log
        assert len(distributed.receiver.notices) == 1


@pytest.mark.parametrize("program", [AZDRIFT, CELERY], ids=["azdrift", "celery"])
def test_a_worker_stops_when_asked_during_an_outage_of_redis(distributed, redis_server, program):
    with service(distributed, "worker", program) as worker:
        eventually(lambda: "pong" in celery(distributed, "inspect", "ping").stdout, lambda: worker.log)
        with crashed(redis_server):
            eventually(lambda: "Cannot connect" in worker.log, lambda: worker.log)
            assert worker.stop() == 0, worker.log
        assert "AttributeError" not in worker.log


def test_a_worker_that_cannot_start_its_threads_ends_with_an_error(distributed):
    (distributed.folder / "threadless.py").write_text(
        "from azdrift.server.background import PeriodicThread\n"
        "from azdrift.tasks import app\n"
        "def refuse(thread): raise RuntimeError\n"
        "PeriodicThread.start = refuse\n"
    )
    program = [*CELERY[:-1], "threadless"]
    with service(distributed, "worker", program) as worker:
        eventually(lambda: worker.process.poll() is not None, lambda: worker.log)
        assert worker.process.returncode == 1
        assert "the worker could not start" in worker.log


def test_a_task_that_is_run_outside_a_worker_says_where_to_send_it():
    ended = run("-c", "from azdrift.tasks import rescan; rescan()", program=[sys.executable])
    assert "InputError: only an azdrift worker can run this task" in ended.stderr


@pytest.mark.parametrize("command", ["worker", "call azdrift.rescan", "inspect ping"])
def test_without_redis_the_celery_command_names_the_setting(single, command):
    ended = celery(single, *command.split())
    assert ended.returncode == 1
    assert "Celery needs redis_url" in ended.stderr
    assert "Traceback" not in ended.stderr
