"""Opens and updates pull requests on GitHub and Azure Repos."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar
from urllib.parse import urlsplit

from azdrift.model.documents import Json
from azdrift.model.errors import InputError
from azdrift.model.storage import LOOPBACK
from azdrift.receivers.answers import Reply
from azdrift.receivers.client import Client, basic_authorization
from azdrift.trust import tls_context


@dataclass(frozen=True)
class GitHubHost:
    # A description may have this many characters at most.
    room: ClassVar[int] = 65_000
    client: Client
    api: str
    owner: str
    name: str
    token: str = field(repr=False)

    def find(self, branch: str, base: str) -> int | None:
        """Returns the number of the branch's open pull request."""
        query = {"state": "open", "head": f"{self.owner}:{branch}", "base": base}
        return next((int(it["number"]) for it in self._call("GET", "", query=query).at(list)), None)

    def publish(self, number: int | None, branch: str, base: str, title: str, description: str) -> str:
        """Updates that pull request or else opens one, and returns the address of its page."""
        text = {"title": title, "body": description}
        if number:
            return self._call("PATCH", f"/{number}", text).at(str, "html_url")
        return self._call("POST", "", text | {"head": branch, "base": base}).at(str, "html_url")

    def _call(self, method: str, path: str, body: Json = None, query: Mapping[str, str] = {}) -> Reply:
        headers = {"Authorization": f"Bearer {self.token}", "Accept": "application/vnd.github+json"}
        url = f"{self.api}/repos/{self.owner}/{self.name}/pulls{path}"
        return self.client.request(method, url, body, headers=headers, query=query).checked()


@dataclass(frozen=True)
class AzureRepos:
    room: ClassVar[int] = 4000
    client: Client
    # This is the project's URL.
    project: str
    name: str
    authorization: str = field(repr=False)

    def find(self, branch: str, base: str) -> int | None:
        criteria = {"status": "active", **_refs(branch, base)}
        query = {f"searchCriteria.{name}": value for name, value in criteria.items()}
        found = self._call("GET", "", query=query).at(list, "value")
        return next((int(it["pullRequestId"]) for it in found), None)

    def publish(self, number: int | None, branch: str, base: str, title: str, description: str) -> str:
        text = {"title": title, "description": description}
        answer = (
            self._call("PATCH", f"/{number}", text)
            if number
            else self._call("POST", "", text | _refs(branch, base))
        )
        return f"{self.project}/_git/{self.name}/pullrequest/{answer.at(int, 'pullRequestId')}"

    def _call(self, method: str, path: str, body: Json = None, query: Mapping[str, str] = {}) -> Reply:
        # Without this header, a wrong token is answered with a sign-in page and a status of success.
        headers = {"Authorization": self.authorization, "X-TFS-FedAuthRedirect": "Suppress"}
        url = f"{self.project}/_apis/git/repositories/{self.name}/pullrequests{path}"
        return self.client.request(
            method, url, body, headers=headers, query={**query, "api-version": "7.1"}
        ).checked()


# The methods of both raise SendFailed.
Host = GitHubHost | AzureRepos


def host_of(remote: str, environment: Mapping[str, str]) -> Host:
    """Tells the service from a remote's URL. Raises InputError if it is neither, or if there is no token."""
    url = urlsplit(re.sub(r"^([^/:]+):(?!//)/?", r"ssh://\1/", remote))
    host, steps = url.hostname or "", url.path.strip("/").removesuffix(".git").split("/")
    origin = (
        f"{url.scheme}://{url.netloc.rpartition('@')[2]}"
        if url.scheme.startswith("http")
        else f"https://{host}"
    )
    if host in ("ssh.dev.azure.com", "vs-ssh.visualstudio.com") and len(steps) == 4:
        origin, steps = "https://dev.azure.com", [*steps[1:3], "_git", steps[3]]
    if "_git" in steps[:-1]:
        above = steps[: steps.index("_git")]
        # A repository that is named as its project can be cloned without the project's name.
        if len(above) == (host == "dev.azure.com"):
            above.append(steps[-1])
        client, project = Client("Azure Repos", tls_context(environment)), "/".join([origin, *above])
        return AzureRepos(client, _encrypted(project), steps[-1], _azure_authorization(environment))
    api = environment.get("GITHUB_API_URL") or (
        "https://api.github.com" if f".{host}".endswith(".github.com") else ""
    )
    if not api or len(steps) < 2:
        raise InputError(
            "the remote is on neither GitHub nor Azure Repos; for GitHub Enterprise, set GITHUB_API_URL"
        )
    if not (token := (environment.get("GITHUB_TOKEN") or environment.get("GH_TOKEN") or "").strip()):
        raise InputError("a pull request on GitHub needs a token in GITHUB_TOKEN or GH_TOKEN")
    return GitHubHost(
        Client("GitHub", tls_context(environment)), _encrypted(api.rstrip("/")), steps[-2], steps[-1], token
    )


def _azure_authorization(environment: Mapping[str, str]) -> str:
    if token := environment.get("AZURE_DEVOPS_EXT_PAT", "").strip():
        return basic_authorization("", token)
    if token := environment.get("SYSTEM_ACCESSTOKEN", "").strip():
        return f"Bearer {token}"
    raise InputError(
        "a pull request on Azure Repos needs a token in AZURE_DEVOPS_EXT_PAT or SYSTEM_ACCESSTOKEN"
    )


def _encrypted(url: str) -> str:
    if not url.startswith("https://") and urlsplit(url).hostname not in LOOPBACK:
        raise InputError(f"{urlsplit(url).hostname}: azdrift sends a token only over https")
    return url


def _refs(branch: str, base: str) -> dict[str, str]:
    return {"sourceRefName": f"refs/heads/{branch}", "targetRefName": f"refs/heads/{base}"}
