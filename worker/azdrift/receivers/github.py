"""Keeps a GitHub issue for each finding."""

import re
import time
from collections.abc import Mapping
from typing import Annotated

from azdrift.model.documents import Json, JsonObject, objects
from azdrift.model.retries import Pace
from azdrift.model.times import timestamp
from azdrift.model.wording import backticks
from azdrift.receivers import Filed, SendFailed, TicketState, Tracker
from azdrift.receivers.answers import Reply
from azdrift.receivers.client import Client
from azdrift.receivers.message import Line, Message, Snippet, cut, link
from azdrift.receivers.setup import BaseUrl, Secret, Supplies, TicketSetup, shaped
from azdrift.receivers.wording import fitted

MAX_TITLE, MAX_BODY = 256, 65_000
_PAGE, _MAX_PAGES = 100, 10
_CLOCK_SKEW_SECONDS = 600
# In these words GitHub finds no mention, reference, link, emoji or markup.
_PROSE = re.compile(r"(?!.*GH-\d)[A-Za-z](?:[A-Za-z0-9 ,;'()-]|[.:](?= |$))*", re.IGNORECASE)


class GitHubSetup(TicketSetup):
    service = "GitHub"
    # GitHub allows 80 writes a minute and 500 an hour, a second apart.
    usual_pace = Pace(8.5, burst=60, gap=1.0)

    repository: Annotated[str, shaped(r"[\w-]+/(?!\.+$)[\w.-]+", 'must be written as "owner/name"')]
    token: Secret
    labels: tuple[
        Annotated[str, shaped(r"[^,\n]{1,50}", "must be 1 to 50 characters, with no comma")], ...
    ] = ("azdrift",)
    url: BaseUrl = "https://api.github.com"

    def build(self, supplies: Supplies) -> "GitHub":
        return GitHub(supplies.client, self, supplies.token("token", self.token))


class GitHub(Tracker):
    def __init__(self, client: Client, setup: GitHubSetup, token: str) -> None:
        self.place = f"{setup.url}/repos/{setup.repository}".lower()
        self._client, self._labels, self._gap = client, list(setup.labels), setup.pace.gap
        self._issues = f"{setup.url}/repos/{setup.repository}/issues"
        self._headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        self._next_write = 0.0

    def create(self, fingerprint: str, payload: JsonObject) -> Filed:
        answer = self._call("POST", "", _issue(fingerprint, payload) | {"labels": self._labels}).checked()
        return Filed(str(answer.at(int, "number")), link(answer.json().get("html_url")))

    def find(self, fingerprint: str, since: float) -> list[Filed]:
        # The search lags, and labels are dropped unseen when the token may not set them. The list is exact.
        start = timestamp(since - _CLOCK_SKEW_SECONDS)[:19] + "Z"
        query = {"state": "all", "since": start, "per_page": str(_PAGE)}
        found: dict[int, str | None] = {}
        for page in range(1, _MAX_PAGES + 1):
            issues = objects(self._call("GET", "", query=query | {"page": str(page)}).checked().at(list))
            for issue in issues:
                if "pull_request" not in issue and (issue.get("body") or "").startswith(_mark(fingerprint)):
                    found[issue["number"]] = link(issue.get("html_url"))
            if len(issues) < _PAGE or issues[-1]["created_at"] < start:
                break
        return [Filed(str(number), url) for number, url in sorted(found.items())]

    def state(self, key: str) -> TicketState:
        answer = self._call("GET", f"/{key}")
        if answer.status in (301, 404, 410):
            # It was transferred or deleted, unless we have lost the whole repository.
            self._call("GET", "", query={"per_page": "1"}).checked()
            return "deleted"
        return "open" if answer.checked().at(str, "state") == "open" else "closed"

    def rewrite(self, key: str, fingerprint: str, payload: JsonObject) -> None:
        self._call("PATCH", f"/{key}", _issue(fingerprint, payload)).checked()

    def comment(self, key: str, lines: list[str]) -> None:
        answer = self._call("POST", f"/{key}/comments", {"body": "\n\n".join(map(_text, lines))})
        # A person who locked the issue wants no comments; that is no fault of the token.
        if not (answer.status == 403 and b"locked" in answer.body):
            answer.checked()

    def close(self, key: str, *, duplicate: bool = False) -> None:
        reason = "not_planned" if duplicate else "completed"
        self._call("PATCH", f"/{key}", {"state": "closed", "state_reason": reason}).checked()

    def reopen(self, key: str) -> None:
        self._call("PATCH", f"/{key}", {"state": "open"}).checked()

    def _call(
        self, method: str, path: str, body: Json = None, query: Mapping[str, str] | None = None
    ) -> Reply:
        if method != "GET":
            # The outbox spaces notices; this spaces the writes of one.
            time.sleep(max(0.0, self._next_write - time.monotonic()))
        answer = self._client.request(method, self._issues + path, body, headers=self._headers, query=query)
        if method != "GET":
            self._next_write = time.monotonic() + self._gap
        if answer.status in (403, 429) and (wait := _throttled_for(answer)):
            raise SendFailed(f"GitHub answered {answer.status}: a rate limit is used up", retry_after=wait)
        return answer


def _throttled_for(answer: Reply) -> float:
    if answer.retry_after:
        return answer.retry_after
    reset = answer.headers.get("x-ratelimit-reset", "")
    if answer.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return min(max(float(reset) - time.time(), 1.0), 3600.0)
    return 60.0 if answer.status == 429 or b"rate limit" in answer.body.lower() else 0.0


def _mark(fingerprint: str) -> str:
    return f"<!-- {fingerprint} -->"


def _issue(fingerprint: str, payload: JsonObject) -> JsonObject:
    def render(message: Message) -> JsonObject:
        parts = [_mark(fingerprint)]
        for section in message.sections:
            parts += [f"### {section.heading}"] if section.heading else []
            for part in section.paragraphs():
                parts.append(_fenced(part) if isinstance(part, Snippet) else "\n".join(map(_item, part)))
        parts.append(" · ".join(f"[{label}]({url})" for label, url in message.links))
        # A title has no code span that is sure to hold.
        title = re.sub(r"[@#]", "\\g<0>\N{ZERO WIDTH SPACE}", message.title).replace("`", "'")
        return {"title": cut(title, MAX_TITLE), "body": "\n\n".join(filter(None, parts))}

    return fitted(payload, render, lambda issue: len(issue["body"].encode()) <= MAX_BODY)


def _item(line: Line) -> str:
    return f"- **{line.label}:** {_text(line.text)}" if line.label else f"- {_text(line.text)}"


def _text(text: str) -> str:
    if _PROSE.fullmatch(text):
        return text
    ticks = backticks(text)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _fenced(code: Snippet) -> str:
    ticks = backticks(code.text, at_least=3)
    return f"{ticks}{code.language}\n{code.text}\n{ticks}"
