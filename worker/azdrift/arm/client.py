"""Reads from Azure Resource Manager (ARM), and takes each call from the read budget.

It never retries, follows a redirect or registers a resource provider: retries are due times in the ledger,
a token goes to one host only, and azdrift never writes to Azure.
"""

import json
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote, unquote, urlencode, urlsplit

from azure.core.exceptions import AzureError, ClientAuthenticationError, HttpResponseError
from azure.core.pipeline.policies import BearerTokenCredentialPolicy, UserAgentPolicy
from azure.core.rest import HttpRequest

from azdrift.arm.answers import gathered, interpret, paged
from azdrift.arm.authenticator import Authenticator, Connection
from azdrift.arm.budget import Budget
from azdrift.arm.clouds import PUBLIC, Cloud
from azdrift.arm.relay import Answer, Request, answer_from, in_one_page
from azdrift.http_client import Fetched, network_problem
from azdrift.model.documents import Json, JsonObject
from azdrift.model.errors import ReadFailed, Refused
from azdrift.model.events import OWN_CORRELATION_ID
from azdrift.model.ids import ResourceId, subscription_of

if TYPE_CHECKING:
    from azure.mgmt.compute import ComputeManagementClient

REFUSAL_SECONDS = 3600.0
_GRAPH = "/providers/Microsoft.ResourceGraph/resources?api-version=2022-10-01"

# The Network service also answers 429, with this code, when a resource is merely busy.
_BUSY = "RetryableErrorDueToAnotherOperation"
# Even a POST that only reads causes an event. This header lets us recognise the event as our own.
_OWN_POST = {"x-ms-correlation-request-id": OWN_CORRELATION_ID}
_JSON = {"Content-Type": "application/json"}

_T = TypeVar("_T")
CountCall = Callable[[str, Mapping[str, str]], None]
ComputeCall = Callable[["ComputeManagementClient", dict[str, Any]], Any]


