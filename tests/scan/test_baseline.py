"""`scan --baseline`."""

import json
import shutil
from pathlib import Path

import pytest

from azdrift.compare.secrets import HIDDEN
from azdrift.model.findings import Change, Drift, Kind, Severity, Subject
from azdrift.scan.baseline import Baseline
from tests.support.estate import INLINE_GROUP, SPLIT_GROUP, with_value

SCAN = ("scan", "--state", "shop.tfstate")
GATE = (*SCAN, "--baseline", "baseline.json")


def tag(sandbox, resource, name, value):
    sandbox.put(with_value(sandbox.get(resource), f"/tags/{name}", value))


@pytest.fixture
def baseline(azdrift, sandbox):
    tag(sandbox, INLINE_GROUP, "env", "test")
    Path("baseline.json").write_text(azdrift(*SCAN, "--format", "json").out)
    return Path("baseline.json")


def test_known_drift_passes_from_any_folder_and_unread_resources_still_fail(azdrift, sandbox, baseline):
    baseline.write_text(baseline.read_text(), encoding="utf-16", newline="\r\n")
    shutil.copy("shop.tfstate", "elsewhere.tfstate")
    passed = azdrift("scan", "--state", "elsewhere.tfstate", "--baseline", "baseline.json")
    assert passed.status == 0
    assert "changed, in the baseline" in passed.out
    assert "0 findings new since the baseline" in passed.out
    sandbox.faults.fail("vmss-web", 403)
    assert azdrift(*GATE).status == 1


def test_every_format_says_what_is_new(azdrift, sandbox, baseline):
    tag(sandbox, INLINE_GROUP, "more", "x")
    for style in ("table", "markdown"):
        failed = azdrift(*GATE, "--format", style)
        assert failed.status == 2
        assert "changed, new" in failed.out
        assert 'New since the baseline: tags["more"]' in failed.out.replace("`", "")
    report = json.loads(azdrift(*GATE, "--format", "json").out)
    assert [change["new"] for change in report["findings"][0]["changes"]] == [False, True]
    assert (report["findings"][0]["new"], report["summary"]["new"]) == (True, 1)


def test_fail_on_applies_to_new_findings_only(azdrift, sandbox):
    rule = "/properties/securityRules/0/properties/sourceAddressPrefix"
    sandbox.put(with_value(sandbox.get(SPLIT_GROUP), rule, "*"))
    Path("baseline.json").write_text(azdrift(*SCAN, "--format", "json").out)
    tag(sandbox, INLINE_GROUP, "env", "test")
    passed = azdrift(*GATE, "--fail-on", "high", "--format", "json")
    assert passed.status == 0
    found = [(finding["severity"], finding["new"]) for finding in json.loads(passed.out)["findings"]]
    assert found == [("low", True), ("critical", False)]


def test_fail_on_weighs_only_the_new_changes_of_a_known_finding(azdrift, sandbox, baseline):
    rule = "/properties/securityRules/1/properties/sourceAddressPrefix"
    sandbox.put(with_value(sandbox.get(INLINE_GROUP), rule, "*"))
    failed = azdrift(*GATE, "--fail-on", "high", "--format", "json")
    assert failed.status == 2
    baseline.write_text(failed.out)
    tag(sandbox, INLINE_GROUP, "more", "x")
    assert [azdrift(*GATE, "--fail-on", level).status for level in ("high", "low")] == [0, 2]


@pytest.mark.parametrize(
    ("before", "now", "kind", "is_new"),
    [
        ([("a", 1, 2), ("b", 1, 2)], [("a", 1, 2)], "changed", False),
        ([], [], "deleted", True),
        ([("a", 1, 2)], [("a", 1, 3)], "changed", True),
        ([("a", 1, 2)], [("a", 0, 2)], "changed", True),
        ([("a", 0, 1)], [("a", 0, True)], "changed", True),
        *(
            ([change], [change], "changed", True)
            for change in (
                ("a", HIDDEN, HIDDEN),
                ("a", None, {"b": [f"sig={HIDDEN}"]}),
                (f'a["{HIDDEN} #1"]', 1, 2),
                ("a", "b", "long… (3000 characters)"),
            )
        ),
    ],
)
def test_only_what_is_shown_to_be_the_same_is_known(tmp_path, before, now, kind, is_new):
    subject = Subject("f_1", "key", "name", "azurerm_thing.moved", "azurerm_thing", "/subscriptions/A")
    changes = [Change(*change).to_json() for change in before]
    earlier = {"address": "azurerm_thing.it", "type": subject.type, "resource_id": "/subscriptions/a"}
    path = tmp_path / "baseline.json"
    path.write_text(json.dumps({"findings": [earlier | {"kind": "changed", "changes": changes}]}))
    drift = Drift(Kind(kind), Severity.LOW, "", tuple(Change(*change) for change in now))
    assert Baseline.read(path).is_new(subject, drift) is is_new


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read"),
        ("", "is empty"),
        ("26 resources: 0 drifted", "is not valid JSON"),
        ('{"version": 4}', "`findings` is missing or wrong"),
        ('{"findings": [{}]}', "`findings.0.address` is missing or wrong"),
    ],
)
def test_a_file_that_is_no_report_is_refused_before_any_read(azdrift, sandbox, content, cause):
    if content is not None:
        Path("baseline.json").write_text(content)
    sandbox.clear_requests()
    refused = azdrift(*GATE)
    assert (refused.status, refused.out, list(sandbox.requests)) == (1, "", [])
    assert cause in refused.err
