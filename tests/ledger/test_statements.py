"""The shared statements, and their less common callers, on both databases."""

from azdrift.ledger import named_values, rate_limits, standings, tickets
from azdrift.ledger.tickets import Ticket


def test_put_replaces_only_the_columns_that_it_is_given(connect):
    with connect().transaction() as connection:
        rate_limits.pause(connection, "chat", 500.0)
        rate_limits.failed(connection, "chat", "down", 900.0, parks=True, strike=True)
        assert rate_limits.held(connection, 0.0)["chat"] > 900.0
        rate_limits.unpark(connection, "chat")
        assert rate_limits.held(connection, 0.0) == {"chat": 500.0}
        for value in ("first", "second"):
            named_values.write(connection, "name", value)
        assert named_values.read(connection, "name") == "second"


def test_a_lock_leaves_an_existing_row_as_it_is(connect):
    with connect().transaction() as connection:
        log = standings.hold(connection, "f_1")
        log.told, log.due_at = {"chat": {"sequence": 1}}, 5.0
        standings.save(connection, log)
        assert standings.hold(connection, "f_1") == log


def test_each_suspected_ticket_is_taken_once_and_the_oldest_first(connect):
    texts = ("receiver", "finding_id", "place", "fingerprint", "opening", "severity", "notice_id")
    usual = dict.fromkeys(texts, "it") | {"status": "open", "created_at": 0.0, "asked_at": 0.0}
    with connect().transaction() as connection:
        for due_at in (2.0, 1.0, 50.0):
            tickets.add(connection, Ticket(**usual, due_at=due_at))
        first, second, third = (tickets.take_suspected(connection, "it", 10.0, 99.0) for _ in range(3))
    assert (first.number, first.due_at, second.number, third) == (2, 99.0, 1, None)
