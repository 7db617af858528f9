"""A client for a running sandbox that reads and writes as a named user of the Azure portal."""

import os
import re

import requests

from azdrift.sandbox.callers import Caller, make_token
from azdrift.sandbox.messages import JsonBody
from azdrift.sandbox.paths import ArmPath
from azdrift.sandbox.services import quirks_of
from azdrift.sandbox.trees import dig

_TIMEOUT_SECONDS = 60


class PortalError(Exception):
    """The sandbox cannot be reached, or refused a request."""


class Portal:
    def __init__(self, user: str) -> None:
        """Finds the sandbox by the variables that it printed. Any other host is refused, not contacted."""
        self._host = os.environ.get("ARM_METADATA_HOSTNAME", "")
        self._ca_file = os.environ.get("REQUESTS_CA_BUNDLE", "")
        if not (re.fullmatch(r"localhost:\d+", self._host) and self._ca_file):
            raise PortalError("first set the variables that `azdrift sandbox` printed, in this shell")
        self._token = make_token(Caller(user).claims())

    def find(self, resource: str) -> ArmPath:
        """Resolves an ID, or the name of a resource or group that may be followed by `/CHILDREN/NAME`."""
        path = ArmPath.parse(resource)
        if not resource.startswith("/"):
            name, _, below = resource.partition("/")
            path = self._named(name) / below
        if not path.is_id or path.is_above_groups:
            raise PortalError(f"{resource} is not a resource; name a child as PARENT/CHILDREN/NAME")
        return path

    def read(self, path: ArmPath) -> JsonBody:
        if path.name.lower() in quirks_of(path).listed_by_post:
            return self._call("POST", f"{path}/list")
        return self._call("GET", str(path))

    def write(self, path: ArmPath, body: JsonBody) -> None:
        self._call("PUT", str(path), body)

    def delete(self, path: ArmPath) -> None:
        self._call("DELETE", str(path))

    def _named(self, name: str) -> ArmPath:
        everything = [
            ArmPath.parse(body["id"])
            for subscription in self._list("/subscriptions")
            for kind in ("resourceGroups", "resources")
            for body in self._list(f"{subscription['id']}/{kind}")
        ]
        found = [path for path in everything if path.name.lower() == name.lower()]
        if len(found) > 1:
            raise PortalError(f"{name} is ambiguous; give one of these IDs: {', '.join(map(str, found))}")
        if not found:
            names = ", ".join(sorted({path.name for path in everything})[:30]) or "nothing yet"
            raise PortalError(f"the sandbox has no resource named {name!r}; it has {names}")
        return found[0]

    def _list(self, path: str) -> list[JsonBody]:
        page = self._call("GET", path)
        rest = page.get("nextLink", "").removeprefix(f"https://{self._host}")
        return [*page["value"], *(self._list(rest) if rest else [])]

    def _call(self, method: str, path: str, body: JsonBody | None = None) -> JsonBody:
        try:
            with requests.Session() as session:
                session.trust_env = False  # A proxy could not reach loopback.
                response = session.request(
                    method,
                    f"https://{self._host}{path}",
                    json=body,
                    headers={"Authorization": f"Bearer {self._token}"},
                    verify=self._ca_file,
                    timeout=_TIMEOUT_SECONDS,
                )
            answer: JsonBody = response.json() if response.content else {}
        except OSError:
            raise PortalError(
                f"no sandbox answers at {self._host}; start one, and set the variables that it prints"
            ) from None
        if not response.ok:
            raise PortalError(f"the sandbox answered {response.status_code}: {dig(answer, 'error.message')}")
        return answer
