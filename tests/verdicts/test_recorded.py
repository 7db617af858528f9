"""Bodies that live Azure returned, with the state that the real provider makes of them."""

import copy
import json
import re

import pytest

from azdrift.readers.registry import TYPES
from tests.support.estate import state_of
from tests.support.scanning import connect, scan
from tests.support.shared import shared

ENTRIES = [
    entry for entry in json.loads(shared("recorded/resources.json").read_text()) if entry["type"] in TYPES
]


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["name"])
def test_a_recorded_resource_is_clean_and_each_change_is_seen_as_terraform_sees_it(entry, sandbox):
    attributes = json.loads(json.dumps(entry["attributes"]).replace("{{endpoint}}", sandbox.url))
    state, arm = state_of((f"{entry['type']}.it", attributes)), connect(sandbox)

    def reported(bodies):
        sandbox.load(bodies, replace=True)
        report = scan(sandbox, state, arm=arm)
        assert report["unchecked"] == []
        assert {finding["kind"] for finding in report["findings"]} <= {"changed"}
        return [change for finding in report["findings"] for change in finding["changes"]]

    assert reported(entry["azure"]) == []
    for change in entry["changes"]:
        bodies = copy.deepcopy(entry["azure"])
        holder = bodies[change["body"]]
        for step in change["at"][:-1]:
            holder = holder[step]
        holder[change["at"][-1]] = change["to"]
        attributes_reported = {re.match(r"\w+", found["path"])[0] for found in reported(bodies)}
        assert attributes_reported >= set(change["terraform_sees"]), change
        assert change["terraform_sees"] or not attributes_reported, change
