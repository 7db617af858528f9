"""Parses and limits what the routes take from a request: its parameters, its filters and its body."""

from typing import Annotated, Any, TypeVar

from fastapi import Depends, HTTPException, Query, Request
from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints, ValidationError

from azdrift.ledger import paging, search
from azdrift.model.documents import DocumentError, Json, JsonObject, parse_json
from azdrift.model.findings import Kind, Severity, lowered
from azdrift.model.wording import cause_of
from azdrift.server.watcher import Watcher
from azdrift.web.requests import read_body

MAX_BODY_BYTES = 64 * 1024
MOST_VALUES = 50

# PostgreSQL refuses a NUL even in a comparison.
Text = Annotated[str, StringConstraints(max_length=2000, pattern=r"^[^\x00]*$")]
Limit = Annotated[int, Query(ge=1, le=1000)]
Cursor = Annotated[int | None, Query(ge=0, lt=2**63, description="The `next` of the page before.")]
ANY_CASE = BeforeValidator(lowered)
SortParameter = Annotated[paging.Sort, ANY_CASE]
Texts = Annotated[list[Text] | None, Query(max_length=MOST_VALUES)]


class RequestBody(BaseModel):
    model_config = ConfigDict(extra="forbid")


B = TypeVar("B", bound=RequestBody)


async def _watcher(request: Request) -> Watcher:
    watcher: Watcher = request.app.state.watcher
    return watcher


async def _document(request: Request) -> Json:
    """Reads the JSON body once the caller is known. FastAPI would first take in a body of any size."""
    content = await read_body(request, MAX_BODY_BYTES)
    try:
        return parse_json(content) if content.strip() else {}
    except DocumentError as error:
        raise HTTPException(400, f"the body {error}") from None


async def _filter(
    status: Annotated[search.StatusFilter, ANY_CASE] = "open",
    severity: Annotated[list[Severity] | None, Query(max_length=MOST_VALUES)] = None,
    kind: Annotated[list[Kind] | None, Query(max_length=MOST_VALUES)] = None,
    state: Texts = None,
    owner: Texts = None,
    type: Texts = None,
    subscription: Texts = None,
    standing: Annotated[search.StandingFilter | None, ANY_CASE] = None,
    words: Annotated[Text, Query(alias="search", description="Each word must occur in it.")] = "",
) -> search.Filter:
    return search.Filter(
        status=status,
        severity=[level.value for level in severity or ()],
        kind=[name.value for name in kind or ()],
        state=state or (),
        owner=owner or (),
        type=type or (),
        subscription=subscription or (),
        standing=standing,
        search=words,
    )


Watching = Annotated[Watcher, Depends(_watcher)]
Document = Annotated[Any, Depends(_document)]
Wanted = Annotated[search.Filter, Depends(_filter)]


def parsed(model: type[B], document: Json) -> B:
    if not isinstance(document, dict):
        raise HTTPException(400, "the body must be a JSON object")
    try:
        return model.model_validate(document)
    except ValidationError as refusal:
        problem = refusal.errors(include_input=False)[0]
        place = "".join(f"{str(step)[:80]}: " for step in problem["loc"][:1])
        raise HTTPException(400, place + cause_of(problem)) from None


def taking(model: type[RequestBody]) -> JsonObject:
    """Describes a request's body for a route's `openapi_extra`."""
    return {"requestBody": {"content": {"application/json": {"schema": model.model_json_schema()}}}}
