"""Calls the API of a running `serve`, and turns every failure into an InputError."""

import argparse
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from urllib.parse import quote, urlsplit

from requests import Response

from azdrift.cli.options import start
from azdrift.http_client import HttpFailed, Limits, Session
from azdrift.model.documents import NOT_TEXT, Json, JsonObject, json_or_none, member
from azdrift.model.errors import InputError
from azdrift.model.storage import LOOPBACK
from azdrift.receivers.setup import is_web_url
from azdrift.settings.schema import Settings
from azdrift.settings.secrets import secret, secret_file
from azdrift.trust import tls_context

PAGE = 1000
_ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1", "": "127.0.0.1"}


def connect(args: argparse.Namespace) -> "Api":
    settings = start(args)
    return Api(args.url or _server_url(settings), _api_token(settings))


def _server_url(settings: Settings) -> str:
    host = _ANY_ADDRESS.get(settings.host, settings.host)
    return settings.public_url or f"http://{f'[{host}]' if ':' in host else host}:{settings.port}"


def _api_token(settings: Settings) -> str:
    path = secret_file(settings, "api_token")
    if not settings.api_token and not path.exists():
        raise InputError(
            f"no API token: set AZDRIFT_API_TOKEN, or name the --data-dir of `serve` ({path} is absent)"
        )
    token = secret(settings, "api_token")
    if not (token.isascii() and token.isprintable()):
        raise InputError("api_token: must be ASCII text on one line")
    return token


def _filled(path: str, ids: Sequence[str]) -> str:
    """Fills a path's braces with IDs that the user gave, escaped so that each stays one segment."""
    for name in ids:
        if not name.strip("."):
            raise InputError(f"{name!r} is not an ID")
    return path.format(*(quote(name, safe="", errors="replace") for name in ids))


class Api:
    def __init__(self, url: str, token: str) -> None:
        if not is_web_url(url) or set(url) & set("@?#"):
            raise InputError("--url: must be a URL such as https://drift.example.com, with no credential")
        self.url = url.rstrip("/")
        self._client = Session(tls_context(), Limits())
        self._client.headers["Authorization"] = f"Bearer {token}"
        # A proxy cannot reach this machine's loopback, and would see the token in plain HTTP.
        self._client.trust_env = urlsplit(url).hostname not in LOOPBACK

    def get(self, path: str, *ids: str, **query: Json) -> JsonObject:
        """Gets an API path, whose braces are filled in with `ids`."""
        return self._call("GET", _filled(path, ids), query)

    def post(self, path: str, *ids: str, body: JsonObject | None = None) -> JsonObject:
        return self._call("POST", _filled(path, ids), body=body)

    def delete(self, path: str, *ids: str) -> JsonObject:
        return self._call("DELETE", _filled(path, ids))

    def pages(self, name: str, limit: int | None, **query: Json) -> JsonObject:
        """Gets the pages of a list, up to `limit` items, and returns them as one page."""
        items: list[Json] = []
        while True:
            page = self.get(name, **query, limit=min(PAGE, limit - len(items)) if limit else PAGE)
            items += page[name]
            if page["next"] is None or len(items) == limit:
                return page | {name: items}
            query["cursor"] = page["next"]

    @contextmanager
    def stream(
        self, method: str, path: str, query: JsonObject | None = None, body: JsonObject | None = None
    ) -> Iterator[Response]:
        url = f"{self.url}/api/v1/{path}"
        if NOT_TEXT.search(json.dumps([query, body], ensure_ascii=False)):
            raise InputError("an argument is not valid text in this locale")
        try:
            with self._client.answer(method, url, params=query, json=body, timeout=(10, 120)) as response:
                if response.status_code >= 300:
                    raise InputError(self._refusal(response))
                yield response
        except HttpFailed as failure:
            if not failure.unsent:
                raise InputError(f"{self.url}: the answer broke off") from None
            raise InputError(
                f"{self.url}: cannot be reached ({failure}); start `azdrift serve`, or pass --url"
            ) from None

    def _call(
        self, method: str, path: str, query: JsonObject | None = None, body: JsonObject | None = None
    ) -> JsonObject:
        with self.stream(method, path, query, body) as response:
            document = json_or_none(response.content, max_depth=200)
        if not isinstance(document, dict):
            raise InputError(f"{self.url}: the answer is not azdrift's")
        return document

    def _refusal(self, response: Response) -> str:
        if response.status_code == 401:
            return f"{self.url}: refused the token; set AZDRIFT_API_TOKEN to one of its own"
        cause = member(json_or_none(response.content), "error")
        return (
            cause
            if isinstance(cause, str)
            else f"{self.url}: answered {response.status_code}, not as azdrift would"
        )
