"""`azdrift explain`."""

import io
import json
import re

import pytest

from azdrift.cli import main
from azdrift.compare.rules import Rules
from azdrift.explain.report import explain
from azdrift.terraform.plans.document import read_plan
from tests.support import estate
from tests.support.estate import assert_no_secret, with_value
from tests.terraform.plans.plans import entry, plan_of

FABRIC = "azurerm_windows_virtual_machine_scale_set.fabric"
SAS = "https://a.example.test/b?se=2027-01-01T00:00:00Z&sig=CANARYsignature"
ID = estate.NETWORK


def explained(plan, **rules):
    report = explain(read_plan(plan), Rules(**rules))
    assert_no_secret(json.dumps(report))
    return {resource["address"]: resource for resource in report["resources"]}


def one(kind, before, after, **more):
    return explained(plan_of(entry(f"{kind}.it", before, after, **more)))[f"{kind}.it"]


def kinds(resource):
    return {
        change["path"]: change["kind"]
        for change in resource["changes"]
        if change["rule"] != "empty" and change["kind"] != "computed"
    }


def test_a_real_plan_is_explained_path_by_path(planned):
    found = explained(planned.full)

    assert kinds(found[FABRIC]) == {
        'extension["DSC"].protected_settings.configurationUrlSasToken': "respelling",
        'extension["DSC"].settings.configuration.url': "respelling",
    }
    assert kinds(found["azurerm_subnet.sql"]) == {'delegation["sql"].service_delegation.actions': "default"}
    assert [name for name, item in found.items() if item["verdict"] == "cosmetic"] == [
        "azurerm_subnet.sql",
        FABRIC,
    ]
    assert kinds(found["azurerm_windows_function_app.orders"]) == {'app_settings["DB_PASSWORD"]': "real"}
    assert kinds(found["azurerm_log_analytics_workspace.logs"]) == {"retention_in_days": "real"}
    assert found["azurerm_network_security_group.inline"]["verdict"] == "unknown"
    assert found["azurerm_public_ip.edge"]["why"].endswith("because of zones.")
    assert "azurerm_container_registry.moved" not in found


def test_the_settings_apply(planned):
    assert explained(planned.full, disabled={"query-encoding"})[FABRIC]["verdict"] == "real"
    assert "example.test" not in json.dumps(explained(planned.full, strict_marks=True)[FABRIC])


def mutations(value, pointer=""):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from mutations(inner, f"{pointer}/{key}")
        if isinstance(value, list) and value:
            yield pointer, value[1:]
    elif isinstance(value, str):
        yield pointer, value.replace('":"', '":"x', 1) if value.startswith("{") else f"{value}x"
    elif value is not None:
        yield pointer, not value if isinstance(value, bool) else value + 1


def test_no_change_of_any_value_in_the_estate_is_cosmetic_or_shows_a_secret():
    harmless, tried = set(), 0
    for address, instance in estate.instances(estate.load("state.json")).items():
        kind, before = address.split(".")[0], instance["attributes"]
        for pointer, value in mutations(before):
            after = with_value(before, pointer, value)
            if after != before:
                tried += 1
                for sides in ((before, after), (after, before)):
                    if one(kind, *sides)["verdict"] != "real":
                        harmless.add(pointer.rstrip("/0123456789"))
    assert tried > 500
    # Azure sets the first, and the others are blocks that hold nothing but defaults.
    assert harmless == {
        "/delegation/0/service_delegation/0/actions",
        "/blob_properties",
        "/share_properties",
        "/site_config/0/application_stack",
    }


def extensions(*listed):
    return {"extension": [{"name": name, "publisher": "P", "type": "T"} | more for name, more in listed]}


def secret(**settings):
    return extensions(("a", {"protected_settings": json.dumps(settings)}))


def deployment(default=None, kind="string", **parameters):
    template = {"parameters": {"p": {"type": kind, "defaultValue": default}}}
    return {"template_content": json.dumps(template), "parameters_content": json.dumps(parameters)}


SCALE_SET, OTHER = "azurerm_linux_virtual_machine_scale_set", "azurerm_no_schema"
DEPLOYMENT = "azurerm_resource_group_template_deployment"
AGENT = {"publisher": "Microsoft.Azure.AzureDefenderForServers", "type": "MDE.Linux"}
A, B = {"name": "a", "to": 1}, {"name": "b", "to": 2}


