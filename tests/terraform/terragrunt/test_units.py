"""Terragrunt units and repositories, through the real `terragrunt`."""

import json
import os
import shutil
import subprocess
import threading
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from azdrift.model.errors import InputError
from azdrift.states import units as cached
from azdrift.terraform.configuration.loading import load_configuration
from azdrift.terraform.evaluation.evaluation import Evaluation
from azdrift.terraform.evaluation.values import UNKNOWN
from azdrift.terraform.terragrunt import program
from azdrift.terraform.terragrunt.unit import read_unit
from tests.support import estate, programs
from tests.support.requirements import require
from tests.support.terraform import Terraform
from tests.terraform.backends.stand_ins import found

ROOT = """\
remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "${get_parent_terragrunt_dir()}/states/${path_relative_to_include()}.tfstate" }
}
inputs = {
  location = "westeurope"
}
"""
MODULE = """\
variable "name" { type = string }
variable "location" { type = string }
variable "tags" { type = map(string) }
resource "azurerm_resource_group" "it" {
  name     = var.name
  location = var.location
  tags     = var.tags
}
"""
GROUP = "azurerm_resource_group.it"


def unit(inputs, more="", source="../../modules//group"):
    return (
        'include "root" { path = find_in_parent_folders("root.hcl") }\n'
        f'terraform {{ source = "{source}" }}\n'
        f"inputs = {{\n{inputs}\n}}\n{more}\n"
    )


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def group_id(name):
    return f"{estate.SUBSCRIPTION}/resourceGroups/{name}"


@pytest.fixture(autouse=True)
def on_path(monkeypatch):
    folders = [str(require(it).parent) for it in (programs.TERRAGRUNT, programs.TOFU)]
    monkeypatch.setenv("PATH", os.pathsep.join([*folders, os.environ["PATH"]]))


@pytest.fixture
def live(tmp_path):
    files = {"live/root.hcl": ROOT, "modules/group/main.tf": MODULE}
    for name in ("app", "net"):
        values = {"id": group_id(name), "name": name, "location": "westeurope", "tags": {"env": "prod"}}
        files[f"live/{name}/terragrunt.hcl"] = unit(f'name = "{name}"\ntags = {{ env = "prod" }}')
        files[f"live/states/{name}.tfstate"] = json.dumps(
            estate.state_of((GROUP, values)) | {"lineage": name}
        )
    write(tmp_path, files)
    return tmp_path / "live"


@pytest.fixture
def drifted(live, azdrift, sandbox):
    for name, env in (("app", "test"), ("net", "prod")):
        sandbox.put({"id": group_id(name), "name": name, "location": "westeurope", "tags": {"env": env}})


def sources(result):
    findings = json.loads(result.out)["findings"]
    return [(Path(it["state"]).name, change["source"]) for it in findings for change in it["changes"]]


def evaluation(folder):
    return load_configuration(folder).instances.evaluation


def value(folder, *path):
    return evaluation(folder).instance(GROUP).value.at(path)


def await_answers():
    for thread in threading.enumerate():
        if thread.name == "terragrunt":
            thread.join()


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("options", "resources"),
    [
        (["--config-dir", "live/app"], 1),
        (["--config-dir", "live"], 2),
        (["--config-dir", "."], 2),
        (["--config-dir", "live", "--state", "live/states/*.tfstate"], 2),
    ],
)
def test_a_scan_finds_each_state_and_the_line_of_its_input(drifted, azdrift, options, resources):
    result = azdrift("scan", "--format", "json", *options)

    assert (result.status, result.err) == (2, "")
    assert json.loads(result.out)["summary"]["resources"] == resources
    assert sources(result) == [("app.tfstate", {"file": "terragrunt.hcl", "line": 5})]


def test_the_revert_command_runs_terragrunt_in_the_unit(drifted, azdrift, live):
    command = f"(cd {live}/app && terragrunt apply -target={GROUP})"
    assert command in azdrift("scan", "--config-dir", "live").out


