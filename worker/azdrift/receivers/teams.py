"""Posts notices to Microsoft Teams, through a Workflows webhook. A 202 says only that the flow started."""

import json
import re
from dataclasses import dataclass

from azdrift.model.documents import JsonObject
from azdrift.model.retries import Pace
from azdrift.receivers import Sender
from azdrift.receivers.client import Client
from azdrift.receivers.message import Message, Snippet
from azdrift.receivers.setup import Secret, Setup, Supplies
from azdrift.receivers.wording import fitted

# Teams drops a card of about 28 KB after it has answered.
MAX_BYTES = 24_000
_COLOURS = {"critical": "attention", "high": "attention", "medium": "warning"}


class TeamsSetup(Setup):
    service = "Teams"
    # A flow may post 25 times in 5 minutes, and loses the rest unseen.
    usual_pace = Pace(20.0, burst=10)
    kind = "chat"

    url: Secret

    def build(self, supplies: Supplies) -> "Teams":
        return Teams(supplies.client, supplies.url("url", self.url))


@dataclass(repr=False)
class Teams(Sender):
    client: Client
    url: str

    def send(self, notice_id: str, payload: JsonObject) -> None:
        body = fitted(payload, _render, lambda card: len(json.dumps(card)) <= MAX_BYTES, brief=True)
        self.client.request("POST", self.url, body, needs_body=False).checked()


def _render(message: Message) -> JsonObject:
    colour = "good" if message.is_over else _COLOURS.get(message.severity, "default")
    body = [_block([_run(message.title, weight="bolder", size="medium", color=colour)])]
    for section in message.sections:
        if section.heading:
            body.append(_block([_run(section.heading, weight="bolder")], "medium"))
        for part in section.parts:
            if isinstance(part, Snippet):
                # Clients disagree on line breaks within a run.
                rows = part.text.split("\n")
                body += [_block([_run(row or " ", fontType="monospace")], "none") for row in rows]
            else:
                label = [_run(f"{part.label}: ", weight="bolder")] if part.label else []
                body.append(_block([*label, _run(part.text)]))
    card = {
        "type": "AdaptiveCard",
        "version": "1.4",
        "body": body,
        "actions": [{"type": "Action.OpenUrl", "title": label, "url": url} for label, url in message.links],
        "msteams": {"width": "Full"},
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None}
    return {"type": "message", "attachments": [attachment | {"content": card}]}


def _block(runs: list[JsonObject], spacing: str = "small") -> JsonObject:
    return {"type": "RichTextBlock", "spacing": spacing, "inlines": runs}


def _run(text: str, **style: str) -> JsonObject:
    """Makes a TextRun, which renders no Markdown. It does expand {{DATE()}} and {{TIME()}}."""
    inert = re.sub(r"\{\{(?=DATE\(|TIME\()", "{\N{ZERO WIDTH SPACE}{", text)
    return {"type": "TextRun", "text": inert, **style}
