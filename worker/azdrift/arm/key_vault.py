"""Asks Key Vault to decrypt the key of an OpenTofu state. It changes nothing in the vault.

A token goes only to the vaults of the configured cloud, or to an emulator on loopback.
"""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Mapping
from functools import cached_property, lru_cache

from azdrift.arm.authenticator import Authenticator
from azdrift.arm.clouds import configured_cloud
from azdrift.arm.transport import transport
from azdrift.http_client import HttpFailed, Limits, Session
from azdrift.model.documents import DocumentError, json_or_none, member
from azdrift.model.errors import ReadFailed
from azdrift.model.storage import LOOPBACK, StoreFailed
from azdrift.trust import tls_context

API_VERSION = "7.4"
PATIENCE_SECONDS = 10

_VAULT = re.compile(r"https://(?P<host>[a-z0-9.-]+)(:\d+)?/?", re.IGNORECASE)
_SERVICE = re.compile(r"\.((vault|managedhsm)\..+)")
_CAUSES = {
    400: "it cannot decrypt what the state holds, so it is the wrong key",
    401: "the token was not accepted; the vault may be in another tenant",
    403: "this identity may not decrypt with it; give it the role Key Vault Crypto User",
    404: "the vault has no such key or version",
}
_REFUSALS = {
    "ForbiddenByFirewall": "the vault's firewall refused this network",
    "ForbiddenByConnection": "the vault can be reached only by its private endpoint",
    "KeyDisabled": "the key is disabled",
}


class KeyVault:
    def __init__(self, environment: Mapping[str, str]) -> None:
        """Nothing is contacted, and no login is needed, before a state calls for it."""
        self._environment = environment
        # An apply saves its state many times under one key.
        self._answer = lru_cache(256)(self._ask)

    def decrypt(self, vault: str, name: str, version: str, algorithm: str, fields: dict[str, bytes]) -> bytes:
        """Has the vault decrypt a state's key. Raises DocumentError for bad settings, or else StoreFailed."""
        parts = _VAULT.fullmatch(vault)
        if not (parts and re.fullmatch(r"[A-Za-z0-9-]{1,127}/[A-Za-z0-9]{0,64}", f"{name}/{version}")):
            raise DocumentError("its vault_uri, vault_key_name or key version is not valid")
        key = f"{vault.rstrip('/')}/keys/{name}"
        body = {field: urlsafe_b64encode(data).decode().rstrip("=") for field, data in fields.items()}
        try:
            audience = self._audience(parts["host"].lower(), vault)
            return self._answer(key, version, audience, (("alg", algorithm), *body.items()))
        except ReadFailed as failure:
            raise StoreFailed(f"{key}: {failure}", transient=failure.transient) from None
        except HttpFailed as failure:
            raise StoreFailed(f"{key}: {failure.message}", transient=True, hung=failure.timed_out) from None

    def _audience(self, host: str, vault: str) -> str:
        if host in LOOPBACK:
            return "https://vault.azure.net"
        cloud = configured_cloud(self._environment, transport(tls_context(self._environment)))
        if not (cloud.serves(vault) and (service := _SERVICE.search(host))):
            raise DocumentError(
                f"{host} is no vault of the configured cloud, so it gets no token; check ARM_ENVIRONMENT"
            )
        return f"https://{service[1]}"

    def _ask(self, key: str, version: str, audience: str, body: tuple[tuple[str, str], ...]) -> bytes:
        with self._session.answer(
            "POST",
            "/".join(filter(None, (key, version, "decrypt"))),
            params={"api-version": API_VERSION},
            headers={"Authorization": f"Bearer {self._authenticator.token(audience).token}"},
            json=dict(body),
            timeout=PATIENCE_SECONDS,
        ) as response:
            status, answer = response.status_code, json_or_none(response.content)
        value = member(answer, "value")
        if status == 200 and isinstance(value, str) and re.fullmatch(r"([\w-]{4})*[\w-]{2,4}=*", value, re.A):
            return urlsafe_b64decode(f"{value}==")
        code = str(member(member(member(answer, "error"), "innererror"), "code"))
        cause = _REFUSALS.get(code) or _CAUSES.get(status, "Key Vault did not decrypt with it")
        raise StoreFailed(f"{key}: {cause} ({status})", transient=status not in _CAUSES)

    @cached_property
    def _session(self) -> Session:
        return Session(tls_context(self._environment), Limits(2**20, PATIENCE_SECONDS))

    @cached_property
    def _authenticator(self) -> Authenticator:
        return Authenticator(self._environment)