def test_init_writes_settings_that_scan_every_unit(drifted, azdrift, live):
    write(live.parent, {"modules/group/backend.tf": 'terraform {\nbackend "local" {}\n}'})
    assert "2 root modules" in azdrift("init").out

    settings = tomllib.loads(Path("azdrift.toml").read_text())
    assert settings["state"] == ["live/states/app.tfstate", "live/states/net.tfstate"]
    assert sources(azdrift("scan", "--format", "json")) == [
        ("app.tfstate", {"file": "terragrunt.hcl", "line": 5})
    ]


def test_init_names_blobs_and_copies_no_key_and_an_included_terragrunt_hcl_is_no_unit(azdrift, live):
    config = """{
      storage_account_name = "tfstate"
      container_name       = "states"
      key                  = "${path_relative_to_include()}/terraform.tfstate"
      access_key           = "CANARY"
    }"""
    (live / "root.hcl").unlink()
    write(live, {"terragrunt.hcl": f'remote_state {{\nbackend = "azurerm"\nconfig = {config}\n}}'})
    for file in live.glob("*/terragrunt.hcl"):
        file.write_text(file.read_text().replace("root.hcl", "terragrunt.hcl"))
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("ARM_METADATA_HOSTNAME")
        assert "2 root modules" in azdrift("init", "live").out

    text = Path("azdrift.toml").read_text()
    assert (
        "https://tfstate.blob.core.windows.net/states/app/terraform.tfstate" in tomllib.loads(text)["state"]
    )
    assert "CANARY" not in text


def test_a_broken_unit_is_one_line_without_its_code_and_costs_no_other(drifted, azdrift, live):
    write(live, {"net/terragrunt.hcl": unit("", 'locals { it = nonsense("CANARY") }')})

    result = azdrift("scan", "--format", "json", "--config-dir", "live")

    [unchecked] = json.loads(result.out)["unchecked"]
    assert "Call to unknown function at terragrunt.hcl:6" in unchecked["reason"]
    assert (result.status, len(sources(result))) == (1, 1)


def test_without_the_program_it_says_so(live):
    with pytest.raises(InputError, match="`terragrunt` is not on the PATH"):
        read_unit(live / "app", {"PATH": str(live)})


def test_without_the_program_a_unit_with_terraform_files_is_a_terraform_folder(live, monkeypatch):
    write(live, {"app/main.tf": MODULE})
    monkeypatch.setenv("PATH", str(live))
    assert load_configuration(live / "app").declares(GROUP)


@pytest.mark.parametrize("optimised", ["true", "false"])
def test_asking_runs_no_hook_writes_nothing_and_takes_no_mock_for_a_value(live, monkeypatch, optimised):
    hook = f"""terraform {{
      after_hook "it" {{
        commands = ["terragrunt-read-config", "init-from-module", "init", "output"]
        execute  = ["touch", "{live}/fired"]
      }}
    }}"""
    root = ROOT.replace("  backend ", f"  disable_dependency_optimization = {optimised}\n  backend ") + hook
    dependency = 'dependency "net" {\nconfig_path = "../net"\nmock_outputs = { id = "mock" }\n}'
    inputs = (
        'name = upper(dependency.net.outputs.id)\ntags = { env = "prod", net = dependency.net.outputs.id }'
    )
    write(live, {"root.hcl": root, "app/terragrunt.hcl": unit(inputs, dependency)})
    monkeypatch.setenv("TG_RENDER_WRITE", "true")
    before = snapshot(live.parent)

    assert value(live / "app").plain() == {
        "name": UNKNOWN,
        "location": "westeurope",
        "tags": {"env": "prod", "net": UNKNOWN},
    }
    assert snapshot(live.parent) == before


def test_each_input_has_the_line_that_sets_it_and_its_doubts(live, monkeypatch):
    inputs = """\
    name = local.name
    tags = {
      team = local.shared.locals.team
    }"""
    more = """locals {
      name   = "app"
      shared = read_terragrunt_config(find_in_parent_folders("env.hcl"))
    }"""
    write(
        live, {"app/terragrunt.hcl": unit(inputs, more), "env.hcl": 'locals { team = get_env("TEAM", "a") }'}
    )
    group = value(live / "app")

    def told(*path):
        found = group.at(path)
        return found.plain(), found.source.file, found.source.line, found.assumed

    assert told("name") == ("app", "terragrunt.hcl", 10, False)
    assert told("location") == ("westeurope", "../root.hcl", 7, False)
    assert told("tags", "team") == ("a", "terragrunt.hcl", 6, True)