@pytest.mark.parametrize(
    ("kind", "before", "after"),
    [
        (SCALE_SET, secret(url=SAS), secret(url=SAS.replace(":00", "%3A00"))),
        (SCALE_SET, {"sku": "standard_b1s"}, {"sku": "Standard_B1s"}),
        (SCALE_SET, {"tags": {"Env": "a"}}, {"tags": {"env": "a"}}),
        (DEPLOYMENT, deployment("x", p={"value": "x"}), deployment("x")),
        (DEPLOYMENT, deployment(p={"value": "x", "type": "String"}), deployment(p={"value": "x"})),
        (OTHER, {"rule": '{"a": 1, "b": 2}'}, {"rule": '{"b":2,"a":1}'}),
        (
            OTHER,
            {"subnet_id": ID.lower(), "location": "westeurope"},
            {"subnet_id": ID, "location": "West Europe"},
        ),
        (OTHER, {"tags": {"hidden-link:/a": "CANARY"}}, {"tags": None}),
        (
            "azapi_resource",
            {"body": {"properties": {"id": ID}}},
            {"body": {"properties": {"id": ID.lower()}}},
        ),
    ],
)
def test_these_are_cosmetic(kind, before, after):
    assert one(kind, before, after)["verdict"] == "cosmetic"


@pytest.mark.parametrize(
    ("kind", "before", "after"),
    [
        # A check would set each of the first five aside.
        (SCALE_SET, secret(key="CANARY-1"), extensions(("a", {}))),
        (SCALE_SET, extensions(("a", {})), secret(key="CANARY-1")),
        (SCALE_SET, extensions(("mde", AGENT)), extensions()),
        (DEPLOYMENT, deployment("[utcNow()]", p={"value": "x"}), deployment("[utcNow()]")),
        (DEPLOYMENT, *(deployment(kind="securestring", p={"value": f"CANARY{n}"}) for n in (1, 2))),
        (DEPLOYMENT, deployment(kind="securestring"), deployment(kind="securestring", p={"value": "CANARY"})),
        (SCALE_SET, secret(url=SAS), secret(url=SAS.replace("sig=", "sig=2"))),
        (SCALE_SET, secret(CANARY1abc9="a"), secret(CANARY2abc9="a")),
        (SCALE_SET, {"admin_password": "CANARY"}, {"admin_password": "canary"}),
        (SCALE_SET, {"tags": {"a": "b"}}, {"tags": {"a": "B"}}),
        (SCALE_SET, {"tags": {}}, {"tags": {"a": ""}}),
        (SCALE_SET, {"boot_diagnostics": []}, {"boot_diagnostics": [{"storage_account_uri": None}]}),
        (SCALE_SET, {"boot_diagnostics": [{"storage_account_uri": ""}]}, {"boot_diagnostics": []}),
        (
            "azurerm_storage_account",
            {"shared_access_key_enabled": None},
            {"shared_access_key_enabled": False},
        ),
        (OTHER, {"rule": [A, B]}, {"rule": [B, A]}),
        (OTHER, {"servers": ["a", "b"]}, {"servers": ["b", "a"]}),
        (OTHER, {"path": "a"}, {"path": "A"}),
        (OTHER, {"enabled": None}, {"enabled": False}),
        (OTHER, {"rule": '{"allow": []}'}, {"rule": "{}"}),
        (OTHER, {"rule": '{"a": 1}'}, {"rule": '{"a": true}'}),
        (OTHER, {"env": []}, {"env": [{"name": "DB_PASSWORD", "value": "CANARY"}]}),
        ("azapi_resource", {"body": {"properties": {"a": []}}}, {"body": {"properties": {}}}),
        ("local_file", {"content": '{"a": 1}'}, {"content": '{"a":1}'}),
    ],
)
def test_these_are_real(kind, before, after):
    assert one(kind, before, after)["verdict"] == "real"


def test_a_map_that_becomes_unknown_keeps_its_secrets():
    tags = {"hidden-link:/a": "CANARY", "env": "prod"}

    (change,) = one(OTHER, {"tags": tags}, {}, after_unknown={"tags": True})["changes"]

    assert (change["before"], change["kind"]) == (tags | {"hidden-link:/a": "(secret)"}, "unknown")


def test_a_replacement_over_a_respelling_is_real_and_says_so():
    names = ({"resource_group_name": name} for name in ("RG", "rg"))
    found = one(OTHER, *names, actions=["create", "delete"], replace_paths=[["resource_group_name"]])

    assert found["verdict"] == "real"
    assert "nothing but a respelling" in found["why"]


