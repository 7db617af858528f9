"""Helps routes to check a secret, to read a body within its limit, and to answer in JSON."""

import hmac
import json
from urllib.parse import unquote, unquote_plus

from fastapi import HTTPException, Request, Response

from azdrift.model.documents import Json


def answer(content: Json, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    # The JSON is ASCII, since someone else's text can hold half a surrogate pair, which UTF-8 cannot spell.
    return Response(json.dumps(content), status, headers, media_type="application/json")


def bearer_tokens(request: Request) -> list[str]:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return [token.strip()] if scheme.lower() == "bearer" else []


def query_codes(request: Request) -> list[str]:
    """Returns the `code` parameter with and without + read as a space, since people paste base64 unescaped.

    Only the first one counts, or a single request could try thousands.
    """
    fields = (field.partition("=") for field in request.scope["query_string"].decode("latin-1").split("&"))
    code = next((value for name, _, value in fields if name == "code"), None)
    return [] if code is None else [unquote_plus(code), unquote(code)]


def is_same(secret: str, presented: str) -> bool:
    return hmac.compare_digest(*(text.encode(errors="backslashreplace") for text in (secret, presented)))


async def read_body(request: Request, limit: int) -> bytes:
    too_large = HTTPException(413, f"the body is larger than the limit of {limit} bytes")
    announced = request.headers.get("Content-Length", "")
    if announced.isdecimal() and int(announced) > limit:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    return bytes(body)