def test_what_a_command_gives_is_secret_and_stays_out_of_a_manifest(live, azdrift):
    write(
        live,
        {"app/terragrunt.hcl": unit('name = "app"\nlocation = run_cmd("echo", "northeurope")\ntags = {}')},
    )
    assert value(live / "app", "location").plain() == "northeurope"

    result = azdrift("config", "export", "--config-dir", "live/app")

    assert (result.status, "northeurope" in result.out, "terragrunt.hcl" in result.out) == (0, False, True)


def test_the_unit_s_own_files_generated_files_and_var_files_count(live):
    extra = """terraform {
      source = "../../modules//group"
      extra_arguments "files" {
        commands           = get_terraform_commands_that_need_vars()
        optional_var_files = ["${get_terragrunt_dir()}/../common.tfvars", "none.tfvars"]
      }
    }
    generate "more" {
      path      = "more_override.tf"
      if_exists = "overwrite"
      contents  = "resource \\"azurerm_resource_group\\" \\"it\\" { managed_by = \\"us\\" }"
    }
    inputs = { name = "overridden", tags = {} }
    """
    files = {"app/terraform.tfvars": '\nname = "own"', "common.tfvars": 'location = "uksouth"'}
    write(live, files | {"app/terragrunt.hcl": extra})

    group = value(live / "app")

    assert {name: (it.plain(), it.source.file) for name, it in group.data.items() if name != "tags"} == {
        "name": ("own", "terraform.tfvars"),
        "location": ("uksouth", "../common.tfvars"),
        "managed_by": ("us", ""),
    }


def test_an_edit_of_the_unit_s_inputs_can_be_evaluated(live):
    before = evaluation(live / "app")
    [literal] = before.instance(GROUP).value.at(("tags", "env")).candidates
    text = (live / "app/terragrunt.hcl").read_bytes()

    after = Evaluation(
        before.root, before.inputs, {literal.file: text[: literal.start] + b'"test"' + text[literal.end :]}
    )

    assert after.instance(GROUP).value.plain() == before.instance(GROUP).value.plain() | {
        "tags": {"env": "test"}
    }
    assert not before.instance(GROUP).value.at(("location",)).candidates


def test_a_remote_source_and_an_encrypted_state_as_terragrunt_applied_them(live):
    module = 'variable "name" { type = string }\nresource "terraform_data" "it" { input = var.name }\n'
    remote = live.parent / "remote"
    write(remote, {"data/main.tf": module})
    author = ["-c", "user.name=a", "-c", "user.email=a@example.test"]
    for words in (["init"], ["add", "."], [*author, "commit", "-m", "a"], ["tag", "v1"]):
        subprocess.run(["git", *words], cwd=remote, check=True, capture_output=True)
    key = '  encryption = { key_provider = "pbkdf2", passphrase = "CANARY correct horse" }\n  backend '
    config = unit('name = "data"', source=f"git::{remote.as_uri()}//data?ref=v1")
    write(live, {"root.hcl": ROOT.replace("  backend ", key), "data/terragrunt.hcl": config})
    assert "run `terragrunt init`" in load_configuration(live / "data").warnings[0]
    with closing(Terraform(require(programs.TERRAGRUNT), live / "data", {})) as terragrunt:
        terragrunt.run("apply", "-auto-approve")
    assert "encrypted_data" in (live / "states/data.tfstate").read_text()

    applied = evaluation(live / "data")
    assert applied.instance("terraform_data.it").value.plain() == {"input": "data"}
    assert applied.configuration.modules[()].downloaded
    write(live, {"data/terragrunt.hcl": config.replace("v1", "v2")})
    assert "not at this version" in load_configuration(live / "data").warnings[0]
    shutil.rmtree(live / "data/.terragrunt-cache")
    [state] = found(config_dir=live / "data", environment=os.environ).values()
    assert state.serial == 1


def test_a_hanging_terragrunt_is_given_up(live, monkeypatch):
    write(live, {"app/terragrunt.hcl": unit('name = run_cmd("sleep", "600")')})
    monkeypatch.setattr(program, "PATIENCE_SECONDS", 1.0)
    with pytest.raises(InputError, match="gave no answer in 1 seconds"):
        program.render(live / "app", os.environ)


