"""Schemathesis on the API, by its own OpenAPI document. FUZZ_DATABASE=postgresql runs it on that."""

import json
import os
from contextlib import ExitStack

import pytest
import schemathesis
from hypothesis import given
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from azdrift.sandbox import Sandbox
from azdrift.settings.matchers import Matcher
from tests.fuzz.effort import examples
from tests.fuzz.values import JSON, TEXT, damaged
from tests.support.bench import API_TOKEN, EVENT_SECRET, Bench
from tests.support.estate import GROUP, INLINE_GROUP, SPLIT_GROUP, assert_no_secret
from tests.support.events import as_cloud_event, event
from tests.support.receiver import Receiver

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
OPERATOR = {"Authorization": f"Bearer {API_TOKEN}"}


@pytest.fixture(scope="module")
def served(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    with ExitStack() as stack:
        url = None
        if os.environ.get("FUZZ_DATABASE") == "postgresql":
            url = stack.enter_context(request.getfixturevalue("postgres_server").database())
        sandbox, receiver = stack.enter_context(Sandbox(folder / "sandbox")), stack.enter_context(Receiver())
        bench = Bench(folder, sandbox, receiver, url)
        stack.callback(bench.close)
        bench.start()
        bench.change(SPLIT_GROUP, "/properties/securityRules/0/properties/sourceAddressPrefix", "*")
        bench.change(INLINE_GROUP, "/tags/cost", "100%_ours")
        yield bench


@pytest.fixture(scope="module")
def schema(served):
    return schemathesis.openapi.from_asgi("/openapi.json", served.http.app)


def real_ids(bench):
    def first(route, body=None):
        answer = bench.http.post(f"/api/v1/{route}", json=body) if body is not None else None
        return (answer.json() if answer else bench.http.get(f"/api/v1/{route}").json()[route][0])["id"]

    baseline = bench.http.post("/api/v1/acceptances", json={"matcher": {}, "reason": "as found"})
    return {
        "baseline_id": baseline.json()["baseline"] or first("baselines"),
        "finding_id": first("findings"),
        "notice_id": first("notices"),
        "rescan_id": first("rescans", {}),
        "silence_id": first("silences", {"matcher": {"type": "none"}, "reason": "quiet", "seconds": 600}),
    }


def checked(case):
    response = case.call_and_validate(headers=OPERATOR, checks=CHECKS)
    assert_no_secret(response.text)
    return response


def test_every_operation_answers_as_its_document_says(served, schema, subtests):
    ids, operations = real_ids(served), [result.ok() for result in schema.get_all_operations()]
    assert len(operations) >= 25
    for operation in operations:
        takes_input = operation.query or operation.path_parameters or operation.body
        cases = st.one_of(
            map(operation.as_strategy, GenerationMode if takes_input else [GenerationMode.POSITIVE])
        )

        @examples(6)
        @given(cases, st.booleans())
        def answers(case, exists):
            # A made-up ID gets no further than 404.
            if exists and case.path_parameters:
                case.path_parameters = {name: ids[name] for name in case.path_parameters}
            checked(case)

        with subtests.test(operation.label):
            answers()


# The document says only that a matcher is an object, and its texts are all well-formed.
MATCHERS = st.dictionaries(
    st.sampled_from(sorted(Matcher.model_fields)),
    TEXT | st.lists(TEXT, max_size=2) | st.dictionaries(TEXT, TEXT, max_size=2) | JSON,
    min_size=1,
    max_size=2,
)
ENDS = st.sampled_from(["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", 1e18, -1e18]) | JSON
BODIES = {
    "silences": st.fixed_dictionaries({"matcher": MATCHERS, "reason": TEXT, "seconds": st.just(60) | JSON})
    | st.fixed_dictionaries({"matcher": st.just({"type": "a"}), "reason": TEXT, "ends_at": ENDS}),
    "acceptances": st.fixed_dictionaries({"matcher": st.just({}) | MATCHERS, "reason": TEXT}),
    "findings/{finding_id}/acceptance": st.fixed_dictionaries({"reason": TEXT}, optional={"sequence": JSON}),
    "rescans": st.dictionaries(
        st.sampled_from(["resource_id", "scope", "state"]), TEXT | TEXT.map(SPLIT_GROUP.__add__), max_size=1
    ),
    "notices/retries": st.fixed_dictionaries({"receiver": TEXT}),
    "sign-in": st.dictionaries(st.just("token") | TEXT, TEXT, max_size=2),
}


@pytest.mark.parametrize("route", BODIES)
def test_awkward_text_is_taken_or_refused_and_spoils_no_later_answer(served, route):
    finding = served.findings()[0]["id"]

    @examples(15)
    @given(BODIES[route])
    def answers(body):
        path, kind = f"/api/v1/{route.format(finding_id=finding)}", {"Content-Type": "application/json"}
        response = served.http.post(path, content=json.dumps(body), headers=kind)
        assert response.status_code < 500
        assert response.is_success or response.json()["error"]
        served.http.delete(f"/api/v1/findings/{finding}/acceptance")

    answers()
    served.work(after=1)
    for later in (
        "silences",
        "rescans",
        f"findings/{finding}",
        "exports/history",
        "exports/history?format=csv",
    ):
        assert served.http.get(f"/api/v1/{later}").status_code == 200


def test_no_event_is_a_fault_of_ours(served):
    """Event Grid would send it again for a day, with all the others of its batch."""

    @examples(25)
    @given(damaged([event(SPLIT_GROUP, at=served.now), as_cloud_event(event(GROUP, kind="DeleteSuccess"))]))
    def answers(batch):
        response = served.http.post("/events", content=json.dumps(batch), params={"code": EVENT_SECRET})
        assert response.status_code == 200

    answers()
    served.change(INLINE_GROUP, "/tags/cost", "later")
    assert "later" in json.dumps(served.findings())


@pytest.mark.parametrize("route", BODIES)
def test_a_body_past_the_limit_is_refused_whether_or_not_it_says_its_length(served, route):
    path, kind = f"/api/v1/{route.format(finding_id='f')}", {"Content-Type": "application/json"}
    for content in (b"{}".ljust(64 * 1024 + 1), iter([b" " * 64 * 1024, b"{}"])):
        assert served.http.post(path, content=content, headers=kind).status_code == 413


def test_a_batch_that_would_swell_is_too_large(served):
    response = served.http.post("/events", content=f"[[{'{},' * 600_000}0]]", params={"code": EVENT_SECRET})
    assert (response.status_code, "1,000,000 values" in response.text) == (413, True)
