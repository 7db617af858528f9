"""Turns each type of notice into a `Message`, cut to the room that a service has."""

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from azdrift.lifecycle.advance import CODE_NOT_CHECKED
from azdrift.logs import printable
from azdrift.model import notices
from azdrift.model.advice import caption, prose_steps
from azdrift.model.documents import Json, JsonObject
from azdrift.model.findings import source_text
from azdrift.receivers import SendFailed
from azdrift.receivers.message import Line, Message, MessageSection, Room, Snippet, cut, link, one_line

T = TypeVar("T")

# These limits go from the size of a ticket's page down to what fits anywhere.
_ROOMS = (
    Room(items=50, line=1000, code=12000),
    Room(items=20, line=600, code=6000),
    Room(items=10, line=400, code=2500),
    Room(items=5, line=300, code=1200),
    Room(items=2, line=160, code=500),
    Room(items=1, line=60, code=0),
)
_HAPPENED = {
    "changed": "changed",
    "deleted": "was deleted",
    "failed": "failed to provision",
    "unmanaged": "is in no state",
}
_REASONS = {
    "reverted": "It was reverted: Azure has the declared values again.",
    "overwritten": "It was overwritten: the state and Azure both have a third value now.",
    "adopted": "It was adopted: the state now has what Azure has.",
    "accepted": "A person accepted it.",
    "ignored": "It is ignored: a rule or ignore_changes now covers it.",
    "removed": "It was removed: no watched state declares it any more, or it is gone.",
}
_PREFIXES = {notices.UPDATED: "Updated: ", notices.REMINDER: "Still open: "}
_COUNTED = ("opened", "updated", "reminded", "resolved")
_LINKS = {"finding": "Finding", "findings": "Findings", "health": "Health", "portal": "Azure portal"}


def fitted(
    payload: JsonObject, render: Callable[[Message], T], fits: Callable[[T], bool], *, brief: bool = False
) -> T:
    """Returns the fullest rendering that a service takes. `brief` starts smaller, for reading on a phone."""
    for room in _ROOMS[2 if brief else 0 :]:
        if fits(rendered := render(message_of(payload, room))):
            return rendered
    raise SendFailed("the notice is too large, even when cut", final=True)


def is_over(payload: JsonObject) -> bool:
    ends = payload["type"] in (notices.RESOLVED, notices.RECOVERED)
    return ends or payload["data"].get("status") == "resolved"


def message_of(payload: JsonObject, room: Room = _ROOMS[0]) -> Message:
    kind, data, over = payload["type"], payload["data"], is_over(payload)
    given = data.get("links") or {}
    links = [(label, url) for key, label in _LINKS.items() if (url := link(given.get(key)))]
    severity = data.get("severity") or "medium"
    why = ""
    if kind == notices.DIGEST:
        subject, sections = data["title"], _digest(data, room)
    elif kind in (notices.TROUBLE, notices.RECOVERED):
        subject, sections = data["title"], _trouble(data, room, over)
    else:
        name = one_line(_name(data), 180)
        subject = name if over else f"{name} {_HAPPENED.get(data['kind'], 'drifted')}"
        # Production and staging have the same addresses.
        if state := data.get("state"):
            subject += f" in {state if len(state) <= 50 else '…' + state[-49:]}"
        sections = _resolved(data, room) if over else _open(data, room, is_new=kind == notices.OPENED)
        why = "" if over else one_line(data["why"], 200)
    if over:
        start = "Recovered: " if kind == notices.RECOVERED else "Resolved: "
    elif ended := _when(data.get(notices.SINCE_RESOLVED)):
        start = f"[{severity.upper()}] Since resolved: "
        late = Line(f"It has since resolved, at {ended}. This notice was delayed.", "Status")
        sections[0] = replace(sections[0], parts=[late, *sections[0].parts])
    else:
        start = f"[{severity.upper()}] {_PREFIXES.get(kind, '')}"
    filled = [section for section in sections if section.parts]
    return Message(one_line(start + subject, 250), severity, over, filled, links, why)


def as_ticket(payload: JsonObject) -> JsonObject:
    """Words an update as an opening, since a ticket's title says what is wrong and not what is new."""
    return payload | {"type": notices.OPENED} if payload["type"] in _PREFIXES else payload


