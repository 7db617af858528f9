"""Mocks of the services that keep tickets. Act as a person by setting an item's `open` or `deleted`."""

import base64
import json
import re
import time
from dataclasses import dataclass, field

from azdrift.model.times import timestamp
from tests.support.services import TOKEN, Refusal, Service, length


@dataclass
class Item:
    number: int
    at: float
    labels: list
    title: str = ""
    body: object = ""
    open: bool = True
    deleted: bool = False
    comments: list = field(default_factory=list)


class Tracker(Service):
    # The seconds before a new item can be found.
    lag = 0.0

    def __init__(self, clock=time.time):
        super().__init__(clock)
        self.items = []

    @property
    def table(self):
        return {"url": self.url, "token": {"env": self.variable}, **self.settings}

    def secret(self):
        return TOKEN

    def new(self, labels, title, body):
        self.items.append(Item(len(self.items) + 1, self.clock(), labels))
        return self.write(self.items[-1], title, body)

    def write(self, item, title, body):
        item.title, item.body = title, body
        self.messages.append({"title": title, "body": body})
        return item

    def item(self, number, gone=404):
        if self.items[int(number) - 1].deleted:
            raise Refusal(gone, {}, {})
        return self.items[int(number) - 1]

    def findable(self):
        return [item for item in self.items if not item.deleted and item.at + self.lag <= self.clock()]

    def signed_in_as(self, request, user):
        return (
            request.headers["Authorization"]
            == "Basic " + base64.b64encode(f"{user}:{TOKEN}".encode()).decode()
        )


class GitHub(Tracker):
    limits = ((80, 60), (500, 3600))
    settings = {"type": "github", "repository": "acme/infra"}  # noqa: RUF012

    def handle(self, request):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {"message": "Bad credentials"}
        route = re.fullmatch(r"(\w+) /repos/acme/infra/issues(?:/(\d+))?(/comments)?", request.line)
        if not route:
            return 404, {"message": "Not Found"}
        (method, number, comments), sent = route.groups(), request.json or {}
        self.require(
            len(sent.get("body", "")) <= 65536 and len(sent.get("title", "")) <= 256, "too long", 422
        )
        if not number and method == "GET":
            size, page = int(request.query["per_page"]), int(request.query.get("page", 1))
            return 200, [self._shown(item) for item in self.findable()[::-1][(page - 1) * size : page * size]]
        if not number:
            self.conforms(sent, "github-issue-create", 422)
            return 201, self._shown(self.new(sent["labels"], sent["title"], sent["body"]))
        item = self.item(number, gone=410)
        if comments:
            self.conforms(sent, "github-issue-comment", 422)
            item.comments.append(sent["body"])
            return 201, {}
        if method == "PATCH":
            self.conforms(sent, "github-issue-update", 422)
            item.open = sent["state"] == "open" if "state" in sent else item.open
            if "body" in sent:
                self.write(item, sent["title"], sent["body"])
        return 200, self._shown(item)

    def _shown(self, item):
        return {
            "number": item.number,
            "html_url": f"{self.url}/acme/infra/issues/{item.number}",
            "state": "open" if item.open else "closed",
            "body": item.body,
            "created_at": timestamp(item.at)[:19] + "Z",
        }


