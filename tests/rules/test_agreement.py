"""One change in Azure gets one verdict, whether the built-in, the provider or the azapi reader sees it."""

import json

import jsonpatch
import pytest

from azdrift.readers.registry import TYPES
from tests.readers.azapi.resources import IT, resource
from tests.rules.causes import CAUSES
from tests.rules.situations import SITUATIONS
from tests.rules.weakenings import REPLACEMENTS, WEAKENINGS
from tests.support.estate import state_of, with_value
from tests.support.recorded import entries
from tests.support.shared import shared

LEVELS = ("low", "medium", "high", "critical")
SEVERE = {"high", "critical"}


def as_azapi(body):
    return state_of((IT, resource(body, id=body["id"])))


def outcome(report):
    """The severity and the reason of the finding, or else the rules that set something aside."""
    assert not report["unchecked"], report["unchecked"][0]["reason"]
    if findings := report["findings"]:
        return findings[0]["severity"], findings[0]["why"]
    return tuple(sorted({entry["rule"] for entry in report["set_aside"]}))


def scans_from(situation, bodies, provided):
    """Declares these bodies, and returns a function that scans with each reader."""
    body = bodies[0]
    provided.sandbox.load(bodies, replace=True)
    declared = provided.read(situation.type, {"id": body["id"], **situation.configured})
    azurerm = state_of((f"{situation.type}.it", declared))
    azapi = as_azapi(provided.sandbox.get(body["id"]))
    scans = {
        "azapi": lambda: provided.scan(azapi),
        "provider": lambda: provided.scan(azurerm, prefer_provider=(situation.type,)),
    } | ({"built-in": lambda: provided.scan(azurerm)} if situation.type in TYPES else {})
    assert {name: scan()["findings"] for name, scan in scans.items()} == {name: [] for name in scans}
    return scans


def changed(situation, pointer, value):
    body, *others = situation.bodies
    operation = {"op": "add" if pointer.endswith("/-") else "replace", "path": pointer, "value": value}
    return [jsonpatch.apply_patch(body, [operation]), *others]


@pytest.mark.parametrize(
    "situation", [*SITUATIONS, *CAUSES, *WEAKENINGS, *REPLACEMENTS], ids=lambda each: each.type
)
def test_every_reader_reaches_the_same_verdict(situation, provided):
    scans = scans_from(situation, situation.bodies, provided)

    wrong = []
    for pointer, value, expected in situation.changes:
        provided.sandbox.load(changed(situation, pointer, value), replace=True)
        seen = {name: outcome(scan()) for name, scan in scans.items()}
        reasons = {found[1] for found in seen.values() if found[:1] == (expected,) and expected in LEVELS}
        if len(reasons) > 1 or not all(expected in found for found in seen.values()):
            wrong.append((pointer, value, expected, seen))
    assert not wrong, json.dumps(wrong)


@pytest.mark.parametrize(
    ("type_name", "pointer"),
    [
        ("azurerm_key_vault", "/properties/enablePurgeProtection"),
        ("azurerm_kubernetes_cluster", "/properties/apiServerAccessProfile/enablePrivateCluster"),
    ],
)
def test_a_protection_that_azure_stops_reporting_is_off_for_every_reader(type_name, pointer, provided):
    situation = next(each for each in SITUATIONS if each.type == type_name)
    scans = scans_from(situation, situation.bodies, provided)
    removal = [{"op": "remove", "path": f"/0{pointer}"}]
    provided.sandbox.load(jsonpatch.apply_patch(situation.bodies, removal), replace=True)

    assert {name: outcome(scan())[0] for name, scan in scans.items()} == dict.fromkeys(scans, "high")


@pytest.mark.parametrize("situation", WEAKENINGS, ids=lambda situation: situation.type)
def test_undoing_a_weakening_is_never_high(situation, provided):
    wrong = []
    for pointer, value, expected in situation.changes:
        if expected in SEVERE:
            scans = scans_from(situation, changed(situation, pointer, value), provided)
            provided.sandbox.load(situation.bodies, replace=True)
            seen = {name: outcome(scan()) for name, scan in scans.items()}
            wrong += [(pointer, value, name, found) for name, found in seen.items() if SEVERE & set(found)]
    assert not wrong, json.dumps(wrong)


