"""Chooses the credential for an Azure Storage URL, and puts Storage's refusals in plain words.

A SAS goes only to the container that it came with. A credential from the environment goes only to the storage
hosts of the configured cloud, or to an emulator on loopback. No redirect is followed.
"""

import base64
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from azure.core.credentials import AccessToken, AzureNamedKeyCredential, AzureSasCredential
from azure.core.exceptions import AzureError
from azure.core.pipeline.transport import RequestsTransport

from azdrift.arm.authenticator import Authenticator
from azdrift.arm.clouds import Cloud, configured_cloud
from azdrift.arm.transport import transport
from azdrift.http_client import network_problem
from azdrift.model.errors import InputError, ReadFailed
from azdrift.model.storage import LOOPBACK, StorageUrl, StoreFailed
from azdrift.trust import tls_context

# The audience of Storage's tokens is the same in every cloud.
AUDIENCE = "https://storage.azure.com"
# This version is old enough for the sovereign clouds and the emulator.
API_VERSION = "2021-02-12"
PATIENCE_SECONDS = 10
# A whole state can come as one part of a download, if it is stored with a content encoding.
MAX_DOWNLOAD_BYTES = 256 * 2**20
NO_CREDENTIAL = "it needs a SAS or ARM_ACCESS_KEY, since an Entra token is never sent over http"

_FIREWALL = (
    "the storage account's firewall refused this network; allow it, or reach the account by its private"
    " endpoint"
)
_CAUSES = {
    "AuthorizationFailure": _FIREWALL,
    "AuthorizationSourceIPMismatch": "the SAS does not allow this IP address",
    "AuthorizationResourceTypeMismatch": "the SAS does not cover containers and objects",
    "AuthorizationServiceMismatch": "the SAS does not cover this service",
    "KeyBasedAuthenticationNotPermitted": "the account takes no key, nor a SAS made from one; use Entra",
    "AccountIsDisabled": "the storage account is disabled",
    "ContainerNotFound": "the container does not exist",
    "QueueNotFound": "the queue does not exist",
    "BlobNotFound": "the blob does not exist",
    "BlobArchived": "the blob is in the archive tier",
}


class _EntraToken(Authenticator):
    def get_token(self, *_scopes: str, **_: Any) -> AccessToken:
        """Returns a token for Storage only, since the SDK asks for any audience that a server names."""
        return self.token(AUDIENCE)


