"""Builds the JSON of notices, with its links to the page and to the Azure portal."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from urllib.parse import quote

from sqlalchemy import Connection

from azdrift.arm.clouds import named_cloud
from azdrift.ledger.findings import Finding, neighbours_of
from azdrift.model.documents import JsonObject
from azdrift.model.errors import InputError
from azdrift.model.findings import Kind
from azdrift.model.notices import DIGEST
from azdrift.model.times import timestamp
from azdrift.settings.schema import Settings

_PORTALS = {
    "public": "https://portal.azure.com",
    "usgovernment": "https://portal.azure.us",
    "china": "https://portal.azure.cn",
}
_ALWAYS_SHOWN = 5


class Payloads:
    def __init__(self, settings: Settings, environment: Mapping[str, str]) -> None:
        self._settings, self._environment = settings, environment

    def described(self, connection: Connection, finding: Finding, *, flapping: bool) -> JsonObject:
        """Returns a finding as notices and the API show it."""
        data = finding.to_json(neighbours_of(connection, finding)) | {
            "flapping": flapping,
            "links": self.links(finding),
        }
        if len(finding.changes) > _ALWAYS_SHOWN:
            # A long list is cut at its end, which must not take the change that the alarm is about.
            data["changes"] = finding.changes_by_severity
        return data

    def of_digest(self, data: JsonObject, most_severe: Sequence[Finding], now: float) -> JsonObject:
        shown = [finding.to_json() | {"links": self.links(finding)} for finding in most_severe]
        return envelope(
            DIGEST, data | {"findings": shown, "links": {"findings": self._page("findings")}}, now
        )

    def of_trouble(self, notice_type: str, data: JsonObject, now: float) -> JsonObject:
        return envelope(notice_type, data | {"links": {"health": self._page("health")}}, now)

    def links(self, finding: Finding) -> JsonObject:
        page = f"findings/{finding.id}?opening={finding.number}"
        return {"portal": self._in_portal(finding), "finding": self._page(page)}

    def _page(self, path: str) -> str | None:
        base = self._settings.public_url
        return f"{base.rstrip('/')}/{path}" if base else None

    def _in_portal(self, finding: Finding) -> str | None:
        # The portal has no page for most children, nor for what is gone.
        target = finding.root
        if finding.resource_id.lower().startswith(target):
            target = finding.resource_id[: len(target)]
        if finding.kind == Kind.DELETED and finding.resource_id.lower() == finding.root:
            depth = 5 if "/resourcegroups/" in finding.root and finding.root.count("/") > 4 else 3
            target = "/".join(target.split("/")[:depth])
        if not self._portal or not target.startswith("/"):
            return None
        tenant = self._environment.get("ARM_TENANT_ID") or self._environment.get("AZURE_TENANT_ID") or ""
        return f"{self._portal}/#@{quote(tenant.strip(), safe='')}/resource{quote(target, errors='replace')}"

    @cached_property
    def _portal(self) -> str | None:
        try:
            return _PORTALS.get(named_cloud(self._environment).name)
        except InputError:
            # A custom cloud has no portal that we know of.
            return None


def envelope(notice_type: str, data: JsonObject, now: float) -> JsonObject:
    return {"type": notice_type, "timestamp": timestamp(now), "data": data}
