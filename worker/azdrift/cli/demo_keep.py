"""`azdrift demo --keep` makes varied drift in the sandbox, and leaves the watcher up to show it."""

import json
import queue
import time
from collections.abc import Callable
from contextlib import suppress

from azdrift.cli.demo_stage import STOPPED, Stage, stage
from azdrift.cli.demo_story import SAM
from azdrift.cli.output import print_lines, say, styled
from azdrift.cli.remote.client import Api
from azdrift.model.documents import JsonObject
from azdrift.model.errors import InputError
from azdrift.sandbox import Caller, demo_estate
from azdrift.sandbox import demo_teams as teams

_ALEX = Caller()
_ON_CALL = Caller("on-call@example.com", client_id="1950a258-227b-4e31-a9cf-717495945fc2")
_SCALER = Caller("scaler@example.com", client_id=SAM.client_id)
_SCOPES = [f"{teams.SUBSCRIPTION}/resourceGroups/rg-{teams.DEBUG.area}"]
_SETTINGS = f"""
unmanaged_scopes = {json.dumps(_SCOPES)}

[receivers.team-chat]
type = "webhook"
url = {{ env = "DEMO_RECEIVER" }}

[[expected]]
actor = "{_SCALER.name}"
seconds = 14400
""" + "".join(
    f'\n[[states]]\nkey = "{area}.tfstate"\nowner = "{owner}"\n' for area, owner in teams.OWNERS.items()
)


def keep() -> None:
    starting = "Starting azdrift serve beside a local stand-in for Azure, and changing things there..."
    print_lines([styled(starting, "dim")])
    states = teams.states() | {"shop.tfstate": demo_estate.state()}
    bodies = [demo_estate.scale_set(), *teams.bodies()]
    with suppress(KeyboardInterrupt), stage(states, bodies, _SETTINGS) as ready:
        token = (ready.folder / ".azdrift" / "api-token").read_text().strip()
        found = _Drift(ready, Api(ready.url, token)).make()
        say(f"The watcher has {found} open findings.", "")
        print_lines([styled(f"  Page:  {ready.url}/", "bold"), styled(f"  Token: {token}", "bold")])
        say("", "Ctrl-C stops it, and removes all that it made.")
        happening: JsonObject = {}
        while STOPPED not in happening:
            # With no timeout, Windows would not notice Ctrl-C.
            with suppress(queue.Empty):
                happening = ready.happenings.get(timeout=1)
        raise InputError(f"{STOPPED}: {happening[STOPPED]}")


class _Drift:
    def __init__(self, ready: Stage, api: Api) -> None:
        self._ready, self._api, self._sandbox = ready, api, ready.sandbox

    def make(self) -> int:
        """Changes resources as several people, waits for the findings, and returns how many are open."""
        self._wait("the first sweep", self._is_idle)
        self._sandbox.put(teams.DEBUG.body(), SAM)
        self._sandbox.put(demo_estate.scale_set(script="other.ps1"))
        self._sandbox.delete(teams.VPN.id, SAM)
        self._edit(teams.BASTION, _ON_CALL, securityRules=[teams.open_port("ssh-temp", 22)])
        self._edit(teams.INGEST, SAM, securityRules=[teams.open_port("postgres", 5432)])
        self._edit(teams.RECEIPTS, _ALEX, allowBlobPublicAccess=True, minimumTlsVersion="TLS1_0")
        self._edit(teams.LAKE, SAM, accessTier="Cool")
        self._edit(teams.EGRESS, _ON_CALL, provisioningState="Failed")
        self._edit(teams.GATEWAY, _ALEX, idleTimeoutInMinutes=30)
        self._sandbox.put(teams.CHECKOUT.body() | {"sku": {"name": "P2v3", "capacity": 2}}, _SCALER)
        for resource in (teams.CALLBACKS, teams.REPORTS):
            self._sandbox.put(resource.body() | {"tags": {"env": "prod", "cost-center": "4410"}})

        for resource in (teams.INGEST, teams.GATEWAY):
            self._finding(resource.id)
            self._sandbox.put(resource.body(), _ON_CALL)
        reason = "Cool storage is agreed; the code follows in the next release."
        self._api.post("findings/{}/acceptance", self._finding(teams.LAKE.id)["id"], body={"reason": reason})
        matcher = {"finding": self._finding(teams.REPORTS.id)["id"]}
        self._api.post(
            "silences",
            body={"matcher": matcher, "reason": "Finance is retagging this week.", "seconds": 3 * 86400},
        )

        for resource in (teams.INGEST, teams.GATEWAY):
            self._finding(resource.id, "resolved")
        others = (teams.VPN, teams.BASTION, teams.RECEIPTS, teams.EGRESS, teams.CHECKOUT, teams.CALLBACKS)
        for resource_id in (demo_estate.SCALE_SET, teams.DEBUG.id, *(resource.id for resource in others)):
            self._finding(resource_id)
        return int(self._api.get("summary")["open"])

    def _edit(self, resource: teams.Resource, caller: Caller, **properties: object) -> None:
        body = resource.body()
        self._sandbox.put(body | {"properties": body["properties"] | properties}, caller)

    def _is_idle(self) -> JsonObject | None:
        health = self._api.get("health")
        return health if health["last_check_at"] and not health["backlog"]["roots"] else None

    def _finding(self, resource_id: str, status: str = "open") -> JsonObject:
        def found() -> JsonObject | None:
            return next(iter(self._api.get("findings", status=status, search=resource_id)["findings"]), None)

        return self._wait(f"a finding on {resource_id.rpartition('/')[2]} was {status}", found)

    def _wait(self, what: str, outcome: Callable[[], JsonObject | None]) -> JsonObject:
        while not (result := outcome()):
            if time.monotonic() > self._ready.deadline:
                raise InputError(f"the demo ran out of time before {what}")
            time.sleep(0.1)
        return result
