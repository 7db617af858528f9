import http.client
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from azdrift.sandbox import Sandbox
from azdrift.sandbox.server import MAX_REQUEST_BYTES
from tests.sandbox.estate import NSG, VNET, Client, refusal


def connect(sandbox, host="localhost"):
    context = ssl.create_default_context(cafile=sandbox.ca_file)
    return closing(http.client.HTTPSConnection(host, sandbox.port, context=context, timeout=30))


def describe_cloud(connection):
    connection.request("GET", "/metadata/endpoints")
    response = connection.getresponse()
    response.read()
    return response.status


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
def test_one_verified_connection_serves_many_requests(sandbox, host):
    with connect(sandbox, host) as connection:
        assert describe_cloud(connection) == 200
        first = connection.sock
        assert describe_cloud(connection) == 200
        assert connection.sock is first is not None


@pytest.mark.parametrize("header", [None, "Bearer", "Basic abc"])
def test_arm_needs_a_bearer_token(arm, header):
    assert refusal(arm.get(VNET, headers={"Authorization": header})) == (401, "AuthenticationFailed")


@pytest.mark.parametrize(("length", "status"), [(MAX_REQUEST_BYTES + 1, 413), (-1, 411)])
def test_a_body_that_is_too_long_or_has_no_length_is_not_read(sandbox, length, status):
    with connect(sandbox) as connection:
        connection.request("PUT", VNET, headers={"Content-Length": str(length)})
        assert connection.getresponse().status == status


def test_silent_and_confused_clients_disturb_nobody(sandbox, arm, capfd):
    address = ("127.0.0.1", sandbox.port)
    with socket.create_connection(address), socket.create_connection(address) as confused:
        confused.sendall(b"GET / HTTP/1.1\r\n\r\n")
        assert arm.get(VNET).ok
    assert capfd.readouterr() == ("", "")


def test_concurrent_writes_to_one_parent_all_land(sandbox, arm):
    def add_rule(number):
        with Client(sandbox) as client:
            client.put(f"{NSG}/securityRules/r{number}", json={})

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add_rule, range(24)))
    assert len(arm.names(f"{NSG}/securityRules")) == 26


def test_stopping_ends_open_connections_and_frees_the_port(tmp_path):
    sandbox = Sandbox(tmp_path)
    with connect(sandbox) as connection:
        with sandbox:
            describe_cloud(connection)
        with pytest.raises(OSError):  # noqa: PT011 (reset, broken pipe or TLS EOF, as the race falls)
            describe_cloud(connection)
    assert list(tmp_path.iterdir()) == []
    with Sandbox(tmp_path, port=sandbox.port) as again, connect(again) as connection:
        assert describe_cloud(connection) == 200
