"""Checks that the identity may read what the states declare, and offers the narrowest role if not."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from azdrift.arm.client import Arm
from azdrift.doctor.identity import NETWORK_FIX, Identity
from azdrift.doctor.results import Check, Result, attempt_each, safe_message
from azdrift.model.documents import JsonObject
from azdrift.model.errors import Refused
from azdrift.model.ids import ResourceId
from azdrift.settings.schema import Settings

# With more groups than this to mend, one assignment on the subscription is offered instead.
MOST_GROUPS = 5

_AUTHORIZATION, _VERSION = "providers/Microsoft.Authorization", "2022-04-01"
_EVERYTHING = "*/read"
_TOPS = ("subscriptions", "microsoft.management/managementgroups")


@dataclass
class _Scope:
    """A scope is a group, a subscription or a management group, with what has to be read in it."""

    id: ResourceId
    targets: list[ResourceId]
    # The search for unmanaged resources must read all of it, since their types are not known beforehand.
    whole: bool = False


def check_rights(
    identity: Identity, targets: Iterable[ResourceId], settings: Settings, timeout: float
) -> list[Result]:
    arm, tops = identity.arm, _scopes(targets, settings)
    if not tops:
        return [Check("rights").skipped("no state that was read declares anything in a subscription")]
    # One call settles the usual case, which is Reader on the subscription.
    reader = dict(zip(tops, attempt_each(lambda top: _is_reader(arm, top), tops, timeout), strict=True))
    open_scopes = [(top, scope) for top in tops if reader[top] is False for scope in tops[top].values()]
    answers = attempt_each(lambda pair: _may_read(arm, pair[1]), open_scopes, timeout)
    results = []
    for top, answer in sorted(reader.items()):
        check = Check("rights", top.rpartition("/")[2])
        own = [
            (scope.id, may) for (owner, scope), may in zip(open_scopes, answers, strict=True) if owner == top
        ]
        errors = [error for error in (answer, *(may for _, may in own)) if isinstance(error, Exception)]
        if lacking := sorted((scope for scope, may in own if may is False), key=str):
            results.append(lacks_role(check, identity, top, lacking))
        if errors:
            cause = safe_message(errors[0]).removesuffix("; this identity lacks a role")
            results.append(check.failed(cause, read_fix(errors[0])))
        if not lacking and not errors:
            results.append(
                check.ok("may read all of it" if answer else "may read where the states have resources")
            )
    return results


def _scopes(targets: Iterable[ResourceId], settings: Settings) -> dict[str, dict[str, _Scope]]:
    """Groups what has to be read by subscription or management group, without the tenant's own objects."""
    tops: dict[str, dict[str, _Scope]] = {}

    def scope_of(target: ResourceId, *, whole_top: bool = False) -> _Scope:
        top = ResourceId(target.pairs[: 1 if target.subscription else 2])
        place = ResourceId(target.pairs[:2]) if target.resource_group and not whole_top else top
        return tops.setdefault(top.key, {}).setdefault(place.key, _Scope(place, []))

    for target in sorted(targets, key=str):
        if target.subscription or ResourceId(target.pairs[:2]).arm_type in _TOPS:
            scope_of(target).targets.append(target)
        if target.subscription and settings.unmanaged and not settings.unmanaged_scopes:
            scope_of(target, whole_top=True).whole = True
    for named in settings.unmanaged_scopes:
        scope_of(ResourceId.parse(named)).whole = True
    return tops


def _is_reader(arm: Arm, scope: str) -> bool:
    return _allows(_permissions(arm, scope), _EVERYTHING)


def _may_read(arm: Arm, scope: _Scope) -> bool:
    granted = _permissions(arm, str(scope.id))
    if not granted and _answers(arm, scope.id):
        # The group is gone, which a scan reports, or this cloud does not tell permissions.
        return True
    if scope.whole:
        return _allows(granted, _EVERYTHING)
    # A role can also be assigned on the resource itself.
    return all(
        _allows(granted, _action(target)) or _allows(_permissions(arm, target.root), _action(target))
        for target in scope.targets
    )


def _permissions(arm: Arm, scope: str) -> list[JsonObject]:
    try:
        return arm.list(f"{scope}/{_AUTHORIZATION}/permissions", _VERSION)
    except Refused as refusal:
        if not _is_about_roles(refusal):
            raise
        return []


def _answers(arm: Arm, scope: ResourceId) -> bool:
    """Tells whether Azure lets the identity read the scope itself."""
    try:
        if scope.resource_group:
            arm.get(str(scope), "2021-04-01")
        else:
            # The subscription itself can be read with a role on any one thing in it.
            next(arm.pages(f"{scope}/{_AUTHORIZATION}/roleAssignments", _VERSION, {"$filter": "atScope()"}))
    except Refused as refusal:
        if not _is_about_roles(refusal):
            raise
        return False
    return True


def _is_about_roles(refusal: Refused) -> bool:
    return "Authorization" in str(refusal)


def _action(target: ResourceId) -> str:
    group = "/resourcegroups" if target.resource_group else ""
    return f"{target.arm_type or f'microsoft.resources/subscriptions{group}'}/read"


def _allows(permissions: Sequence[JsonObject], action: str) -> bool:
    """Tells whether any role permits the action. A role's `notActions` limit only that role."""

    def names(patterns: Sequence[str] | None) -> bool:
        return any(fnmatchcase(action, pattern.lower()) for pattern in patterns or ())

    return any(names(role.get("actions")) and not names(role.get("notActions")) for role in permissions)


def lacks_role(check: Check, identity: Identity, top: str, scopes: list[ResourceId]) -> Result:
    groups = [scope.resource_group for scope in scopes]
    if not all(groups):
        where, at = "at this level", [str(scopes[groups.index("")])]
    elif len(groups) > MOST_GROUPS:
        where, at = f"in {len(groups)} of its resource groups", [top]
    else:
        where, at = f"in {', '.join(groups)}", [str(scope) for scope in scopes]
    return check.failed(
        f"this identity lacks a role to read {where}",
        "Assign Reader, which can take ten minutes to work.",
        *(identity.assignment("Reader", shlex.quote(scope)) for scope in at),
    )


def read_fix(error: Exception) -> str:
    status = getattr(error, "status", 0)
    if status == 401:
        return "Sign in to this subscription's tenant (ARM_TENANT_ID). Each tenant needs its own azdrift."
    if status in (400, 404):
        return "See that it still exists in this tenant and cloud, and that this identity has Reader on it."
    if status == 403:
        return "No role was named: a proxy, a firewall or a policy refused the call. Allow it there."
    if status == 409:
        return "Enable the subscription again."
    return "Try again in a few minutes." if status or "budget" in safe_message(error) else NETWORK_FIX
