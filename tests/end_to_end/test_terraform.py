"""Real Terraform and the real provider beside a running watcher."""

import shutil
from pathlib import Path

from tests.support.estate import FABRIC, GROUP, assert_no_secret, with_value
from tests.support.processes import eventually

ADDRESS = "azurerm_windows_virtual_machine_scale_set.fabric"
PATH = "/properties/virtualMachineProfile/extensionProfile/extensions/0/properties/settings/requestPath"


def test_applies_are_no_drift_and_a_change_behind_terraforms_back_is_one_alert(
    single, terraform, sandbox, receiver
):
    # Loaded, not declared: the provider spends half a minute making sure of a new group.
    sandbox.load([{"id": GROUP, "location": "westeurope"}])
    shutil.copy(Path(__file__).with_name("scale_set.tf"), single.folder)
    tf = terraform(single.folder, sandbox.environment())
    tf.run("apply", "-auto-approve")
    watcher = single.start("--state", "terraform.tfstate", "--config-dir", ".")
    watcher.wait_for_checks(FABRIC)

    # The delay keeps Azure ahead of the state for long enough that a check sees it.
    sandbox.faults.latency = 0.3
    tf.run("apply", "-auto-approve", "-var", "port=9090")
    sandbox.faults.clear()
    watcher.wait_for_checks(FABRIC, 2)
    eventually(lambda: not watcher.api.get("/coverage").json()["unchecked"])
    assert "it differs while its state is being applied" in [
        record["reason"] for record in watcher.records("unchecked")
    ]

    sandbox.put(with_value(sandbox.get(FABRIC), PATH, "/always-ok"))
    opened = watcher.wait_for_notices(1)["data"]
    assert opened["changes"] == [
        {"path": 'extension["Health"].settings.requestPath', "declared": "/health", "live": "/always-ok"}
    ]
    assert opened["actor"]["name"] == "alex@example.com"

    tf.run("apply", "-auto-approve", "-var", "port=9090")
    watcher.wait_for_notices(2)
    tf.run("destroy", "-auto-approve")
    eventually(lambda: watcher.api.get("/coverage").json()["states"][0]["resources"] == 0)
    eventually(lambda: not watcher.api.get("/coverage").json()["unchecked"])
    assert receiver.summary == [("opened", ADDRESS), ("resolved", ADDRESS)]
    assert len(watcher.api.get("/findings?status=all").json()["findings"]) == 1
    assert_no_secret(watcher.log + repr(receiver.notices))