def test_recorded_weakenings_are_severe_and_hardenings_are_not(provided):
    shared("recorded/wide.json")
    rated = {"weakens": [], "hardens": []}
    for entry in entries("wide.json"):
        for change in (change for change in entry.changes if "security" in change):
            entry.load(provided.sandbox, change)
            is_severe = bool(SEVERE & set(outcome(provided.scan(entry.state(provided.sandbox)))))
            rated[change["security"]].append((is_severe, entry.name, change["at"]))

    missed = [change for is_severe, *change in rated["weakens"] if not is_severe]
    assert len(missed) <= len(rated["weakens"]) / 10, missed
    assert [change for is_severe, *change in rated["hardens"] if is_severe] == []


def recorded_with_labels():
    recorded = json.loads(shared("recorded/wide.json").read_text())
    # For these, the provider makes further calls that were not recorded.
    recorded = [
        entry for entry in recorded if entry["type"] not in ("azurerm_redis_cache", "azurerm_mssql_server")
    ]
    return [entry for entry in recorded if any("security" in change for change in entry["changes"])]


@pytest.mark.parametrize("entry", recorded_with_labels(), ids=lambda entry: entry["name"])
def test_a_recorded_change_is_as_severe_under_azapi_as_under_azurerm(entry, provided):
    attributes = json.loads(json.dumps(entry["attributes"]).replace("{{endpoint}}", provided.sandbox.url))
    azurerm = state_of((f"{entry['type']}.it", attributes))
    differing = []
    for change in entry["changes"]:
        # A property that the recording lacks is one that the azapi body does not declare.
        if "security" in change and change["terraform_sees"] and change.get("from") is not None:
            pointer = "".join(f"/{str(step).replace('/', '~1')}" for step in (change["body"], *change["at"]))
            provided.sandbox.load(entry["azure"], replace=True)
            azapi = as_azapi(provided.sandbox.get(entry["azure"][change["body"]]["id"]))
            patch = [{"op": "replace", "path": pointer, "value": change["to"]}]
            provided.sandbox.load(jsonpatch.apply_patch(entry["azure"], patch), replace=True)
            seen = [outcome(provided.scan(state))[:1] for state in (azurerm, azapi)]
            if seen[0] != seen[1]:
                differing.append((pointer, change["to"], change["terraform_sees"], *seen))
    assert not differing, json.dumps(differing)


def test_settings_reach_a_rule_through_either_reader(provided):
    cluster = next(each for each in SITUATIONS if each.type == "azurerm_kubernetes_cluster")
    (body,) = cluster.bodies
    provided.sandbox.load([body], replace=True)
    states = as_azapi(body), state_of((f"{cluster.type}.it", provided.read(cluster.type, {"id": body["id"]})))

    def severities(pointer, value, **settings):
        provided.sandbox.load([with_value(body, pointer, value)], replace=True)
        return [outcome(provided.scan(state, **settings))[0] for state in states]

    lowered = [{"rule": "local-auth-enabled", "level": "low"}]
    assert severities("/properties/disableLocalAccounts", False, severity=lowered) == ["low"] * 2
    assert (
        severities("/properties/kubernetesVersion", "1.30.9", disabled_rules=["upgrade-channel"])
        == ["medium"] * 2
    )


def test_protection_disabled_names_a_web_firewall_that_only_logs(provided):
    policy = next(each for each in WEAKENINGS if each.type == "azurerm_web_application_firewall_policy")
    (body,) = policy.bodies
    provided.sandbox.load([body], replace=True)
    states = as_azapi(body), state_of((f"{policy.type}.it", provided.read(policy.type, {"id": body["id"]})))
    provided.sandbox.load(changed(policy, "/properties/policySettings/mode", "Detection"), replace=True)

    raised = [{"rule": "protection-disabled", "level": "critical"}]
    assert [outcome(provided.scan(state, severity=raised))[0] for state in states] == ["critical"] * 2
