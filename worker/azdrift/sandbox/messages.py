"""Requests, responses and ARM's error format, apart from any socket."""

import json
from dataclasses import dataclass, field
from typing import Any

JsonBody = dict[str, Any]


@dataclass(frozen=True)
class Incoming:
    method: str
    # The path is decoded, and has no doubled or trailing slash.
    path: str
    query: dict[str, str]
    authorization: str
    content: bytes
    correlation_id: str = ""

    def json(self) -> JsonBody:
        try:
            body = json.loads(self.content)
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict):
            raise ArmError(400, "InvalidRequestContent", "The request body is not a JSON object.")
        return body


@dataclass(frozen=True)
class Response:
    status: int = 200
    # Bytes and text are sent as they are, and anything else as JSON.
    body: object = None
    headers: dict[str, str] = field(default_factory=dict)

    def content(self) -> bytes:
        if self.body is None:
            return b""
        if isinstance(self.body, bytes):
            return self.body
        return (self.body if isinstance(self.body, str) else json.dumps(self.body)).encode()


class ArmError(Exception):
    """A request that ARM would refuse."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code

    def response(self) -> Response:
        return Response(self.status, {"error": {"code": self.code, "message": str(self)}})
