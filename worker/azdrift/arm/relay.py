"""Holds the requests that azdrift relays for the azurerm provider, and ARM's answers as they came."""

import json
from collections.abc import Callable, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from azdrift.arm.answers import gathered, interpret, paged, require_arm_body
from azdrift.model.documents import DocumentError, JsonObject, TooLarge, parse_values
from azdrift.model.errors import ReadFailed

_NEXT_PAGE = ("nextlink", "@odata.nextlink", "odata.nextlink")


class Request(NamedTuple):
    method: str
    # The path and the query are percent-encoded, as in a URL.
    path: str
    query: str
    content: bytes = b""

    @property
    def key(self) -> str:
        """Returns the path in the form of `ResourceId.key`."""
        return "/" + "/".join(filter(None, unquote(self.path).lower().split("/")))

    @property
    def api_version(self) -> str:
        return self.query.partition("api-version=")[2].partition("&")[0]


class Answer(NamedTuple):
    """Holds ARM's answer as it came. It can hold secrets, so only `failure` may be stored or logged."""

    status: int
    content: bytes
    content_type: str = "application/json; charset=utf-8"
    # This is the parsed content, if the answer is a success and a JSON object.
    body: JsonObject | None = None
    # This is what the ARM client would have raised. It is None for a 404 that means absent.
    failure: ReadFailed | None = None

    def __repr__(self) -> str:
        return f"Answer({self.status})"

    @property
    def is_absent(self) -> bool:
        return self.status == 404 and not self.failure

    def require_resource(self) -> None:
        """Raises ReadFailed unless this is a resource's body, or says that it exists or is absent."""
        if self.failure:
            raise self.failure
        if self.status == 200 and self.content:
            require_arm_body(self.body)


def answer_from(status: int, headers: Mapping[str, str], content: bytes) -> Answer:
    """Wraps ARM's answer. Only a transient failure is raised, since the provider expects some others."""
    answer = Answer(status, content, headers.get("Content-Type") or "application/json")
    try:
        if not 200 <= status < 300:
            interpret(status, headers, content)
            return answer
        body = parse_values(content)
    except TooLarge as error:
        raise ReadFailed(f"Azure's answer {error}") from None
    except DocumentError:
        # A runbook's content is plain text, for example.
        return answer
    except ReadFailed as failure:
        if failure.transient:
            raise
        return answer._replace(failure=failure)
    return answer._replace(body=body) if isinstance(body, dict) else answer


def answer_with(body: JsonObject) -> Answer:
    return Answer(200, json.dumps(body).encode(), body=body)


def in_one_page(answer: Answer, follow: Callable[[str], JsonObject]) -> Answer:
    """Joins the pages of a list, so that the provider is left with no link to follow."""
    body = answer.body or {}
    link = next((name for name in body if name.lower() in _NEXT_PAGE and body[name]), None)
    if link is None:
        return answer
    rest = {name: value for name, value in body.items() if name.lower() not in (*_NEXT_PAGE, "value")}
    return answer_with(rest | {"value": gathered(paged(body, "value", link, follow))})
