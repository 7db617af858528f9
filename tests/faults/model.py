"""The estate, and the simple model of it: each resource is a few values, declared and live.

A resource has drifted where the two differ. No value is written twice, except by a revert, so each one names
the write that made it.
"""

import copy
import itertools
import threading
import time
from collections import deque
from dataclasses import dataclass, field

from tests.faults.launcher import WITNESS
from tests.support import estate
from tests.support.events import PORTAL, event
from tests.support.fleet import Fleet

WITNESSES = 100
DEPLOYER, AZURE_CLI = "dddddddd-0000-0000-0000-000000000001", "04b07795-8ddb-461a-bbee-02f9e1bf7b46"


@dataclass(frozen=True)
class Knob:
    # As a finding names it.
    path: str
    in_state: str
    in_body: str
    shape: str = "v{0}"
    # The child that holds it.
    child: str = ""
    secret: bool = False


GROUP_KNOBS = (
    Knob('tags["env"]', "/tags/env", "/tags/env"),
    Knob(
        'security_rule["https"].source_address_prefix',
        "/security_rule/0/source_address_prefix",
        "/properties/securityRules/1/properties/sourceAddressPrefix",
        "10.{1}.{2}.0/24",
    ),
)
APP_KNOBS = (
    GROUP_KNOBS[0],
    Knob(
        'app_settings["DB_PASSWORD"]',
        "/app_settings/DB_PASSWORD",
        "/properties/DB_PASSWORD",
        "CANARY-password-{0}",
        child="/config/appsettings",
        secret=True,
    ),
)


@dataclass(eq=False)
class Resource:
    address: str
    state: str
    block: dict
    bodies: list
    knobs: tuple
    declared: dict = field(default_factory=dict)
    # None while it is deleted.
    live: dict | None = None
    # All that people ever did to it: (path, value) pairs, and "deleted".
    by_hand: set = field(default_factory=set)
    last_writer: str | None = None
    # By path: the person who set its value, and each who has written the resource since.
    writers_since: dict = field(default_factory=dict)
    # As `by_hand`, of applies, and of those whose events were lost.
    applied: set = field(default_factory=set)
    applied_unheard: set = field(default_factory=set)

    @property
    def id(self):
        return self.bodies[0]["id"]

    @property
    def root(self):
        return self.id.lower()

    @property
    def drift(self):
        """None, "deleted", or {path: (declared, live)}, with None for a secret's values."""
        if self.live is None:
            return "deleted"
        return {
            knob.path: None if knob.secret else (self.declared[knob], self.live[knob])
            for knob in self.knobs
            if self.declared[knob] != self.live[knob]
        } or None


