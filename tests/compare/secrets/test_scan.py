"""Redaction on the state that Terraform wrote, which marks a scale set's whole `extension`."""

import json

import pytest

from azdrift.compare.secrets import HIDDEN
from tests.compare.texts import BLOB, WITH_A_SECRET
from tests.support import estate
from tests.support.scanning import changes, scan


@pytest.mark.parametrize(("strict", "script"), [(False, BLOB), (True, HIDDEN)])
def test_an_extension_added_by_hand_shows_its_script_and_none_of_its_secrets(sandbox, strict, script):
    commands = {f"step{n}": text.replace("@@", "CANARY", 1) for n, text in enumerate(WITH_A_SECRET)}
    added = {"name": "temp", "properties": {"type": "CustomScript", "settings": {"file": BLOB, **commands}}}
    at = "/properties/virtualMachineProfile/extensionProfile/extensions/-"
    sandbox.load(
        estate.edited_bodies([{"id": estate.FABRIC, "patch": [{"op": "add", "path": at, "value": added}]}])
    )

    report = scan(sandbox, estate.load("state.json"), config_dir=estate.FOLDER, strict_marks=strict)

    estate.assert_no_secret(json.dumps(report))
    ((_, live),) = (sides for (_, path), sides in changes(report).items() if path == 'extension["temp"]')
    assert (live["settings"] if strict else live["settings"]["file"]) == script
