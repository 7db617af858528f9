"""Event Grid at its worst: it delivers until it is acknowledged, and doubles, delays and drops events."""

import base64
import itertools
import json
import threading
import time
from collections import Counter
from dataclasses import dataclass, field

import httpx

# Event Grid gives an event up for good on these.
NEVER_RETRIED = (400, 401, 403, 413)


@dataclass(eq=False)
class Parcel:
    number: int
    event: dict
    due_at: float
    by_queue: bool = False
    acknowledged: threading.Event = field(default_factory=threading.Event)


class Courier:
    def __init__(self, secret, note, queue=None):
        """With a Storage Queue, a third of the traffic's events go through that."""
        self._queue = queue
        # Where `serve` listens now.
        self.url = None
        # What really happened, rather than what was planned.
        self.counts = Counter()
        self.refused_for_good = []
        self._note, self._numbers = note, itertools.count()
        self._waiting, self._acknowledged, self._newest = [], set(), {}
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._http = httpx.Client(params={"code": secret}, timeout=30, trust_env=False)
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._thread.join()
        self._http.close()

    @property
    def is_idle(self):
        return not self._waiting

    @property
    def queued(self):
        """How many messages azdrift has yet to delete, hidden ones included."""
        return self._queue.get_queue_properties().approximate_message_count if self._queue else 0

    def send(self, event, chance, *, mishaps, losable):
        """`mishaps` is whether to leave it to chance, or the name of the one that is wanted."""
        drawn = chance.choices(["none", "dropped", "doubled", "late"], [5, 2, 2, 2])[0]
        mishap = drawn if mishaps is True else mishaps
        delay = chance.uniform(0.2, 2.0)
        if mishap == "dropped" and losable:
            self.counts["dropped"] += 1
            self._note("  its event is dropped")
            return None
        if mishap in ("doubled", "late"):
            self._note(f"  its event is {mishap}, by {delay:.1f} s")
        parcel = Parcel(next(self._numbers), event, time.monotonic() + (delay if mishap == "late" else 0))
        if self._queue and mishaps is True and parcel.number % 3 == 0:
            self._note("  its event is queued")
            parcel.by_queue = True
        with self._lock:
            self._waiting.append(parcel)
        if mishap == "doubled":
            self.again(parcel, delay)
        return parcel

    def again(self, parcel, delay=0.0):
        twin = Parcel(parcel.number, parcel.event, time.monotonic() + delay)
        with self._lock:
            self._waiting.append(twin)
        return twin

    def _run(self):
        while not self._stopped.wait(0.01):
            with self._lock:
                batch = [parcel for parcel in self._waiting if parcel.due_at <= time.monotonic()][:100]
            for parcel in [parcel for parcel in batch if parcel.by_queue]:
                self._queue.send_message(base64.b64encode(json.dumps(parcel.event).encode()).decode())
                self.counts["queued"] += 1
                self._acknowledge([parcel])
                batch.remove(parcel)
            if batch and not self._deliver(batch):
                self._stopped.wait(0.2)

    def _deliver(self, batch):
        try:
            status = self._http.post(
                f"{self.url}/events", json=[parcel.event for parcel in batch]
            ).status_code
        except httpx.TransportError:
            self.counts["unanswered"] += 1
            return False
        if status in NEVER_RETRIED:
            self.refused_for_good.append(status)
        elif status != 200:
            self.counts["refused"] += 1
            return False
        self._acknowledge(batch)
        return True

    def _acknowledge(self, batch):
        for parcel in batch:
            subject = parcel.event["subject"]
            is_double = parcel.number in self._acknowledged
            self.counts["doubled" if is_double else "acknowledged"] += 1
            self.counts["reordered"] += not is_double and parcel.number < self._newest.get(subject, 0)
            self._newest[subject] = max(parcel.number, self._newest.get(subject, 0))
            self._acknowledged.add(parcel.number)
            parcel.acknowledged.set()
        with self._lock:
            self._waiting = [parcel for parcel in self._waiting if parcel not in batch]
