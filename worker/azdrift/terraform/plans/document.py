"""Reads what a plan holds: its changes, the state that it started from, and its secrets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from azdrift.compare.secrets import is_secret_name, known_secrets
from azdrift.model.declared import without_keys
from azdrift.model.documents import DocumentError, Json, JsonObject, member, objects, parts_of
from azdrift.model.paths import StatePath
from azdrift.terraform.formats import Instance, flagged_paths, shown_instances

_ACTIONS = {
    ("no-op",): "no-op",
    ("read",): "read",
    ("create",): "create",
    ("update",): "update",
    ("delete",): "delete",
    ("forget",): "forget",
    ("create", "delete"): "replace",
    # The old object stays in Azure, and is no longer Terraform's.
    ("create", "forget"): "create",
}


@dataclass(frozen=True, slots=True, repr=False)
class PlanEntry:
    """What the plan does to one resource instance."""

    address: str
    type: str
    managed: bool
    action: str
    deposed: str | None
    before: JsonObject
    after: JsonObject
    # These three have the shape of the values, with `true` at each one that is unknown or sensitive.
    unknown: Json
    before_marks: Json
    after_marks: Json
    replace_paths: tuple[StatePath, ...]
    reason: str
    previous_address: str | None
    # Its block in the plan's copy of the configuration.
    block: JsonObject

    def side(self, *, after: bool) -> Instance:
        values, marks = (self.after, self.after_marks) if after else (self.before, self.before_marks)
        return Instance(
            self.address, self.type, self.managed, values, flagged_paths(marks), False, self.deposed
        )


@dataclass(frozen=True, repr=False)
class Plan:
    document: JsonObject
    entries: list[PlanEntry]
    # The instances as the state had them before the plan's refresh.
    recorded: list[Instance]
    secrets: frozenset[str]
    # The texts of its sensitive variables that are not among those, such as the short ones.
    other_inputs: frozenset[str]

    @property
    def warning(self) -> str | None:
        if self.document.get("errored"):
            return "Planning failed part of the way, so this plan is incomplete and cannot be applied."
        if self.document.get("complete") is False:
            return "This plan is targeted or has deferred changes, so more may be pending than it shows."
        if not self.entries and self.recorded:
            return "This plan only refreshes the state, so it says nothing of the configuration."
        return None


def is_plan(document: Json) -> bool:
    return (
        isinstance(document, dict)
        and "format_version" in document
        and not document.keys().isdisjoint(("planned_values", "resource_changes", "errored"))
    )


def read_plan(document: JsonObject) -> Plan:
    """Reads a plan's changes, prior state and secrets. Raises DocumentError."""
    if str(document["format_version"]).partition(".")[0] not in ("0", "1"):
        raise DocumentError("is a plan in a newer format than 1.x, which this release cannot read")
    root = member(document.get("configuration"), "root_module")
    blocks = dict(_blocks(root, ""))
    entries, drift = (_entries(document, key, blocks) for key in ("resource_changes", "resource_drift"))
    prior_values = member(document.get("prior_state"), "values")
    prior = list(shown_instances(member(prior_values, "root_module") or {}))
    if not (entries or drift or prior):
        if document.get("errored"):
            raise DocumentError("is a plan that failed before it planned anything; plan again")
        if member(document.get("planned_values"), "root_module"):
            raise DocumentError("is a damaged plan: it has planned values but no resource_changes")

    recorded = {(instance.address, instance.deposed): instance for instance in prior}
    for entry in drift:
        if entry.before:
            stored = entry.side(after=False)
            refreshed = recorded.get((entry.address, entry.deposed), stored)
            recorded[entry.address, entry.deposed] = replace(
                refreshed, attributes=stored.attributes, marks=stored.marks
            )

    parts = parts_of(list(_secret_inputs(document, root)))
    inputs = frozenset(str(part) for part in parts if type(part) in (str, int, float) and part != "")
    outputs = [*_values(member(prior_values, "outputs")), {"sensitive": True, "value": list(inputs)}]
    outputs += (
        {"sensitive": True, "value": [output.get("before"), output.get("after")]}
        for output in _values(document.get("output_changes"))
        if output.get("before_sensitive") is True or output.get("after_sensitive") is True
    )
    sides = (entry.side(after=after) for entry in (*entries, *drift) for after in (False, True))
    secrets = known_secrets([*prior, *sides], dict(enumerate(outputs)))
    return Plan(document, entries, list(recorded.values()), secrets, inputs - secrets)


