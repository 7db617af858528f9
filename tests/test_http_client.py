"""What every outgoing call can rely on. tests/fuzz/test_answers.py covers the limits on an answer."""

import os
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from azure.core.rest import HttpRequest

from azdrift.arm.transport import transport
from azdrift.http_client import Host, HttpFailed, Limits, Session


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        # `path` has lost any second leading slash.
        self.server.seen.append((self.requestline.split()[1], self.headers["Authorization"]))
        self.server.cookies.append(self.headers["Cookie"])
        if not self.path.startswith("/hang-up"):
            self.send_response(302)
            self.send_header("Location", "/elsewhere")
            self.send_header("Set-Cookie", "a=b")
            self.end_headers()

    def do_CONNECT(self):
        self.server.seen.append((self.path, self.headers["Authorization"]))
        self.send_error(502)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.seen, running.cookies, running.host = [], [], f"127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def status(url, **options):
    with (
        Session(ssl.create_default_context(), Limits()) as session,
        session.answer("GET", url, timeout=5, **options) as answer,
    ):
        return answer.status_code


def fetch(origin, url, **headers):
    return Host(origin, ssl.create_default_context(), Limits(seconds=5), 5).fetch("GET", url, headers)


def test_a_redirect_is_not_followed(server):
    url = f"http://{server.host}/a?b"
    assert status(url) == fetch(url, url).status == 302
    assert server.seen == [("/a?b", None)] * 2


@pytest.mark.parametrize("url", ["http://127.0.0.1:1/a", "http://127.0.0.1:1//a#c"])
def test_a_host_sends_to_itself_whatever_a_url_names(server, url):
    fetch(f"http://{server.host}", url)
    assert server.seen == [("/a", None)]


def test_the_sdks_send_no_cookie_back(server):
    sdk = transport(ssl.create_default_context())
    for _ in range(2):
        sdk.send(HttpRequest("GET", f"http://{server.host}/a"))
    assert server.cookies == [None, None]


def test_a_host_tunnels_through_the_proxy_which_sees_no_token(server, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"http://{server.host}")
    origin = f"https://{server.host}"
    with pytest.raises(HttpFailed, match="the proxy did not connect"):
        fetch(origin, f"{origin}/a", Authorization="Bearer ours")
    assert server.seen == [(server.host, None)]


def test_a_host_obeys_no_proxy(server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert fetch(f"http://{server.host}", "/a?b").status == 302


@pytest.mark.parametrize("proxy", ["http://user:CANARY@", "ftp://user:CANARY@127.0.0.1:1"])
def test_a_proxy_that_is_no_url_is_named_and_not_quoted(server, monkeypatch, proxy):
    monkeypatch.setenv("HTTPS_PROXY", proxy)
    with pytest.raises(HttpFailed, match=r"^its URL, or the proxy's, is not valid$"):
        fetch(f"https://{server.host}", "/a")


def test_a_login_in_the_url_is_sent(server):
    status(f"http://user:p%40ss@{server.host}/a")
    assert server.seen == [("/a", "Basic dXNlcjpwQHNz")]


def test_a_proxy_is_used_and_netrc_does_not_replace_the_token(server, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login user password other\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("HTTP_PROXY", f"http://{server.host}")
    status(f"http://{server.host}/a", headers={"Authorization": "Bearer ours"})
    assert server.seen == [(f"http://{server.host}/a", "Bearer ours")]


def test_a_failure_says_whether_the_request_may_have_arrived_and_quotes_no_url(server):
    with socket.socket() as closed, pytest.raises(HttpFailed) as refused:  # noqa: PT012
        closed.bind(("127.0.0.1", 0))
        status(f"http://127.0.0.1:{closed.getsockname()[1]}/certificates?sig=CANARY")
    with pytest.raises(HttpFailed) as dropped:
        status(f"http://{server.host}/hang-up?sig=CANARY")
    assert (str(refused.value), refused.value.unsent) == ("the connection was refused", True)
    assert (str(dropped.value), dropped.value.unsent) == ("the connection failed", False)
