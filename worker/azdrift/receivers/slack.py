"""Posts notices to Slack, through an incoming webhook."""

import html
from dataclasses import dataclass

from azdrift.model.documents import JsonObject
from azdrift.model.retries import Pace
from azdrift.receivers import Sender, SendFailed
from azdrift.receivers.client import Client
from azdrift.receivers.message import Message, Snippet, cut
from azdrift.receivers.setup import Secret, Setup, Supplies
from azdrift.receivers.wording import fitted

MAX_BLOCKS, MAX_HEADER, MAX_SECTION = 50, 150, 3000
_DEAD = {
    "action_prohibited",
    "channel_is_archived",
    "channel_not_found",
    "invalid_token",
    "no_active_hooks",
    "no_service",
    "team_disabled",
}
_REFUSED = {"invalid_blocks", "invalid_payload", "no_text"}


class SlackSetup(Setup):
    service = "Slack"
    usual_pace = Pace(1.0)
    kind = "chat"

    url: Secret

    def build(self, supplies: Supplies) -> "Slack":
        return Slack(supplies.client, supplies.url("url", self.url))


@dataclass(repr=False)
class Slack(Sender):
    client: Client
    url: str

    def send(self, notice_id: str, payload: JsonObject) -> None:
        answer = self.client.request("POST", self.url, fitted(payload, _render, _fits, brief=True))
        code = answer.body[:40].decode(errors="replace").strip()
        if code in _DEAD:
            raise SendFailed(f"Slack answered {answer.status}: {code}; make a new webhook", parks=True)
        answer.checked(code if code in _REFUSED else "")


def _render(message: Message) -> JsonObject:
    blocks = [{"type": "header", "text": _plain(cut(message.title, MAX_HEADER))}]
    for section in message.sections:
        texts = [_marked(f"*{section.heading}*")] if section.heading else []
        for part in section.paragraphs():
            texts.append(_code(part) if isinstance(part, Snippet) else _plain("\n".join(map(str, part))))
        blocks += [{"type": "section", "text": text} for text in texts]
    if message.links:
        links = "  ·  ".join(f"<{_escaped(url)}|{label}>" for label, url in message.links)
        blocks.append({"type": "section", "text": _marked(links)})
    return {
        "text": _escaped(message.gist),
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "blocks": blocks,
    }


def _fits(body: JsonObject) -> bool:
    texts = [block["text"]["text"] for block in body["blocks"]]
    return len(texts) <= MAX_BLOCKS and all(cut(text, MAX_SECTION) == text for text in texts)


def _code(code: Snippet) -> JsonObject:
    # A backtick has no escape, and could end the fence.
    return _plain(code.text) if "`" in code.text else _marked(f"```\n{_escaped(code.text)}\n```")


def _plain(text: str) -> JsonObject:
    return {"type": "plain_text", "text": text, "emoji": False}


def _marked(text: str) -> JsonObject:
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)
