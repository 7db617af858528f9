"""Evidence from Azure Policy: the definitions that are in force on a resource, with their parameters.

A landing zone assigns a thousand definitions, so they are not read one by one. Custom ones come from a
list, and a built-in one is read only if its parameters suggest that it matters.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property

from azdrift.model.documents import Json, JsonObject, member, objects, stable_text
from azdrift.model.errors import Refused
from azdrift.model.ids import is_within
from azdrift.model.times import parse_time
from azdrift.readers.bodies import dig, text
from azdrift.readers.evidence.inquiry import Inquiry, key_of
from azdrift.rules.policy.language import AssignedPolicy, Undecided, evaluate

_API = "2023-04-01"
_AUTHORIZATION = "providers/Microsoft.Authorization"
_GROUPS = "/providers/microsoft.management/managementgroups/"
_BUILT_IN = "/providers/microsoft.authorization/"

_TAG = "[concat('tags[', parameters('tagName'), ']')]"
_GIVEN = "[parameters('tagValue')]"
_OF_GROUP = "[resourceGroup().tags[parameters('tagName')]]"
_OF_SUBSCRIPTION = "[subscription().tags[parameters('tagName')]]"


def tag_policies(inquiry: Inquiry) -> list[AssignedPolicy]:
    return _PolicySearch(inquiry, "tag", ("modify", "append")).policies()


def assignments(inquiry: Inquiry) -> list[JsonObject]:
    """Makes the first read of any search for policies, which a check can start before it needs the answer."""
    return list(_in_scope(inquiry, "policyAssignments", _API))


def zone_policies(inquiry: Inquiry) -> list[AssignedPolicy]:
    return _PolicySearch(inquiry, "privatednszone", ("deployifnotexists",)).policies()


def _in_scope(inquiry: Inquiry, collection: str, version: str) -> Iterator[JsonObject]:
    """Yields what applies to the resource. A scope's list includes what management groups pass down."""
    try:
        found = inquiry.listed(f"{inquiry.subscription}/{_AUTHORIZATION}/{collection}", version)
    except Refused:
        found = inquiry.listed(f"{inquiry.group}/{_AUTHORIZATION}/{collection}", version)
    for body in found:
        scope = key_of(dig(body, "id")).rpartition(_BUILT_IN)[0]
        if scope.startswith(_GROUPS) or (scope and is_within(inquiry.resource.key, scope)):
            yield body


