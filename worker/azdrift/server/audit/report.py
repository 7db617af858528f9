"""Gathers what the ledger knows of a period, and renders it as one HTML file."""

import json
import math
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from importlib.metadata import version
from statistics import median

from jinja2 import Environment, PackageLoader, StrictUndefined
from sqlalchemy import Connection

from azdrift.compare.secrets import HIDDEN
from azdrift.ledger import history, retention, silences, troubles, watching
from azdrift.logs import printable
from azdrift.model.documents import Json, JsonObject
from azdrift.model.errors import InputError
from azdrift.model.findings import Severity
from azdrift.model.times import timestamp
from azdrift.server.audit.coverage import watching_during
from azdrift.server.audit.incidents import incidents_during
from azdrift.server.audit.recorder import SAMPLE_SECONDS

DEFAULT_DAYS = 30
_UNITS = (("d", 86400), ("h", 3600), ("min", 60), ("s", 1))


def render_report(connection: Connection, since: float | None, until: float | None, now: float) -> str:
    """Renders the report for a period, which ends now at the latest.

    With no start, the period is 30 days, or as many of them as have been recorded.
    """
    until = now if until is None else min(until, now)
    if since is None:
        starts = [it.started_at for it in watching.all_uptime(connection)[:1] if it.started_at < until]
        since = max([until - DEFAULT_DAYS * 86400, *starts])
    if not 0 <= since < until:
        raise InputError("since: must lie between 1970 and now, and before until")
    pruned_before = retention.pruned_before(connection)
    incidents = list(incidents_during(connection, since, until, now))
    opened = [it for it in incidents if it.finding.opened_at >= since]
    resolved = [it for it in incidents if (it.finding.resolved_at or math.inf) < until]
    severities = Counter(incident.severity for incident in incidents)
    template = _environment().get_template("report.html")
    return template.render(
        since=since,
        until=until,
        now=now,
        version=version("azdrift"),
        sample_seconds=SAMPLE_SECONDS,
        pruned_before=pruned_before if pruned_before > since else None,
        watching=watching_during(connection, since, until, pruned_before, now),
        troubles=_troubles(connection, since, until),
        incidents=incidents,
        opened=len(opened),
        resolved=len(resolved),
        severities=[(level.value, severities[level]) for level in reversed(Severity) if severities[level]],
        to_notice=_median(incident.seconds_to_notice for incident in opened),
        to_resolve=_median(incident.seconds_to_resolve for incident in resolved),
        silences=[
            silence.to_json()
            for silence in reversed(silences.list_silences(connection, now, ended=True))
            if max(silence.starts_at, since) <= silence.ends_at and silence.starts_at < until
        ],
    )


def _troubles(connection: Connection, since: float, until: float) -> list[JsonObject]:
    """Returns the watcher's own faults that overlap the period, each with the time that it ended."""
    ended: list[JsonObject] = [
        it.details | {"ended_at": it.at} for it in history.recoveries(connection, since)
    ]
    lasting = [it.to_json() | {"ended_at": None} for it in troubles.current_troubles(connection)]
    found = [trouble for trouble in (*ended, *lasting) if trouble["since"] < timestamp(until)]
    return sorted(found, key=lambda trouble: trouble["since"])


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Escaping HTML leaves control characters, which could reorder or hide the text around them.
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {"time": _time, "duration": _duration, "percent": _percent, "value": _value}
    return environment


def _time(moment: float | str) -> str:
    time = datetime.fromisoformat(moment) if isinstance(moment, str) else datetime.fromtimestamp(moment, UTC)
    return time.replace(tzinfo=None).isoformat(" ", "seconds")


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "unknown"
    if seconds < 10:
        return f"{seconds:.1f} s"
    parts: list[str] = []
    rest = round(seconds)
    for unit, size in _UNITS:
        count, rest = divmod(rest, size)
        if count or parts:
            parts.append(f"{count} {unit}" if count else "")
    return " ".join(parts[:2]).strip()


def _percent(share: float) -> str:
    """Rounds down, so that a period with a gap never reads 100%."""
    return f"{math.floor(round(share * 1000, 9)) / 10:g}%"


def _value(value: Json) -> str:
    if value is None:
        return "(none)"
    return HIDDEN if value == HIDDEN else json.dumps(value, ensure_ascii=False)
