"""Keeps a work item in Azure Boards for each finding."""

from html import escape
from typing import Annotated
from urllib.parse import quote

from azdrift.model.documents import Json, JsonObject, objects
from azdrift.model.retries import Pace
from azdrift.receivers import Filed, SendFailed, TicketState, Tracker
from azdrift.receivers.answers import Reply
from azdrift.receivers.client import Client, basic_authorization
from azdrift.receivers.message import Message, Snippet
from azdrift.receivers.setup import BaseUrl, Name, Secret, Supplies, TicketSetup, shaped
from azdrift.receivers.wording import fitted

MAX_DESCRIPTION = 200_000
_ENDED = ("Completed", "Removed")


class AzureBoardsSetup(TicketSetup):
    service = "Azure Boards"
    usual_pace = Pace(1.0, burst=20)

    # This is the URL of the organization, or of a server's collection.
    url: BaseUrl
    project: Name
    token: Secret
    # Every stock process has this type of work item.
    work_item_type: Name = "Task"
    area_path: Name | None = None
    labels: tuple[Annotated[str, shaped(r"[^,;\n]{1,400}", "must have no comma or semicolon")], ...] = (
        "azdrift",
    )

    def build(self, supplies: Supplies) -> "AzureBoards":
        return AzureBoards(supplies.client, self, supplies.token("token", self.token))


class AzureBoards(Tracker):
    def __init__(self, client: Client, setup: AzureBoardsSetup, token: str) -> None:
        # Work items are numbered across the organization.
        self.place = setup.url.lower()
        self._client, self._setup = client, setup
        self._project = f"{setup.url}/{quote(setup.project, safe='')}"
        self._headers = {
            "Authorization": basic_authorization("", token),
            "Accept": "application/json",
            "X-TFS-FedAuthRedirect": "Suppress",
        }

    def create(self, fingerprint: str, payload: JsonObject) -> Filed:
        fields = self._content(payload) | {"System.Tags": "; ".join((*self._setup.labels, fingerprint))}
        if self._setup.area_path:
            fields["System.AreaPath"] = self._setup.area_path
        answer = self._set("POST", f"${quote(self._setup.work_item_type, safe='')}", fields)
        return self._filed(answer.at(int, "id"))

    def find(self, fingerprint: str, since: float) -> list[Filed]:
        query = (
            "SELECT [System.Id] FROM WorkItems"
            f" WHERE [System.TeamProject] = @project AND [System.Tags] CONTAINS '{fingerprint}'"
        )
        items = objects(self._call("POST", "wiql", {"query": query}).checked().at(list, "workItems"))
        return [self._filed(number) for number in sorted(item["id"] for item in items)]

    def state(self, key: str) -> TicketState:
        answer = self._call("GET", f"workitems/{key}")
        if answer.status == 404:
            # It was deleted, unless we have lost the whole project.
            self._categories(self._setup.work_item_type)
            return "deleted"
        categories = self._categories(answer.checked().at(str, "fields", "System.WorkItemType"))
        return "closed" if categories.get(answer.at(str, "fields", "System.State")) in _ENDED else "open"

    def rewrite(self, key: str, fingerprint: str, payload: JsonObject) -> None:
        self._set("PATCH", key, self._content(payload))

    def comment(self, key: str, lines: list[str]) -> None:
        text = "<br>".join(map(escape, lines))
        self._call("POST", f"workItems/{key}/comments", {"text": text}, version="7.1-preview.4").checked()

    def close(self, key: str, *, duplicate: bool = False) -> None:
        self._move(key, ("Removed", "Completed") if duplicate else _ENDED)

    def reopen(self, key: str) -> None:
        self._move(key, ("Proposed", "InProgress"))

    def _move(self, key: str, wanted: tuple[str, ...]) -> None:
        # A process can name its states as it likes, and a person can change an item's type.
        item = self._call("GET", f"workitems/{key}").checked()
        categories = self._categories(item.at(str, "fields", "System.WorkItemType"))
        names = [name for category in wanted for name in categories if categories[name] == category]
        if not names:
            raise SendFailed(f"the work item's type has no state of the category {wanted[0]}", final=True)
        self._set("PATCH", key, {"System.State": names[0]})

    def _categories(self, item_type: str) -> dict[str, str]:
        answer = self._call("GET", f"workitemtypes/{quote(item_type, safe='')}/states").checked()
        return {state["name"]: state["category"] for state in objects(answer.at(list, "value"))}

    def _content(self, payload: JsonObject) -> dict[str, str]:
        title, text = fitted(payload, _render, lambda item: len(item[1]) <= MAX_DESCRIPTION)
        # A bug's form does not show the description.
        is_bug = self._setup.work_item_type.lower() == "bug"
        return {
            "System.Title": title,
            "Microsoft.VSTS.TCM.ReproSteps" if is_bug else "System.Description": text,
        }

    def _filed(self, number: int) -> Filed:
        return Filed(str(number), f"{self._project}/_workitems/edit/{number}")

    def _set(self, method: str, item: str, fields: dict[str, str]) -> Reply:
        patch = [{"op": "add", "path": f"/fields/{name}", "value": value} for name, value in fields.items()]
        answer = self._call(method, f"workitems/{item}", patch)
        return answer.checked("a field breaks a rule of the process" if answer.status == 400 else "")

    def _call(self, method: str, path: str, body: Json = None, version: str = "7.1") -> Reply:
        patch = {"Content-Type": "application/json-patch+json"} if isinstance(body, list) else {}
        url = f"{self._project}/_apis/wit/{path}"
        answer = self._client.request(
            method, url, body, headers=self._headers | patch, query={"api-version": version}
        )
        if answer.status in (203, 302):
            raise SendFailed("Azure Boards asked to sign in: the token is wrong or has expired", parks=True)
        if answer.succeeded:
            self.pause_seconds = max(self.pause_seconds, answer.retry_after)
        return answer


def _render(message: Message) -> tuple[str, str]:
    parts = []
    for section in message.sections:
        parts += [f"<h3>{section.heading}</h3>"] if section.heading else []
        for part in section.parts:
            if isinstance(part, Snippet):
                parts.append(f"<pre>{escape(part.text)}</pre>")
            else:
                label = f"<b>{part.label}:</b> " if part.label else ""
                parts.append(f"<div>{label}{escape(part.text)}</div>")
    parts += [f'<div><a href="{escape(url)}">{label}</a></div>' for label, url in message.links]
    return message.title, "".join(parts)