class Arm(Authenticator):
    def __init__(
        self, environment: Mapping[str, str], budget: Budget, count: CountCall = lambda *_: None
    ) -> None:
        super().__init__(environment)
        self.budget, self._count = budget, count
        budget.hourly = self._cloud not in (None, PUBLIC)
        self._refusals: dict[str, tuple[float, str]] = {}
        self._begun: dict[tuple[str, str], Iterator[Sequence[JsonObject]]] = {}

    def get(self, path: str, api_version: str) -> JsonObject | None:
        """Returns the body at an ARM path, or None if the resource is absent."""
        try:
            return self._request("GET", path, api_version)
        except ReadFailed as failure:
            if self._lacks_child(path, api_version, failure):
                return None
            raise

    def relay(self, request: Request) -> Answer:
        """Sends a request of the azurerm provider. The gateway has made sure that it only reads.

        A transient failure is raised, and any other is in the answer.
        """
        path = request.key
        if re.search(r"[?#\\]|/\.\.?(/|$)", path) or not request.path.startswith("/"):
            raise ReadFailed("the provider asked for a path that is not an ARM ID")
        until, reason = self._refusals.get(path, (0.0, ""))
        if time.monotonic() < until:
            return Answer(403, b"", failure=Refused(reason))

        headers = _OWN_POST | _JSON if request.method == "POST" else {}
        send = _sender(request.method, f"{request.path}?{request.query}", headers, request.content)
        answer = self._send(answer_from, subscription_of(path.lower()), path, send)
        if request.method == "POST" and isinstance(answer.failure, Refused):
            self._refusals[path] = (time.monotonic() + REFUSAL_SECONDS, str(answer.failure))
        if answer.failure and self._lacks_child(unquote(request.path), request.api_version, answer.failure):
            return answer._replace(failure=None)
        return in_one_page(answer, lambda link: self._follow(path, link))

    def query_graph(self, subscriptions: Sequence[str], query: str) -> list[JsonObject]:
        """Returns all rows of a Resource Graph query.

        The query has a budget of its own, since its quota belongs to the identity and not to a subscription.
        """

        def page_after(token: Json) -> JsonObject | None:
            options = {"resultFormat": "objectArray", "$top": 1000} | ({"$skipToken": token} if token else {})
            body = {"subscriptions": list(subscriptions), "query": query, "options": options}
            send = _sender("POST", _GRAPH, _JSON, json.dumps(body).encode())
            return self._send(interpret, "resource graph", "", send)

        return gathered(paged(page_after(None), "data", "$skipToken", page_after))

    def list(self, path: str, api_version: str, query: Mapping[str, str] | None = None) -> list[JsonObject]:
        return gathered(self.pages(path, api_version, query))

    def pages(
        self, path: str, api_version: str, query: Mapping[str, str] | None = None
    ) -> Iterator[Sequence[JsonObject]]:
        """Yields the pages of a list. Unless it was read ahead, each is fetched only when it is asked for."""
        begun = None if query else self._begun.pop((path, api_version), None)
        return begun or self._fetch_pages(path, api_version, query)

    def _fetch_pages(
        self, path: str, api_version: str, query: Mapping[str, str] | None
    ) -> Iterator[Sequence[JsonObject]]:
        first = self._request("GET", path, api_version, query)
        yield from paged(first, "value", "nextLink", lambda link: self._follow(path, link))

    def read_ahead(self, path: str, api_version: str, count: int) -> None:
        """Fetches a list's first pages in the background. The next call of `pages` for it gets them, once."""
        pages = self.pages(path, api_version)
        thread = ThreadPoolExecutor(1, thread_name_prefix="ahead")
        coming = [thread.submit(tuple, islice(pages, 1)) for _ in range(count)]
        self._begun[path, api_version] = chain((page for one in coming for page in one.result()), pages)

    def post_to_read(self, path: str, api_version: str, *, right: str) -> JsonObject | None:
        """Makes one of the few reads that ARM serves by POST.

        `right` names the permission that the read needs. Once it is refused, it is not tried again for an
        hour.
        """
        until, reason = self._refusals.get(right, (0.0, ""))
        if time.monotonic() < until:
            raise Refused(reason)
        try:
            return self._request("POST", path, api_version)
        except Refused as refusal:
            self._refusals[right] = (time.monotonic() + REFUSAL_SECONDS, str(refusal))
            raise

    def get_from_service(self, origin: str, target: str) -> JsonObject | None:
        """Reads from a data plane, with a token for its origin alone. None means that it is absent."""
        headers = {"Authorization": f"Bearer {self.token(origin).token}"}
        try:
            response: Any = self._transport.send(HttpRequest("GET", origin + target, headers=headers))
            return interpret(response.status_code, response.headers, response.read())
        except AzureError as error:
            raise ReadFailed(f"it could not be reached: {network_problem(error)}", transient=True) from None

    def compute(self, resource: ResourceId, call: ComputeCall) -> JsonObject | None:
        """Reads through azure-mgmt-compute. `call` must pass its options on, which keep the body unparsed."""
        options = {"stream": True, "cls": lambda pipeline_response, *_: pipeline_response.http_response}

        def send(connection: Connection) -> Fetched:
            try:
                response = call(self._compute(connection, resource.subscription), options)
            except HttpResponseError as error:
                if error.response is None or not _is_from(error.response, connection.cloud):
                    raise
                response = error.response
            return Fetched(response.status_code, response.headers, response.read())

        return self._send(interpret, resource.subscription, str(resource), send)

    def _request(
        self, method: str, path: str, api_version: str, query: Mapping[str, str] | None = None
    ) -> JsonObject | None:
        headers, params = _OWN_POST if method == "POST" else {}, {"api-version": api_version, **(query or {})}
        target = f"{quote(path, safe='/:@(),')}?{urlencode(params, safe='$/:@(),', quote_via=quote)}"
        return self._send(
            interpret, ResourceId.parse(path).subscription, path, _sender(method, target, headers)
        )

    def _lacks_child(self, path: str, api_version: str, failure: ReadFailed) -> bool:
        """Tells whether a `SubscriptionNotFound` is about a Service Bus topic's subscription.

        ARM gives the same code for an Azure subscription that we cannot see. If the parent can be asked
        about, then the Azure subscription is visible, and it is the child that is absent.
        """
        parent = path[: max(0, path.lower().rfind("/subscriptions/"))]
        if failure.status != 404 or "SubscriptionNotFound" not in str(failure) or not parent.strip("/"):
            return False
        self._request("GET", parent, api_version)
        return True

    def _follow(self, path: str, link: str) -> JsonObject:
        def send(connection: Connection) -> Fetched:
            if _origin(link) != _origin(connection.cloud.resource_manager):
                raise ReadFailed("a list's next page is on another host")
            return connection.fetch("GET", link, {})

        page = self._send(interpret, subscription_of(path.lower()), path, send)
        if page is None:
            raise ReadFailed("a list's next page was not found", transient=True)
        return page

    def _send(
        self,
        read: Callable[[int, Mapping[str, str], bytes], _T],
        subscription: str,
        path: str,
        send: Callable[[Connection], Fetched],
    ) -> _T:
        connection = self._connect()
        self.budget.take(subscription, path)
        try:
            status, headers, content = send(connection)
        except ClientAuthenticationError as error:
            raise self._sign_in_failed(error) from None
        except AzureError as error:
            self._count("arm_calls", {"status": "none"})
            raise ReadFailed(
                f"Azure could not be reached: {network_problem(error)}", transient=True
            ) from None
        self._count("arm_calls", {"status": str(status)})
        if status != 429:
            self.budget.heed(subscription, path, headers)
        try:
            return read(status, headers, content)
        except ReadFailed as failure:
            if status == 429 and _BUSY not in str(failure):
                self._count("arm_throttles", {"subscription": subscription})
                self.budget.throttled(subscription, path, headers, failure.retry_after or 1.0)
            raise

    def _compute(self, connection: Connection, subscription: str) -> "ComputeManagementClient":
        if subscription not in connection.compute:
            from azure.mgmt.compute import ComputeManagementClient

            cloud, credential = connection.cloud, connection.credential
            policies = [UserAgentPolicy("azdrift"), BearerTokenCredentialPolicy(credential, cloud.scope)]
            connection.compute[subscription] = ComputeManagementClient(
                credential, subscription, cloud.resource_manager, policies=policies, transport=self._transport
            )
        return connection.compute[subscription]


def _sender(
    method: str, target: str, headers: Mapping[str, str], body: bytes = b""
) -> Callable[[Connection], Fetched]:
    """Prepares a request for a path on ARM's host, which is known only after signing in."""
    return lambda connection: connection.fetch(
        method, connection.cloud.resource_manager + target, headers, body
    )


def _origin(url: str) -> tuple[str, str]:
    try:
        parts = urlsplit(url)
    except ValueError:
        return "", ""
    return parts.scheme, parts.netloc.lower().removesuffix(":443")


def _is_from(response: Any, cloud: Cloud) -> bool:
    """Returns whether ARM answered. A credential's error carries the login host's response."""
    url = str(response.request.url)
    return _origin(url) == _origin(cloud.resource_manager) and "/oauth2/" not in url
