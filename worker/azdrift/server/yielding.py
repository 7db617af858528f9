"""Makes a long check give way to a person's change. What it has not read stays due, as bulk work.

- An event's check stops once it has read what the event named, or has run for long, if much is left.
- A sweep's check stops when a person changes its own root, or when it has drained the budget.
- It also pauses while this process checks a person's change elsewhere, to leave that the processor.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from azdrift.arm.budget import Budget
from azdrift.ledger import due, leases
from azdrift.ledger.database import Ledger
from azdrift.ledger.due import Priority
from azdrift.ledger.leases import Lease
from azdrift.model.declared import Declared
from azdrift.server.scheduler import KEEPS
from azdrift.server.selection import Selection

# So few resources are not worth a second check.
FEW_RESOURCES = 10
LONGEST_URGENT_SECONDS = 0.5
LOOK_EVERY_SECONDS = 0.1


@dataclass
class Yielding:
    """Decides, between the resources of one check, whether it goes on."""

    lease: Lease
    selection: Selection
    # The ID of each resource's ARM object, by finding ID.
    targets: Mapping[str, str]
    ledger: Ledger
    budget: Budget
    clock: Callable[[], float]
    wait_for_people: Callable[[], None]
    _begun: int = field(default=0, init=False)
    _last_target: str | None = field(default=None, init=False)
    _looked_at: float = field(default=0.0, init=False)

    def may_read(self, declared: Declared) -> bool:
        """Tells, of each resource in turn, whether the check goes on to it. The first is always read."""
        target = self.targets[declared.finding_id]
        if self._last_target not in (None, target) and self._should_stop():
            return False
        self._begun, self._last_target = self._begun + 1, target
        return True

    def _should_stop(self) -> bool:
        lease, named, now = self.lease, len(self.selection.named), self.clock()
        if lease.priority < Priority.STORM:
            is_done = 0 < named <= self._begun or now - lease.taken_at > LONGEST_URGENT_SECONDS
            return is_done and named + len(self.selection.others) - self._begun > FEW_RESOURCES
        if now - max(self._looked_at, lease.taken_at) < LOOK_EVERY_SECONDS:
            return False
        self.wait_for_people()
        self._looked_at = self.clock()
        with self.ledger.reading() as connection:
            if leases.awaits_person(connection, lease):
                return True
        subscription, _, arm_type = due.partition_of(lease.root).partition(" ")
        # This is less than it needed to start, so that it does not stop again at once.
        return not self.budget.has_room(subscription, arm_type, keeping=KEEPS[Priority.EVENT])
