"""The election of the indexer, the digest key, and events that come before the states are read."""

import pytest
from sqlalchemy import text
from starlette.testclient import TestClient

from azdrift.ledger import election
from azdrift.ledger.election import NotElected
from azdrift.model.errors import InputError
from azdrift.server.watcher import TAKEOVER_SECONDS
from azdrift.web.app import create_app
from tests.support.bench import small_state
from tests.support.estate import INLINE_GROUP, state_of
from tests.support.processes import eventually


@pytest.fixture
def first(idle, migrated_postgres_url):
    """A `serve` on PostgreSQL with one finding."""
    idle.settings["database_url"] = migrated_postgres_url
    idle.start().change(INLINE_GROUP, "/tags/env", "test")
    return idle


def second_serve(bench, **settings):
    watcher = bench.another_process(**settings)
    watcher.prepare_to_serve()
    watcher.keep_up()
    return watcher


def take_over(bench, watcher):
    bench.watcher.election.resign()
    eventually(lambda: watcher.election.stand() or watcher.election.term)
    bench.watcher = watcher
    bench.work()


def test_a_second_serve_with_other_states_changes_nothing_and_takes_events(first, receiver):
    first.save(state_of(), first.folder / "other.tfstate")
    second = second_serve(first, state=[str(first.folder / "other.tfstate")], webhook=None)
    first.http = TestClient(create_app(second), headers=first.http.headers)
    second.election.stand()
    second.keep_up()
    first.change(INLINE_GROUP, "/tags/env", "other")
    assert [news for news, _ in receiver.summary] == ["opened", "updated"]
    assert [state["state"] for state in first.coverage()["states"]] == [str(first.state_file)]


def test_a_takeover_notifies_nobody_and_goes_on_indexing(first, receiver):
    before = first.findings()
    take_over(first, second_serve(first))
    assert (first.findings(), len(receiver.notices)) == (before, 1)
    first.save(small_state() | {"serial": 999, "resources": []})
    first.work(after=1)
    assert first.findings() == []


def test_after_a_takeover_dropped_states_wait_for_a_rollback(first, receiver):
    first.save(state_of(), first.folder / "other.tfstate")
    take_over(first, second_serve(first, state=[str(first.folder / "other.tfstate")]))
    assert first.findings()[0]["not_watched_since"]
    take_over(first, second_serve(first))
    assert (first.findings()[0]["not_watched_since"], len(receiver.notices)) == (None, 1)

    take_over(first, second_serve(first, state=[str(first.folder / "other.tfstate")]))
    first.work(after=TAKEOVER_SECONDS)
    assert first.findings() == []


def test_an_indexer_that_lost_its_lock_unawares_cannot_write(first):
    deposed, second = first.watcher, second_serve(first)
    with second.ledger.reading() as connection:
        holder = "SELECT pid FROM pg_locks l JOIN pg_database d ON d.oid = l.database"
        holder += " WHERE locktype = 'advisory' AND datname = current_database()"
        connection.execute(text(f"SELECT pg_terminate_backend(({holder}), 5000)"))
    second.election.stand()
    first.save(state_of())
    first.now += 10
    with pytest.raises(NotElected):
        deposed.keep_up()
    deposed.election.stand()
    assert (deposed.election.term, bool(second.election.term)) == (None, True)


def test_a_frozen_indexer_is_replaced(idle, migrated_postgres_url, monkeypatch):
    monkeypatch.setattr(election, "SILENT_SECONDS", 1)
    frozen, other = (idle.another_process(database_url=migrated_postgres_url).election for _ in range(2))
    frozen.stand()
    eventually(lambda: other.stand() or other.term)
    frozen.stand()
    assert frozen.term is None


def test_an_event_that_comes_before_its_state_is_read_names_its_author(idle, receiver):
    idle.watcher = idle.another_process()
    idle.watcher.prepare_to_serve()
    idle.http = TestClient(create_app(idle.watcher))
    assert idle.http.get("/readyz").status_code == 200
    idle.edit(INLINE_GROUP, "/tags/env", "test")
    idle.announce(INLINE_GROUP, by="sam@example.com")
    idle.work(after=30)
    assert [notice["data"]["actor"]["name"] for notice in receiver.notices] == ["sam@example.com"]
    assert idle.announce(f"{INLINE_GROUP}-undeclared")["accepted"] == 0


def test_another_digest_key_is_refused_until_it_is_meant(either):
    own = either.watcher.fingerprints.key_id
    (either.folder / "data" / "digest-key").unlink()
    with pytest.raises(InputError, match=f"digest-key: is not the digest key.*REPLACES_DIGEST_KEY={own}"):
        either.start()
    with pytest.raises(InputError, match="is not the digest key"):
        _ = either.another_process(digest_key="a worker's").scheduler

    either.start(digest_key="new", replaces_digest_key=own)
    either.start(digest_key="new")
    # The setting may stay behind, and allows no further change.
    with pytest.raises(InputError, match="is not the digest key"):
        either.start(digest_key="newer", replaces_digest_key=own)
