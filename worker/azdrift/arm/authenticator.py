"""Signs in to Azure when a token is first needed, and shares each token among all threads.

A failure is a ReadFailed that names the way of signing in and Entra's error code, and nothing else.
"""

import base64
import re
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from azure.core.credentials import AccessToken, TokenCredential
from azure.core.exceptions import AzureError

from azdrift.arm.clouds import Cloud, describe_cloud, discover_cloud, metadata_host, named_cloud
from azdrift.arm.credentials import choose_login
from azdrift.arm.transport import azure_host, transport
from azdrift.http_client import Fetched, Host, HttpFailed
from azdrift.model.documents import JsonObject
from azdrift.model.errors import InputError, ReadFailed
from azdrift.trust import tls_context

if TYPE_CHECKING:
    from azure.mgmt.compute import ComputeManagementClient

# After a failed sign-in, the checks that follow fail at once instead of each asking Entra again.
SIGN_IN_PAUSE_SECONDS = 2.0
# This cause is an outage rather than a refusal, so the sign-in is worth another try.
_NO_TOKEN = "no token was issued"


@dataclass
class Connection:
    cloud: Cloud
    credential: TokenCredential
    host: Host
    compute: dict[str, "ComputeManagementClient"] = field(default_factory=dict)
    # This is the furthest that the wall clock has been ahead of the monotonic one since signing in.
    _lead: float = field(default_factory=lambda: time.time() - time.monotonic())

    def fetch(self, method: str, url: str, headers: Mapping[str, str], body: bytes = b"") -> Fetched:
        """Calls ARM with our token, which can go to no other host. Raises AzureError."""

        def send(**challenge: Any) -> Fetched:
            token = self.credential.get_token(self.cloud.scope, **challenge).token
            return self.host.fetch(method, url, {**headers, "Authorization": f"Bearer {token}"}, body)

        answer = send()
        claims = answer.status == 401 and _wanted_claims(answer.headers.get("WWW-Authenticate", ""))
        return send(claims=claims) if claims else answer

    def clock_stepped_back(self) -> bool:
        """Tells whether the wall clock was set back, which would make token caches keep an expired token."""
        lead = time.time() - time.monotonic()
        self._lead = max(self._lead, lead)
        return self._lead - lead > 60


class Authenticator:
    def __init__(self, environment: Mapping[str, str]) -> None:
        """Checks the settings. Nothing is contacted before the first call."""
        self.metadata_host = metadata_host(environment)
        self._cloud = None if self.metadata_host else named_cloud(environment)
        self.login = choose_login(environment)
        self._tls = tls_context(environment)
        self._transport = transport(self._tls)
        self._lock = threading.Lock()
        self._connection: Connection | None = None
        self._sign_in_failure: tuple[float, ReadFailed] | None = None
        self._description: JsonObject | None = None

    def cloud(self) -> Cloud:
        """Returns the cloud in use, signing in first if that has not happened yet."""
        return self._connect().cloud

    def cloud_description(self) -> JsonObject:
        """Returns the endpoints and host names that the cloud publishes about itself."""
        if self._description is None:
            url = f"https://{self.metadata_host}" if self.metadata_host else self.cloud().resource_manager
            self._description = describe_cloud(url, self._transport, "the cloud's metadata host")
        return self._description

    def token(self, resource: str) -> AccessToken:
        """Returns a token for any Azure service, such as Storage or one that the azurerm provider calls."""
        try:
            return self._connect().credential.get_token(f"{resource.rstrip('/')}/.default")
        except (AzureError, ValueError, InputError) as error:
            raise self._sign_in_failed(error) from None

    def _connect(self) -> Connection:
        with self._lock:
            if self._sign_in_failure and time.monotonic() < self._sign_in_failure[0]:
                raise self._sign_in_failure[1].with_traceback(None)
            if self._connection is None or self._connection.clock_stepped_back():
                try:
                    self._connection = self._sign_in()
                except ReadFailed as failure:
                    self._sign_in_failure = (time.monotonic() + SIGN_IN_PAUSE_SECONDS, failure)
                    raise
            return self._connection

    def _sign_in(self) -> Connection:
        cloud = self._cloud or discover_cloud(self.metadata_host, self._transport)
        try:
            credential = _SharedToken(self.login.build(cloud, self._transport))
            credential.get_token(cloud.scope)
        except (AzureError, ValueError, TypeError, InputError) as error:
            raise self._sign_in_failed(error) from None
        try:
            return Connection(cloud, credential, azure_host(cloud.resource_manager, self._tls))
        except HttpFailed as failure:
            raise ReadFailed(f"Azure could not be reached: {failure}") from None

    def _sign_in_failed(self, error: Exception) -> ReadFailed:
        code = re.search(r"AADSTS\d+", str(error))
        if code:
            cause = f"Entra answered {code[0]}"
        elif isinstance(error, InputError):
            cause = str(error)
        elif "CLI" in self.login.description:
            cause = "run `az login`, or set ARM_TENANT_ID, ARM_CLIENT_ID and ARM_CLIENT_SECRET"
        elif isinstance(error, AzureError):
            cause = _NO_TOKEN
        else:
            cause = "the tenant, certificate or password is not valid"
        return ReadFailed(
            f"signing in with {self.login.description} failed: {cause}", transient=cause == _NO_TOKEN
        )


def _wanted_claims(challenge: str) -> str:
    """Returns the claims that ARM wants in a new token, as it does when Conditional Access has changed."""
    found = re.search(r'\bclaims="([\w+/-]+)=*"', challenge) if "insufficient_claims" in challenge else None
    try:
        return base64.urlsafe_b64decode(f"{found[1]}==").decode() if found else ""
    except ValueError:
        return ""


class _SharedToken:
    """Caches one token for each scope, since the Azure CLI's credential starts a process each time."""

    def __init__(self, credential: TokenCredential) -> None:
        self._credential = credential
        self._lock = threading.Lock()
        self._tokens: dict[tuple[str, ...], Any] = {}

    def get_token(self, *scopes: str, **options: Any) -> Any:
        with self._lock:
            token = self._tokens.get(scopes)
            if token is None or options.get("claims") or token.expires_on - time.time() < 300:
                token = self._tokens[scopes] = self._credential.get_token(*scopes, **options)
            return token
