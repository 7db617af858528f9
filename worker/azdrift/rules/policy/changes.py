"""The rules that excuse, or rate as low, the tags and DNS zone groups that Azure Policy writes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from azdrift.compare.edits import Edit, listed, text_of
from azdrift.compare.matching import ANY_TYPE, NOTHING, Excuse, Types
from azdrift.compare.severity import likely, low
from azdrift.model.documents import Json, member, objects, stable_text
from azdrift.model.ids import ResourceId
from azdrift.rules.evidence import RuleEvidence
from azdrift.rules.policy.language import AssignedPolicy, Undecided, evaluate, holds, tag_named

_ENDPOINTS = Types("private_endpoint", "network/privateendpoints*")
_GROUP_TYPE = "Microsoft.Resources/subscriptions/resourceGroups"


def _on_resource(policy: AssignedPolicy, edit: Edit, tags: Json) -> AssignedPolicy:
    resource, attributes = ResourceId.parse(edit.resource.id), edit.resource.attributes
    known = {"id": str(resource), "name": resource.name, "type": resource.arm_type or _GROUP_TYPE}
    known["location"] = text_of(attributes.get("location")).replace(" ", "")
    known["kind"] = edit.old("kind account_kind") or member(attributes.get("body"), "kind")
    return replace(policy, fields={name: value for name, value in known.items() if value} | {"tags": tags})


def _writes(edit: Edit, policies: list[AssignedPolicy]) -> Iterator[bool]:
    """Yields True for each policy that would make this change to a tag, and False for each that might."""
    name = edit.member_name.lower()
    # The policy saw the tag as Terraform sent it.
    others = {key: value for key, value in (edit.new("tags") or {}).items() if key.lower() != name}
    tags = others if edit.declared is None else others | {name: edit.declared}
    for assigned in policies:
        policy = _on_resource(assigned, edit, tags)
        applies = holds(member(policy.rule, "if"), policy)
        if applies is False or (policy.fields["type"] == _GROUP_TYPE and policy.mode != "all"):
            continue
        details = member(member(policy.rule, "then"), "details")
        for operation in objects(member(details, "operations") or details):
            with suppress(Undecided):
                if (result := _operates(operation, policy, name, edit)) is not False:
                    yield bool(result and applies)


def _operates(operation: Json, policy: AssignedPolicy, name: str, edit: Edit) -> bool | None:
    """Tells whether one operation makes the change. None means that it sets this tag to an unknown value."""
    kind = text_of(member(operation, "operation") or "add").lower()
    field = text_of(evaluate(member(operation, "field"), policy)).lower()
    if name != tag_named(field) and field != "tags":
        return False
    if kind == "remove" or edit.live is None:
        return kind == "remove" and edit.live is None
    if kind == "add" and edit.declared is not None:
        return False
    try:
        if evaluate(member(operation, "condition"), policy) is False:
            return False
        value = evaluate(member(operation, "value"), policy)
    except Undecided:
        return None
    value = member(value, name) if field == "tags" else value
    return value is not None and text_of(value) == text_of(edit.live)


def _zones(edit: Edit) -> set[str]:
    configs = objects(edit.new("private_dns_zone_configs"))
    in_body = [member(member(config, "properties"), "privateDnsZoneId") for config in configs]
    return listed(edit.new("private_dns_zone_ids") or in_body)


def _is_new(edit: Edit) -> bool:
    return edit.whole or not edit.holders[0][0]


def _deploys_zones(edit: Edit, policies: list[AssignedPolicy]) -> bool:
    zones, name = _zones(edit), text_of(edit.new("name")).lower()
    for policy in policies:
        details = stable_text(member(member(policy.rule, "then"), "details")).lower()
        if "privatednszonegroups" in details and f"{name}'" in details.replace('"', "'"):
            given = stable_text([policy.parameters, member(policy.rule, "then")]).lower()
            zones = {zone for zone in zones if f'"{zone}"' not in given}
    return not zones


_TAG = ANY_TYPE.at(
    {"tags": "tags"},
    when=lambda edit: (
        edit.path[0] == "tags" and edit.member_name and edit.resource.id.startswith("/subscriptions/")
    ),
)
_ZONE_GROUP = _ENDPOINTS.at(
    {"private_dns_zone_group": "privateDnsZoneGroups"},
    declared=NOTHING,
    when=lambda edit: _is_new(edit) and _zones(edit),
)

NOISE = (
    Excuse(
        "policy-tags",
        "An Azure Policy assignment in scope gives the tag this value.",
        _TAG,
        RuleEvidence.TAG_POLICIES,
        lambda edit, policies: any(_writes(edit, policies)),
    ),
    Excuse(
        "policy-dns-zone-group",
        "An Azure Policy assignment in scope links private endpoints to this DNS zone.",
        _ZONE_GROUP,
        RuleEvidence.ZONE_POLICIES,
        _deploys_zones,
    ),
)

SEVERITIES = (
    likely(
        "likely-policy-tags",
        "Azure Policy probably set this tag, by a rule that azdrift cannot fully evaluate.",
        _TAG,
        RuleEvidence.TAG_POLICIES,
        lambda edit, policies: list(_writes(edit, policies)),
    ),
    low(
        "likely-policy-dns-zone-group",
        "Azure Policy probably linked the endpoint to its private DNS zone.",
        replace(
            _ZONE_GROUP,
            where={"name": ("deployedByPolicy",)},
            when=lambda edit: (
                _is_new(edit) and {"/privatednszones/privatelink" in zone for zone in _zones(edit)} == {True}
            ),
        ),
    ),
)