def _entries(document: JsonObject, key: str, blocks: dict[str, JsonObject]) -> list[PlanEntry]:
    listed = document.get(key) or []
    if not isinstance(listed, list):
        raise DocumentError(f"is a damaged plan: {key} is not a list")
    return [
        _entry(item, f"{key}[{position}]", blocks)
        for position, item in enumerate(listed)
        # OpenTofu lists the ephemeral resources that it will open. They leave nothing in Azure or the state.
        if member(item, "mode") != "ephemeral"
    ]


def _entry(item: Json, place: str, blocks: dict[str, JsonObject]) -> PlanEntry:
    change = member(item, "change")
    if not isinstance(change, dict) or not all(isinstance(item.get(key), str) for key in ("address", "type")):
        raise DocumentError(f"is a damaged plan: {place} lacks its address, type or change")
    actions = change.get("actions")
    action = _ACTIONS.get(tuple(sorted(map(str, actions)))) if isinstance(actions, list) else None
    if action is None:
        raise DocumentError(f"is a plan with an action that this release does not know, at {place}")
    has_both = action in ("update", "replace")
    for side in ("before", "after"):
        if not isinstance(change.get(side), dict if has_both else dict | None):
            raise DocumentError(f"is a damaged plan: {place}.change.{side} is not an object")
    paths = change.get("replace_paths")
    return PlanEntry(
        address=item["address"],
        type=item["type"],
        managed=item.get("mode", "managed") == "managed",
        action=action,
        deposed=str(item["deposed"]) if item.get("deposed") else None,
        before=change.get("before") or {},
        after=change.get("after") or {},
        unknown=change.get("after_unknown"),
        before_marks=change.get("before_sensitive"),
        after_marks=change.get("after_sensitive"),
        replace_paths=tuple(tuple(path) for path in paths if isinstance(path, list))
        if isinstance(paths, list)
        else (),
        reason=str(item.get("action_reason") or ""),
        previous_address=str(item["previous_address"]) if item.get("previous_address") else None,
        block=blocks.get(without_keys(item["address"]), {}),
    )


def _blocks(module: Json, prefix: str) -> Iterator[tuple[str, JsonObject]]:
    for block in objects(member(module, "resources")):
        yield f"{prefix}{block.get('address')}", block
    for name, call in _named(member(module, "module_calls")):
        yield from _blocks(call.get("module"), f"{prefix}module.{name}.")


def _secret_inputs(document: JsonObject, root: Json) -> Iterator[Json]:
    given = {name: variable.get("value") for name, variable in _named(document.get("variables"))}
    yield from _secret_variables(root, given)
    for provider in _values(member(document.get("configuration"), "provider_config")):
        yield from (value for name, value in _constants(provider).items() if is_secret_name(name))


def _secret_variables(module: Json, given: JsonObject) -> Iterator[Json]:
    declared = dict(_named(member(module, "variables")))
    for name in declared.keys() | given.keys():
        variable = declared.get(name, {})
        for value in (given.get(name), variable.get("default")):
            if variable.get("sensitive") or (is_secret_name(name) and isinstance(value, str)):
                yield value
    for call in _values(member(module, "module_calls")):
        yield from _secret_variables(call.get("module"), _constants(call))


def _constants(block: JsonObject) -> JsonObject:
    return {name: expression.get("constant_value") for name, expression in _named(block.get("expressions"))}


def _named(mapping: Json) -> list[tuple[str, JsonObject]]:
    items = mapping.items() if isinstance(mapping, dict) else ()
    return [(name, value) for name, value in items if isinstance(value, dict)]


def _values(mapping: Json) -> list[JsonObject]:
    return [value for _, value in _named(mapping)]