class Estate:
    def __init__(self, sandbox, container, courier, note):
        self._sandbox, self._container, self._courier, self._note = sandbox, container, courier, note
        self._numbers, self._lock = itertools.count(1), threading.RLock()
        self.resources, self.serials = {}, {}
        # People and Terraform both write these: the first through the Azure CLI, which waits for an apply,
        # and the second through the portal too, which does not.
        self.shared = [*self._groups("shared", 4, "a"), *self._groups("common", 3, "b"), self._app("a")]
        self.mixed = [*self._groups("mixed", 2, "a"), *self._groups("blended", 2, "b")]
        # The events of these can be lost.
        self.busy = [*self.shared, *self.mixed, *self._groups("busy", 1, "a"), *self._groups("idle", 1, "b")]
        # Only Terraform writes these, so any finding is a false alarm.
        self.deployed = [*self._groups("deployed", 2, "a"), *self._groups("released", 2, "b")]
        self.watched, self.unheard, self.contested = self._groups("apart", 3, "c")
        # The first is changed with no event, to show that nothing else gets a witness checked.
        self.decoy, *self.witnesses = self._groups(WITNESS, WITNESSES + 1, "d")
        self._unused = deque(self.witnesses)
        for resource in self.resources.values():
            resource.declared = {knob: self._value(knob) for knob in resource.knobs}
            self._write(resource, resource.declared)
        for state in {resource.state for resource in self.resources.values()}:
            self._save(state)

    def change(self, resource, chance, *, knob=None, mishaps=False):
        with self._lock:
            knob = knob or chance.choice(resource.knobs)
            live = (resource.live or resource.declared) | {knob: self._value(knob)}
            return self._by_hand(resource, live, f"sets {knob.path} of", chance, mishaps)

    def revert(self, resource, chance, *, mishaps=False):
        with self._lock:
            return self._by_hand(resource, resource.declared, "reverts", chance, mishaps)

    def delete(self, resource, chance):
        with self._lock:
            return self._by_hand(resource, None, "deletes", chance, True)

    def next_witness(self):
        """One that nobody else writes in this round, so no later event can stand in for a lost one."""
        with self._lock:
            self._unused.rotate(-1)
            return self._unused[-1]

    def apply(self, state, resources, chance):
        """Takes one step of an apply each time that it is advanced."""
        self._note(f"an apply locks {state}")
        self._container.lock(state)
        yield
        applied = {}
        for resource in resources:
            with self._lock:
                knob = chance.choice(resource.knobs)
                applied[resource] = resource.declared | {knob: self._value(knob)}
                self._write(resource, applied[resource])
                self._note(f"the apply sets {knob.path} of {resource.address}")
                value = knob.path, None if knob.secret else applied[resource][knob]
                resource.applied.add(value)
                mishaps = resource is not self.watched
                if not self._courier.send(_deployers(resource), chance, mishaps=mishaps, losable=True):
                    resource.applied_unheard.add(value)
            yield
        with self._lock:
            for resource, values in applied.items():
                resource.declared = values
            self._save(state)
        yield
        self._container.unlock(state)
        self._note(f"the apply unlocks {state}")

    def contest(self, chance):
        """An apply and the portal write one resource at once. Yields the parcel of each one's event."""
        resource, (slight, severe) = self.contested, GROUP_KNOBS
        self._container.lock(resource.state)
        with self._lock:
            applied, by_hand = resource.declared | {severe: self._value(severe)}, self._value(slight)
            resource.by_hand.add((slight.path, by_hand))
            self._write(resource, applied | {slight: by_hand})
            self._note(f"an apply sets {severe.path} of {resource.address}, and the portal {slight.path}")
            events = _deployers(resource), event(resource.id)
        for item in events:
            yield self._courier.send(item, chance, mishaps=False, losable=False)
        with self._lock:
            resource.declared = applied
            self._save(resource.state)
        self._container.unlock(resource.state)

    def remove_state(self, name):
        self._note(f"{name} is deleted")
        self._container.delete(name)

    def put_state(self, state, name):
        with self._lock:
            self._note(f"{state} is saved as {name}")
            self._save(state, name)

    def _by_hand(self, resource, live, verb, chance, mishaps):
        # During an apply, a revert to what the state still says is drift in the making.
        written = (live or {}).items() - (resource.live or {}).items()
        resource.by_hand |= {(knob.path, None if knob.secret else value) for knob, value in written}
        resource.by_hand |= set() if live else {"deleted"}
        self._write(resource, live)
        resource.last_writer = f"person-{next(self._numbers)}@example.com"
        resource.writers_since |= {knob.path: [] for knob, _ in written}
        for names in resource.writers_since.values():
            names.append(resource.last_writer)
        self._note(f"{resource.last_writer} {verb} {resource.address}")
        item = event(resource.id, by=resource.last_writer, kind="WriteSuccess" if live else "DeleteSuccess")
        item["data"]["claims"]["appid"] = chance.choice(
            [AZURE_CLI, AZURE_CLI if resource in self.shared else PORTAL]
        )
        item["data"]["httpRequest"] = {"url": f"https://management.example{resource.id}?sig=CANARY-signature"}
        return self._courier.send(item, chance, mishaps=mishaps, losable=resource not in self.witnesses)

    def _value(self, knob):
        number = next(self._numbers)
        return knob.shape.format(number, number // 256 % 256, number % 256)

    def _write(self, resource, live):
        # A writer's time is kept to the millisecond, and in Azure no two writes of a resource share one.
        time.sleep(0.002)
        resource.live = live and dict(live)
        if live is None:
            self._sandbox.delete(resource.id)
            return
        bodies = {body["id"]: body for body in resource.bodies}
        for knob, value in live.items():
            holder = resource.id + knob.child
            bodies[holder] = estate.with_value(bodies[holder], knob.in_body, value)
        self._sandbox.load(bodies.values())

    def _save(self, state, name=None):
        blocks = []
        for resource in self.resources.values():
            if resource.state == state:
                blocks.append(copy.deepcopy(resource.block))
                instance = blocks[-1]["instances"][0]
                for knob, value in resource.declared.items():
                    instance["attributes"] = estate.with_value(instance["attributes"], knob.in_state, value)
        self.serials[state] = self.serials.get(state, 0) + 1
        outputs = {"key": {"value": "CANARY-output", "type": "string", "sensitive": True}}
        content = {"serial": self.serials[state], "resources": blocks, "outputs": outputs}
        self._container.put(name or state, estate.state_of() | content)

    def _groups(self, name, count, state):
        groups = []
        for number in range(count):
            fleet = Fleet().add("security_group", 1, group=f"rg-{name}", first=number)
            (block,) = fleet.state["resources"]
            del block["instances"][0]["index_key"]
            groups.append(
                self._add(block | {"name": f"{name}_{number:03}"}, fleet.bodies, GROUP_KNOBS, state)
            )
        return groups

    def _app(self, state):
        block = next(item for item in estate.load("state.json")["resources"] if item["name"] == "orders")
        bodies = [body for body in estate.load("azure.json") if "/sites/func-orders" in body["id"]]
        return self._add(block, bodies, APP_KNOBS, state)

    def _add(self, block, bodies, knobs, state):
        address = f"{block['type']}.{block['name']}"
        self.resources[address] = Resource(address, f"{state}.tfstate", block, bodies, knobs)
        return self.resources[address]


def _deployers(resource):
    item = event(resource.id)
    item["data"]["claims"] = {"idtyp": "app", "appid": DEPLOYER}
    return item


def traffic(estate, chance, witness_share, witnesses):
    """Changes, reverts, deletions and applies: one step each time that it is advanced, for ever.

    Closing it ends the applies that are under way.
    """
    applies = {}
    try:
        while True:
            roll, resource = chance.random(), chance.choice(estate.busy)
            if chance.random() < witness_share and witnesses:
                witnesses -= 1
                witness = estate.next_witness()
                (estate.revert if witness.drift and roll < 0.5 else estate.change)(
                    witness, chance, mishaps=True
                )
            elif roll < 0.3:
                estate.change(resource, chance, mishaps=True)
            elif roll < 0.55:
                estate.revert(resource, chance, mishaps=True)
            elif roll < 0.6 and resource.knobs is GROUP_KNOBS:
                estate.delete(resource, chance)
            elif resource.state not in applies:
                written = [
                    chance.choice([other for other in group if other.state == resource.state])
                    for group in (estate.deployed, estate.shared, estate.mixed)
                ]
                applies[resource.state] = estate.apply(resource.state, written, chance)
                next(applies[resource.state])
            elif next(applies[resource.state], "ended"):
                del applies[resource.state]
            yield
    finally:
        for apply in applies.values():
            list(apply)