def remark_on(payload: JsonObject) -> list[str]:
    """Returns the few lines of a comment on a ticket, whose description says the rest."""
    message = message_of(payload, _ROOMS[3])
    lines = [line for section in message.sections[:1] for line in section.parts if isinstance(line, Line)]
    news = ("Status", "Reason", "Severity", "By", "When", "Open since", "Findings")
    remark = [message.title, *(str(line) for line in lines if line.label in news)]
    if payload["type"] == notices.UPDATED:
        # The description is overwritten, so only the comments show how the drift went.
        changes = (
            f"{change['path']} is {json.dumps(change['live'], ensure_ascii=False)}"
            for change in payload["data"]["changes"]
        )
        remark += map(str, _some(_ROOMS[3], "", changes))
    return remark


def _name(finding: JsonObject) -> Json:
    return finding.get("address") or finding["resource_id"].rpartition("/")[2]


def _lines(room: Room, *pairs: tuple[str, Json]) -> list[Line]:
    return [Line(one_line(text, room.line), label) for label, text in pairs if text]


def _some(room: Room, label: str, texts: Iterable[Json] | None) -> list[Line]:
    every = list(texts or ())
    lines = _lines(room, *((label, text) for text in every[: room.items]))
    return lines + ([Line(f"And {len(every) - room.items} more.")] if len(every) > room.items else [])


def _when(time: str | None) -> str | None:
    return f"{time[:10]} {time[11:19]} UTC" if time and time.endswith("Z") else time


def _who(actor: JsonObject | None) -> str | None:
    if not actor:
        return None
    client = actor.get("client") or actor.get("client_id")
    return f"{actor.get('name')} through {client}" if client else actor.get("name")


def _whereabouts(finding: JsonObject) -> list[tuple[str, Json]]:
    return [
        ("Resource", finding["resource_id"]),
        ("State", finding.get("state")),
        ("Owner", finding.get("owner")),
    ]


def _open(finding: JsonObject, room: Room, *, is_new: bool) -> list[MessageSection]:
    actor = finding.get("actor") or {}
    others = dict.fromkeys(
        _who(writer) for writer in finding.get("writers") or () if writer.get("name") != actor.get("name")
    )
    facts = _lines(
        room,
        ("Severity", f"{finding['severity']}. {finding['why']}"),
        ("Error", finding.get("error")),
        (
            "Flapping",
            finding.get("flapping") and "It keeps coming and going, so notices of it are held back.",
        ),
        ("By", _who(actor) or "not known"),
        ("Also written by", ", ".join(filter(None, others))),
        ("When", _when(actor.get("time"))),
        ("Open since", None if is_new and actor.get("time") else _when(finding.get("opened_at"))),
        *_whereabouts(finding),
    )
    rest = (
        "The rest is at the link to the finding."
        if link((finding.get("links") or {}).get("finding"))
        else f"The rest is in finding {finding['id']} of the API."
    )
    return [
        MessageSection("", facts + _some(room, "Note", finding.get("notes"))),
        _changes(finding["changes"], room, rest),
        *([] if finding.get(notices.SINCE_RESOLVED) else _advice(finding, room, rest)),
    ]


def _changes(changes: list[JsonObject], room: Room, rest: str) -> MessageSection:
    rows, was_cut = [], False
    for change in changes[: room.items]:
        whole = [printable(json.dumps(change[side], ensure_ascii=False)) for side in ("declared", "live")]
        # Long values that differ late would look the same once cut.
        alike = len(os.path.commonprefix(whole))  # noqa: RUF071 - these are values, and not paths
        skip = alike - room.line // 4 if max(map(len, whole)) > room.line else 0
        declared, live = (cut(f"…{text[skip:]}" if skip > 0 else text, room.line) for text in whole)
        was_cut |= [declared, live] != whole or len(change["path"]) > room.line
        rows += [one_line(change["path"], room.line), f"  declared: {declared}", f"  live:     {live}"]
        if change.get("source"):
            rows.append(f"  source:   {one_line(source_text(change), room.line)}")
    parts: list[Line | Snippet] = [Snippet("\n".join(rows), "text")] if rows else []
    if len(changes) > room.items:
        parts.append(Line(f"Showing {room.items} of {len(changes)} changes. {rest}"))
    elif was_cut:
        parts.append(Line(f"Long values are cut. {rest}"))
    return MessageSection("Changes", parts)


