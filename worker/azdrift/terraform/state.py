"""Turns the bytes of a state or a plan into a `State`."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from azdrift.compare.secrets import known_secrets
from azdrift.model.declared import Declared, State
from azdrift.model.documents import NOT_TEXT, DocumentError, Json, JsonObject, member, parse_values
from azdrift.model.findings import finding_id
from azdrift.terraform.formats import Instance, instances, is_encrypted
from azdrift.terraform.plans.declaration import planned_instances, written_by_address
from azdrift.terraform.plans.document import is_plan, read_plan

_AZURE_TYPES = ("azurerm_", "azapi_")
_OPENTOFU_PROVIDER = re.compile(rb"registry\.opentofu\.org/(hashicorp/azurerm|azure/azapi)")
_SHOW = "use the output of `terraform show -json FILE`"
_SIGNATURES = {
    b"PK\x03\x04": f"is a zip archive, such as a saved plan; {_SHOW}",
    b"\x1f\x8b": "is compressed with gzip; unpack it first",
    b"\x00GITCRYPT": "is encrypted with git-crypt; unlock it first",
    b"age-encryption.org": "is encrypted with age; decrypt it first",
    b"-----BEGIN PGP": "is encrypted with PGP; decrypt it first",
    b"version https://git-lfs": "is a Git LFS pointer; run `git lfs pull`",
}

# An older provider recorded the account of these only by its name.
_STORAGE_CHILDREN = ("azurerm_storage_container", "azurerm_storage_share", "azurerm_storage_queue")


def parse_document(content: bytes) -> Json:
    """Parses the JSON of a state or a plan. Raises DocumentError, which says what the file is instead."""
    if not content:
        raise DocumentError(
            "is empty (zero bytes), as a state is before its first write or after a failed pull"
        )
    for signature, cause in _SIGNATURES.items():
        if content.startswith(signature):
            raise DocumentError(cause)
    try:
        return parse_values(content)
    except DocumentError:
        if b'"@level"' in content[:40].replace(b"\0", b""):
            raise DocumentError(f"is the log of `terraform plan -json`; {_SHOW} for a saved plan") from None
        raise


def parse_state(
    content: bytes,
    *,
    key: str,
    name: str,
    environment: Mapping[str, str] | None = None,
    decrypt: Callable[[JsonObject], bytes] | None = None,
) -> State:
    """Reads a state or a plan. Raises DocumentError."""
    document = parse_document(content)
    is_opentofu = is_encrypted(document) or _OPENTOFU_PROVIDER.search(content) is not None
    if decrypt and is_encrypted(document):
        document = parse_document(content := decrypt(document))
    plan = read_plan(document) if is_plan(document) else None
    written = written_by_address(plan) if plan else {}
    if plan:
        found, secrets = list(planned_instances(plan, environment or {})), plan.secrets
    else:
        found = list(instances(document, len(content)))
        secrets = known_secrets(found, document.get("outputs") or member(document.get("values"), "outputs"))

    resources: dict[str, Declared] = {}
    deposed: list[Declared] = []
    taken: set[str] = set()
    state_ids = tuple(instance.id for instance in found if instance.managed)
    for instance in _with_account_ids(found):
        if not instance.managed or not instance.type.startswith(_AZURE_TYPES):
            continue
        address = f"{instance.address} (deposed {instance.deposed})" if instance.deposed else instance.address
        if address in resources or NOT_TEXT.search(address):
            raise DocumentError(f"is a damaged state: the address {address!a} occurs twice or is not text")
        declared = Declared(
            state=key,
            state_name=name,
            address=address,
            type=instance.type,
            id=instance.id,
            finding_id="" if instance.deposed else _unique_finding_id(key, instance, taken),
            attributes=instance.attributes,
            marks=instance.marks,
            known_secrets=secrets,
            state_ids=state_ids,
            tainted=instance.tainted,
            schema_version=_of_type(instance.schema_version, int),
            opaque=instance.opaque,
            is_in_plan=plan is not None,
            planned=instance.planned,
            unknown=instance.unknown,
            pending=instance.pending,
            dependencies=instance.dependencies,
            written=written.get(instance.address),
        )
        if instance.deposed:
            deposed.append(declared)
        else:
            resources[address] = declared
    return State(
        key=key,
        name=name,
        digest=hashlib.sha256(content).hexdigest(),
        resources=resources,
        deposed=tuple(deposed),
        serial=_of_type(document.get("serial"), int),
        lineage=_of_type(document.get("lineage"), str),
        size=len(content),
        is_plan=plan is not None,
        is_opentofu=is_opentofu,
        other_providers=Counter(
            one.type.partition("_")[0]
            for one in found
            if one.managed and not one.type.startswith(_AZURE_TYPES)
        ),
        warning=plan.warning if plan else None,
    )


def _with_account_ids(instances: Sequence[Instance]) -> list[Instance]:
    """Fills in `storage_account_id` from the state's own accounts, be they resources or data sources."""
    # An account's name is unique in all of Azure.
    accounts = {
        str(item.attributes.get("name")): item.attributes.get("id")
        for item in instances
        if item.type == "azurerm_storage_account"
    }

    def completed(item: Instance) -> Instance:
        if item.type not in _STORAGE_CHILDREN or item.attributes.get("storage_account_id"):
            return item
        account = accounts.get(str(item.attributes.get("storage_account_name")))
        return (
            replace(item, attributes=item.attributes | {"storage_account_id": account}) if account else item
        )

    return list(map(completed, instances))


def with_finding_ids(state: State, origin: str) -> State:
    """Returns the state with the finding IDs that it would have at the location `origin`."""
    taken: set[str] = set()
    resources = {
        address: replace(item, finding_id=_unique_finding_id(origin, item, taken))
        for address, item in state.resources.items()
    }
    return replace(state, resources=resources)


def _unique_finding_id(key: str, item: Instance | Declared, taken: set[str]) -> str:
    """Returns a finding ID that is not taken, so that an object imported twice has one for each address."""
    name = finding_id(key, item.type, item.id)
    if name in taken:
        name = finding_id(key, item.type, f"{item.id} {item.address.encode().hex()}")
    taken.add(name)
    return name


def _of_type(value: Json, kind: type) -> Json:
    return value if isinstance(value, kind) else None
