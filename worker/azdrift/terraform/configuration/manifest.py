"""Writes and reads the manifest, which is a configuration as one JSON file.

Users store manifests, so later releases must still read them.
Members may be added within a version, and readers pass over those that they do not know.
"""

import json
from typing import TypeVar

from azdrift.model.declared import Configured
from azdrift.model.documents import DocumentError, Json, JsonObject, parse_json, text_of
from azdrift.model.errors import InputError
from azdrift.model.evaluated import Evaluated, Setting
from azdrift.model.paths import StatePath
from azdrift.terraform.configuration.declarations import in_order
from azdrift.terraform.configuration.exported import ExportedInstances, ManifestEntry, exported
from azdrift.terraform.configuration.lookup import Configuration, Module
from azdrift.terraform.configuration.references import Move, Part, Traversal

FORMAT = "azdrift-configuration"
VERSION = 1
MAX_MANIFEST_BYTES = 64 * 1024 * 1024

_T = TypeVar("_T")


def manifest_text(configuration: Configuration) -> str:
    """Writes a configuration as a manifest. Raises InputError if it would be too large to read again."""
    too_large = InputError(
        f"the manifest would be larger than the limit of {MAX_MANIFEST_BYTES // 2**20} MiB"
    )
    # A module is spelled out for each call of it, so this is measured before any is.
    code = configuration.by_code(_measured)
    if sum(size for _, size in code.values()) > MAX_MANIFEST_BYTES:
        raise too_large
    modules = {
        ".".join(calls): ({"unknown": module.unknown} if module.unknown else {}) | code[calls][0]
        for calls, module in sorted(configuration.modules.items())
    }
    document = {"format": FORMAT, "version": VERSION, "warnings": configuration.warnings, "modules": modules}
    workspace, entries = exported(configuration.instances)
    lines, room = [], MAX_MANIFEST_BYTES
    for address, entry in entries:
        lines.append(f"\n    {json.dumps(address)}: {json.dumps(entry, separators=(',', ':'))}")
        if (room := room - len(lines[-1])) < 0:
            raise too_large
    text = _laid_out(document | {"workspace": workspace}, 4).removesuffix("\n}")
    text += f',\n  "instances": {{{",".join(lines)}\n  }}\n}}\n'
    if len(text) > MAX_MANIFEST_BYTES:
        raise too_large
    return text


def _measured(module: Module) -> tuple[JsonObject, int]:
    code = module.to_json()
    return code, len(json.dumps(code))


def looks_like_manifest(head: bytes) -> bool:
    return f'"{FORMAT}"' in text_of(head)


def read_manifest(content: bytes, workspace: str | None = None) -> Configuration:
    """Reads a manifest of this or any earlier version. Raises DocumentError."""
    document = parse_json(content)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise DocumentError("is neither a Terraform folder nor a manifest from `azdrift config export`")
    version = _expect(document.get("version"), int, "version")
    if version > VERSION:
        raise DocumentError(
            f"is a manifest of version {version}, and this release reads version {VERSION}; upgrade azdrift"
        )
    if version < 1:
        raise _damaged("version")
    modules = {
        tuple(key.split(".")) if key else (): _module(module)
        for key, module in _expect(document.get("modules"), dict, "modules").items()
    }
    if () not in modules:
        raise _damaged("the root module")
    warnings = _expect(document.get("warnings", []), list, "warnings")
    entries = _expect(document.get("instances", {}), dict, "instances")
    exported_in = None if document.get("workspace") is None else _line(document["workspace"], "workspace")
    if workspace and exported_in not in (None, workspace):
        entries = {}
        warnings.append("the manifest was exported in another workspace, so its values are not used")
    instances = ExportedInstances({address: _entry(it) for address, it in entries.items()}, exported_in)
    return Configuration(modules, tuple(_line(it, "a warning") for it in warnings), instances=instances)


def _entry(entry: Json) -> ManifestEntry:
    settings = _expect(_expect(entry, dict, "an instance").get("settings"), dict, "an instance's settings")
    evaluated = Evaluated(
        _expect(entry.get("values"), dict, "an instance's values"),
        {key: _setting(setting) for key, setting in settings.items()},
        entry.get("var_files") is True,
    )
    return ManifestEntry(
        evaluated, _expect(entry.get("public"), str, "public"), entry.get("exists") is True or None
    )


def _setting(setting: Json) -> Setting:
    match setting:
        case [str(file), int(line), bool(assumed), bool(sensitive), str(fingerprint), *more]:
            return Setting(file, line, assumed, sensitive, fingerprint, more[:1] == [True])
    raise _damaged("a setting")


def _laid_out(value: Json, levels: int, indent: str = "") -> str:
    """Writes JSON with one line for each resource, which keeps the file short and its diffs readable."""
    if not levels or not value or not isinstance(value, dict | list | tuple):
        return json.dumps(value)
    inner = indent + "  "
    if isinstance(value, dict):
        lines = [f"{json.dumps(key)}: {_laid_out(item, levels - 1, inner)}" for key, item in value.items()]
    else:
        lines = [_laid_out(item, levels - 1, inner) for item in value]
    opener, closer = "{}" if isinstance(value, dict) else "[]"
    return f"{opener}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{closer}"


def _module(module: Json) -> Module:
    _expect(module, dict, "a module")
    resources = _expect(module.get("resources", {}), dict, "a module's resources")
    moved = [_expect(move, dict, "a move") for move in _expect(module.get("moved", []), list, "moved")]
    return Module(
        resources={name: _resource(resource) for name, resource in resources.items()},
        moves=tuple(Move(_address(move.get("from")), _address(move.get("to"))) for move in moved),
        unknown=_line(module["unknown"], "a module's unknown") if "unknown" in module else None,
    )


def _resource(resource: Json) -> Configured:
    _expect(resource, dict, "a resource")
    ignored = _expect(resource.get("ignore_changes", []), list, "ignore_changes")
    arguments = _expect(resource.get("arguments", []), list, "arguments")
    return Configured(
        ignore_changes=in_order(map(_path, ignored)),
        arguments=frozenset(_expect(name, str, "an argument") for name in arguments),
    )


def _path(steps: Json) -> StatePath:
    if not isinstance(steps, list) or any(type(step) not in (str, int) for step in steps):
        raise _damaged("a path in ignore_changes")
    return tuple(steps)


def _address(parts: Json) -> Traversal:
    if not isinstance(parts, list) or not parts:
        raise _damaged("a move")
    return tuple(map(_part, parts))


def _part(part: Json) -> Part:
    match part:
        case [str(kind), str(name), str() | int() | None as key]:
            return Part(kind, name, key)
    raise _damaged("a move")


def _line(value: Json, what: str) -> str:
    if not isinstance(value, str) or not value.isprintable():
        raise _damaged(what)
    return value


def _expect(value: Json, kind: type[_T], what: str) -> _T:
    if type(value) is not kind:
        raise _damaged(what)
    return value


def _damaged(what: str) -> DocumentError:
    return DocumentError(f"is a damaged manifest: {what} is missing or malformed; export it again")