@dataclass
class _PolicySearch:
    inquiry: Inquiry
    # A definition matters only if its rule holds this word, and a built-in one only if its parameters do.
    word: str
    effects: tuple[str, ...]

    def policies(self) -> list[AssignedPolicy]:
        return [
            replace(policy, surroundings=self._surroundings(policy))
            for assignment in assignments(self.inquiry)
            # Like DoNotEnforce, Enroll leaves the assignment's scope alone, except for what is enrolled.
            if text(dig(assignment, "properties.enforcementMode")) in ("", "default")
            for reference, policy in self._assigned(dig(assignment, "properties"))
            if self._effect(policy, assignment, reference) in self.effects
            and self.word in stable_text(dig(policy.rule, "then")).lower()
            and self._reaches(assignment)
            and not self._is_exempt(assignment, reference)
        ]

    def _assigned(
        self, use: Json, outer: AssignedPolicy | None = None
    ) -> Iterator[tuple[str, AssignedPolicy]]:
        """Yields the definition of an assignment, or each of an initiative's with its reference ID."""
        definition = self._definition(use)
        defaults, given = (member(side, "parameters") or {} for side in (definition, use))
        values = {name.lower(): member(one, "defaultValue") for name, one in defaults.items()}
        for name, one in given.items():
            try:
                values[name.lower()] = (
                    evaluate(member(one, "value"), outer) if outer else member(one, "value")
                )
            except Undecided:
                values.pop(name.lower(), None)
        policy = AssignedPolicy(member(definition, "policyRule"), text(member(definition, "mode")), values)
        if policy.rule:
            yield text(member(use, "policyDefinitionReferenceId")), policy
        elif outer is None:
            for one in objects(member(definition, "policyDefinitions")):
                yield from self._assigned(one, policy)

    def _definition(self, use: Json) -> Json:
        wanted = key_of(member(use, "policyDefinitionId"))
        collection, _, name = wanted.rpartition(_BUILT_IN)[2].partition("/")
        if wanted.startswith(_BUILT_IN):
            if name in KNOWN_DEFINITIONS or self.word not in stable_text(member(use, "parameters")).lower():
                return KNOWN_DEFINITIONS.get(name)
        elif wanted in self._custom.get(collection, ()):
            return self._custom[collection][wanted]
        with suppress(Refused):
            return dig(self.inquiry.get(member(use, "policyDefinitionId"), _API), "properties")
        return None

    @cached_property
    def _custom(self) -> dict[str, dict[str, Json]]:
        """A Reader of the subscription may list a management group's definitions here, and only here."""
        found = {}
        for collection in ("policyDefinitions", "policySetDefinitions"):
            path = f"{self.inquiry.subscription}/{_AUTHORIZATION}/{collection}"
            with suppress(Refused):
                bodies = self.inquiry.listed(path, _API, {"$filter": "policyType eq 'Custom'"})
                found[collection.lower()] = {key_of(dig(one, "id")): dig(one, "properties") for one in bodies}
        return found

    def _effect(self, policy: AssignedPolicy, assignment: JsonObject, reference: str) -> str:
        for override in objects(dig(assignment, "properties.overrides")):
            if text(dig(override, "kind")) == "policyeffect" and self._selects(override, reference):
                return text(dig(override, "value"))
        try:
            return text(evaluate(dig(policy.rule, "then.effect"), policy))
        except Undecided:
            return ""

    def _reaches(self, assignment: JsonObject) -> bool:
        selectors = objects(dig(assignment, "properties.resourceSelectors"))
        excluded = map(key_of, dig(assignment, "properties.notScopes") or ())
        return not any(map(self._may_hold, excluded)) and (
            not selectors or any(map(self._selects, selectors))
        )

    def _may_hold(self, scope: str) -> bool:
        if not scope.startswith(_GROUPS):
            return is_within(self.inquiry.resource.key, scope)
        try:
            below = self.inquiry.listed(f"{scope}/descendants", "2020-05-01")
        except Refused:
            return True
        return self.inquiry.subscription in (key_of(dig(one, "id")) for one in below)

    def _selects(self, holder: JsonObject, reference: str = "") -> bool:
        own = {
            "policydefinitionreferenceid": reference,
            "resourcetype": self.inquiry.resource.arm_type,
            "resourcelocation": self._location,
        }
        for selector in objects(dig(holder, "selectors")):
            value, allowed = own.get(text(dig(selector, "kind")), ""), dig(selector, "in")
            if value in map(text, dig(selector, "notIn") or ()) or (
                allowed and value not in map(text, allowed)
            ):
                return False
        return True

    @property
    def _location(self) -> str:
        return text(self.inquiry.declared.attributes.get("location")).replace(" ", "")

    def _is_exempt(self, assignment: JsonObject, reference: str) -> bool:
        with suppress(Refused):
            for exemption in _in_scope(self.inquiry, "policyExemptions", "2022-07-01-preview"):
                terms = dig(exemption, "properties")
                ends, only = parse_time(dig(terms, "expiresOn")), dig(terms, "policyDefinitionReferenceIds")
                if (
                    key_of(dig(terms, "policyAssignmentId")) == key_of(dig(assignment, "id"))
                    and (not only or reference in map(text, only))
                    and (ends is None or ends > datetime.now(UTC))
                ):
                    return True
        return False

    def _surroundings(self, policy: AssignedPolicy) -> JsonObject:
        """Reads the resource group and the subscription, if the rule asks about them."""
        inquiry, rule = self.inquiry, stable_text(policy.rule).lower()
        found = {}
        for name, path, version in (
            ("resourcegroup", inquiry.group, "2021-04-01"),
            ("subscription", inquiry.subscription, "2022-12-01"),
        ):
            with suppress(Refused):
                if f"{name}()" in rule and (body := inquiry.get(path, version)):
                    found[name] = body
        return found


def _definition(operation: str, value: str, *, on_groups: bool = False) -> JsonObject:
    """Appending a tag comes to the same as adding it, so both are written as `add`."""
    conditions = [] if value == _GIVEN else [{"value": value, "notEquals": ""}]
    if on_groups:
        conditions.append({"field": "type", "equals": "Microsoft.Resources/subscriptions/resourceGroups"})
    details = {"operations": [{"operation": operation, "field": _TAG, "value": value}]}
    return {
        "mode": "All" if on_groups else "Indexed",
        "policyRule": {"if": {"allOf": conditions}, "then": {"effect": "modify", "details": details}},
    }


# These are Azure's built-in definitions that set tags, by their IDs. Knowing them saves a read of each.
KNOWN_DEFINITIONS = {
    "4f9dc7db-30c1-420c-b61a-e1d640128d26": _definition("add", _GIVEN),
    "2a0e14a6-b0a6-4fab-991a-187a4f81c498": _definition("add", _GIVEN),
    "5ffd78d9-436d-4b41-a421-5baa819e3008": _definition("addOrReplace", _GIVEN),
    "726aca4c-86e9-4b04-b0c5-073027359532": _definition("add", _GIVEN, on_groups=True),
    "49c88fc8-6fd1-46fd-a676-f12d1d3a4c71": _definition("add", _GIVEN, on_groups=True),
    "d157c373-a6c4-483d-aaad-570756956268": _definition("addOrReplace", _GIVEN, on_groups=True),
    "ea3f2387-9b95-492a-a190-fcdc54f7b070": _definition("add", _OF_GROUP),
    "9ea02ca2-71db-412d-8b00-7c7ca9fcd32d": _definition("add", _OF_GROUP),
    "cd3aa116-8754-49c9-a813-ad46512ece54": _definition("addOrReplace", _OF_GROUP),
    "40df99da-1232-49b1-a39a-6da8d878f469": _definition("add", _OF_SUBSCRIPTION),
    "b27a0cbd-a167-4dfa-ae64-4337be671140": _definition("addOrReplace", _OF_SUBSCRIPTION),
}
