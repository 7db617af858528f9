"""Reads states from the workspaces of HCP Terraform and Terraform Enterprise."""

import fnmatch
import re
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote, urlsplit

from azdrift.model.documents import Json, JsonObject, exactly, member, objects
from azdrift.model.errors import InputError
from azdrift.model.storage import StoreFailed, origin_of, refused_url
from azdrift.terraform.backends.hcp_client import Hcp
from azdrift.terraform.backends.stores import FEW, FoundState, Lock, Sight, StateListing, apply_lock, moment

MAX_PAGES = 200

_PATH = re.compile(r"/(?:app|api/v2/organizations)/([\w-]+)(?:/workspaces(?:/([\w.*?\[\]!-]+)(?:/.*)?)?)?/?")
# A run locks its workspace from its plan on, and may wait days for someone to confirm it.
_BEFORE_APPLY = ("pending", "fetching", "pre_plan", "plan", "cost_estimat", "policy", "post_plan", "assess")


def is_workspace_url(url: str) -> bool:
    match = re.match(r"[^/]+//([^/?#]*)/(app|api/v2)/", url)
    return match is not None and ".blob." not in match[1].lower() and "sig=" not in url


@dataclass(frozen=True)
class Workspace:
    hcp: Hcp
    origin: str
    organization: str
    workspace: str
    is_remote = True
    shows_locks = True

    @classmethod
    def locate(cls, url: str, hcp: Hcp) -> "Workspace":
        """Parses the URL of any page of a workspace. A URL that names no workspace stands for them all."""
        origin = origin_of(url)
        match = _PATH.fullmatch(unquote(urlsplit(url).path))
        if match is None:
            raise refused_url(url, "must go on with app/ORGANIZATION/workspaces/NAME")
        return cls(hcp, origin, match[1], match[2] or "*")

    @property
    def key(self) -> str:
        return f"{self.origin}/app/{self.organization}/workspaces/{self.workspace}"

    @property
    def name(self) -> str:
        return self.key

    def look(self, listed: JsonObject | None = None) -> Sight:
        try:
            workspace = listed or self._itself()
            lock = self._lock(workspace)
            if exactly(workspace, "attributes", "permissions", "can-read-state-versions") is False:
                raise StoreFailed(f"{self.name}: the token may not read its state versions")
            related = exactly(workspace, "relationships", "current-state-version")
            version = member(related, "data") or self._current_version(workspace)
        except InputError as problem:
            return Sight.failed(problem)
        if version is None:
            return Sight(size=0, lock=lock)
        return Sight((member(version, "id"), exactly(version, "attributes", "serial")), lock=lock)

    def read(self) -> bytes:
        version = self._current_version(self._itself())
        if version is None:
            raise StoreFailed(f"{self.name}: has no state, or the token may not read it")
        url = exactly(version, "attributes", "hosted-state-download-url")
        if not url or not isinstance(url, str):
            if exactly(version, "attributes", "encrypted-state-download-url"):
                raise InputError(f"{self.name}: is encrypted with your own key; use `terraform state pull`")
            raise StoreFailed(f"{self.name}: its state cannot be downloaded yet", transient=True)
        return self.hcp.download(self.origin, url, self.name)

    def start(self, length: int) -> bytes:
        return self.read()[:length]

    def _data(self, *steps: Json) -> JsonObject:
        path = "".join(f"/{quote(str(step), safe='')}" for step in steps)
        data: JsonObject = self.hcp.api(self.origin, path, self.name, dict)["data"]
        return data

    def _itself(self) -> JsonObject:
        return self._data("organizations", self.organization, "workspaces", self.workspace)

    def _current_version(self, workspace: JsonObject) -> JsonObject | None:
        return self._if_readable((404,), "workspaces", workspace.get("id"), "current-state-version")

    def _if_readable(self, refusals: tuple[int, ...], *steps: Json) -> JsonObject | None:
        try:
            return self._data(*steps)
        except StoreFailed as failure:
            if failure.status in refusals:
                return None
            raise

    def _lock(self, workspace: JsonObject) -> Lock | None:
        if not exactly(workspace, "attributes", "locked"):
            return None
        holder = exactly(workspace, "relationships", "locked-by", "data")
        if member(holder, "type") != "runs":
            # With local execution, the command line locks in its user's name.
            return apply_lock(str(exactly(workspace, "attributes", "locked-reason") or ""))
        run = member(self._if_readable((403, 404), "runs", member(holder, "id")), "attributes")
        status = str(member(run, "status"))
        if status.startswith(_BEFORE_APPLY) or status == "queuing" or member(run, "refresh-only") is True:
            return None
        return Lock(moment(exactly(run, "status-timestamps", "applying-at")))


class Organization:
    """Collects the workspaces that are wanted from one organization, so that one listing serves all."""

    is_remote = True

    def __init__(self, first: Workspace) -> None:
        self._all = replace(first, workspace="")
        self._named: dict[str, None] = {}
        self._patterns: dict[str, None] = {}

    def add(self, workspace: str) -> None:
        (self._patterns if re.search(r"[*?[]", workspace) else self._named)[workspace] = None

    @property
    def name(self) -> str:
        return self._all.key + ",".join(self._patterns or self._named)

    def covers(self, key: str) -> bool:
        name = key.removeprefix(self._all.key)
        return name != key and (name in self._named or self._matches(name))

    def list_states(self) -> StateListing:
        listed: dict[str, JsonObject] = {}
        problem, failed = None, None
        if self._patterns or len(self._named) > FEW:
            try:
                listed = self._workspaces()
            except InputError as error:
                problem, failed = error, Sight(str(error), problem=error)
        found = []
        for name in dict.fromkeys([*self._named, *filter(self._matches, listed)]):
            store = replace(self._all, workspace=name)
            found.append(FoundState(store, failed or store.look(listed.get(name)), name not in self._named))
        return StateListing(found, problem if self._patterns else None)

    def _matches(self, name: str) -> bool:
        return any(fnmatch.fnmatchcase(name, pattern) for pattern in self._patterns)

    def _workspaces(self) -> dict[str, JsonObject]:
        listed: dict[str, JsonObject] = {}
        for number in range(1, MAX_PAGES + 1):
            # We count the pages ourselves, so a link cannot lead anywhere else.
            query = f"page%5Bsize%5D=100&page%5Bnumber%5D={number}"
            path = f"/organizations/{self._all.organization}/workspaces?{query}"
            page = self._all.hcp.api(self._all.origin, path, self.name, list)
            for workspace in objects(page["data"]):
                if re.fullmatch(r"[\w.-]+", name := str(exactly(workspace, "attributes", "name") or "")):
                    listed[name] = workspace
            if not (exactly(page, "meta", "pagination", "next-page") or exactly(page, "links", "next")):
                return listed
        raise StoreFailed(f"{self.name}: the list went on for more than {MAX_PAGES} pages")
