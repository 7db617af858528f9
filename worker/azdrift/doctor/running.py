"""Examines a running watcher: how much it has checked, why not the rest, and what is still to be set up.

Unlike `checkup`, it reads no state and starts no provider, since the ledger knows what came of those. It
signs in only when it must name the identity or look for event subscriptions, and remembers the answers.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import Future, wait
from dataclasses import asdict, replace
from functools import cached_property

from azdrift.doctor.causes import causes
from azdrift.doctor.events import check_intake, check_last_events, check_wiring
from azdrift.doctor.identity import Identity, sign_in
from azdrift.doctor.results import Check, CheckStatus, Result, in_background
from azdrift.doctor.storage import StorageFixes
from azdrift.ledger import coverage, events, index
from azdrift.ledger.index import IndexedState
from azdrift.model.documents import JsonObject
from azdrift.model.times import timestamp_or_none
from azdrift.model.wording import first_few
from azdrift.server.watcher import Watcher

REMEMBER_SECONDS = 600.0
TIMEOUT_SECONDS = 5.0
# A page waits this long for Event Grid's answers. Later ones show at its next refresh.
WIRING_SECONDS = 1.0


class _Lookups:
    """Holds the answers that need Azure. Each is asked for once, when it is first wanted."""

    def __init__(self, watcher: Watcher) -> None:
        self.made_at = watcher.clock()
        self._settings, self._environment = watcher.settings, watcher.environment
        self.fixes = StorageFixes(lambda: self._identity, self._environment, TIMEOUT_SECONDS)
        self._wirings: dict[str, Future[list[Result]]] = {}

    @cached_property
    def _identity(self) -> Identity | None:
        return sign_in(self._settings, self._environment, TIMEOUT_SECONDS)[0]

    def wiring(self, subscriptions: Collection[str]) -> dict[str, Result]:
        """Returns the doctor's `event-grid` result for each subscription that it is known for by now."""
        if new := [name for name in subscriptions if name not in self._wirings]:
            future = in_background(lambda: self._check_wiring(new))
            # The table is replaced, since another request may be reading it.
            self._wirings = self._wirings | dict.fromkeys(new, future)
            wait([future], WIRING_SECONDS)
        ended = {future for future in self._wirings.values() if future.done() and not future.exception()}
        return {result.subject: result for future in ended for result in future.result()}

    def _check_wiring(self, subscriptions: list[str]) -> list[Result]:
        if self._identity is None:
            return []
        queue = check_intake(self._settings, self._environment, self.fixes, TIMEOUT_SECONDS)[0]
        return check_wiring(self._identity.arm, subscriptions, queue, self._settings, TIMEOUT_SECONDS)


class RunningCheckup:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher, self._lookups = watcher, _Lookups(watcher)

    def summary(self, state_names: Collection[str] = (), owners: Collection[str] = ()) -> JsonObject:
        """Examines the states that have one of the names and one of the owners. An empty filter fits all."""
        now = self._watcher.clock()
        if abs(now - self._lookups.made_at) > REMEMBER_SECONDS:
            self._lookups = _Lookups(self._watcher)
        with self._watcher.ledger.reading() as connection:
            states = [
                state
                for state in index.all_states(connection).values()
                if (not state_names or state.name in state_names) and (not owners or state.owner in owners)
            ]
            tally = coverage.summed(coverage.tallies(connection, states).values())
            unread, heard = coverage.unread(connection), events.last_heard(connection)
            last_read_at = coverage.last_read_at(connection)
        if state_names or owners:
            chosen = {state.name for state in states}
            unread = [item for item in unread if item.state_name in chosen]
        steps = [*self._events(states, heard, now), *self._receivers(), *_unwatched(states, tally.unwatched)]
        return {
            "resources": tally.to_json(),
            "last_read_at": timestamp_or_none(last_read_at if tally.checked else None),
            "causes": list(map(asdict, causes(states, unread, self._lookups.fixes))),
            "next_steps": list(map(asdict, steps)),
        }

    def _events(self, states: list[IndexedState], heard: Mapping[str, float], now: float) -> Iterator[Result]:
        """Yields one result for each reason why subscriptions send no events."""
        subscriptions = sorted({name for state in states for name in state.subscriptions} - {""})
        quiet = [it for it in check_last_events(subscriptions, heard, now) if it.status is not CheckStatus.OK]
        wiring = self._lookups.wiring([result.subject for result in quiet])
        alike: dict[str, list[Result]] = {}
        for result in quiet:
            wired = wiring.get(result.subject)
            cause = wired if wired and wired.fix else result
            alike.setdefault(cause.message, []).append(cause)
        delay = f"Drift there waits for the sweep, which runs {_every(self._watcher.settings.sweep_seconds)}."
        for message, group in alike.items():
            subject = first_few([result.subject for result in group], 1)
            yield replace(
                group[0],
                subject=subject,
                message=f"No events come from the subscription {subject}: {message}. {delay}",
                commands=tuple(command for result in group for command in result.commands),
            )

    def _receivers(self) -> Iterator[Result]:
        if not self._watcher.settings.receiver_names():
            fix = "Add one with --webhook, or under [receivers] in azdrift.toml."
            yield Check("receiver").warning("No receiver is set up, so nobody is notified.", fix)


def _unwatched(states: list[IndexedState], without_id: int) -> Iterator[Result]:
    fix = "A scheduled `terraform plan -detailed-exitcode` finds their drift."
    others = sum((Counter(state.other_providers) for state in states), Counter[str]())
    if others:
        counts = ", ".join(f"{name} ({count})" for name, count in others.most_common())
        yield Check("other-providers").warning(
            f"Resources of other providers are not watched: {counts}.", fix
        )
    if without_id:
        message = f"Resources that have no ID in Azure Resource Manager are not watched: {without_id}."
        yield Check("state").warning(message, f"{fix} This lists their types:", "azdrift coverage")


def _every(seconds: float) -> str:
    unit, size = next(pair for pair in (("hour", 3600), ("minute", 60), ("second", 1)) if seconds >= pair[1])
    return f"every {unit}" if seconds == size else f"every {seconds / size:.3g} {unit}s"
