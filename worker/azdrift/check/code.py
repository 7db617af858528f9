"""Adds to a verdict what the code says: the line behind each change, and where it differs from both sides."""

import json
from contextlib import suppress
from dataclasses import replace

from azdrift.compare.rules import Rules
from azdrift.compare.schema import Attribute, Block, Shape
from azdrift.compare.secrets import Redactor
from azdrift.compare.values import members
from azdrift.compare.verdict import compare
from azdrift.lifecycle.code_values import has_live_value, has_unknown, source_of, typed_like, written_at
from azdrift.lifecycle.places import place_at
from azdrift.model.claims import Claims
from azdrift.model.documents import Json, JsonObject, embedded_json, stable_text
from azdrift.model.evaluated import OTHER_KEYS, Evaluated, Setting, place_key
from azdrift.model.findings import Drift, Verdict
from azdrift.model.paths import StatePath
from azdrift.readers.reader import Sides

ADOPTED_IN_CODE = "The code already has Azure's values. Apply it to record them in the state."


def with_code(verdict: Verdict, sides: Sides, claims: Claims, rules: Rules) -> Verdict:
    declared, live = sides.declared, sides.observation.values
    if declared.configured is None or declared.configured.unknown:
        return verdict
    if verdict.drift:
        changes = tuple(
            replace(change, source=source_of(sides.schema, declared, live, change.difference.path))
            for change in verdict.drift.changes
        )
        found = replace(verdict.drift, changes=changes)
        if changes and all(
            has_live_value(sides.schema, declared, live, it.difference.path) for it in changes
        ):
            # With no live values left to plan with, nobody is told that an apply would undo them.
            found = replace(found, live={}, notes=(*found.notes, ADOPTED_IN_CODE))
        verdict = replace(verdict, drift=found)
    if rules.lists_code_differences and live is not None and not declared.planned:
        drift = _drift_from_code(sides, claims, rules)
        verdict = replace(verdict, code_drift=drift)
    return verdict


def _drift_from_code(sides: Sides, claims: Claims, rules: Rules) -> Drift | None:
    """Compares Azure with the state as the code would leave it, so that the same noise is set aside."""
    declared, schema = sides.declared, sides.schema
    assert declared.configured
    evaluated = declared.configured.evaluated
    wanted = _block(schema, declared.attributes, _certain(evaluated, (), evaluated.values) or {})
    if wanted == declared.attributes:
        return None
    # The code's value is not sensitive, but that proves nothing of Azure's value, so the proof is dropped.
    applied = replace(declared, attributes=wanted, configured=replace(declared.configured, proof=None))
    drift, found = compare(applied, sides.observation, schema, claims, rules).drift, []
    for change in drift.changes if drift else ():
        path = change.difference.path
        if place_at(schema, wanted, path).text != place_at(schema, declared.attributes, path).text:
            found.append(replace(change, source=written_at(schema, evaluated, path).setting.source))
    if not (drift and found):
        return None
    from azdrift.advice.case import Case

    redactor = Redactor(applied, schema, rules)
    case = Case(applied, schema, claims, redactor, rules.severities)
    return replace(drift, changes=tuple(found), case=case)


def _certain(evaluated: Evaluated, path: StatePath, value: Json) -> Json:
    """Replaces with None each value of the code that is sensitive, or that a pipeline may well override."""
    setting = evaluated.settings.get(place_key(path), Setting())
    if setting.sensitive or (setting.assumed and not evaluated.has_var_files):
        return None
    if isinstance(value, dict):
        return {name: _certain(evaluated, (*path, name), item) for name, item in value.items()}
    if isinstance(value, list):
        return [_certain(evaluated, (*path, at), item) for at, item in enumerate(value)]
    return value


def _block(block: Block, recorded: JsonObject, code: JsonObject) -> JsonObject:
    """Returns a block's recorded values as an apply of the code would leave them."""
    wanted = dict(recorded)
    for name, value in code.items():
        node = block.attributes.get(name)
        if value is None or name not in recorded or node is None:
            continue
        if isinstance(node, Block):
            wanted[name] = _members(node, recorded[name], value)
        elif not node.secret:
            wanted[name] = _attribute(node, recorded[name], value)
    return wanted


def _attribute(node: Attribute, recorded: Json, code: Json) -> Json:
    if node.shape is Shape.MAP and isinstance(code, dict):
        old = recorded if isinstance(recorded, dict) else {}
        known = {key: it if isinstance(it, str) else stable_text(it) for key, it in code.items()}
        known = {key: it for key, it in known.items() if not has_unknown(code[key])}
        return {key: it for key, it in old.items() if key in code or OTHER_KEYS in code} | known
    if has_unknown(code):
        return recorded
    code = typed_like(code, recorded)
    if _loosely(code) == _loosely(recorded):
        return recorded
    return json.dumps(code) if isinstance(recorded, str) and not isinstance(code, str) else code


def _loosely(value: Json) -> str:
    """Drops case, spaces and order, since a provider may record `West Europe` as `westeurope`."""
    value = embedded_json(value)
    value = sorted(map(_loosely, value)) if isinstance(value, list) else value
    return stable_text(value).lower().replace(" ", "")


def _members(block: Block, recorded: Json, code: Json) -> Json:
    old, new = members(recorded), code if isinstance(code, list) else [code]
    # Without any block of a type, a provider often leaves alone what there is.
    if not new or not isinstance(recorded, list) or not all(isinstance(item, dict) for item in new):
        return recorded
    if block.key is None:
        return [_block(block, *pair) for pair in zip(old, new, strict=True)] if len(old) == len(new) else old
    named: dict[str, JsonObject] = {}
    for item in new:
        with suppress(TypeError, LookupError, AttributeError):
            if block.key(item).lower() == item["name"].lower():
                named[item["name"].lower()] = item
    is_complete, wanted = len(named) == len(new), []
    for item in old:
        if match := named.pop(block.key(item).lower(), None):
            wanted.append(_block(block, item, match))
        elif not is_complete:
            wanted.append(item)
    return wanted + [item for item in named.values() if not has_unknown(item)]
