"""The OpenAPI document describes every key that the API sends."""

import jsonschema

from azdrift.ledger import tickets
from tests.support.bench import API_TOKEN
from tests.support.estate import INLINE_GROUP, SPLIT_GROUP

PREFIX = "/api/v1/"


def closed(schema):
    """Returns the schema with no room for keys that it does not name."""
    return schema | {"additionalProperties": False} if "properties" in schema else schema


def described_answers(document):
    """Returns the schema of each operation that answers with one of the shapes."""
    components = {"schemas": {name: closed(it) for name, it in document["components"]["schemas"].items()}}
    return {
        (method, path.removeprefix(PREFIX)): schema | {"components": components}
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
        for status, answer in operation["responses"].items()
        if status.startswith("2")
        if "$ref" in (schema := answer.get("content", {}).get("application/json", {}).get("schema", {}))
    }


def add_ticket(bench, finding_id):
    names = dict.fromkeys(("receiver", "place", "fingerprint", "opening", "notice_id", "key"), "OPS-1")
    times = {"created_at": bench.now, "asked_at": bench.now}
    ticket = tickets.Ticket(**names, **times, finding_id=finding_id, status="open", severity="low")
    with bench.watcher.ledger.transaction() as connection:
        tickets.add(connection, ticket)


def test_no_answer_has_an_undescribed_key(bench):
    schemas = described_answers(bench.http.get("/openapi.json").json())
    ids, called, problems = {}, set(), set()

    def call(method, path, params=None, **body):
        url = PREFIX + path.format(**ids)
        response = bench.http.request(method, url, params=params, json=body if method == "post" else None)
        assert response.is_success, response.text
        called.add((method, path))
        errors = jsonschema.Draft202012Validator(schemas[method, path]).iter_errors(response.json())
        problems.update(f"{method} {path}: {one.message}" for it in errors for one in it.context or [it])
        return response.json()

    bench.receiver.script = [(410, {})] * 2
    bench.change(SPLIT_GROUP, "/properties/securityRules/0/properties/sourceAddressPrefix", "*")
    bench.change(INLINE_GROUP, "/tags/cost", "100")
    ids["finding_id"] = call("get", "findings")["findings"][0]["id"]
    ids["notice_id"] = call("get", "notices", {"status": "undelivered"})["notices"][0]["id"]
    add_ticket(bench, ids["finding_id"])
    call("post", "notices/{notice_id}/retries")
    call("post", "notices/retries")
    call("post", "sign-in", token=API_TOKEN)
    call("post", "findings/{finding_id}/acceptance", reason="Known.")
    call("delete", "findings/{finding_id}/acceptance")
    ids["baseline_id"] = call("post", "acceptances", matcher={}, reason="As found.")["baseline"]
    matcher = {"type": "azurerm_network_security_*"}
    call("post", "silences/previews", matcher=matcher)
    ids["silence_id"] = call("post", "silences", matcher=matcher, reason="Works.", seconds=600)["id"]
    ids["rescan_id"] = call("post", "rescans")["id"]
    # A refused read gives the coverage some gaps and causes to show.
    bench.sandbox.faults.fail("/virtualNetworks", 403)
    bench.work(after=1)

    call("get", "findings", {"details": True})
    for method, path in schemas:
        if method == "get":
            call(method, path)
    call("delete", "silences/{silence_id}")
    call("delete", "baselines/{baseline_id}")

    assert not problems, "\n".join(sorted(problems))
    assert called == schemas.keys()
