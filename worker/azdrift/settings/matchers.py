"""Defines the conditions that routes, silences and bulk acceptance pick findings by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import BeforeValidator, Field

from azdrift.compare.patterns import matches, matches_address, matches_path, matches_state
from azdrift.model.findings import Kind, Severity
from azdrift.model.paths import parse_path
from azdrift.settings.values import GlobList, Section, listed


@dataclass(frozen=True, kw_only=True)
class Traits:
    """The facts that a matcher looks at. A trouble has only some, and fails any condition on the others."""

    severity: str
    id: str | None = None
    kind: str | None = None
    state: str = ""
    state_name: str = ""
    owner: str | None = None
    subscriptions: Sequence[str] = ()
    type: str | None = None
    address: str | None = None
    resource_id: str | None = None
    paths: Sequence[str] = ()
    tags: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)


class Matcher(Section):
    """Every condition must hold. One that lists several values holds when any of them fits."""

    finding: GlobList = ()
    severity: Annotated[tuple[Severity, ...], BeforeValidator(listed)] = ()
    min_severity: Severity = Severity.LOW
    kind: Annotated[tuple[Kind, ...], BeforeValidator(listed)] = ()
    state: GlobList = ()
    owner: GlobList = ()
    subscription: GlobList = ()
    type: GlobList = ()
    address: GlobList = ()
    resource_id: GlobList = ()
    path: GlobList = ()
    tag: dict[str, GlobList] = Field({})
    label: dict[str, GlobList] = Field({})

    def covers(self, traits: Traits) -> bool:
        subscriptions = [glob.strip("/").rpartition("/")[2] for glob in self.subscription]
        scopes = [glob.rstrip("/") + rest for glob in self.resource_id for rest in ("", "/*")]
        return (
            Severity(traits.severity).rank >= self.min_severity.rank
            and _fits(self.severity, traits.severity)
            and _fits(self.kind, traits.kind)
            and _fits(self.finding, traits.id)
            and (not self.state or matches_state(self.state, traits.state_name, traits.state))
            and _fits(self.owner, traits.owner)
            and _fits(subscriptions, *traits.subscriptions)
            and _fits(self.type, traits.type)
            and (
                not self.address
                or (traits.address is not None and matches_address(self.address, traits.address))
            )
            and _fits(scopes, traits.resource_id)
            and _has_all(self.tag, traits.tags)
            and _has_all(self.label, traits.labels)
            and self._covers_paths(traits.paths)
        )

    @property
    def is_narrow(self) -> bool:
        """Returns whether the matcher leaves at least some findings out."""
        lists = (
            self.finding,
            self.state,
            self.owner,
            self.subscription,
            self.type,
            self.address,
            self.resource_id,
            self.path,
        )
        return bool(
            any(globs and all(glob.strip("*?/") for glob in globs) for globs in lists)
            or 0 < len(set(self.severity)) < len(Severity)
            or 0 < len(set(self.kind)) < len(Kind)
            or self.min_severity != Severity.LOW
            or self.tag
            or self.label
        )

    def _covers_paths(self, paths: Sequence[str]) -> bool:
        """Every path must match, so that a silence of one tag hides no exposure on the same resource."""
        if not self.path:
            return True
        return bool(paths) and all(matches_path(self.path, parse_path(path)) for path in paths)


def _fits(globs: Sequence[str], *values: str | None) -> bool:
    return not globs or any(value is not None and matches(globs, value) for value in values)


def _has_all(wanted: Mapping[str, Sequence[str]], present: Mapping[str, str]) -> bool:
    # Azure's tag names know no case.
    folded = {name.lower(): str(value) for name, value in present.items()} if wanted else {}
    return all(
        name.lower() in folded and _fits(globs, folded[name.lower()]) for name, globs in wanted.items()
    )
