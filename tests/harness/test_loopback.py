"""The events here are made up: `sys.audit` calls the hook and opens no connection."""

import os
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from tests.support.environment import SITE, isolated
from tests.support.loopback import refuse_outside


@pytest.mark.parametrize(
    ("event", "arguments"),
    [
        ("socket.connect", (None, ("192.0.2.1", 443))),
        ("socket.connect", (None, ("2001:db8::1", 443, 0, 0))),
        ("socket.connect", (None, ("::ffff:192.0.2.1", 443, 0, 0))),
        ("socket.sendto", (None, ("192.0.2.1", 53))),
        ("socket.sendmsg", (None, ("192.0.2.1", 53))),
        ("socket.getaddrinfo", ("example.invalid", 443, 0, 0, 0)),
        ("socket.getaddrinfo", (b"localhost.invalid", 443, 0, 0, 0)),
        ("socket.gethostbyname", ("127.0.0.1.invalid",)),
        ("socket.gethostbyaddr", ("192.0.2.1",)),
        ("socket.getnameinfo", (("192.0.2.1", 443),)),
    ],
)
def test_this_process_is_refused_anything_outside(event, arguments):
    with pytest.raises(PermissionError, match="loopback only"):
        sys.audit(event, *arguments)


@pytest.mark.parametrize(
    ("event", "arguments"),
    [
        ("socket.connect", (None, ("127.8.0.1", 443))),
        ("socket.connect", (None, ("::1", 443, 0, 0))),
        ("socket.connect", (None, ("::ffff:127.0.0.1", 443, 0, 0))),
        ("socket.connect", (None, "plugin.sock")),
        ("socket.sendmsg", (None, None)),
        ("socket.getaddrinfo", (b"LocalHost", 443, 0, 0, 0)),
        ("socket.getaddrinfo", (None, 443, 0, 0, 0)),
        ("socket.getaddrinfo", ("0.0.0.0", 443, 0, 0, 0)),
    ],
)
def test_loopback_and_unix_sockets_are_let_through(event, arguments):
    assert refuse_outside(event, arguments) is None


def test_a_child_process_is_refused_too(tmp_path):
    code = "import sys; sys.audit('socket.connect', None, ('192.0.2.1', 443))"
    child = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert "PermissionError: tests may reach loopback only" in child.stderr


def test_the_proxy_is_a_loopback_port_that_no_server_can_take():
    proxy = urlsplit(os.environ["HTTPS_PROXY"])
    assert proxy.hostname == "127.0.0.1"
    with socket.socket() as server, pytest.raises(OSError, match="in use"):
        server.bind((proxy.hostname, proxy.port))


def test_credentials_and_settings_are_cleared():
    names = {"ARM_CLIENT_SECRET", "AZURE_TENANT_ID", "azdrift_api_token", "IDENTITY_HEADER", "MSI_SECRET"}
    result = isolated(dict.fromkeys([*names, "HOME"], "x"), closed_port=1)
    assert not names & result.keys()
    assert result["HOME"] == "x"


def test_isolating_twice_keeps_the_python_path_and_replaces_the_proxy():
    result = isolated(isolated({"PYTHONPATH": "mine", "NO_PROXY": "*"}, 1), 2)
    assert result["PYTHONPATH"].split(os.pathsep) == [SITE, "mine"]
    assert result["https_proxy"] == "http://127.0.0.1:2"
    assert "*" not in result["NO_PROXY"]