class AzureBoards(Tracker):
    settings = {"type": "azure_boards", "project": "Shop Ops"}  # noqa: RUF012
    states = (("Fresh", "Proposed"), ("Doing", "InProgress"), ("Shipped", "Completed"))

    def handle(self, request):
        if not self.signed_in_as(request, ""):
            return 203, "<html>Sign in</html>"
        line, sent = request.line.replace("/Shop Ops/_apis/wit/", ""), request.json
        self.require(request.query.get("api-version", "").startswith("7.1"), "no api-version")
        if line == "GET workitemtypes/Task/states":
            return 200, {"value": [{"name": name, "category": kind} for name, kind in self.states]}
        if line == "POST wiql":
            tag = re.search(r"\[System.Tags\] CONTAINS '([\w-]+)'$", sent["query"])[1]
            return 200, {"workItems": [{"id": it.number} for it in self.findable() if tag in it.labels]}
        if route := re.fullmatch(r"POST workItems/(\d+)/comments", line):
            self.item(route[1]).comments.append(sent["text"])
            return 200, {}
        if sent:
            self.require(request.headers["Content-Type"] == "application/json-patch+json", "not a patch", 415)
            self.conforms(sent, "azure-devops-json-patch")
        fields = {step["path"].removeprefix("/fields/System."): step["value"] for step in sent or ()}
        self.require(length(fields.get("Title", "")) <= 255, "title too long")
        self.require(len(fields.get("Description", "")) <= 1_000_000, "description too long")
        if line == "POST workitems/$Task":
            item = self.new(fields["Tags"].split("; "), fields["Title"], fields["Description"])
        elif route := re.fullmatch(r"(?:GET|PATCH) workitems/(\d+)", line):
            item = self.item(route[1])
            if "State" in fields:
                self.require(fields["State"] in dict(self.states), "no such state")
                item.open = fields["State"] != "Shipped"
            if "Title" in fields:
                self.write(item, fields["Title"], fields["Description"])
        else:
            return 404, {}
        shown = {"System.State": "Fresh" if item.open else "Shipped", "System.WorkItemType": "Task"}
        return 200, {"id": item.number, "fields": shown}


class Jira(Tracker):
    lag = 60.0
    settings = {"type": "jira", "project": "OPS", "email": "bot@example.com"}  # noqa: RUF012

    def handle(self, request):
        line, sent = request.line.replace("/rest/api/3/", ""), request.json
        if not self.signed_in_as(request, "bot@example.com"):
            # A bad token makes a stranger, who sees nothing.
            refusals = {
                "POST issue": (400, {"errors": {"project": "no"}}),
                "POST search/jql": (200, {"issues": []}),
            }
            return refusals.get(line, (404, {}))
        if line == "GET project/OPS":
            return 200, {"key": "OPS"}
        if line == "POST search/jql":
            label = re.search(r'labels = "([\w-]+)"', sent["jql"])[1]
            return 200, {
                "issues": [{"key": f"OPS-{it.number}"} for it in self.findable() if label in it.labels]
            }
        if line == "POST issue":
            return 201, {"key": f"OPS-{self.new(sent['fields']['labels'], *self._content(sent)).number}"}
        route = re.fullmatch(r"(\w+) issue/OPS-(\d+)(.*)", line)
        item, action = self.item(route[2]), route[1] + route[3]
        if action == "GET":
            return 200, {"fields": {"status": {"statusCategory": {"key": "new" if item.open else "done"}}}}
        if action == "GET/transitions":
            return 200, {"transitions": self._transitions(item)}
        if action == "PUT":
            self.write(item, *self._content(sent))
        elif action == "POST/comment":
            self.conforms(sent["body"], "jira-adf-v1")
            item.comments.append(json.dumps(sent["body"]))
            return 201, {}
        else:
            wanted = ("31", {"resolution": {"id": "2"}}) if item.open else ("11", None)
            self.require((sent["transition"]["id"], sent.get("fields")) == wanted, "wrong transition")
            item.open = not item.open
        return 204, ""

    def _content(self, sent):
        summary, description = sent["fields"]["summary"], sent["fields"]["description"]
        self.require(length(summary) <= 255 and "\n" not in summary, "bad summary")
        self.require(len(json.dumps(description)) <= 32767, "description too long")
        self.conforms(description, "jira-adf-v1")
        return summary, description

    def _transitions(self, item):
        def move(number, name, category, **fields):
            return {"id": number, "to": {"name": name, "statusCategory": {"key": category}}, "fields": fields}

        allowed = [{"id": "1", "name": "Won't Do"}, {"id": "2", "name": "Done"}]
        done = move("31", "Done", "done", resolution={"required": True, "allowedValues": allowed})
        return [move("21", "Won't do", "done"), done] if item.open else [move("11", "To Do", "new")]
