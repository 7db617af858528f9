"""Finds the subscription in which each of a plan's providers creates things."""

import re
from collections.abc import Mapping

from azdrift.model.documents import Json, exactly, member
from azdrift.terraform.plans.document import Plan, PlanEntry

_GUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_WITHIN = re.compile(rf"/subscriptions/({_GUID})/", re.IGNORECASE)


class Subscriptions:
    def __init__(self, plan: Plan, environment: Mapping[str, str]) -> None:
        self._plan = plan
        self._default = environment.get("ARM_SUBSCRIPTION_ID") or environment.get("AZURE_SUBSCRIPTION_ID")
        self._seen: dict[str, set[str]] = {}
        self._by_provider: dict[str, str | None] = {}
        self._providers = member(member(plan.document, "configuration"), "provider_config")
        for entry in plan.entries:
            # What is placed by a parent's ID can be in any subscription.
            is_placed = entry.type == "azurerm_resource_group" or (
                entry.before.get("resource_group_name") and entry.before.get("location")
            )
            if is_placed and (found := _WITHIN.match(str(entry.before.get("id")))):
                self._seen.setdefault(_provider(entry), set()).add(found[1].lower())

    def of(self, entry: PlanEntry) -> str | None:
        if (provider := _provider(entry)) not in self._by_provider:
            self._by_provider[provider] = self._of_provider(provider)
        return self._by_provider[provider]

    def _of_provider(self, provider: str) -> str | None:
        """Finds a provider's subscription in the plan first, since our environment may not be the plan's."""
        argument = exactly(self._providers, provider, "expressions", "subscription_id")
        if given := _guid(self._value(argument, provider)):
            return given
        seen = self._seen.get(provider, set())
        if len(seen) == 1:
            return next(iter(seen))
        # An argument that we cannot work out overrides the environment all the same.
        return None if seen or argument is not None else _guid(self._default)

    def _value(self, argument: Json, provider: str) -> Json:
        references = member(argument, "references")
        # A provider block within a module sees that module's variables.
        if isinstance(references, list) and len(references) == 1 and ":" not in provider:
            kind, _, name = str(references[0]).partition(".")
            return exactly(self._plan.document, "variables", name, "value") if kind == "var" else None
        return member(argument, "constant_value")


def _provider(entry: PlanEntry) -> str:
    key = entry.block.get("provider_config_key")
    return key if key and isinstance(key, str) else entry.type.partition("_")[0]


def _guid(value: Json) -> str | None:
    return value.lower() if isinstance(value, str) and re.fullmatch(_GUID, value, re.IGNORECASE) else None
