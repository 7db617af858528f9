"""Reads the instances of a state file or of `terraform show -json`, and tells them from other files."""

import base64
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field

from azdrift.model.documents import (
    MAX_DEPTH,
    DocumentError,
    Json,
    JsonObject,
    member,
    parse_json,
    parts_with_paths,
    text_of,
)
from azdrift.model.paths import StatePath
from azdrift.terraform.backends.stores import split_workspace

# A state spells an address once for all its instances, so a small one can stand for a vast text.
ADDRESS_CHARACTERS_PER_BYTE = 16
FREE_ADDRESS_CHARACTERS = 16 * 2**20
# So many of a file's first bytes tell whether it is meant to be a state.
START_BYTES = 4096

_FLAT = "the state holds it in the flat form of Terraform 0.11; refresh it"

# azapi's wrapped values are known by name, since a map of tags can have the keys of a wrapper too.
_AZAPI_DYNAMIC = ("body", "output", "payload", "output_payload", "replace_triggers_external_values")
_IGNORED_PATHS = "ignore_body_changes"


@dataclass(frozen=True, slots=True)
class Instance:
    """One resource instance as a state or a plan records it, of any provider."""

    address: str
    type: str
    managed: bool
    attributes: JsonObject = field(repr=False)
    marks: tuple[StatePath, ...]
    tainted: bool
    deposed: str | None
    schema_version: Json = None
    # The remaining fields mean the same as those of `Declared`.
    planned: bool = False
    unknown: tuple[StatePath, ...] = ()
    pending: str = ""
    opaque: str | None = None
    dependencies: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        return str(self.attributes.get("id") or "")


def may_be_state(start: bytes) -> bool:
    return text_of(start).lstrip().startswith("{")


def meant_as_state(name: str, start: bytes) -> bool:
    """Tells a state that is broken or encrypted, which must show, from a file that never was one."""
    text = text_of(start[:START_BYTES])
    if may_be_state(start[:START_BYTES]):
        if '"backend"' in text and '"resources"' not in text:
            return False
        if '"lineage"' in text or ('"terraform_version"' in text and '"format_version"' not in text):
            return True
    return name.endswith(".tfstate") or split_workspace(name)[0].endswith(".tfstate")


def is_encrypted(document: Json) -> bool:
    return isinstance(document, dict) and ("encryption_version" in document or "encrypted_data" in document)


def instances(document: Json, size: int) -> Iterator[Instance]:
    """Yields a state's instances. Anything but a whole state raises DocumentError, and is never empty."""
    if not isinstance(document, dict):
        raise DocumentError("is not a Terraform state: it is not a JSON object")
    if is_encrypted(document):
        raise DocumentError("is an encrypted OpenTofu state, and no key was given")
    if "sops" in document:
        raise DocumentError("is encrypted with SOPS; decrypt it first")
    if "backend" in document or "cloud" in document:
        raise DocumentError("holds backend settings, not resources; use the output of `terraform state pull`")
    version = document.get("version")
    if version in (1, 2, 3) and ("modules" in document or "serial" in document):
        raise DocumentError(
            f"is a state from before Terraform 0.12 (format {version}); upgrade it with Terraform"
        )
    if version == 4:
        return _stored(document, FREE_ADDRESS_CHARACTERS + ADDRESS_CHARACTERS_PER_BYTE * size)
    if "format_version" in document and document.keys() <= {
        "format_version",
        "terraform_version",
        "values",
        "checks",
    }:
        return shown_instances(_expect(document.get("values", {}), dict, "values").get("root_module", {}))
    if isinstance(version, int) and "lineage" in document:
        raise DocumentError(f"is a state of format {version}; this release reads format 4")
    raise DocumentError("is not a Terraform state, nor the output of `terraform show -json`")


def _expect(value: Json, kind: type, what: str) -> Json:
    if not isinstance(value, kind):
        names: dict[type, str] = {dict: "an object", list: "a list", str: "a string"}
        raise DocumentError(f"is a damaged state: {what} is not {names[kind]}")
    return value


