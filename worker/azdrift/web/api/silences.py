"""These routes list, preview, create and end silences."""

from typing import Any, Self

from fastapi import APIRouter, HTTPException, Response
from pydantic import AwareDatetime, Field, model_validator
from sqlalchemy import Connection

from azdrift.ledger import silences
from azdrift.model.documents import JsonObject
from azdrift.notify import silences as silencing
from azdrift.notify.reach import Watched
from azdrift.settings.matchers import Matcher
from azdrift.web.access import AnyCaller, ApiCaller, Operator
from azdrift.web.api import owners, shapes
from azdrift.web.api.inputs import Document, RequestBody, Text, Watching, parsed, taking
from azdrift.web.requests import answer

router = APIRouter()


class Previewing(RequestBody):
    matcher: dict[str, Any] = Field(description='Conditions, as in a route, such as {"finding": "f_..."}.')


class Silencing(Previewing):
    reason: str
    starts_at: AwareDatetime | None = Field(None, description="It starts now if this is absent or past.")
    ends_at: AwareDatetime | None = None
    seconds: float | None = Field(
        None, gt=0, allow_inf_nan=False, description="From its start, in place of `ends_at`."
    )

    @model_validator(mode="after")
    def _has_one_end(self) -> Self:
        if (self.ends_at is None) == (self.seconds is None):
            raise ValueError("a silence needs an end: either ends_at or seconds")
        return self


@router.get("/silences", response_model=shapes.Silences)
def list_silences(watcher: Watching, caller: AnyCaller, ended: bool = False) -> Response:
    """Lists the active and the scheduled silences with what they cover. `ended` adds those that are over."""
    now, listed = watcher.clock(), []
    with watcher.ledger.reading() as connection:
        watched = Watched(connection)
        for silence in silences.list_silences(connection, now, ended=ended):
            covers = _covers(watched, silence.matcher) if silence.ends_at > now else {}
            permitted = caller.is_operator and silence.ends_at > now and _may_end(watched, caller, silence)
            listed.append(
                silence.to_json() | {"status": silence.status(now), "permitted": permitted} | covers
            )
    return answer({"silences": listed})


@router.post("/silences/previews", response_model=shapes.SilencePreview, openapi_extra=taking(Previewing))
def preview_silence(watcher: Watching, operator: Operator, document: Document) -> Response:
    """Says what a silence with this matcher would cover, and creates nothing."""
    with watcher.ledger.reading() as connection:
        matcher = _matcher(connection, operator, parsed(Previewing, document))
        return answer({"matcher": matcher} | _covers(Watched(connection), matcher))


@router.post(
    "/silences", status_code=201, response_model=shapes.ListedSilence, openapi_extra=taking(Silencing)
)
def create_silence(watcher: Watching, operator: Operator, document: Document) -> Response:
    """Creates a silence. Sent again after a lost answer, the request returns the same one."""
    body, now = parsed(Silencing, document), watcher.clock()
    starts_at = max(now, body.starts_at.timestamp()) if body.starts_at else now
    with watcher.ledger.reading() as connection:
        matcher = _matcher(connection, operator, body)
        covers = _covers(Watched(connection), matcher)
    with watcher.ledger.transaction() as connection:
        silence = silencing.create_silence(
            connection,
            matcher,
            author=operator.name,
            reason=body.reason,
            starts_at=starts_at,
            ends_at=body.ends_at.timestamp() if body.ends_at else starts_at + (body.seconds or 0),
            now=now,
        )
    return answer(silence.to_json() | {"status": silence.status(now), "permitted": True} | covers, 201)


@router.delete("/silences/{silence_id}", response_model=shapes.Silence)
def end_silence(watcher: Watching, operator: Operator, silence_id: Text) -> Response:
    """Ends a silence. The findings that it covered and that are still open are then notified."""
    with watcher.ledger.transaction() as connection:
        silence = silences.find(connection, silence_id)
        if silence and not _may_end(Watched(connection), operator, silence):
            raise owners.refusal(operator)
        silences.end(connection, silence_id, operator.name, watcher.clock())
        silence = silences.find(connection, silence_id)
    if silence is None:
        raise HTTPException(404, "no silence has that ID")
    return answer(silence.to_json())


def _may_end(watched: Watched, operator: ApiCaller, silence: silences.Silence) -> bool:
    return owners.is_confined(watched, operator, Matcher.model_validate(silence.matcher))


def _matcher(connection: Connection, operator: ApiCaller, body: Previewing) -> JsonObject:
    conditions = owners.confined(connection, operator, silencing.conditions_of(connection, body.matcher))
    return conditions.model_dump(mode="json", exclude_defaults=True)


def _covers(watched: Watched, stored: JsonObject) -> JsonObject:
    matcher = Matcher.model_validate(stored)
    reach = watched.reach(matcher)
    return {"covers": reach.to_json(), "warning": watched.warning(matcher, reach)}