def _advice(finding: JsonObject, room: Room, rest: str) -> list[MessageSection]:
    advice = finding.get("advice") or {}
    revert, adopt = advice.get("revert") or {}, advice.get("adopt") or {}
    warnings = revert.get("warnings")
    if not advice and (finding.get("impact") or {}).get("action") == "replace":
        warnings = ["The next apply would replace the resource."]

    too_long = f"It is too long to show here. {rest}"
    commands = revert.get("commands") or []
    shown = [it for at, it in enumerate(commands) if at < room.items or it["severity"] == "critical"]
    # The smallest room shows no code at all, so it need not say that for each command.
    shown = shown if room.code else shown[:1]
    reverting: list[Line | Snippet] = [*_some(room, "Warning", warnings)]
    for item in shown:
        reverting += [*_lines(room, ("", caption(item))), *_code(room, item["command"], "sh", too_long)]
    if shown != commands:
        reverting += _lines(room, ("", f"{len(commands) - len(shown)} more commands. {rest}"))
    by_hand = [
        *_code(room, adopt.get("hcl"), "hcl", too_long),
        *_steps(room, adopt.get("steps", ()), too_long),
    ]
    return [
        MessageSection("To revert", [*reverting, *_steps(room, prose_steps(revert), too_long)]),
        MessageSection("To adopt", _code(room, adopt.get("command"), "sh", too_long)),
        MessageSection("To adopt by hand" if adopt.get("command") else "To adopt", by_hand),
        MessageSection("To ignore", _code(room, adopt.get("ignore_changes"), "hcl", too_long)),
    ]


def _code(room: Room, code: str | None, language: str, too_long: str) -> list[Line | Snippet]:
    """Shows code whole or not at all, since half a command would do something else than the whole."""
    text = "\n".join(map(printable, (code or "").rstrip().split("\n")))
    if len(text) > room.code:
        return [Line(too_long)]
    return [Snippet(text, language)] if text else []


def _steps(room: Room, steps: Iterable[str], too_long: str) -> list[Line]:
    """Shows each step whole or not at all, since a step can hold a command."""
    whole = [step if len(printable(step)) <= room.code else too_long for step in steps]
    return _some(replace(room, line=max(2 * room.code, 200)), "", whole)


def _resolved(finding: JsonObject, room: Room) -> list[MessageSection]:
    paths = ", ".join(change["path"] for change in finding["changes"])
    resolution = finding.get("resolution") or "It no longer differs from what is declared."
    facts = _lines(
        room,
        ("Reason", _REASONS.get(resolution, resolution)),
        ("Note", CODE_NOT_CHECKED if CODE_NOT_CHECKED in (finding.get("notes") or ()) else None),
        ("By", _who(finding.get("resolved_by"))),
        ("When", _when(finding.get("resolved_at"))),
        ("Was", f"{finding['severity']}. {finding['why']}"),
        ("Paths", paths),
        *_whereabouts(finding),
    )
    return [MessageSection("", facts)]


def _digest(digest: JsonObject, room: Room) -> list[MessageSection]:
    counts = ", ".join(f"{digest[key]} {key}" for key in _COUNTED if digest.get(key))
    shown = (digest.get("findings") or [])[: room.items]
    most_severe = (
        f"{'resolved' if item.get('status') == 'resolved' else item['severity']}: {_name(item)}"
        + (f" in {item['state']}" if item.get("state") else "")
        + (" (since resolved)" if item.get(notices.SINCE_RESOLVED) else "")
        for item in shown
    )
    lines = _some(room, "", most_severe)
    if digest["count"] > len(shown):
        where = "at the link to the findings" if (digest.get("links") or {}).get("findings") else "in the API"
        lines.append(Line(f"The other {digest['count'] - len(shown)} are {where}."))
    groups = (f"{group['title']}: {group['count']}" for group in digest.get("groups") or ())
    total = f"{digest['count']} ({counts})" if counts else digest["count"]
    return [
        MessageSection("", _lines(room, ("Findings", total), ("Severity", f"up to {digest['severity']}"))),
        MessageSection("Groups", _some(room, "", groups)),
        MessageSection("Most severe", lines),
    ]


def _trouble(trouble: JsonObject, room: Room, over: bool) -> list[MessageSection]:
    facts = _lines(
        room,
        ("Reason", "It works again." if over else None),
        ("About", trouble.get("subject")),
        ("Was" if over else "Detail", trouble.get("detail")),
        ("Since", _when(trouble.get("since"))),
        ("Remedy", None if over else trouble.get("remedy")),
    )
    return [MessageSection("", facts)]
