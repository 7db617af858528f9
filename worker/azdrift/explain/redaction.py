"""Redacts the values of a plan. It adds what only a plan knows to the redactor that a check uses."""

from dataclasses import replace
from functools import cached_property

from azdrift.compare.rules import Rules
from azdrift.compare.schema import Block
from azdrift.compare.secrets import (
    KnownSecrets,
    Redactor,
    copies,
    hide,
    is_secret_name,
    names_a_secret_header,
    steps_within,
)
from azdrift.compare.values import members
from azdrift.explain.walk import Position, Walk, is_block
from azdrift.model.declared import Configured, Declared
from azdrift.model.documents import Json, JsonObject, embedded_json, exactly, is_empty, member, stable_text
from azdrift.model.paths import Key, Path, dotted, name_of
from azdrift.readers.bodies import dig
from azdrift.readers.builtin.deployment_parameters import declared_parameters, secure_strings
from azdrift.terraform.plans.document import Plan, PlanEntry

LATER = "(known after apply)"

_PARAMETERS = ("parameters_content", "parameters_body", "parameters")
# A secret of at least this length is also found within other values. A shorter one must match a whole value.
_SHORTEST = 4


class PlanSecrets:
    """Holds the secrets of a whole plan, and what the state held before the plan's refresh."""

    def __init__(self, plan: Plan) -> None:
        self.known, self._inputs = plan.secrets, plan.other_inputs
        self.stored: dict[tuple[str, str | None], JsonObject] = {
            (instance.address, instance.deposed): instance.attributes for instance in plan.recorded
        }
        self._within = KnownSecrets(text for text in plan.other_inputs if len(text) >= _SHORTEST)

    def has_an_input(self, text: str) -> bool:
        """Tells whether the text is, or contains, the value of one of the sensitive variables."""
        return text in self._inputs or ("/subscriptions/" not in text and bool(copies(text, self._within)))


class PlanRedactor:
    """Redacts the differences of one resource. `common` is the redactor that a check would use."""

    def __init__(
        self,
        secrets: PlanSecrets,
        entry: PlanEntry,
        walk: Walk,
        schema: Block | None,
        code: Configured | None,
        rules: Rules,
    ) -> None:
        self._secrets, self._entry, self._walk = secrets, entry, walk
        self._secure: set[str] = set()
        parameters = self._secure_parameters() if entry.type.endswith("template_deployment") else ()
        declared = Declared(
            "",
            entry.address,
            entry.type,
            "",
            "",
            secrets.stored.get((entry.address, entry.deposed), entry.before),
            marks=(*entry.side(after=False).marks, *entry.side(after=True).marks),
            known_secrets=secrets.known,
            configured=code,
        )
        self.common = Redactor(
            declared, schema, rules, also_secret=parameters, other_sides=(entry.before, entry.after)
        )

    def sides(self, at: Position) -> tuple[Json, Json]:
        """Returns the values before and after, as they may be shown."""
        if at.is_order:
            return self._member_names(at, at.before), self._member_names(at, at.after)
        before, after = self._shown(at)
        return before, LATER if at.unknown is True else after

    def _shown(self, at: Position) -> tuple[Json, Json]:
        before: Json
        after: Json
        if at.of_block and any(isinstance(side, dict) for side in (at.before, at.after)):
            inside = {inner.name: self.sides(inner) for inner in self._walk.attributes(at)}
            before, after = (
                None
                if whole is None
                else {name: pair[side] for name, pair in inside.items() if not is_empty(pair[side])}
                for side, whole in enumerate((at.before, at.after))
            )
            return before, after
        if not (at.in_map or at.in_document) and is_block(replace(at, unknown=None)):
            sizes = len(members(at.before)), len(members(at.after))
            pairs = [
                self.sides(replace(at.below(None, index, index), of_block=True))
                for index in range(max(sizes))
            ]
            before, after = ([pair[side] for pair in pairs[:size]] for side, size in enumerate(sizes))
            return before, after
        steps = steps_within(at.path, str(member(self._entry.before, "id")))
        # Every app setting counts as secret, so the redactor decides which of them the user has made plain.
        if (at.secret and (steps is None or at.name != "app_settings")) or self._is_secret(at):
            return hide(at.before), hide(at.after)
        if steps is not None:
            return self._app_settings(at, steps)
        before, after = self.common.planned(at.path, at.names, at.before, at.after)
        if isinstance(at.unknown, list) and isinstance(after, list) and len(after) == len(at.unknown):
            after = [LATER if flag is True else item for flag, item in zip(at.unknown, after, strict=True)]
        return before, after

    def _app_settings(self, at: Position, steps: Path) -> tuple[Json, Json]:
        sides: list[Json] = [self._entry.before, self._entry.after]
        for step in at.path[: len(at.path) - len(steps)]:
            sides = [member(embedded_json(side), str(step)) for side in sides]
        # ARM lists settings as pairs, and a position names one only if both sides have the same one there.
        if steps and isinstance(steps[0], int):
            old, new = (member(exactly(side, steps[0]), "name") for side in sides)
            if not isinstance(old, str) or old != new:
                return hide(at.before), hide(at.after)
            steps = (Key(old), *steps[1:])
        return self.common.planned_app_settings(steps, at.names, (*at.holders, *sides), at.before, at.after)

    def _member_names(self, at: Position, names: list[str]) -> list[str]:
        return [dotted(self.common.steps((*at.path, Key(name)))[-1:]) for name in names]

    def _is_secret(self, at: Position) -> bool:
        steps = [name_of(step) for step in at.path]
        sides = [embedded_json(at.before), embedded_json(at.after)]
        if self._secure and steps[0] in _PARAMETERS:
            # A file of parameters has them one level down.
            names = steps[1:3] if steps[1:2] == ["parameters"] else steps[1:2]
            if names in ([], ["parameters"]) or any(name.lower() in self._secure for name in names):
                return True
        if steps[:3] == ["body", "properties", "value"][: len(steps)] and self._holds_a_secret:
            return True
        if any(isinstance(side, dict | list) for side in sides) and names_a_secret_header(sides):
            return True
        texts = [side if isinstance(side, str) else stable_text(side) for side in sides]
        return any(map(self._secrets.has_an_input, texts))

    @cached_property
    def _holds_a_secret(self) -> bool:
        """Tells whether this is an azapi resource whose value is a secret, such as an encrypted variable."""
        sides = self._entry.before, self._entry.after
        collection = str(sides[1].get("type")).partition("@")[0].rpartition("/")[2]
        encrypted = any(dig(embedded_json(side.get("body")), "properties.isEncrypted") for side in sides)
        return is_secret_name(collection) or encrypted

    def _secure_parameters(self) -> KnownSecrets:
        """Collects the texts of the parameters that the template of either side calls secure."""
        sides, found = (self._entry.before, self._entry.after), set()
        for values in sides:
            for template in sides:
                for name in _PARAMETERS:
                    entries = declared_parameters(values.get(name), template)
                    self._secure |= {
                        key.lower()
                        for key, entry in entries.items()
                        if "secure" in str(member(entry, "type")).lower()
                    }
                    found |= secure_strings(entries, {})
        return KnownSecrets(text for text in found if len(text) >= _SHORTEST)
