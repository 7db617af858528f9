"""Sends e-mail and messages to the other services of the Apprise library, which is an optional extra."""

import logging
import re
from dataclasses import replace

from azdrift.model.documents import JsonObject
from azdrift.model.errors import InputError
from azdrift.model.retries import Pace
from azdrift.receivers import Sender, SendFailed
from azdrift.receivers.message import Line, Message, Snippet
from azdrift.receivers.setup import Secret, Setup, Supplies
from azdrift.receivers.wording import fitted

# At these places a chat service would start a mention, a link or a tag.
_LIVE = re.compile(r"(?<!\w)@(?=\w)|@(?=everyone|here)|<(?=[!@#/A-Za-z])|\](?=\()|:(?=//)")


class AppriseSetup(Setup):
    service = "Apprise"
    usual_pace = Pace(2.0, burst=5)
    kind = "chat"

    url: Secret

    def build(self, supplies: Supplies) -> "Apprise":
        return Apprise(self.url.read("url", supplies.environment))


class Apprise(Sender):
    def __init__(self, url: str) -> None:
        try:
            import apprise
        except ImportError:
            raise InputError("type: Apprise is not installed; install azdrift[apprise]") from None
        # Apprise's log records quote URLs and answers, so they are dropped.
        log = logging.getLogger("apprise")
        log.propagate = False
        log.addHandler(logging.NullHandler())
        self._apprise = apprise.Apprise(asset=apprise.AppriseAsset(app_id="azdrift", async_mode=False))
        # With several URLs, one failure would repeat the notice at all the others.
        if not self._apprise.add(url) or len(self._apprise) != 1:
            raise InputError("url: must hold one Apprise URL, such as mailtos://user:password@example.com")
        service = self._apprise[0]
        self._is_mail = url.lower().startswith("mailto")
        self._limit = service.body_maxlen

    def send(self, notice_id: str, payload: JsonObject) -> None:
        message = self._fitted(payload)
        alarm = "failure" if message.severity in ("critical", "high") else "warning"
        level = "success" if message.is_over else alarm
        # Apprise does not tell the status, so every failure is taken to be temporary.
        if not self._apprise.notify(message.as_text(), message.title, level, body_format="text"):
            raise SendFailed("Apprise could not deliver it; try the URL with `apprise -vv`")

    def _fitted(self, payload: JsonObject) -> Message:
        def render(message: Message) -> Message:
            return message if self._is_mail else _inert(message)

        try:
            return fitted(payload, render, lambda it: len(it.title + it.as_text()) < self._limit, brief=True)
        except SendFailed:
            # A text message has room for the title and a link.
            whole = fitted(payload, render, lambda _: True)
            sections = [] if whole.links else [replace(whole.sections[0], parts=whole.sections[0].parts[:1])]
            return replace(whole, sections=sections, links=whole.links[:1])


def _inert(message: Message) -> Message:
    """Breaks up mentions and links, since Apprise passes text on to services that read markup in it."""
    sections = [replace(it, parts=[*map(_inert_part, it.parts)]) for it in message.sections]
    return replace(message, title=_broken(message.title), sections=sections)


def _inert_part(part: Line | Snippet) -> Line | Snippet:
    # What is to be pasted must be exact, or absent.
    if isinstance(part, Snippet) and part.language != "text" and _LIVE.search(part.text):
        return Line("The code would act as markup here; it is in the finding.")
    return replace(part, text=_broken(part.text))


def _broken(text: str) -> str:
    return _LIVE.sub("\\g<0>\N{ZERO WIDTH SPACE}", text)
