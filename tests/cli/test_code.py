"""What `scan` and `config export` make of var files, workspaces and plans."""

import json

import pytest

from azdrift.check.code import ADOPTED_IN_CODE
from azdrift.terraform.configuration.loading import load_configuration
from azdrift.terraform.state_names import workspace_of
from tests.lifecycle.stories import CLOSED, SOURCE
from tests.support import estate
from tests.support.estate import INLINE_GROUP, with_value

PATH = 'security_rule["https"].source_address_prefix'


@pytest.fixture
def code(tmp_path):
    folder = tmp_path / "code"
    folder.mkdir()
    main = (estate.FOLDER / "main.tf").read_text()
    (folder / "main.tf").write_text(main.replace(json.dumps(CLOSED), "var.admins"))
    (folder / "admins.tf").write_text('variable "admins" { default = "10.9.9.0/24" }')
    (folder / "prod.tfvars").write_text(f'# Who may connect.\nadmins = "{CLOSED}"\n')
    return folder


def scan(azdrift, code, *more):
    return azdrift("scan", "--state", "shop.tfstate", "--config-dir", str(code), *more)


def test_a_change_names_the_line_of_the_var_file(azdrift, sandbox, code):
    sandbox.put(with_value(sandbox.get(INLINE_GROUP), SOURCE, "*"))
    given = ("--var-file", str(code / "prod.tfvars"))
    report = json.loads(scan(azdrift, code, *given, "--format", "json").out)
    [change] = report["findings"][0]["changes"]
    assert (change["path"], change["source"]) == (PATH, {"file": "prod.tfvars", "line": 2})
    assert "code_differs" not in report
    assert "prod.tfvars:2" in scan(azdrift, code, *given).out
    assert "prod.tfvars:2" in scan(azdrift, code, *given, "--format", "markdown").out


@pytest.mark.parametrize(("written", "notes"), [("*", [ADOPTED_IN_CODE]), (CLOSED, []), ("10.1.0.0/16", [])])
def test_a_finding_says_when_the_code_has_already_adopted_it(azdrift, sandbox, code, written, notes):
    (code / "prod.tfvars").write_text(f'admins = "{written}"\n')
    sandbox.put(with_value(sandbox.get(INLINE_GROUP), SOURCE, "*"))
    result = scan(azdrift, code, "--var-file", str(code / "prod.tfvars"), "--format", "json")
    assert (result.status, json.loads(result.out)["findings"][0]["notes"]) == (2, notes)


def test_advice_by_hand_points_at_the_var_file_and_offers_no_literal(azdrift, sandbox, code):
    (code / "prod.tfvars").rename(code / "terraform.tfvars")
    sandbox.put(with_value(sandbox.get(INLINE_GROUP), SOURCE, "*"))
    adopt = json.loads(scan(azdrift, code, "--format", "json").out)["findings"][0]["advice"]["adopt"]
    assert (adopt["hcl"], "at terraform.tfvars:2" in adopt["steps"][0]) == (None, True)


@pytest.mark.parametrize("as_manifest", [False, True])
def test_code_that_differs_from_both_is_listed_and_fails_only_when_asked(azdrift, code, as_manifest):
    (code / "terraform.tfvars").write_text('admins = "10.0.0.0/8"')
    (code / "prod.tfvars").unlink()
    if as_manifest:
        azdrift("config", "export", "--config-dir", str(code), "--output", str(code := code / "m.json"))
    result = scan(azdrift, code, "--format", "json")
    [entry] = json.loads(result.out)["code_differs"]
    assert (entry["path"], entry["code"], entry["live"]) == (PATH, "10.0.0.0/8", CLOSED)
    asked = scan(azdrift, code, "--fail-on-code")
    assert (result.status, asked.status, "terraform.tfvars:1" in asked.out) == (0, 2, True)


def test_a_default_that_a_pipeline_may_override_is_not_listed(azdrift, code):
    assert scan(azdrift, code, "--fail-on-code").status == 0


def test_a_missing_var_file_is_an_error(azdrift, code):
    result = scan(azdrift, code, "--var-file", "typo.tfvars")
    assert (result.status, "typo.tfvars: " in result.err) == (1, True)


def test_a_manifest_takes_the_variables_of_a_plan_and_no_secret(azdrift, tmp_path, terraform):
    (folder := tmp_path / "stack").mkdir()
    (folder / "main.tf").write_text(
        'variable "on" { default = true }\nvariable "pin" { sensitive = true }\n'
        'resource "terraform_data" "it" {\ninput = var.on\ntriggers_replace = tonumber(var.pin)\n}\n'
    )
    (folder / "terraform.tfvars").write_text("on = true")
    (folder / "pipeline.tfvars").write_text('on = false\npin = "7654321"')
    tf = terraform(folder)
    tf.run("plan", "-out=plan", "-var-file=pipeline.tfvars")
    (tmp_path / "plan.json").write_text(tf.run("show", "-json", "plan"))
    text = azdrift("config", "export", "--config-dir", str(folder), "--plan", str(tmp_path / "plan.json")).out
    (tmp_path / "manifest.json").write_text(text)
    assert load_configuration(tmp_path / "manifest.json").of("terraform_data.it").evaluated.values == {
        "input": False
    }
    assert "7654321" not in text


@pytest.mark.parametrize(
    ("key", "workspace"),
    [
        ("/code/terraform.tfstate", "default"),
        ("/code/terraform.tfstate.d/prod/terraform.tfstate", "prod"),
        ("/copies/terraform.tfstate", None),
        ("https://st.blob.core.windows.net/tfstate/app.tfstate", "default"),
        ("https://st.blob.core.windows.net/tfstate/app.tfstateenv:prod", "prod"),
        ("https://app.terraform.io/app/acme/workspaces/prod", None),
    ],
)
def test_a_state_s_location_shows_its_workspace(key, workspace):
    assert workspace_of(key, "/code") == workspace
