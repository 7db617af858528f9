"""What the gateway answers, asked over HTTP as the provider asks."""

import socket
from contextlib import closing, contextmanager

import httpx
import pytest
import trustme

from azdrift.readers.provider.gateway import server
from azdrift.readers.provider.gateway.attribution import ANY_SUBSCRIPTION
from azdrift.readers.provider.gateway.server import Gateway
from azdrift.readers.provider.gateway.tokens import Lending
from azdrift.sandbox.messages import Response
from tests.support.estate import GROUP
from tests.support.provider import exchange_for
from tests.support.scanning import connect

THINGS = f"{GROUP}/providers/Microsoft.App/containerApps"
THING = f"{THINGS}/one"


@contextmanager
def reading(sandbox, lending=Lending.NONE):
    """Yields a gateway, a client with its token, and the exchange of the one read in flight."""
    sandbox.load([{"id": f"{THINGS}/{name}", "properties": {}} for name in ("one", "two", "three")])
    exchange = exchange_for(connect(sandbox), THING)
    with (
        closing(Gateway(exchange.reading.arm, lending, trustme.CA())) as gateway,
        gateway.attribution.visit(exchange),
        httpx.Client(
            base_url=gateway.url,
            headers={"Authorization": f"Bearer {gateway.token}"},
            params={"api-version": "2024-03-01"},
        ) as client,
    ):
        yield gateway, client, exchange


HEAD = f"POST {THING}/listSecrets?api-version=1 HTTP/1.1\r\nAuthorization: Bearer TOKEN\r\nContent-Length: 9"
CUT_BODY = f"{HEAD}\r\n\r\n{{"


@pytest.mark.parametrize(
    ("sent", "hangs_up"),
    [("", False), ("\x16", False), (HEAD[:-1] + "0", False), (CUT_BODY, False), (CUT_BODY, True)],
    ids=["nothing", "a handshake", "headers", "a body", "a body and hanging up"],
)
def test_a_request_that_is_left_unfinished_is_dropped(sandbox, monkeypatch, sent, hangs_up):
    monkeypatch.setattr(server, "_PATIENCE_SECONDS", 1)
    with (
        reading(sandbox) as (gateway, _, exchange),
        socket.create_connection(gateway.server_address, timeout=60) as caller,
        caller.makefile("rb") as answer,
    ):
        caller.sendall(sent.replace("TOKEN", gateway.token).encode())
        if hangs_up:
            caller.shutdown(socket.SHUT_WR)
        assert answer.read() == b""
    assert exchange.given == {}


def test_it_answers_only_its_own_token_which_azure_does_not_take(sandbox):
    with reading(sandbox) as (gateway, client, exchange), reading(sandbox) as (other, _, _):
        real = exchange.reading.arm.token(sandbox.url).token
        for token in ("", real, other.token):
            assert client.get(THING, headers={"Authorization": f"Bearer {token}".strip()}).status_code == 401
        assert httpx.get(gateway.url + gateway.token_path[:-1]).status_code == 401
        assert sandbox.requests == []
        assert client.get(THING).json()["id"] == THING


@pytest.mark.parametrize(
    ("method", "ending"),
    [
        *(("PUT", ""), ("PATCH", ""), ("DELETE", ""), ("PUT", "/listSecrets")),
        *(("POST", "/stop"), ("POST", "/regenerateKey"), ("POST", "/stop%3F/getFullUrl")),
        ("POST", "/%2E%2E/two/getFullUrl"),
    ],
)
def test_no_write_gets_through(sandbox, method, ending):
    with reading(sandbox) as (_, client, exchange):
        assert client.request(method, THING + ending, json={}).status_code == 400
    assert exchange.failure
    assert sandbox.requests == []


@pytest.mark.parametrize(
    "action",
    ["listKeys", "listAdminKeys", "readonlykeys", "listClusterAdminCredential", "listConnectionStrings"],
)
def test_a_key_listing_is_answered_here(sandbox, action):
    with reading(sandbox) as (_, client, exchange):
        assert client.post(f"{THING}/{action}").status_code == 200
    assert (sandbox.requests, exchange.failure, exchange.unread) == ([], None, {})


@pytest.mark.parametrize("as_reader", [False, True])
def test_a_post_for_configured_values_is_forwarded_and_its_refusal_names_them(sandbox, as_reader):
    sandbox.faults.reader_only = as_reader
    with reading(sandbox) as (_, client, exchange):
        assert client.post(f"{THING}/listSecrets").status_code == 200
    assert [seen.method for seen in sandbox.requests] == ["POST"]
    assert list(exchange.unread) == (["secret"] if as_reader else [])
    assert not (as_reader and exchange.disclosed)


def test_the_keys_of_api_management_are_never_requested(sandbox):
    service = f"{GROUP}/providers/Microsoft.ApiManagement/service/it"
    with reading(sandbox) as (_, client, exchange):
        sandbox.load([{"id": service}, {"id": f"{service}/tenant/access", "properties": {"enabled": True}}])
        assert client.post(f"{service}/subscriptions/one/listSecrets").json()["primaryKey"] == ""
        assert client.post(f"{service}/tenant/access/listSecrets").json()["enabled"] is True
    assert ([seen.method for seen in sandbox.requests], exchange.unread) == (["GET"], {})


def test_a_list_comes_in_one_page_and_from_the_resources_subscription(sandbox):
    sandbox.faults.page_size = 1
    with reading(sandbox) as (_, client, exchange):
        body = client.get(THINGS.replace(exchange.subscription, ANY_SUBSCRIPTION)).json()
    assert (list(body), len(body["value"])) == (["value"], 3)


@pytest.mark.parametrize("name", ["nextLink", "@odata.nextLink", "NEXTLINK"])
def test_a_link_to_another_host_is_neither_followed_nor_handed_out(sandbox, receiver, name):
    sandbox.routes.append(lambda _: Response(body={"value": [], name: receiver.url}))
    with reading(sandbox) as (_, client, exchange):
        assert receiver.url not in client.get(THINGS).text
    assert "another host" in str(exchange.failure)


@pytest.mark.parametrize("lending", [Lending.NONE, Lending.DATA_PLANE])
def test_only_a_data_planes_token_is_ever_lent(sandbox, lending):
    with reading(sandbox, lending) as (gateway, _, _):

        def is_lent(resource):
            answer = httpx.get(gateway.url + gateway.token_path, params={"resource": resource})
            return answer.json().get("access_token") not in (None, gateway.token)

        management = ("https://management.azure.com", "https://management.core.windows.net", sandbox.url)
        assert not any(map(is_lent, (*management, "https://graph.microsoft.com", gateway.url)))
        assert is_lent("https://storage.azure.com") == (lending is Lending.DATA_PLANE)
