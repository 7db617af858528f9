"""Keeps an issue in Jira Cloud for each finding, through REST API v3."""

import json
import re
from typing import Annotated

from azdrift.model.documents import Json, JsonObject, member, objects
from azdrift.model.retries import Pace
from azdrift.receivers import Filed, SendFailed, TicketState, Tracker
from azdrift.receivers.answers import Reply
from azdrift.receivers.client import Client, basic_authorization
from azdrift.receivers.message import Message, Snippet
from azdrift.receivers.setup import BaseUrl, Name, Secret, Supplies, TicketSetup, shaped
from azdrift.receivers.wording import fitted

# Jira's limit is 32,767 characters, counted on the document's JSON.
MAX_DESCRIPTION = 30_000
_DONE = re.compile(r"done|fixed|resolved|closed", re.IGNORECASE)
_DUPLICATE = re.compile(r"duplicate", re.IGNORECASE)


class JiraSetup(TicketSetup):
    service = "Jira"
    usual_pace = Pace(0.5, burst=10)

    url: BaseUrl
    project: Annotated[str, shaped(r"[A-Z][A-Z0-9_]+", 'must be the key of a project, such as "OPS"')]
    email: Annotated[str, shaped(r"[^\s:@]+@[^\s:@]+", "must be the e-mail address of the token's account")]
    token: Secret
    issue_type: Name = "Task"
    labels: tuple[Annotated[str, shaped(r"\S{1,255}", "must have no space")], ...] = ("azdrift",)

    def build(self, supplies: Supplies) -> "Jira":
        return Jira(supplies.client, self, supplies.token("token", self.token))


class Jira(Tracker):
    lag_seconds = 180.0

    def __init__(self, client: Client, setup: JiraSetup, token: str) -> None:
        # An issue's key names its project, so the site alone is the place.
        self.place = setup.url.lower()
        self._client, self._setup = client, setup
        self._headers = {
            "Authorization": basic_authorization(setup.email, token),
            "Accept": "application/json",
        }

    def create(self, fingerprint: str, payload: JsonObject) -> Filed:
        fields = _content(payload) | {
            "project": {"key": self._setup.project},
            "issuetype": {"name": self._setup.issue_type},
            "labels": [*self._setup.labels, fingerprint],
        }
        answer = self._call("POST", "issue", {"fields": fields})
        if answer.status == 400:
            # Jira takes a caller with a bad token for a stranger, to whom the project is not valid.
            self._require_project()
        return self._filed(_checked(answer).at(str, "key"))

    def find(self, fingerprint: str, since: float) -> list[Filed]:
        jql = f'project = "{self._setup.project}" AND labels = "{fingerprint}" ORDER BY created ASC'
        answer = self._call("POST", "search/jql", {"jql": jql, "fields": ["key", "labels"], "maxResults": 50})
        issues = objects(answer.at(list, "issues")) if answer.succeeded else []
        if not issues and answer.status in (200, 400):
            # A stranger's search finds nothing too.
            self._require_project()
        _checked(answer)
        return [self._filed(issue["key"]) for issue in issues]

    def state(self, key: str) -> TicketState:
        answer = self._call("GET", f"issue/{key}?fields=status")
        if answer.status == 404:
            self._require_project()
            return "deleted"
        category = _checked(answer).at(str, "fields", "status", "statusCategory", "key")
        return "closed" if category == "done" else "open"

    def rewrite(self, key: str, fingerprint: str, payload: JsonObject) -> None:
        _checked(self._call("PUT", f"issue/{key}", {"fields": _content(payload)}))

    def comment(self, key: str, lines: list[str]) -> None:
        body = _document([_node("paragraph", _text(line)) for line in lines])
        _checked(self._call("POST", f"issue/{key}/comment", {"body": body}))

    def close(self, key: str, *, duplicate: bool = False) -> None:
        self._move(key, ("done",), (_DUPLICATE, _DONE) if duplicate else (_DONE,))

    def reopen(self, key: str) -> None:
        self._move(key, ("new", "indeterminate"), ())

    def _move(self, key: str, categories: tuple[str, ...], preferred: tuple[re.Pattern[str], ...]) -> None:
        """Chooses a transition by where it leads, since workflows differ. "Won't do" counts as done."""
        path = f"issue/{key}/transitions"

        def rank(named: JsonObject) -> list[bool]:
            return [not pattern.fullmatch(named.get("name", "")) for pattern in preferred]

        answer = _checked(self._call("GET", f"{path}?expand=transitions.fields"))
        offered = sorted(objects(answer.at(list, "transitions")), key=lambda move: rank(move["to"]))
        for move in (m for c in categories for m in offered if m["to"]["statusCategory"]["key"] == c):
            fields = move.get("fields") or {}
            lacking = {
                name for name, f in fields.items() if f.get("required") and not f.get("hasDefaultValue")
            }
            body: JsonObject = {"transition": {"id": move["id"]}}
            resolutions = objects(fields.get("resolution", {}).get("allowedValues"))
            if resolutions and preferred:
                body["fields"] = {"resolution": {"id": min(resolutions, key=rank)["id"]}}
            if lacking - body.get("fields", {}).keys():
                continue
            answer = self._call("POST", path, body)
            if answer.status == 400 and not member(answer.json(), "errors"):
                raise SendFailed("Jira answered 400: the issue moved on meanwhile")
            _checked(answer)
            return
        goal = "closes" if preferred else "reopens"
        raise SendFailed(
            f"Jira offers no transition that {goal} the issue with no further fields", final=True
        )

    def _require_project(self) -> None:
        self._call("GET", f"project/{self._setup.project}").checked()

    def _filed(self, key: str) -> Filed:
        # The gateway for scoped tokens serves no pages.
        return Filed(key, None if "/ex/jira/" in self._setup.url else f"{self._setup.url}/browse/{key}")

    def _call(self, method: str, path: str, body: Json = None) -> Reply:
        return self._client.request(
            method, f"{self._setup.url}/rest/api/3/{path}", body, headers=self._headers
        )


def _checked(answer: Reply) -> Reply:
    errors = member(answer.json(), "errors") if answer.status == 400 else None
    names = [name for name in errors if re.fullmatch(r"\w{1,40}", name)] if isinstance(errors, dict) else []
    return answer.checked(f"it needs or refuses the fields {', '.join(names[:10])}" if names else "")


def _content(payload: JsonObject) -> JsonObject:
    return fitted(payload, _render, lambda fields: len(json.dumps(fields["description"])) <= MAX_DESCRIPTION)


def _render(message: Message) -> JsonObject:
    nodes = []
    for section in message.sections:
        if section.heading:
            nodes.append(_node("heading", _text(section.heading)) | {"attrs": {"level": 3}})
        for part in section.parts:
            if isinstance(part, Snippet):
                nodes.append(_node("codeBlock", _text(part.text)))
            else:
                label = [_text(f"{part.label}: ", {"type": "strong"})] if part.label else []
                nodes.append(_node("paragraph", *label, _text(part.text)))
    for name, url in message.links:
        nodes.append(_node("paragraph", _text(name, {"type": "link", "attrs": {"href": url}})))
    return {"summary": message.title, "description": _document(nodes)}


def _document(nodes: list[JsonObject]) -> JsonObject:
    return _node("doc", *nodes) | {"version": 1}


def _node(kind: str, *content: JsonObject) -> JsonObject:
    return {"type": kind, "content": list(content)}


def _text(text: str, *marks: JsonObject) -> JsonObject:
    return {"type": "text", "text": text, **({"marks": list(marks)} if marks else {})}
