"""Real Terraform and the real provider beside a running watcher."""

import json
import re
import shutil
import threading
from pathlib import Path

from azdrift.sandbox.callers import Caller
from tests.support.bench import AZURE_CLI
from tests.support.estate import FABRIC, GROUP, assert_no_secret, with_value
from tests.support.processes import eventually

ADDRESS = "azurerm_windows_virtual_machine_scale_set.fabric"
PATH = "/properties/virtualMachineProfile/extensionProfile/extensions/0/properties/settings/requestPath"
RULE_ADDRESS = 'azurerm_network_security_rule.it["ssh"]'
SHARED_RULE = f"{GROUP}/providers/Microsoft.Network/networkSecurityGroups/shared/securityRules/ssh"
EMPTY_STATE = {"version": 4, "terraform_version": "1.5.0", "serial": 1, "outputs": {}, "resources": []}


def until_a_check_waits(sandbox, watcher, reason, action=lambda: None):
    """Keeps the next apply from hearing that its write is done, so the watcher must see Azure ahead."""
    writers, released, logged = set(), threading.Event(), len(watcher.log)

    def hold(request):
        # All the requests of one Terraform run share a correlation ID.
        if request.method in ("PUT", "PATCH"):
            writers.add(request.correlation_id)
        elif request.correlation_id in writers and not released.is_set():
            eventually(lambda: reason in watcher.log[logged:])
            action()
            released.set()

    sandbox.routes[:] = [hold]
    return released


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

    held = until_a_check_waits(sandbox, watcher, "it differs while its state is being applied")
    tf.run("apply", "-auto-approve", "-var", "port=9090")
    watcher.wait_for_checks(FABRIC, 2)
    eventually(lambda: not watcher.api.get("/coverage").json()["unchecked"])
    assert held.is_set()

    sandbox.put(with_value(sandbox.get(FABRIC), PATH, "/always-ok"))
    opened = watcher.wait_for_notices(1)["data"]
    change = {"path": 'extension["Health"].settings.requestPath', "declared": "/health", "live": "/always-ok"}
    source = {"file": "scale_set.tf", "line": 46}
    assert opened["changes"] == [change | {"source": source, "actor": opened["actor"]}]
    assert opened["actor"]["name"] == "alex@example.com"

    tf.run("apply", "-auto-approve", "-var", "port=9090")
    watcher.wait_for_notices(2)
    tf.run("destroy", "-auto-approve")
    eventually(lambda: watcher.api.get("/coverage").json()["states"][0]["resources"] == 0)
    eventually(lambda: not watcher.api.get("/coverage").json()["unchecked"])
    assert receiver.summary == [("opened", ADDRESS), ("resolved", ADDRESS)]
    assert len(watcher.api.get("/findings?status=all").json()["findings"]) == 1
    assert_no_secret(watcher.log + repr(receiver.notices))


def test_applies_of_two_states_send_nothing_but_a_change_by_hand_during_one(
    single, terraform, sandbox, receiver
):
    sandbox.load([{"id": GROUP, "location": "westeurope"}])
    runs = {}
    for name in ("groups", "rules"):
        folder = single.folder / name
        folder.mkdir()
        shutil.copy(Path(__file__).with_name("groups.tf"), folder)
        (folder / "terraform.tfstate").write_text(json.dumps(EMPTY_STATE | {"lineage": name}))
        runs[name] = terraform(folder, sandbox.environment())
    watcher = single.start(*(f"--state={name}/terraform.tfstate" for name in runs))

    def apply(name, values, *arguments):
        runs[name].run("apply", "-auto-approve", f"-var={name}={json.dumps(values)}", *arguments)

    def settled(*resources):
        def is_quiet():
            coverage = watcher.api.get("/coverage").json()
            counts = tuple(state["resources"] for state in coverage["states"])
            return counts == resources and not coverage["unchecked"]

        eventually(is_quiet, lambda: watcher.log)

    apply("groups", {"shared": "one", "moving": "one"})
    settled(2, 0)

    held = until_a_check_waits(sandbox, watcher, "it has a child that a state which is being applied may own")
    apply("rules", {"ssh": 100})
    settled(2, 1)
    assert (held.is_set(), receiver.notices) == (True, [])

    def by_hand():
        body = with_value(sandbox.get(SHARED_RULE), "/properties/destinationPortRange", "3389")
        sandbox.put(body, Caller("sam@example.com", AZURE_CLI))

    # One group is updated, and the other replaced.
    held = until_a_check_waits(sandbox, watcher, "it differs while its state is being applied", by_hand)
    apply("groups", {"shared": "two", "moving": "one"}, "-var=location=northeurope")
    opened = watcher.wait_for_notices(1)["data"]
    assert held.is_set()
    change = {"path": "destination_port_range", "declared": "22", "live": "3389", "actor": opened["actor"]}
    assert opened["changes"] == [change | {"source": None}]
    # The apply wrote the rule's parent, so it is a suspect too, and its event may come first.
    eventually(
        lambda: "sam@example.com" in repr(watcher.api.get("/findings").json()["findings"][0]["writers"])
    )
    settled(2, 1)

    apply("rules", {})
    apply("groups", {})
    settled(0, 0)
    watcher.wait_for_notices(2)
    assert receiver.summary == [("opened", RULE_ADDRESS), ("resolved", RULE_ADDRESS)]
    assert len(watcher.api.get("/findings?status=all").json()["findings"]) == 1


def test_a_saved_refresh_absorbs_an_exposure_until_the_code_asks_for_it(single, terraform, sandbox, receiver):
    sandbox.load([{"id": SHARED_RULE.partition("/securityRules")[0], "location": "westeurope"}])
    code, text = single.folder / "main.tf", Path(__file__).with_name("groups.tf").read_text()
    code.write_text(re.sub(r'(source_address_prefix *=) "\*"', r'\1 "10.0.0.0/8"', text))
    tf = terraform(single.folder, sandbox.environment() | {"TF_VAR_rules": '{"ssh": 100}'})
    tf.run("apply", "-auto-approve")
    watcher = single.start("--state", "terraform.tfstate", "--config-dir", ".")

    sandbox.put(with_value(sandbox.get(SHARED_RULE), "/properties/sourceAddressPrefix", "*"))
    watcher.wait_for_notices(1)
    tf.run("apply", "-auto-approve", "-refresh-only")
    absorbed = watcher.wait_for_notices(2)["data"]
    assert (absorbed["status"], absorbed["absorbed"], absorbed["severity"]) == ("open", True, "critical")

    code.write_text(text)
    assert watcher.wait_for_notices(3)["data"]["resolution"] == "adopted"
