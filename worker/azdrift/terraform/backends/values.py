"""Reads the few literal values that we need from Terraform's own settings files, in either syntax."""

from collections.abc import Callable
from pathlib import Path

from azdrift.model.documents import Json, JsonObject, naming, parse_json, text_of
from azdrift.terraform.configuration.disk import Disk
from azdrift.terraform.configuration.expressions import Body
from azdrift.terraform.configuration.folders import MAX_FILE_BYTES
from azdrift.terraform.configuration.native_syntax import parse


def read_values(
    path: Path, worth_parsing: Callable[[str], object] = bool, disk: Disk | None = None
) -> JsonObject:
    """Returns a file as its JSON syntax would have it. In HCL, anything but a literal string is null."""
    with naming(path):
        content = (disk or Disk()).read(path, MAX_FILE_BYTES)
        text = text_of(content)
        if not worth_parsing(text):
            return {}
        if path.suffix == ".json" or text.lstrip().startswith("{"):
            return merged(parse_json(content))
        values: JsonObject = {}
        for piece in parse(content, path.name):
            _add(values, piece)
        return values


def merged(block: Json) -> JsonObject:
    """Returns the members of a block, which in JSON is an object or a list of objects."""
    parts = block if isinstance(block, list) else [block]
    return {name: value for part in parts if isinstance(part, dict) for name, value in part.items()}


def _add(values: JsonObject, block: Body) -> None:
    for word in block.header:
        if not isinstance(values.get(word), dict):
            values[word] = {}
        values = values[word]
    values.update({name: value.text for name, value in block.arguments.items()})
    for inner in block.blocks:
        _add(values, inner)
