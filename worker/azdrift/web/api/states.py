"""These routes list the states, and what their last checks left out."""

from fastapi import APIRouter, HTTPException, Request, Response
from sqlalchemy import Connection

from azdrift.ledger import coverage, findings, index, progress, search
from azdrift.model.documents import JsonObject
from azdrift.model.times import timestamp, timestamp_or_none
from azdrift.web.api import shapes
from azdrift.web.api.inputs import Text, Texts, Watching
from azdrift.web.requests import answer

router = APIRouter()


@router.get("/states", response_model=shapes.States)
def list_states(watcher: Watching) -> Response:
    with watcher.ledger.reading() as connection:
        return answer({"states": _states(connection)})


@router.get("/coverage", response_model=shapes.Coverage)
def show_coverage(watcher: Watching, state: Text | None = None) -> Response:
    """Lists the states, with every address that is unchecked or partial, and why."""
    with watcher.ledger.reading() as connection:
        states = [shown for shown in _states(connection) if state in (None, shown["state"])]
        gaps = findings.all_gaps(connection, state)
    if state is not None and not (states or gaps):
        raise HTTPException(404, "state: no watched state has that name")
    listed = {
        kind: [
            {"state": gap.state_name, "address": gap.address, "reason": gap.reason}
            for gap in gaps
            if gap.kind == kind
        ]
        for kind in ("unchecked", "partial")
    }
    return answer({"states": states, **listed})


@router.get("/coverage/summary", response_model=shapes.CoverageSummary)
def summarise_coverage(request: Request, state: Texts = None, owner: Texts = None) -> Response:
    """Counts what is checked, gives each cause of the rest with its fix, and lists what is left to set up."""
    return answer(request.app.state.running_checkup.summary(state or (), owner or ()))


def _states(connection: Connection) -> list[JsonObject]:
    checks, drifted = progress.checks_by_state(connection), search.open_by(connection, "state")
    gaps, states = coverage.gap_counts(connection), index.all_states(connection)
    tallies = coverage.tallies(connection, states.values())
    return [
        {
            "state": state.name,
            "owner": state.owner,
            "labels": state.labels,
            "serial": state.serial,
            "resources": state.resources,
            "loaded_at": timestamp(state.loaded_at),
            "applying": state.applying,
            "locked_since": timestamp_or_none(state.locked_since),
            "missing_since": timestamp_or_none(state.missing_since),
            "error": state.error,
            "warnings": state.warnings,
            "last_check_at": timestamp_or_none(checks[key].latest if key in checks else None),
            "oldest_check_at": timestamp_or_none(checks[key].oldest if key in checks else None),
            "open_findings": drifted.get(key, 0),
            "checked": tallies[key].checked,
            "waiting": tallies[key].waiting,
            "unchecked": gaps[state.name, "unchecked"],
            "partial": gaps[state.name, "partial"],
        }
        for key, state in states.items()
    ]
