"""Decides whether a planned difference is a real change. When in doubt, it is.

Only some of a check's noise rules apply to a plan. An agent that Azure installed is not drift, but a plan
that uninstalls it does change something. A value that Azure withholds is present on both sides of a plan.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from enum import StrEnum

from azdrift.compare.diff import EMPTY
from azdrift.compare.edits import edits_of
from azdrift.compare.matching import Excuse
from azdrift.compare.noise import LETTER_CASE, ORDER
from azdrift.compare.schema import Attribute, Block, Difference, NoiseRule, Normaliser, Shape
from azdrift.compare.values import members, normaliser_between, same, with_default
from azdrift.explain.walk import Position
from azdrift.model.declared import Declared
from azdrift.model.documents import Json, embedded_json, exactly, is_empty, member
from azdrift.model.paths import Key, last_name, name_of
from azdrift.readers.bodies import dig, text
from azdrift.readers.builtin.compute.noise import azure_default
from azdrift.readers.builtin.deployment_parameters import template_of
from azdrift.rules import bookkeeping
from azdrift.rules.attributes import normalisers_at
from azdrift.rules.normalisers import JSON_ENCODING, LOCATION_NAME, QUERY_ENCODING
from azdrift.terraform.plans.document import PlanEntry


class PlanKind(StrEnum):
    REAL = "real"
    UNKNOWN = "unknown"
    RESPELLING = "respelling"
    DEFAULT = "default"
    # The provider fills it in afterwards, and nobody sets it.
    COMPUTED = "computed"


@dataclass(frozen=True, slots=True)
class Ruling:
    kind: PlanKind
    rule: Normaliser | NoiseRule | Excuse | None = None

    @property
    def is_harmless(self) -> bool:
        return self.kind not in (PlanKind.REAL, PlanKind.UNKNOWN)


_REAL = Ruling(PlanKind.REAL)
_UNSET = replace(EMPTY, reason="Null, absent and empty are one value.")
_AZURE_DEFAULT = azure_default(None)
_RESPELLINGS = ("singular-or-plural", "type-name-case", "trailing-separator", LETTER_CASE.name)
# These rules hold only where the plan gives no value.
_LEFT_OUT = (_AZURE_DEFAULT.name, "site-default", "default-virtual-application")
_CASELESS = ("resource_group_name", "sku", "sku_name", "tier", "vm_size")
_ENCODINGS = (JSON_ENCODING, QUERY_ENCODING)
# Within someone's own text or document, only these normalisers are sure to change nothing.
_SAFE = (*(normaliser.name for normaliser in _ENCODINGS), LETTER_CASE.name, LOCATION_NAME.name)


@dataclass(frozen=True)
class Classifier:
    entry: PlanEntry
    # This tells whether the type has a built-in schema.
    is_known: bool
    disabled: Collection[str]
    # `_once` keeps each result here together with its input, so that no other object gets that `id`.
    _derived: dict[tuple[object, int], tuple[Json, Json]] = field(default_factory=dict, repr=False)

    def ruling(self, at: Position) -> Ruling:
        if at.is_unknown:
            return self._unknown(at)
        if not self.entry.type.startswith(("azurerm_", "azapi_")):
            return _REAL
        found = self._order(at) if at.is_order else self._spelled(at) or self._noise(at) or self._unset(at)
        return found if found and found.rule and found.rule.name not in self.disabled else _REAL

    def _unknown(self, at: Position) -> Ruling:
        """Tells a value that is known only after the apply from one that the provider merely computes."""
        if at.unknown is not True:
            # A new member is new, whatever it will hold.
            return _REAL if at.before is None and isinstance(at.after, dict) else Ruling(PlanKind.UNKNOWN)
        if at.node is not None and self.entry.action == "update" and at.name != "body":
            return Ruling(PlanKind.UNKNOWN)
        is_top = len(at.path) == 1
        # The plan's copy of the configuration leaves dynamic blocks out.
        is_unset = is_top and self.entry.block and exactly(self.entry.block, "expressions", at.name) is None
        is_output = is_top and at.name in ("id", "output", "output_content")
        is_computed = (
            (is_output and (is_unset or not self.entry.block))
            or (is_unset and self.entry.action == "replace")
            or (is_unset and self.is_known and at.node is None and not isinstance(at.before, list))
            or (self.is_known and at.node is None and at.name == "id")
        )
        return Ruling(PlanKind.COMPUTED if is_computed else PlanKind.UNKNOWN)

    def _order(self, at: Position) -> Ruling | None:
        """Excuses a new order of a block's members, unless their order decides between equal priorities."""
        # Of rules with one priority, the first wins.
        ranks = [item["priority"] for item in members(at.holders[1].get(at.name)) if "priority" in item]
        return (
            Ruling(PlanKind.RESPELLING, ORDER)
            if at.node and len(set(map(str, ranks))) == len(ranks)
            else None
        )

    def _spelled(self, at: Position) -> Ruling | None:
        """Excuses two values that one of the attribute's normalisers makes equal."""
        if isinstance(at.node, Block) or at.before is None or at.after is None:
            return None
        normaliser = normaliser_between(self._attribute(at), at.before, at.after, self.disabled)
        return Ruling(PlanKind.RESPELLING, normaliser) if normaliser else None

    def _attribute(self, at: Position) -> Attribute:
        """Returns the schema's attribute, or else one with the normalisers that are safe for its name."""
        if isinstance(at.node, Attribute) and not at.node.secret and not at.node.walk:
            return at.node
        if at.name == "tags" or "trigger" in at.name or at.name.startswith("force_"):
            return Attribute()
        if at.name.endswith(("settings", "uri", "url")):
            return Attribute(normalisers=_ENCODINGS)
        if at.secret or at.is_marked:
            # Every byte of a password counts, but a signed URL is read as any other.
            return Attribute(normalisers=(QUERY_ENCODING,) if at.in_document or "sas" in at.name else ())
        is_argument = self.entry.type.startswith("azurerm_") and not (at.in_map or at.in_document)
        if is_argument and (at.name.endswith(_CASELESS) or (at.path == ("name",) and self.is_known)):
            return Attribute(normalisers=(LETTER_CASE,))
        name = "" if at.in_map else last_name(at.path)
        normalisers = [normaliser for normaliser in normalisers_at(name) if normaliser.name in _SAFE]
        if not text(name).removesuffix("s").endswith(("id", "scope")):
            normalisers = [normaliser for normaliser in normalisers if normaliser.name != LETTER_CASE.name]
        return Attribute(normalisers=tuple(normalisers))

    def _noise(self, at: Position) -> Ruling | None:
        for rule in at.node.noise if at.node else ():
            if rule.name in _RESPELLINGS and _applies(rule, at):
                return Ruling(PlanKind.RESPELLING, rule)
            # A switch that is not set may be sent as off.
            left_out = rule.name in _LEFT_OUT and is_empty(at.after) and at.before is not True
            spelled_out = rule.name == _AZURE_DEFAULT.name and is_empty(at.before) and at.after
            if (left_out or spelled_out) and _applies(rule, at):
                return Ruling(PlanKind.DEFAULT, rule)
            if rule.name == "parameter-type" and self._is_parameter_type(at):
                return Ruling(PlanKind.RESPELLING, rule)
            if rule.name == "template-default" and self._is_template_default(at):
                return Ruling(PlanKind.DEFAULT, rule)
        return self._bookkeeping(at) or self._recased_tag(at)

    def _bookkeeping(self, at: Position) -> Ruling | None:
        entry = self.entry
        resource = Declared("", entry.address, entry.type, str(entry.before.get("id")), "", entry.after)
        edits = edits_of(resource, _as_difference(at))
        for excuse in bookkeeping.NOISE:
            if all(excuse.match.holds(resource, edit) for edit in edits):
                return Ruling(PlanKind.DEFAULT, excuse)
        return None

    def _recased_tag(self, at: Position) -> Ruling | None:
        """Recognises a tag whose name only changes case, which shows as one removal and one addition."""
        step = at.path[-1]
        if not (at.name == "tags" and at.in_map and isinstance(step, Key)):
            return None
        old, new = (
            self._once(_by_folded_name, holder.get("tags")).get(step.name.lower(), [])
            for holder in at.holders
        )
        return Ruling(PlanKind.RESPELLING, LETTER_CASE) if len(old) == 1 and same(old, new) else None

    def _unset(self, at: Position) -> Ruling | None:
        """Excuses a value that is absent on one side, and empty or Azure's default on the other."""
        before, after, node = at.before, at.after, at.node
        unset = Ruling(PlanKind.RESPELLING, _UNSET)
        if at.in_map:
            return None
        if at.in_document:
            is_read_as_a_check_does = (
                isinstance(node, Attribute) and node.shape is Shape.JSON and not node.walk
            )
            return unset if is_read_as_a_check_does and is_empty(before) and is_empty(after) else None
        if any(isinstance(side, dict) for side in (before, after)) and not isinstance(at.path[-1], str):
            return None
        if is_empty(before) and is_empty(after):
            return None if isinstance(node, Block) and {} in (before, after) else unset
        default = node.default if isinstance(node, Attribute) else None
        if default is None:
            # The provider sends a zero for what is not set, and records one for what Azure left out.
            zero = self.entry.type.startswith("azurerm_") and after is None and before in (0, False)
            return unset if zero or (node and before is None and after in (0, False)) else None
        # A switch or a number that is not set may be sent as zero, whatever Azure's default is.
        if isinstance(node, Attribute) and (is_empty(before) or not (default and isinstance(default, int))):
            old, new = with_default(node, before, after), with_default(node, after, before)
            if same(old, new) or normaliser_between(node, old, new, self.disabled):
                return Ruling(PlanKind.DEFAULT, _AZURE_DEFAULT)
        return None

    def _is_parameter_type(self, at: Position) -> bool:
        if at.path[2:] != ("type",):
            return False
        one_sided = at.before is None or at.after is None or text(at.before) == text(at.after)
        name = str(at.path[1]).lower()
        sides = (self._once(_parameters, holder.get(at.name)).get(name, [None])[0] for holder in at.holders)
        return one_sided and all(isinstance(entry, dict) and "value" in entry for entry in sides)

    def _is_template_default(self, at: Position) -> bool:
        """Recognises a parameter that one side omits and the other sets to the template's literal default."""
        given = at.before if at.after is None else at.after if at.before is None else None
        if len(at.path) != 2 or member(given, "value") is None:
            return False
        name = name_of(at.path[1]).lower()
        sides = (self._once(_template_parameters, holder).get(name, [None])[0] for holder in at.holders)
        return all(same(dig(parameter, "defaultValue"), member(given, "value")) for parameter in sides)

    def _once(self, derive: Callable[[Json], Json], value: Json) -> Json:
        """Derives something from a large value once, since every difference within it needs the same."""
        if (key := (derive, id(value))) not in self._derived:
            self._derived[key] = derive(value), value
        return self._derived[key][0]


def _as_difference(at: Position) -> Difference:
    """Puts a plan to a check's rules, with `after` as the declared value and `before` as the live one."""
    return Difference(
        path=at.path,
        state_path=(),
        node=at.node or Attribute(),
        declared=at.after,
        live=at.before,
        declared_block=at.holders[1],
        live_block=at.holders[0],
    )


def _applies(rule: NoiseRule, at: Position) -> bool:
    try:
        return rule.applies(_as_difference(at), {})
    except (TypeError, ValueError, LookupError, AttributeError):
        # The rule was written for values that a reader has prepared.
        return False


def _by_folded_name(tags: Json) -> dict[str, list[Json]]:
    found: dict[str, list[Json]] = {}
    for name, value in tags.items() if isinstance(tags, dict) else ():
        found.setdefault(name.lower(), []).append(value)
    return found


def _parameters(document: Json) -> dict[str, list[Json]]:
    return _by_folded_name(embedded_json(document))


def _template_parameters(holder: Json) -> dict[str, list[Json]]:
    return _by_folded_name(member(template_of(holder), "parameters"))
