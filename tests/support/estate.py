"""The shop estate: its state, its ARM bodies, and the edits that a case makes to them."""

import copy
import json
from pathlib import Path

import jsonpatch

FOLDER = Path(__file__).parent.parent / "estate"
SUBSCRIPTION = "/subscriptions/00000000-0000-0000-0000-000000000000"
GROUP = f"{SUBSCRIPTION}/resourceGroups/rg-shop"
FABRIC = f"{GROUP}/providers/Microsoft.Compute/virtualMachineScaleSets/vmss-fab"
NETWORK = f"{GROUP}/providers/Microsoft.Network/virtualNetworks/vnet-shop"
INLINE_GROUP = f"{GROUP}/providers/Microsoft.Network/networkSecurityGroups/nsg-inline"
SPLIT_GROUP = f"{GROUP}/providers/Microsoft.Network/networkSecurityGroups/nsg-split"
# Every secret of the estate holds one of these.
CANARIES = ("CANARY", "Q0FOQVJZLWtleQ")


def load(name):
    return json.loads((FOLDER / name).read_text())


def instances(state):
    """Each instance of a state, by address."""
    return {
        f"{resource['type']}.{resource['name']}"
        + (f"[{json.dumps(instance['index_key'])}]" if "index_key" in instance else ""): instance
        for resource in state["resources"]
        for instance in resource["instances"]
    }


def state_of(*resources):
    """A state from (address, attributes) pairs."""
    return {
        "version": 4,
        "serial": 1,
        "lineage": "00000000-0000-0000-0000-00000000000a",
        "resources": [
            {
                "mode": "managed",
                "type": address.split(".")[0],
                "name": address.split(".")[1],
                "instances": [{"attributes": attributes}],
            }
            for address, attributes in resources
        ],
    }


def without(state, *addresses):
    """The state less whole resources."""
    kept = [item for item in state["resources"] if f"{item['type']}.{item['name']}" not in addresses]
    return {**state, "resources": kept, "serial": state["serial"] + 1}


def edited_state(edits=()):
    state = load("state.json")
    for edit in edits:
        jsonpatch.apply_patch(instances(state)[edit["address"]]["attributes"], edit["patch"], in_place=True)
    return state


def edited_bodies(edits=()):
    bodies = {body["id"].lower(): body for body in load("azure.json")}
    for edit in edits:
        if "put" in edit:
            bodies[edit["put"]["id"].lower()] = edit["put"]
        elif edit.get("delete"):
            del bodies[edit["id"].lower()]
        else:
            jsonpatch.apply_patch(bodies[edit["id"].lower()], edit["patch"], in_place=True)
    return list(bodies.values())


def with_value(body, pointer, value):
    """A copy of the body with one value set; `pointer` is a JSON Pointer, and `-` appends."""
    operation = "add" if pointer.endswith("/-") or not pointer.rpartition("/")[2].isdigit() else "replace"
    return jsonpatch.apply_patch(copy.deepcopy(body), [{"op": operation, "path": pointer, "value": value}])


def assert_no_secret(text):
    for canary in CANARIES:
        assert canary not in text
