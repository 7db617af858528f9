import json
import subprocess
import sys

import pytest

from azdrift.arm.client import Arm
from tests.support.estate import with_value
from tests.support.fleet import Fleet

LIST = "/networkSecurityGroups"


@pytest.fixture
def scan(azdrift, sandbox, tmp_path, monkeypatch):
    """Scans a fleet whose first member has drifted, and returns the lists begun and the pages read."""
    begun, read_ahead = [], Arm.read_ahead
    monkeypatch.setattr(Arm, "read_ahead", lambda *given: begun.append(given[1]) or read_ahead(*given))

    def run(fleet):
        sandbox.load([*fleet.bodies[1:], with_value(fleet.bodies[0], "/tags/env", "test")])
        sandbox.faults.page_size = 50
        (tmp_path / "fleet.tfstate").write_text(json.dumps(fleet.state))
        result = azdrift("scan", "--state", str(tmp_path / "fleet.tfstate"), "--format", "json")
        assert result.status == 2
        assert [finding["resource_id"] for finding in json.loads(result.out)["findings"]] == fleet.ids[:1]
        return begun, sum(request.path.endswith(LIST) for request in sandbox.requests)

    return run


@pytest.mark.parametrize("groups", [["rg-a"], ["rg-a", "rg-b"]])
def test_the_pages_that_were_read_ahead_are_not_read_again(scan, groups):
    fleet, each = Fleet(), 210 // len(groups)
    for position, group in enumerate(groups):
        fleet.add("security_group", each, group=group, first=position * each)
    begun, pages = scan(fleet)
    assert (len(begun), pages) == (1, 5)


def test_a_short_list_gets_no_head_start(scan):
    assert scan(Fleet().add("security_group", 20)) == ([], 1)


def test_a_failure_of_the_head_start_is_tried_again(scan, sandbox):
    sandbox.faults.fail(f"{LIST}?", 503, times=1)
    begun, pages = scan(Fleet().add("security_group", 210))
    assert (len(begun), pages) == (1, 6)


def test_the_command_imports_no_reader_and_no_rule_before_it_runs():
    code = "import sys, azdrift.cli.scan; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "azdrift.scan.head_start" in loaded
    assert not {"azdrift.readers.builtin", "azdrift.rules", "structlog"}.intersection(loaded)
