"""A provider that is installed and does not start."""

import pytest

from azdrift.readers.provider.process.finding import NAME
from azdrift.sandbox import Sandbox
from azdrift.settings.readers import readers_from
from azdrift.settings.schema import Settings
from tests.support.estate import GROUP, state_of
from tests.support.scanning import connect, scan

THINGS = {name: f"{GROUP}/providers/a.b/{name}s/it" for name in ("lb", "dns_zone", "firewall")}


@pytest.mark.parametrize(("named", "remedy"), [(False, "delete it and run"), (True, "correct provider_path")])
def test_it_is_tried_once_and_existence_is_still_judged(tmp_path, named, remedy):
    program, starts = tmp_path / f"{NAME}_v4.1.0", tmp_path / "starts"
    program.write_text(f"#!/bin/sh\necho >> '{starts}'\n")
    program.chmod(0o755)
    environment = {"HOME": str(tmp_path), "XDG_DATA_DIRS": str(tmp_path)}
    readers = readers_from(Settings(provider_path=program if named else tmp_path), environment)
    state = state_of(*((f"azurerm_{name}.it", {"id": id, "name": "it"}) for name, id in THINGS.items()))

    with Sandbox(tmp_path / "azure") as sandbox:
        sandbox.load([{"id": id} for name, id in THINGS.items() if name != "lb"])
        report = scan(sandbox, state, arm=connect(sandbox), readers=readers)
    readers.close()

    assert [(one["address"], one["kind"]) for one in report["findings"]] == [("azurerm_lb.it", "deleted")]
    reasons = [entry["reason"] for entry in report["unchecked"]]
    assert ["did not start" in reason and remedy in reason for reason in reasons] == [True, True]
    assert starts.read_text() == "\n"
