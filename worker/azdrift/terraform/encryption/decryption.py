"""Opens an encrypted state: AES-GCM, under a key from a passphrase or from Azure Key Vault.

A state names the key providers that it was written with, and AES-GCM tells a wrong key. So each configured
provider that the state names is tried, which covers `fallback` blocks and a rotation in either direction.
"""

import hashlib
import re
from base64 import b64decode
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from azdrift.model.documents import DocumentError, Json, JsonObject, parse_json
from azdrift.model.storage import StoreFailed
from azdrift.terraform.encryption.key_providers import VARIABLE, Encryption, KeyProvider

# OpenTofu's default is 600,000. A state could otherwise keep us computing for hours.
MAX_ITERATIONS = 10_000_000
MAX_KEY_BYTES = 128
MAX_CHAIN = 4
_NONCE_BYTES = 12
_SUPPORTED = ("pbkdf2", "azure_vault")
_PULL = "use the output of `tofu state pull`"

# Takes a vault's URL, a key's name and version, an algorithm, and the binary fields of a `decrypt` request.
VaultDecrypt = Callable[[str, str, str, str, dict[str, bytes]], bytes]
_VAULT_FIELDS = {
    "value": "ciphertext",
    "iv": "iv",
    "tag": "authentication_tag",
    "aad": "additional_authenticated_data",
}


def decrypt(document: JsonObject, encryption: Encryption, vault: VaultDecrypt) -> bytes:
    """Returns the state inside. Raises DocumentError, or StoreFailed if Key Vault gave no key."""
    if document.get("encryption_version") != "v0":
        raise DocumentError(f"this release does not know its format; {_PULL}")
    stored, data = document.get("meta"), _bytes(document.get("encrypted_data"))
    keys = _Keys(stored if isinstance(stored, dict) else {}, vault)
    providers = [it for it in encryption.key_providers if it.label in keys.stored]
    failures: list[Exception] = []
    for provider in providers:
        try:
            return _opened(data, keys.of(provider), encryption.associated_data, provider)
        except (DocumentError, StoreFailed) as failure:
            failures.append(failure)
    # A vault that failed is worth another try, whatever became of the other providers.
    failures.sort(key=lambda failure: not isinstance(failure, StoreFailed))
    raise failures[0] if failures else DocumentError(_missing(keys.stored))


def _opened(data: bytes, key: bytes, associated: list[bytes], provider: KeyProvider) -> bytes:
    for aad in associated:
        try:
            return AESGCM(key).decrypt(data[:_NONCE_BYTES], data[_NONCE_BYTES:], aad)
        except (InvalidTag, ValueError):
            continue
    secret = "passphrase" if provider.type == "pbkdf2" else "key"
    raise DocumentError(f"the {secret} of {provider} is wrong, or the state is damaged")


def _missing(stored: JsonObject) -> str:
    names = [name for name in stored if re.fullmatch(r"[\w.-]{1,100}", name)][:MAX_CHAIN]
    types = {name.split(".")[1] for name in names if name.startswith("key_provider.")}
    if types and types.isdisjoint(_SUPPORTED):
        return _unsupported(min(types))
    return (
        f"its key ({', '.join(names) or 'unnamed'}) is not configured;"
        f" set {VARIABLE}, or give the folder with its `encryption` block as --config-dir"
    )


def _unsupported(kind: str) -> str:
    return f"azdrift does not support the {kind} key provider; {_PULL}"


@dataclass(frozen=True, repr=False)
class _Keys:
    # What each provider stored in the state, by its label.
    stored: JsonObject
    vault: VaultDecrypt

    def of(self, provider: KeyProvider, depth: int = 1) -> bytes:
        if provider.type not in _SUPPORTED:
            raise DocumentError(_unsupported(provider.type))
        if depth > MAX_CHAIN:
            raise DocumentError(f"the chain of {provider} has more than {MAX_CHAIN} key providers")
        if provider.label not in self.stored:
            raise DocumentError(f"it was not written with {provider}")
        metadata = parse_json(_bytes(self.stored[provider.label]))
        if not isinstance(metadata, dict):
            raise DocumentError(f"what it stores for {provider} is damaged")
        if provider.type == "azure_vault":
            return self._from_vault(provider, metadata)
        chained = provider.chained
        secret = self.of(chained, depth + 1) if chained else provider.text("passphrase").encode()
        rounds, length, kind = map(metadata.get, ("iterations", "key_length", "hash_function"))
        if not (_within(rounds, MAX_ITERATIONS) and _within(length, MAX_KEY_BYTES)):
            raise DocumentError(
                f"{provider} is past the limits of {MAX_ITERATIONS:,} iterations and {MAX_KEY_BYTES} bytes"
            )
        if kind not in ("sha256", "sha512"):
            raise DocumentError(f"this release does not know the hash function of {provider}")
        return _derived(kind, secret, _bytes(metadata.get("salt")), rounds, length)

    def _from_vault(self, provider: KeyProvider, metadata: JsonObject) -> bytes:
        fields = {ours: _bytes(metadata[name]) for ours, name in _VAULT_FIELDS.items() if metadata.get(name)}
        return self.vault(
            provider.text("vault_uri"),
            provider.text("vault_key_name"),
            str(metadata.get("key_version") or ""),
            str(metadata.get("algo") or "RSA-OAEP-256"),
            fields,
        )


# An apply saves its state many times under one key, and each derivation is slow by design.
_derived = lru_cache(256)(hashlib.pbkdf2_hmac)


def _within(number: Json, limit: int) -> bool:
    return isinstance(number, int) and 0 < number <= limit


def _bytes(text: Json) -> bytes:
    try:
        return b64decode(text, validate=True)
    except (TypeError, ValueError):
        raise DocumentError("it is damaged: a part of it is not base64") from None
