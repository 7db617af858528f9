from contextlib import closing

from azdrift.ledger import due, index, rescans
from azdrift.ledger.database import Ledger
from azdrift.model.claims import Claim


def steps_to_follow(path, count):
    """Counts SQLite's steps, in hundreds, while it looks at a rescan of one of two states."""
    roots = [f"/subscriptions/s/resourcegroups/{number}" for number in range(count)]
    steps = []
    with closing(Ledger.in_file(path)) as ledger:
        with ledger.transaction() as connection:
            due.add(connection, roots)
            due.mark(connection, roots, 1.0, due.Priority.SWEEP)
            for state, own in (("a", roots[::2]), ("b", roots[1::2])):
                claims = [index.IndexedClaim(Claim(state, root, root, root), root, "") for root in own]
                index.replace_claims(connection, state, claims)
            connection.connection.driver_connection.set_progress_handler(lambda: steps.append(1), 100)
        steps.clear()
        shown = rescans.described(ledger, rescans.Rescan("r", "me", 1.0, {}, {"states": ["a"]}, count))
    assert (shown["status"], shown["checked"]) == ("running", count // 2)
    return len(steps)


def test_following_a_states_rescan_costs_in_proportion_to_the_roots(tmp_path):
    assert steps_to_follow(tmp_path / "large", 800) < 6 * steps_to_follow(tmp_path / "small", 200)
