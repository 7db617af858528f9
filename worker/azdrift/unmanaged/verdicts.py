"""Applies the user's exclusions and rules to an unmanaged resource, and says how to import it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from azdrift.advice.imports import import_address, import_advice
from azdrift.compare.patterns import matches
from azdrift.compare.rules import Rules
from azdrift.compare.secrets import KnownSecrets, redacted_tags, scrub
from azdrift.compare.severity import rate
from azdrift.model.declared import Declared
from azdrift.model.documents import JsonObject
from azdrift.model.findings import Change, Drift, Kind, SetAside, Subject, Verdict, finding_id
from azdrift.model.ids import ResourceId
from azdrift.model.times import timestamp
from azdrift.model.wording import first_few
from azdrift.readers.bodies import dig, text
from azdrift.settings.schema import Settings
from azdrift.settings.unmanaged import ExcludeEntry
from azdrift.unmanaged.creators import created_at, seconds
from azdrift.unmanaged.import_types import (
    AZAPI,
    ROLE_ASSIGNMENTS,
    import_id,
    import_type,
    in_azurerms_case,
)
from azdrift.unmanaged.inventory import LiveResource
from azdrift.unmanaged.managed_ids import ManagedIds
from azdrift.unmanaged.search import Found

NO_STATE = "(no state)"
TOO_YOUNG = "unmanaged_min_age_seconds"
_UNFINISHED = ("accepted", "creating", "provisioning")
_ROLES = {
    "8e3af657-a8ff-443c-a75c-2fe8c4bcb635": "Owner",
    "b24988ac-6180-42a0-ab88-20f7382dd24c": "Contributor",
    "acdd72a7-3385-48ef-bd42-f606fba81ae7": "Reader",
    "18d7d88d-d35e-4fb5-a5c3-7773c20a72d9": "User Access Administrator",
}


def id_of(key: str) -> str:
    """Returns the finding ID for a resource. It omits the Terraform type, which may change later."""
    return finding_id("", Kind.UNMANAGED.value, key)


def waiting_for(states: list[str]) -> str:
    return f"nothing is called unmanaged while a state is unreadable or being applied: {first_few(states, 3)}"


@dataclass
class UnmanagedPolicy:
    """Decides whether an unmanaged resource is reported, how severe it is and which address it gets."""

    settings: Settings
    rules: Rules
    managed: ManagedIds
    now: float
    # The addresses given out so far, and to which finding.
    addresses: dict[str, str] = field(default_factory=dict)
    # How long what a deployer made waits for its state, since an apply need not take a lock.
    deployer_grace: float = 0.0
    # How long what has no known creator waits for an event that may name a deployer.
    event_wait: float = 0.0

    @cached_property
    def _secrets(self) -> frozenset[str]:
        return KnownSecrets(self.managed.secrets)

    def verdict(
        self, item: LiveResource, found: Found, creator: JsonObject | None, first_seen: float | None = None
    ) -> tuple[Subject, Verdict]:
        subject = self._subject(item, creator)
        declared = Declared("", subject.address, subject.type, subject.resource_id, subject.finding_id, {})
        for position, entry in enumerate(self.settings.unmanaged_exclude):
            if any(_excludes(entry, one, creator) for one in _with_parents(item, found)):
                return subject, _aside(f"unmanaged_exclude[{position}]", entry.reason)
        for ignore in self.rules.ignores:
            if ignore.covers(declared, ()):
                return subject, _aside(ignore.name, ignore.reason)
        if self.now < self.old_enough_at(item, creator, first_seen):
            return subject, _aside(TOO_YOUNG, "It is younger than the minimum age.")
        rule = rate(self.rules.severities, declared, Kind.UNMANAGED)
        tags = {"tags": item.body.get("tags")}
        drift = Drift(
            kind=Kind.UNMANAGED,
            severity=rule.severity,
            why=rule.why,
            notes=tuple(scrub(note, self._secrets) for note in _notes(item, subject, found)),
            advice=import_advice(
                subject.type,
                import_id(item.id),
                rule.severity,
                address=subject.address,
                resource_id=subject.resource_id,
            ),
        )
        shown = redacted_tags(replace(declared, attributes=tags, known_secrets=self._secrets))
        live = {"location": item.body.get("location"), "tags": shown}
        return replace(subject, tags=shown), Verdict(drift=replace(drift, live=live))

    def old_enough_at(
        self, item: LiveResource, creator: JsonObject | None, first_seen: float | None
    ) -> float:
        """Returns when the resource may be reported, which is at once if its age is unknown."""
        # An event comes when a creation ends, which can be long after the resource is listed.
        finished = seconds(creator and creator["time"])
        born = created_at(item.body) or finished or first_seen
        waits = [(born, self.settings.unmanaged_min_age_seconds)]
        if creator is None:
            waits.append((self.now if item.provisioning in _UNFINISHED else born, self.event_wait))
        elif any(matches(self.settings.deployers, name) for name in _names(creator)):
            waits.append((finished or born, self.deployer_grace))
        return max((start + wait for start, wait in waits if start and wait), default=0.0)

    def set_aside(self, item: LiveResource, rule: str, reason: str) -> tuple[Subject, Verdict]:
        resource_id, kind = in_azurerms_case(item.id), import_type(item.id, item.body)
        return Subject(id_of(item.key), "", NO_STATE, resource_id, kind, resource_id), _aside(rule, reason)

    def _subject(self, item: LiveResource, creator: JsonObject | None) -> Subject:
        name, kind, resource_id = id_of(item.key), import_type(item.id, item.body), in_azurerms_case(item.id)
        address = import_address(kind, resource_id)
        if address in self.managed.addresses or self.addresses.setdefault(address, name) != name:
            address += name[1:8]
        return Subject(name, "", NO_STATE, address, kind, resource_id, creator=creator)


def _aside(rule: str, reason: str) -> Verdict:
    return Verdict(set_aside=(SetAside(Change("", None, Kind.UNMANAGED.value), rule, reason),))


def _names(actor: JsonObject | None) -> list[str]:
    return [name for key in ("name", "id", "client_id") if (name := dig(actor, key))]


def _with_parents(item: LiveResource, found: Found) -> list[LiveResource]:
    """Returns the item and its unmanaged parents, so that excluding a server excludes its databases.

    A resource group does not count as a parent, since its members do not inherit its tags in Azure.
    """
    above = (ResourceId(item.id.pairs[:length]).key for length in range(4, len(item.id.pairs)))
    parents = (found.inventory.items.get(key) for key in above if key.startswith(item.id.root))
    return [item, *(parent for parent in parents if parent and parent.key in found.unmanaged_keys)]


def _excludes(entry: ExcludeEntry, item: LiveResource, creator: JsonObject | None) -> bool:
    tags = item.body.get("tags")
    facts = (
        ([glob + rest for glob in entry.scope for rest in ("", "/*")], [item.key]),
        (
            entry.type,
            [item.id.arm_type or "Microsoft.Resources/resourceGroups", import_type(item.id, item.body)],
        ),
        (entry.tag, [*tags, *(f"{name}={tags[name]}" for name in tags)] if isinstance(tags, dict) else []),
        (entry.creator, _names(creator)),
    )
    return all(not globs or any(one and matches(globs, one) for one in values) for globs, values in facts)


def _notes(item: LiveResource, subject: Subject, found: Found) -> list[str]:
    notes = []
    if item.id.arm_type == ROLE_ASSIGNMENTS:
        role = text(dig(item.body, "properties.roleDefinitionId")).rpartition("/")[2]
        kind = text(dig(item.body, "properties.principalType")).replace(
            "serviceprincipal", "service principal"
        )
        principal, scope = dig(item.body, "properties.principalId"), ResourceId(item.id.pairs[:-2])
        notes.append(
            f"It gives {kind or 'principal'} {principal} the role {_ROLES.get(role, role)} on {scope}."
        )
        if found.without_pim and kind != "service principal":
            notes.append(f"It may be a PIM activation: {found.without_pim}.")
    if subject.type == AZAPI:
        notes.append(f"No azurerm type is known to fit this {item.id.arm_type}, so the block is for azapi.")
    if found.without_history and not subject.creator:
        notes.append(
            f"Its creator is unknown, since Resource Graph could not be asked: {found.without_history}"
        )
    if created := created_at(item.body):
        notes.append(f"It was created at {timestamp(created)}.")
    return notes
