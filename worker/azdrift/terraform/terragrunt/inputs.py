"""Turns the inputs that Terragrunt rendered into values, each with its line where that is certain."""

from collections.abc import Mapping
from dataclasses import replace

from azdrift.model.documents import Json, JsonObject
from azdrift.terraform.evaluation.values import (
    OUTSIDE,
    UNKNOWN,
    CodePlace,
    Unsure,
    Value,
    mapping,
    sequence,
    unknown,
    value_of,
)
from azdrift.terraform.terragrunt.files import ConfigFile, Doubt, UnitFiles


def input_values(rendered: JsonObject, files: UnitFiles, replaced: Mapping[str, bytes]) -> dict[str, Value]:
    """Returns a unit's inputs. `replaced` may hold an edit of its own file that Terragrunt has not seen."""
    edited = files.with_own(replaced[files.own.name]) if files.own.name in replaced else files
    written_names = edited.own.inputs.data if isinstance(edited.own.inputs.data, dict) else {}
    values = {}
    for name in {*rendered, *written_names}:
        doubt, plain = files.doubt_of_input(name), rendered.get(name)
        setters = [value for file in files.merged if (value := file.inputs.at((name,)))]
        written = next((value for file in edited.merged if (value := file.inputs.at((name,)))), None)
        is_followed = not setters or setters[0].plain() == plain
        if Doubt.UNKNOWN in doubt and not (setters and is_followed):
            # With several files, a deep merge may add to what the first one says.
            is_followed, plain = len(setters) == 1, UNKNOWN
        if is_followed and written:
            plain = written.plain()
        # Terragrunt leaves out an input that is null.
        if plain is None:
            continue
        try:
            value = _placed(plain, written, edited.own if is_followed else None)
        except Unsure:
            value = replace(unknown(), source=OUTSIDE)
        values[name] = replace(value, assumed=Doubt.ASSUMED in doubt, sensitive=Doubt.SECRET in doubt)
    return values


def _placed(plain: Json, written: Value | None, editable: ConfigFile | None) -> Value:
    """Gives each part of a rendered value the source of the same part as it is written."""
    source = (written and written.source) or OUTSIDE

    def member(step: str | int) -> Value | None:
        found = written and written.at((step,))
        # Where the whole is computed, the expression that computes it sets each part.
        return replace(found, source=source) if found and written and not found.source else found

    if isinstance(plain, dict):
        value = mapping({key: _placed(item, member(key), editable) for key, item in plain.items()})
    elif isinstance(plain, list):
        # A deep merge joins lists, which shifts their members.
        if written and isinstance(written.data, tuple) and len(written.data) != len(plain):
            written = None
        value = sequence(_placed(item, member(at), editable) for at, item in enumerate(plain))
    elif written and written.is_known and not written.document and written.plain() != plain:
        value, source = value_of(plain), OUTSIDE
    elif plain == "" and not (written and written.is_known):
        # Terragrunt renders an empty string in place of what it could not evaluate.
        value = unknown()
    else:
        literals = written.literals if written and editable else ()
        value = replace(value_of(plain), literals=frozenset(it for it in literals if _is_in(it, editable)))
    return replace(value, source=source)


def _is_in(literal: CodePlace, file: ConfigFile | None) -> bool:
    """Tells whether a literal is within the unit's own `inputs`. Editing any other could reach further."""
    inputs = file and file.argument("inputs")
    span = inputs.span if inputs else None
    return span is not None and literal.file == span.file and span.start <= literal.start < span.end
