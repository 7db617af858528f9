import json

import pytest

from azdrift.cli import main
from tests.support import estate

CASES = [case for case in estate.load("cases.json") if not case.get("needs_provider")]


def is_met(expected, finding):
    if (finding["address"], finding["kind"]) != (expected["address"], expected["kind"]):
        return False
    words = expected.get("path_has")
    values = {side: expected[side] for side in ("declared", "live") if side in expected}
    return (
        not words or any(all(word in change["path"] for word in words) for change in finding["changes"])
    ) and (not values or any(values.items() <= change.items() for change in finding["changes"]))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_scan_gives_the_cases_verdict(case, sandbox, tmp_path, monkeypatch, capsys):
    sandbox.load(estate.edited_bodies(case["azure"]))
    state = tmp_path / "shop.tfstate"
    state.write_text(json.dumps(estate.edited_state(case["state"])))
    for name, value in sandbox.environment().items():
        monkeypatch.setenv(name, value)
    configuration = ["--config-dir", str(estate.FOLDER)] if case.get("with_config") else []

    status = main(["scan", "--state", str(state), "--format", "json", "--explain", *configuration])

    output = capsys.readouterr()
    report = json.loads(output.out)
    estate.assert_no_secret(output.out + output.err)
    assert report["unchecked"] == []
    assert len(report["findings"]) == len(case["expect"]), report["findings"]
    for expected in case["expect"]:
        assert any(is_met(expected, finding) for finding in report["findings"]), report["findings"]
    paths = [change["path"] for finding in report["findings"] for change in finding["changes"]]
    assert not [path for path in paths for word in case.get("no_path_has", ()) if word in path]
    assert report["summary"]["resources"] == 26
    assert status == (2 if case["expect"] else 0)