def _stored(document: JsonObject, room: int) -> Iterator[Instance]:
    for position, resource in enumerate(_expect(document.get("resources"), list, "resources")):
        place = f"resources[{position}]"
        _expect(resource, dict, place)
        kind, name = (_expect(resource.get(key), str, f"{place}.{key}") for key in ("type", "name"))
        managed = resource.get("mode", "managed") == "managed"
        module = _expect(resource.get("module") or "", str, f"{place}.module")
        base = ".".join(filter(None, (module, None if managed else "data", kind, name)))
        items = _expect(resource.get("instances") or [], list, f"{place}.instances")
        if (room := room - len(base) * len(items)) < 0:
            raise DocumentError(
                "is a damaged state: its addresses together are longer than"
                f" {ADDRESS_CHARACTERS_PER_BYTE} times its size"
            )
        for item in items:
            _expect(item, dict, f"an instance of {place}")
            flat = "attributes" not in item and "attributes_flat" in item
            attributes = _expect(
                item.get("attributes_flat" if flat else "attributes"), dict, f"{place}'s attributes"
            )
            yield Instance(
                address=base + key_text(item.get("index_key")),
                type=kind,
                managed=managed,
                attributes=_unwrapped_azapi(attributes, item.get("private"))
                if kind.startswith("azapi_")
                else attributes,
                marks=tuple(
                    map(_mark, _expect(item.get("sensitive_attributes") or [], list, f"{place}'s marks"))
                ),
                tainted=item.get("status") == "tainted",
                deposed=item.get("deposed"),
                opaque=_FLAT if flat else None,
                schema_version=item.get("schema_version"),
                dependencies=_addresses(item.get("dependencies")),
            )


def _addresses(listed: Json) -> tuple[str, ...]:
    return tuple(sys.intern(it) for it in listed if isinstance(it, str)) if isinstance(listed, list) else ()


def key_text(key: Json) -> str:
    """Writes an instance's key as it ends an address, such as `["prod"]`. No key gives no text."""
    if key is None:
        return ""
    return f"[{json.dumps(key, ensure_ascii=False)}]".replace("${", "$${").replace("%{", "%%{")


def _mark(steps: Json) -> StatePath:
    """Reads the path of a sensitive mark. It stops at a step that we cannot follow, and so covers more."""
    path: list[str | int] = []
    for step in steps[:MAX_DEPTH] if isinstance(steps, list) else [steps]:
        value = step.get("value") if isinstance(step, dict) else None
        if isinstance(value, dict):
            value = value.get("value")
        if not isinstance(value, str | int):
            break
        path.append(value)
    return tuple(path)


def shown_instances(module: Json) -> Iterator[Instance]:
    _expect(module, dict, "a module")
    for resource in _expect(module.get("resources") or [], list, "a module's resources"):
        if _expect(resource, dict, "a resource").get("mode") == "ephemeral":
            continue  # It has no lasting values, and is nothing in Azure.
        yield Instance(
            address=_expect(resource.get("address"), str, "a resource's address"),
            type=_expect(resource.get("type"), str, "a resource's type"),
            managed=resource.get("mode", "managed") == "managed",
            attributes=_expect(resource.get("values"), dict, "a resource's values"),
            marks=flagged_paths(resource.get("sensitive_values")),
            tainted=bool(resource.get("tainted")),
            deposed=resource.get("deposed_key"),
            schema_version=resource.get("schema_version"),
            dependencies=_addresses(resource.get("depends_on")),
        )
    for child in _expect(module.get("child_modules") or [], list, "child_modules"):
        yield from shown_instances(child)


def flagged_paths(mirror: Json) -> tuple[StatePath, ...]:
    """Returns the paths at which a structure such as `sensitive_values` has `true`."""
    return tuple(path for path, part in parts_with_paths(mirror) if part is True)


def _unwrapped_azapi(attributes: JsonObject, private: Json) -> JsonObject:
    """Undoes how a state file stores azapi's attributes, so that they read as in `terraform show -json`."""
    plain = {
        name: value["value"]
        for name in _AZAPI_DYNAMIC
        if isinstance(value := attributes.get(name), dict) and value.keys() == {"value", "type"}
    }
    if paths := _ignored_paths(private):
        plain[_IGNORED_PATHS] = paths
    return attributes | plain


def _ignored_paths(private: Json) -> Json:
    """Reads the write-only `ignore_body_changes` from the provider's copy in the private data."""
    try:
        return _decoded(member(_decoded(private), _IGNORED_PATHS))
    except ValueError:
        return None


def _decoded(text: Json) -> Json:
    return parse_json(base64.b64decode(text)) if isinstance(text, str) else None
