"""The outbox and the webhook."""

import pytest
from sqlalchemy import select
from standardwebhooks import Webhook, WebhookVerificationError

from azdrift.ledger import outbox
from azdrift.ledger.tables.outbox import notices
from azdrift.notify.retry import retry_undelivered
from azdrift.server.health import STALL_SECONDS, is_stalled
from tests.support.estate import INLINE_GROUP, SPLIT_GROUP, assert_no_secret
from tests.support.servers import free_port


def stored_errors(bench):
    with bench.watcher.ledger.reading() as connection:
        return list(connection.scalars(select(notices.c.error).where(notices.c.delivered_at.is_(None))))


def drift(bench, resource=INLINE_GROUP, value="test"):
    bench.edit(resource, "/tags/env", value)
    bench.announce(resource)
    bench.work()


def test_a_notice_is_signed_with_the_generated_secret(bench, receiver):
    drift(bench)
    [post] = receiver.posts
    signer = Webhook((bench.folder / "data/webhook-secret").read_text().strip())
    assert signer.verify(post.body, post.headers).keys() == {"type", "timestamp", "data"}
    with pytest.raises(WebhookVerificationError):
        signer.verify(post.body.replace(b"test", b"best"), post.headers)


def test_a_notice_is_retried_with_backoff_under_one_id(either, receiver):
    receiver.script = [(500, {}), (401, {}), (302, {"Location": "/elsewhere"})]
    drift(either)
    attempts = [len(receiver.posts)]
    for _ in range(8):
        either.work(after=1)
        attempts.append(len(receiver.posts))
    assert attempts == [1, 2, 2, 3, 3, 3, 3, 4, 4]
    assert len({(post.path, post.headers["webhook-id"], post.body) for post in receiver.posts}) == 1
    assert stored_errors(either) == []


def test_retry_after_is_obeyed(bench, receiver):
    receiver.script = [(429, {"Retry-After": "120"})]
    drift(bench)
    bench.work(after=119)
    assert receiver.notices == []
    bench.work(after=1)
    assert len(receiver.notices) == 1


def test_one_findings_notices_keep_their_order_and_hold_back_no_other(either, receiver):
    receiver.script = [(503, {}), (503, {})]
    drift(either)
    either.now += 1
    drift(either, value="prod")
    drift(either, SPLIT_GROUP)
    either.work(after=60)
    assert [(kind, address.partition(".")[2]) for kind, address in receiver.summary] == [
        ("opened", "split"),
        ("opened", "inline"),
        ("resolved", "inline"),
    ]


def test_a_notice_whose_sender_died_is_sent_again(either, receiver):
    either.edit(INLINE_GROUP, "/tags/env", "test")
    either.announce(INLINE_GROUP)
    either.watcher.scheduler.work_next()
    with either.watcher.ledger.transaction() as connection:
        assert outbox.take(connection, ["webhook"], either.now)
    either.work()
    assert receiver.notices == []
    either.work(after=outbox.SEND_SECONDS)
    assert len(receiver.notices) == 1


def test_a_notice_that_cannot_be_delivered_is_kept_with_a_reason_that_holds_no_url(idle, receiver):
    idle.start(webhook=f"http://127.0.0.1:{free_port()}/CANARY")
    drift(idle)
    idle.work(after=73 * 3600)
    idle.start().work(after=40 * 24 * 3600)
    assert receiver.posts == []
    [error] = stored_errors(idle)
    assert "could not be reached" in error
    assert_no_secret(error)


def test_gone_ends_the_attempts(bench, receiver):
    receiver.script = [(410, {})]
    drift(bench)
    bench.work(after=600)
    assert (len(receiver.posts), stored_errors(bench)) == (1, ["the webhook answered 410"])


def test_a_worker_without_the_webhook_still_records_the_notice(bench, receiver):
    worker = bench.another_process(webhook=None)
    bench.edit(INLINE_GROUP, "/tags/env", "test")
    bench.announce(INLINE_GROUP)
    assert (worker.scheduler.work_next(), worker.deliverer.deliver_next()) == (True, False)
    bench.work()
    assert len(receiver.notices) == 1


def test_a_due_notice_is_a_stall_only_while_its_receiver_is_in_the_settings(bench, receiver):
    def is_stalled_later():
        bench.watcher.ledger.counters.flush(bench.now)
        bench.now += 2 * STALL_SECONDS
        with bench.watcher.ledger.reading() as connection:
            return is_stalled(connection, bench.now)

    receiver.script = [(503, {})]
    drift(bench)
    assert is_stalled_later()
    bench.start(webhook=None).work()
    assert not is_stalled_later()
    bench.start().work()
    assert len(receiver.posts) == 2


def test_a_retry_sends_the_findings_current_status(either, receiver):
    receiver.script = [(410, {}), (410, {})]
    drift(either)
    either.now += 1
    drift(either, value="prod")
    assert retry_undelivered(either.watcher.notifier) == 1
    either.work()
    assert [kind for kind, _ in receiver.summary] == ["resolved"]