def test_terragrunt_is_asked_again_only_after_an_edit_and_nobody_waits_for_that(live, monkeypatch):
    asked, may_answer = [], threading.Event()

    def slowly(*arguments):
        asked.append(threading.current_thread())
        assert len(asked) == 1 or may_answer.wait(60)
        return read_unit(*arguments)

    monkeypatch.setattr(cached, "read_unit", slowly)
    units = cached.Units(os.environ)
    first = units.at(live / "app")
    assert (units.at(live / "app"), len(asked)) == (first, 1)

    write(live, {"root.hcl": ROOT.replace("westeurope", "uksouth")})
    assert units.at(live / "app") is first
    may_answer.set()
    await_answers()
    assert (units.at(live / "app").rendered["inputs"]["location"], len(asked)) == ("uksouth", 2)


def test_a_secret_input_shows_in_no_finding_though_the_state_does_not_mark_it(drifted, azdrift, live):
    state = live / "states/app.tfstate"
    state.write_text(state.read_text().replace('"prod"', '"CANARY-from-a-vault"'))
    write(
        live,
        {"app/terragrunt.hcl": unit('name = "app"\ntags = { env = run_cmd("echo", "CANARY-from-a-vault") }')},
    )

    result = azdrift("scan", "--explain", "--format", "json", "--config-dir", "live/app")

    assert (result.status, "CANARY" in result.out) == (2, False)


def test_a_state_in_the_cache_under_an_odd_path_with_version_constraints(tmp_path):
    folder = tmp_path / 'it\'s a "repo" $HOME (1)'
    config = (
        'terraform { source = "../module" }\nterraform_version_constraint = ">= 1.5"\ninputs = { it = 2 }'
    )
    module = 'variable "it" {}\nresource "terraform_data" "it" { input = var.it }'
    write(folder, {"unit/terragrunt.hcl": config, "module/main.tf": module})
    with closing(Terraform(require(programs.TERRAGRUNT), folder / "unit", {})) as terragrunt:
        terragrunt.run("apply", "-auto-approve")

    [(name, state)] = found(config_dir=folder, environment=os.environ).items()

    applied = json.loads(Path(name).read_text())["resources"][0]["instances"][0]["attributes"]["input"][
        "value"
    ]
    assert state.serial == 1
    assert evaluation(folder / "unit").instance("terraform_data.it").value.plain() == {"input": applied}


def test_a_watcher_resolves_a_change_that_was_adopted_in_the_inputs(live, idle, receiver, monkeypatch):
    environment = idle.sandbox.environment() | {"PATH": os.environ["PATH"]}
    monkeypatch.setattr(idle.sandbox, "environment", lambda: environment)
    for name in ("app", "net"):
        idle.sandbox.put(
            {"id": group_id(name), "name": name, "location": "westeurope", "tags": {"env": "prod"}}
        )
    bench, state = idle.start(state=[], config_dir=live), live / "states/app.tfstate"
    bench.change(group_id("app"), "/tags/env", "test")
    state.write_text(json.dumps(json.loads(state.read_text().replace('"prod"', '"test"')) | {"serial": 99}))
    bench.work(after=300)
    [finding] = bench.findings()
    assert finding["absorbed"]

    write(live, {"app/terragrunt.hcl": unit('name = "app"\ntags = { env = "test" }')})
    bench.work(after=300)
    await_answers()
    bench.work(after=300)

    assert [it["resolution"] for it in bench.findings("all")] == ["adopted"]


def test_a_broken_edit_leaves_the_last_answer_and_a_mended_unit_is_read(live):
    units, good = cached.Units(os.environ), (live / "app/terragrunt.hcl").read_text()

    def after(text):
        write(live, {"app/terragrunt.hcl": text})
        units.ask_ahead([live / "app"])
        await_answers()
        return units.at(live / "app")

    with pytest.raises(InputError, match="terragrunt"):
        after("inputs = {")
    mended = after(good)
    assert mended.rendered["inputs"]["name"] == "app"
    assert after("inputs = {") is mended
