"""A round: faults strike while the estate changes; then all is left to settle, and is judged once."""

import random
import threading
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager

from tests.faults import faults, invariants
from tests.faults.launcher import WITNESS
from tests.faults.model import WITNESSES, traffic

# A slow machine gets fewer changes, rather than a queue that it never works off.
MOST_BACKLOG = 40
# Events go before sweeps, so a steady stream of them could starve a sweep that a fault waits for.
LONGEST_WAIT_SECONDS = 10


def begin(rig):
    """The first look at every resource, which is the only one that a witness gets for nothing."""
    settle(rig)
    assert rig.findings() == [], "the estate must start clean"
    rig.estate.change(rig.estate.decoy, random.Random(0), mishaps="dropped")


def play(rig, seed, only=None, *, busy=True):
    """Returns the evidence that each fault struck. Unless `busy`, nothing else happens during a fault."""
    lanes, evidence = faults.schedule(rig.setup, seed, only, rig.has_queue), {}
    if not busy:
        lanes = [[fault for lane in lanes for fault in lane]]
    for lane in lanes:
        rig.note(f"SCHEDULE {', '.join(name for name, _ in lane)}")

    def follow(lane):
        for name, fault in lane:
            chance = random.Random(f"{seed} {name}")
            # The first lane's faults take longest, and the others' are spread to fall among them.
            pause = (
                chance.uniform(*rig.timing.outage) if lane is lanes[0] else chance.uniform(0, rig.timing.gap)
            )
            rig.stopping.wait(pause if busy else 0)
            rig.note(f"FAULT {name}")
            evidence[name] = fault(rig, chance)
            rig.note(f"STRUCK {name}: {evidence[name]}")

    with changing(rig, seed, busy), ThreadPoolExecutor(len(lanes) or 1) as pool:
        try:
            for future in wait([pool.submit(follow, lane) for lane in lanes], None, FIRST_EXCEPTION).done:
                future.result()
        except BaseException:
            rig.stopping.set()
            raise
    return evidence


@contextmanager
def changing(rig, seed, busy=True, witnesses=WITNESSES // 2):
    """The faults need the other half of the witnesses."""
    steps = traffic(rig.estate, random.Random(f"{seed} traffic"), rig.timing.witness_share, witnesses)
    over = threading.Event()

    def go_on():
        with closing(steps):
            while busy and not over.wait(1 / rig.timing.steps_a_second):
                if rig.backlog() < MOST_BACKLOG and rig.longest_wait() < LONGEST_WAIT_SECONDS:
                    next(steps)

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(go_on)
        try:
            yield
        finally:
            over.set()
    future.result()


def settle(rig):
    """Waits until azdrift has nothing left to do, and not until it is right, which could be for a moment."""
    rig.note("SETTLING")
    rig.until(lambda: rig.courier.is_idle, "every event is acknowledged")
    rig.until(lambda: not rig.courier.queued, "the queue is empty")

    def unindexed():
        rows = rig.rows("SELECT name, serial, error, applying FROM states")
        indexed = {row.name.rpartition("/")[2]: row.serial for row in rows if not (row.error or row.applying)}
        return indexed != rig.estate.serials and f"the index has {rows}, and not {rig.estate.serials}"

    _until_none(rig, unindexed)
    # Sweeps never stop, so for what they cover it is enough that one check began after this and ended.
    calm_at = time.time()
    roots = f"""
        SELECT root, retries, due_at - :at AS due_in FROM roots WHERE CASE WHEN root LIKE '%{WITNESS}%'
        THEN due_at IS NOT NULL OR checked_at IS NULL
        ELSE retries > 0 OR checked_at IS NULL OR checked_at < :at END
    """
    _until_none(rig, lambda: rig.rows(roots, at=calm_at))
    owed = """
        SELECT finding_id, error FROM notices WHERE due_at IS NOT NULL
        UNION ALL SELECT finding_id, 'damped' FROM standings WHERE due_at IS NOT NULL
    """

    def duplicates_are_sought():
        suspected = (
            "SELECT address FROM findings JOIN tickets ON findings.id = tickets.finding_id"
            " WHERE tickets.due_at IS NOT NULL"
        )
        wanted = {
            address for (address,) in rig.rows("SELECT address FROM findings WHERE resolved_at IS NULL")
        }
        filed = invariants.open_tickets(rig)
        return [address for (address,) in rig.rows(suspected) if filed[address] > (address in wanted)]

    _until_none(rig, lambda: rig.rows(owed) or duplicates_are_sought())
    rig.note("SETTLED")


def _until_none(rig, left):
    rig.until(lambda: not left(), lambda: f"it settles; left: {left()}")


def report(rig, seed, problems, command):
    lines = [f"The {rig.setup} set-up failed with seed {seed}."]
    for name, found in problems.items():
        lines += [f"{name}:", *(f"  {line}" for line in found[:20])]
    (rig.folder / "journal.txt").write_text("\n".join(rig.journal))
    lines += [f"To repeat it: {command}", f"The logs and journal.txt, with every step, are in {rig.folder}."]
    return "\n".join([*lines, *(line for line in rig.journal if line.split()[1].isupper())])


def judged(rig, action):
    """The violations after an action. That azdrift gets stuck is one too."""
    try:
        action()
        settle(rig)
        return invariants.violations(rig)
    except Exception as error:
        return {"progress": [f"{type(error).__name__}: {error}"]}
