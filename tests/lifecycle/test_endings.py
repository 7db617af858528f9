"""How a finding ends, and when a state's agreement is not enough."""

import json

import pytest

from azdrift.notify.acceptance import accept
from azdrift.terraform.configuration.loading import load_configuration
from azdrift.terraform.configuration.manifest import manifest_text
from tests.lifecycle.stories import ADDRESS, CLOSED, ENV, SOURCE, declare, heard, paths
from tests.support import estate
from tests.support.bench import DEPLOYER, small_state
from tests.support.estate import INLINE_GROUP, SPLIT_GROUP, instances, state_of, without

CODE = (estate.FOLDER / "main.tf").read_text()
OPEN_SSH = {
    "access": "Allow",
    "direction": "Inbound",
    "priority": 300,
    "protocol": "Tcp",
    "source_address_prefix": "*",
    "destination_port_range": "22",
}


def absorb(bench):
    bench.change(INLINE_GROUP, SOURCE, "*")
    declare(bench, source="*")
    bench.work(after=10)
    return bench


def test_each_ending_has_its_name(bench, receiver):
    bench.change(INLINE_GROUP, ENV, "test")
    bench.change(INLINE_GROUP, ENV, "prod")
    bench.change(INLINE_GROUP, ENV, "test")
    declare(bench, env="test")
    bench.work(after=10)
    bench.now += 10
    bench.change(INLINE_GROUP, SOURCE, "*")
    bench.edit(INLINE_GROUP, SOURCE, "10.0.0.0/8")
    declare(bench, env="test", source="10.0.0.0/8")
    bench.work(after=10)
    bench.now += 10
    bench.change(INLINE_GROUP, ENV, "other")
    bench.start(ignore_tags=["env"]).change(INLINE_GROUP, SOURCE, "*")
    bench.save(without(small_state(), ADDRESS))
    bench.work(after=10)
    endings = [finding["resolution"] for finding in reversed(bench.findings("all"))]
    assert endings == ["reverted", "adopted", "overwritten", "ignored", "removed"]


def test_a_refresh_does_not_end_a_severe_finding_and_a_person_does(either, receiver):
    absorb(either).work(after=3600)
    either.start(digest_key="another", replaces_digest_key=either.watcher.fingerprints.key_id)
    [finding] = either.findings()
    assert (finding["absorbed"], finding["changes"][0]["declared"]) == (True, CLOSED)
    with either.watcher.ledger.transaction() as connection:
        accept(connection, finding["id"], author="sam", reason="Meant.", now=either.now)
    either.work(after=10)
    assert heard(receiver) == ["opened", "updated absorbed", "resolved accepted"]


@pytest.mark.parametrize("by_apply", [True, False])
def test_undoing_an_absorbed_change_reverts_it(bench, receiver, by_apply):
    absorb(bench).now += 10
    if by_apply:
        declare(bench)
    bench.change(INLINE_GROUP, SOURCE, CLOSED)
    bench.work(after=3600)
    assert heard(receiver) == ["opened", "updated absorbed", "resolved reverted"]


def test_a_further_change_and_its_undoing_do_not_hide_an_absorbed_one(bench):
    absorb(bench).now += 10
    bench.change(INLINE_GROUP, SOURCE, "10.0.0.0/8")
    bench.change(INLINE_GROUP, SOURCE, "*")
    [finding] = bench.findings()
    assert (finding["absorbed"], finding["changes"][0]["live"]) == (True, "*")


def test_an_apply_that_saves_its_refresh_and_then_reverts_absorbs_nothing(bench, receiver):
    bench.change(INLINE_GROUP, ENV, "test")
    bench.change(INLINE_GROUP, SOURCE, "*")
    lock = bench.lock()
    declare(bench, env="test", source="*")
    bench.work(after=10)
    bench.edit(INLINE_GROUP, SOURCE, CLOSED)
    declare(bench, env="test")
    lock.unlink()
    bench.work(after=10)
    assert heard(receiver) == ["opened", "updated", "resolved reverted"]


@pytest.mark.parametrize("as_manifest", [False, True])
def test_a_literal_in_the_code_confirms_and_an_unknown_variable_does_not(idle, receiver, as_manifest):
    code = idle.folder / "code"
    code.mkdir()
    manifest = idle.folder / "manifest.json"

    def write(value):
        (code / "main.tf").write_text(CODE.replace(json.dumps(CLOSED), value))
        manifest.write_text(manifest_text(load_configuration(code)))

    write(json.dumps(CLOSED))
    absorb(idle.start(config_dir=manifest if as_manifest else code))
    write("var.source")
    idle.work(after=3600)
    assert heard(receiver) == ["opened", "updated absorbed"]
    write('"*"')
    idle.work(after=10)
    assert heard(receiver)[2:] == ["resolved adopted"]