def test_a_marked_block_with_no_schema_shows_paths_and_no_values():
    before, after = ({"step": [A, {"name": "b", "run": json.dumps({"line": f"CANARY{n}"})}]} for n in (1, 2))
    marks = {"before_sensitive": {"step": True}, "after_sensitive": {"step": True}}

    (change,) = one(OTHER, before, after, **marks)["changes"]

    assert re.fullmatch(r'step\["\(secret\) #\d"\]\.run\.line', change["path"])
    assert (change["before"], change["kind"]) == ("(secret)", "real")


@pytest.mark.parametrize("value", ["CANARY", "CANARY-longer", {"db": "CANARY-longer"}])
def test_a_copy_of_a_sensitive_variable_is_hidden_and_so_is_what_it_replaces(value):
    text = value["db"] if isinstance(value, dict) else value
    sides = (
        extensions(("a", {"settings": json.dumps({"x": f"run {word}"})})) for word in ("CANARY-old", text)
    )
    plan = plan_of(
        entry(f"{SCALE_SET}.it", *sides, after_sensitive={"extension": True}),
        variables={"v": {"value": value}},
        configuration={"root_module": {"variables": {"v": {"sensitive": True}}}},
    )

    assert kinds(explained(plan)[f"{SCALE_SET}.it"]) == {'extension["a"].settings.x': "real"}


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    def run(content, *arguments):
        monkeypatch.chdir(tmp_path)
        (tmp_path / "plan.json").write_bytes(content)
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
        status, output = main(["explain", *arguments]), capsys.readouterr()
        assert_no_secret(output.out + output.err)
        return status, output.out + output.err

    return run


@pytest.mark.parametrize("form", ["table", "json", "markdown"])
def test_each_format_reads_a_file_or_standard_input(planned, command, form):
    text = json.dumps(planned.full)

    status, output = command(text.encode(), "plan.json", "--format", form)

    assert status == 0
    assert "protected_settings.configurationUrlSasToken" in output
    assert command(text.encode("utf-16"), "-", "--format", form) == (0, output)


def test_what_is_no_plan_is_refused_with_the_way_to_make_one(command):
    for content in (b"", b"PK\x03\x04", json.dumps(estate.load("state.json")).encode()):
        status, output = command(content, "plan.json")
        assert (status, "terraform show -json" in output) == (1, True)
    assert command(b"", "absent.json") == (
        1,
        "azdrift: absent.json: cannot be read: No such file or directory\n",
    )


@pytest.mark.parametrize("is_marked", [False, True])
def test_only_app_settings_that_are_named_plain_and_hold_no_secret_show(is_marked):
    def app(text):
        secret = f"CANARY-{text}-value"
        settings = {"LOG_LEVEL": text, "LOG_KEY": secret, "LOG_COPY": secret, "OTHER": f"CANARY{text}"}
        return {"app_settings": settings}

    marks = {"after_sensitive": {"app_settings": {"LOG_LEVEL": True}}} if is_marked else {}
    plan = plan_of(entry("azurerm_linux_web_app.it", app("info"), app("debug"), **marks))
    report = json.dumps(explained(plan, plain_app_settings=("LOG_*",)))
    assert ("debug" in report, "CANARY" in report) == (not is_marked, False)
    assert "debug" not in json.dumps(explained(plan))


def test_a_plain_app_setting_shows_in_an_arm_body_unless_another_took_its_place():
    def site(text, last):
        settings = [{"name": name, "value": text} for name in ("LOG_LEVEL", "OTHER", last)]
        return {"body": {"properties": {"siteConfig": {"appSettings": settings}}}}

    plan = plan_of(entry("azapi_resource.it", site("info", "THIRD"), site("debug", "LOG_FORMAT")))
    changes = explained(plan, plain_app_settings=("LOG_*",))["azapi_resource.it"]["changes"]
    values = [change["after"] for change in changes if change["path"].endswith(".value")]
    assert values == ["debug", "(secret)", "(secret)"]


def test_a_var_file_is_also_found_from_the_terraform_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "infra").mkdir()
    (tmp_path / "infra/main.tf").write_text(
        'variable "tier" {}\nresource "azurerm_widget" "it" {\n  tier = var.tier\n}\n'
    )
    (tmp_path / "infra/prod.tfvars").write_text('tier = "Hot"\n')
    (tmp_path / "plan.json").write_text(
        json.dumps(plan_of(entry("azurerm_widget.it", {"tier": "Cool"}, {"tier": "Hot"})))
    )
    for file in ("infra/prod.tfvars", "prod.tfvars"):
        assert main(["explain", "plan.json", "--config-dir", "infra", "--var-file", file]) == 0
        assert '"Cool" -> "Hot"' in capsys.readouterr().out
