"""These routes accept findings, one at a time or as a baseline, and take that back."""

from typing import Any, Self

from fastapi import APIRouter, HTTPException, Response
from pydantic import AwareDatetime, Field, model_validator
from sqlalchemy import Connection

from azdrift.ledger import acceptances, findings
from azdrift.model.errors import InputError
from azdrift.notify import acceptance
from azdrift.notify.inputs import matcher_from, with_exact_states
from azdrift.settings.routes import YEAR
from azdrift.web.access import AnyCaller, ApiCaller, Operator
from azdrift.web.api import owners, shapes
from azdrift.web.api.findings import find, in_full
from azdrift.web.api.inputs import Document, RequestBody, Text, Watching, parsed, taking
from azdrift.web.requests import answer

router = APIRouter()


class Terms(RequestBody):
    reason: str
    expires_at: AwareDatetime | None = None
    seconds: float | None = Field(
        None, gt=0, allow_inf_nan=False, description="From now, in place of `expires_at`."
    )

    def expiry(self, now: float) -> float | None:
        if self.expires_at and self.seconds:
            raise InputError("give expires_at or seconds, and not both")
        expiry = self.expires_at.timestamp() if self.expires_at else self.seconds and now + self.seconds
        if expiry is not None and not now < expiry <= now + YEAR:
            raise InputError("an acceptance must expire in the future and within 366 days, or else never")
        return expiry


class Accepting(Terms):
    sequence: int | None = Field(None, description="The finding's, as you saw it: later changes are refused.")


class AcceptingMany(Terms):
    matcher: dict[str, Any] | None = Field(
        None, description="Conditions, as in a route. {} is every finding."
    )
    findings: dict[str, int] | None = Field(
        None, description="IDs, each with the `sequence` that you saw. One that has changed is skipped."
    )
    baseline: Text | None = Field(None, description="A baseline of yours to add these findings to.")
    as_baseline: bool = Field(
        True, description="If false, each is accepted by itself, which closes one that is absorbed."
    )
    dry_run: bool = False

    @model_validator(mode="after")
    def _chooses_in_one_way(self) -> Self:
        if (self.matcher is None) == (self.findings is None):
            raise ValueError("give either matcher or findings")
        return self


@router.post(
    "/findings/{finding_id}/acceptance", response_model=shapes.FindingInFull, openapi_extra=taking(Accepting)
)
def accept_finding(watcher: Watching, operator: Operator, finding_id: Text, document: Document) -> Response:
    """Quiets a finding until its changes differ, or the acceptance expires."""
    body, now = parsed(Accepting, document), watcher.clock()
    with watcher.ledger.transaction() as connection:
        owners.require(operator, [find(connection, finding_id).owner])
        acceptance.accept(
            connection,
            finding_id,
            author=operator.name,
            reason=body.reason,
            now=now,
            sequence=body.sequence,
            expires_at=body.expiry(now),
        )
    watcher.wake()
    return answer(in_full(watcher, finding_id))


@router.delete("/findings/{finding_id}/acceptance", response_model=shapes.FindingInFull)
def withdraw_acceptance(watcher: Watching, operator: Operator, finding_id: Text) -> Response:
    with watcher.ledger.transaction() as connection:
        owners.require(operator, [find(connection, finding_id).owner])
        acceptance.withdraw(connection, finding_id, author=operator.name, now=watcher.clock())
    return answer(in_full(watcher, finding_id))


@router.post("/acceptances", response_model=shapes.Accepted, openapi_extra=taking(AcceptingMany))
def accept_findings(watcher: Watching, operator: Operator, document: Document) -> Response:
    """Accepts a baseline: the findings that you were shown, or every open one that fits a matcher."""
    body, now = parsed(AcceptingMany, document), watcher.clock()
    with watcher.ledger.reading() as connection:
        matcher = _matcher(connection, operator, body)
        if body.baseline and not any(
            (one.id, one.author) == (body.baseline, operator.name)
            for one in acceptances.baselines(connection)
        ):
            raise InputError("baseline: none of your baselines has that ID")
    baseline = body.baseline or (acceptance.new_baseline_id() if body.as_baseline else None)
    with watcher.ledger.transaction() as connection:
        accepted, skipped = acceptance.accept_matching(
            connection,
            matcher,
            author=operator.name,
            reason=body.reason,
            now=now,
            dry_run=body.dry_run,
            shown=body.findings,
            expires_at=body.expiry(now),
            baseline=baseline,
        )
    watcher.wake()
    keys = shapes.AcceptedFinding.model_fields
    listed = [{key: whole[key] for key in keys} for whole in map(findings.Finding.to_json, accepted)]
    return answer(
        {
            "accepted": len(listed),
            "dry_run": body.dry_run,
            "findings": listed,
            "skipped": skipped,
            "baseline": baseline if accepted and not body.dry_run else body.baseline,
        }
    )


@router.get("/baselines", response_model=shapes.Baselines)
def list_baselines(watcher: Watching, caller: AnyCaller) -> Response:
    """Lists the baselines under which a finding is still accepted, newest first."""
    with watcher.ledger.reading() as connection:
        listed = [
            baseline.to_json() | {"permitted": _may_undo(connection, caller, baseline.id)}
            for baseline in acceptances.baselines(connection)
        ]
    return answer({"baselines": listed})


@router.delete("/baselines/{baseline_id}", response_model=shapes.Undone)
def undo_baseline(watcher: Watching, operator: Operator, baseline_id: Text) -> Response:
    """Withdraws the acceptances of a baseline. Receivers then hear what they missed."""
    with watcher.ledger.transaction() as connection:
        if not (found := acceptances.owners_in(connection, baseline_id)):
            raise HTTPException(404, "no finding is accepted under that baseline")
        owners.require(operator, found)
        count = acceptance.undo_baseline(connection, baseline_id, author=operator.name, now=watcher.clock())
    return answer({"id": baseline_id, "withdrawn": count})


def _may_undo(connection: Connection, caller: ApiCaller, baseline_id: str) -> bool:
    if caller.owners is None:
        return caller.is_operator
    return all(map(caller.may_act_for, acceptances.owners_in(connection, baseline_id)))


def _matcher(connection: Connection, operator: ApiCaller, body: AcceptingMany) -> dict[str, Any]:
    """Returns the request's conditions, narrowed to the owners that the operator may act for."""
    if operator.owners is None:
        return body.matcher or {}
    if body.findings is not None:
        if not all(owners.may_act_on(connection, operator, finding_id) for finding_id in body.findings):
            raise owners.refusal(operator)
        return {"owner": operator.owners}
    conditions = with_exact_states(connection, matcher_from(body.matcher))
    return owners.confined(connection, operator, conditions).model_dump(mode="json", exclude_defaults=True)