def with_variable(idle, as_manifest, *, default, in_var_file):
    """Writes code whose SSH rule takes its source from a variable, and returns where to find it."""
    code, manifest = idle.folder / "code", idle.folder / "manifest.json"
    code.mkdir(exist_ok=True)
    (code / "main.tf").write_text(CODE.replace(json.dumps(CLOSED), "var.admins"))
    (code / "admins.tf").write_text(f'variable "admins" {{ default = "{default}" }}')
    (code / "terraform.tfvars").write_text(f'\nadmins = "{in_var_file}"' if in_var_file else "")
    manifest.write_text(manifest_text(load_configuration(code)))
    return manifest if as_manifest else code


@pytest.mark.parametrize("as_manifest", [False, True])
@pytest.mark.parametrize("by_default", [False, True])
def test_a_value_adopted_through_a_variable_resolves(idle, receiver, as_manifest, by_default):
    def write(value):
        return with_variable(idle, as_manifest, default=value, in_var_file=None if by_default else value)

    absorb(idle.start(config_dir=write(CLOSED))).work(after=3600)
    [finding] = idle.findings()
    source = {"file": "admins.tf", "line": 1} if by_default else {"file": "terraform.tfvars", "line": 2}
    assert (finding["absorbed"], finding["changes"][0]["source"]) == (True, source)
    write("*")
    idle.work(after=10)
    assert heard(receiver) == ["opened", "updated absorbed", "resolved adopted"]


@pytest.mark.parametrize("as_manifest", [False, True])
def test_a_default_that_the_pipeline_overrides_confirms_nothing(idle, as_manifest):
    absorb(idle.start(config_dir=with_variable(idle, as_manifest, default="*", in_var_file=None)))
    idle.work(after=3600)
    [finding] = idle.findings()
    assert (finding["absorbed"], finding["changes"][0]["source"]) == (True, None)


def test_a_plan_that_agrees_with_azure_confirms(idle, receiver):
    plan_file = idle.folder / "plan.json"

    def plan(source, argument="security_rule"):
        values = instances(small_state())[ADDRESS]["attributes"]
        values["security_rule"][0]["source_address_prefix"] = source
        kind, name = ADDRESS.split(".")
        resource = {"address": ADDRESS, "mode": "managed", "type": kind, "name": name}
        change = {"actions": ["no-op"], "before": values, "after": values, "after_unknown": {}}
        document = {
            "format_version": "1.2",
            "planned_values": {"root_module": {"resources": [resource | {"values": values}]}},
            "resource_changes": [resource | {"change": change}],
            "configuration": {
                "root_module": {"resources": [resource | {"expressions": {argument: {"references": []}}}]}
            },
        }
        idle.save(document, plan_file)

    def of_the_state():
        [finding] = [item for item in idle.findings("all") if item["state"].endswith("shop.tfstate")]
        return finding["absorbed"], finding["resolution"]

    plan(CLOSED)
    absorb(idle.start(state=[str(idle.state_file), str(plan_file)]))
    # The plan still differs from Azure, so the one finding is plain drift.
    assert of_the_state() == (False, None)
    # Where the code says nothing, the plan has only copied its refresh.
    plan("*", "tags")
    idle.work(after=10)
    assert [finding["absorbed"] for finding in idle.findings()] == [True]
    plan("*")
    idle.work(after=10)
    assert of_the_state() == (False, "adopted")


def test_importing_a_child_adopts_it(bench, sandbox, receiver):
    rule = f"{SPLIT_GROUP}/securityRules/new"
    wire = {"sourceAddressPrefix": "*", "destinationPortRange": "22"}
    sandbox.put({"id": rule, "properties": wire | {k: v for k, v in OPEN_SSH.items() if "_" not in k}})
    bench.announce(rule)
    bench.work()
    assert (paths(bench.findings()[0]), bench.findings()[0]["severity"]) == (
        ['security_rule["new"]'],
        "critical",
    )
    state = small_state()
    copy = instances(state)["azurerm_network_security_group.split"]["attributes"]
    copy["security_rule"] = [*copy["security_rule"], {"name": "new", **OPEN_SSH}]
    state["resources"] += state_of(("azurerm_network_security_rule.new", {"id": rule, **OPEN_SSH}))[
        "resources"
    ]
    bench.save(state)
    bench.work(after=10)
    assert heard(receiver) == ["opened", "resolved adopted"]


@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.parametrize("event_is_late", [True, False])
def test_a_finding_ends_as_its_most_severe_change_did_and_names_who_ended_that(bench, at_once, event_is_late):
    bench.change(INLINE_GROUP, ENV, "test")
    bench.change(INLINE_GROUP, SOURCE, "*")
    lock, reverted_at = bench.lock(), bench.now
    bench.edit(INLINE_GROUP, SOURCE, CLOSED)
    if not event_is_late:
        bench.announce(INLINE_GROUP, by="terraform")
    if not at_once:
        bench.http.post("/api/v1/rescans", json={"resource_id": INLINE_GROUP})
        bench.work(after=1)
    declare(bench, env="test")
    lock.unlink()
    bench.work(after=10)
    if event_is_late:
        bench.announce(INLINE_GROUP, by="terraform", at=reverted_at)
        bench.work(after=10)
    [finding] = bench.findings("all")
    assert (finding["resolution"], finding["resolved_by"]["name"]) == ("reverted", DEPLOYER)