class Storage:
    def __init__(self, environment: Mapping[str, str]) -> None:
        """Nothing is contacted, and no Entra login is needed, before a URL calls for it."""
        self._environment = environment
        self._given: dict[StorageUrl, AzureSasCredential | AzureNamedKeyCredential] = {}

    def remember(self, url: StorageUrl, access_key: str = "") -> None:
        """Keeps a SAS or key for later reads of the URL's blob, or of its container if it names no blob."""
        if access_key:
            self._given[url] = _key(url, access_key, "the backend's access_key")
        elif url.sas:
            self._given[url] = AzureSasCredential(url.sas)

    def credential(
        self, url: StorageUrl
    ) -> AzureSasCredential | AzureNamedKeyCredential | _EntraToken | None:
        """Picks a URL's credential in Terraform's order. Raises StoreFailed if the host may not get one."""
        if url.sas:
            return AzureSasCredential(url.sas)
        container = StorageUrl(url.account_url, url.account, url.container)
        if given := self._given.get(url) or self._given.get(container):
            return given
        if url.host not in LOOPBACK and not any(
            re.fullmatch(rf"[a-z0-9-]+\.(privatelink\.|z\d+\.)?(blob|queue)\.{re.escape(suffix)}", url.host)
            for suffix in self.cloud.storage_suffixes
        ):
            raise StoreFailed(
                f"{url}: is no storage host of the configured cloud, so it gets no credential;"
                " check ARM_ENVIRONMENT, or add a SAS to the URL"
            )
        if key := self._environment.get("ARM_ACCESS_KEY", "").strip():
            return _key(url, key, "ARM_ACCESS_KEY")
        if sas := self._environment.get("ARM_SAS_TOKEN", "").strip():
            return AzureSasCredential(sas)
        return self._entra if url.account_url.startswith("https:") else None

    def client_options(self, url: StorageUrl) -> dict[str, Any]:
        """Returns the keyword arguments for the SDK's `ContainerClient` or `QueueClient` at this URL."""
        return {
            "credential": self.credential(url),
            "transport": self._transport,
            "api_version": API_VERSION,
            "permit_redirects": False,
            "retry_total": 0,
        }

    @contextmanager
    def explained(self, url: StorageUrl, role: str = "Storage Blob Data Reader") -> Iterator[None]:
        """Turns the SDK's errors, which quote URLs and signatures, into StoreFailed."""
        try:
            yield
        except ReadFailed as failure:
            raise StoreFailed(f"{url}: {failure}", transient=failure.transient) from None
        except AzureError as error:
            status = getattr(error, "status_code", None) or 0
            if status >= 300:
                cause = self._refusal(url, status, error, role)
                transient = status in (408, 412, 429) or status >= 500
                raise StoreFailed(f"{url}: {cause}", status=status, transient=transient) from None
            cause = network_problem(error)
            raise StoreFailed(f"{url}: {cause}", transient=True, hung="in time" in cause) from None
        except (OSError, ValueError, AttributeError, TypeError, KeyError, SyntaxError):
            # The SDK trusts the shape of what it gets, which may be a proxy's page.
            raise StoreFailed(
                f"{url}: the answer is not Azure Storage's, or is cut short", transient=True
            ) from None

    @cached_property
    def cloud(self) -> Cloud:
        try:
            return configured_cloud(self._environment, self._transport)
        except ReadFailed as failure:
            raise StoreFailed(str(failure), transient=True) from None

    @cached_property
    def _transport(self) -> RequestsTransport:
        return transport(tls_context(self._environment), PATIENCE_SECONDS, MAX_DOWNLOAD_BYTES)

    @cached_property
    def _entra(self) -> _EntraToken:
        return _EntraToken(self._environment)

    def _refusal(self, url: StorageUrl, status: int, error: AzureError, role: str) -> str:
        headers = getattr(getattr(error, "response", None), "headers", {})
        named = getattr(error, "error_code", None)
        code = headers.get("x-ms-error-code") or str(getattr(named, "value", named) or "")
        code = code if re.fullmatch(r"[A-Za-z]{1,60}", code) else ""
        credential = self.credential(url)
        kind = {AzureSasCredential: "SAS", AzureNamedKeyCredential: "access key"}.get(type(credential))
        # The emulator has no firewall, and gives that code for every bad credential.
        emulated = code == "AuthorizationFailure" and headers.get("Server", "").startswith("Azurite")
        if status < 400:
            cause = "it answered with a redirect, which is not followed"
        elif credential is None and status in (401, 403):
            cause = NO_CREDENTIAL
        elif code == "AuthorizationPermissionMismatch":
            cause = f"the {kind} lacks a permission" if kind else f"this identity lacks the role {role}"
        elif code in _CAUSES and not emulated:
            cause = _CAUSES[code]
        elif status in (401, 403) or code == "InvalidAuthenticationInfo":
            cause = (
                f"the {kind} is wrong, has expired or is another account's"
                if kind
                else "the Entra token was not accepted; the account may be in another tenant"
            )
        else:
            cause = "Azure Storage did not serve it"
        return f"{cause} ({f'{status} {code}'.strip()})"


def _key(url: StorageUrl, key: str, name: str) -> AzureNamedKeyCredential:
    try:
        base64.b64decode(key, validate=True)
    except ValueError:
        raise InputError(f"{name} is not base64") from None
    return AzureNamedKeyCredential(url.account, key)
