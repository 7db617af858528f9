import json
import re
import shutil
import tomllib
from pathlib import Path

import pytest

from azdrift.settings.loading import load_settings
from azdrift.settings.rules import rules_from
from azdrift.states.cache import StateCache
from azdrift.states.configurations import CodeLocation
from azdrift.terraform.backends.stores import key_matches
from tests.terraform.backends.stand_ins import group_state

AZURERM = (
    'backend "azurerm" {\nstorage_account_name = "sttf"\ncontainer_name = "tfstate"\nkey = "app.tfstate"\n%s}'
)
BLOBS = "https://sttf.blob.core.windows.net/tfstate"
HCP = "https://app.terraform.io/app/acme/workspaces"


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content if isinstance(content, str) else json.dumps(content))


def module(folder, backend=""):
    write(f"{folder}/main.tf", f"terraform {{\n{backend}\n}}\n")


@pytest.fixture
def init(azdrift, monkeypatch):
    """Gives what was written, which must load, also with every example switched on."""
    monkeypatch.delenv("ARM_METADATA_HOSTNAME")

    def run(*words):
        run.ran = azdrift("init", *words)
        assert run.ran.status == 0, run.ran.err
        text = Path("azdrift.toml").read_text()
        assert "CANARY" not in text
        write("all.toml", switched_on := re.sub(r'(?m)^( *)# (\w+ = |\[|")', r"\1\2", text))
        assert "\n[receivers.chat]" in switched_on
        rules_from(load_settings({}, Path("all.toml")))
        return tomllib.loads(text)

    return run


def configs():
    """Each state that the settings find, with its folder."""
    sources = StateCache(load_settings({}), {}).sources()
    return {
        source.name: Path(CodeLocation.parse(source.config).place).relative_to(Path.cwd()).as_posix()
        for source in sources
    }


@pytest.mark.parametrize("folder", [".", 'a "b" \\ [c]*,\n#é😀', "~odd"])
def test_a_bare_scan_works_afterwards(azdrift, folder):
    module(folder)
    shutil.copy("shop.tfstate", f"{folder}/terraform.tfstate")
    assert "azdrift doctor" in azdrift("init", folder).out
    ran = azdrift("scan", "--format", "json")
    assert ran.status == 0, ran.err
    assert json.loads(ran.out)["summary"]["resources"] > 10


@pytest.mark.parametrize(
    ("backend", "states"),
    [
        (AZURERM % "", [f"{BLOBS}/app.tfstate", f"{BLOBS}/app.tfstateenv:*"]),
        ('cloud {\norganization = "acme"\nworkspaces {\nname = "app"\n}\n}', [f"{HCP}/app"]),
        ('backend "remote" {\norganization = "acme"\nworkspaces {\nprefix = "app-"\n}\n}', [f"{HCP}/app-*"]),
        ('backend "local" {\npath = "x/y.tfstate"\n}', ["infra/x/y.tfstate"]),
        ('backend "s3" {}', ["infra/pulled.tfstate"]),
    ],
)
def test_each_backend_names_its_states(init, backend, states):
    module("infra", backend)
    assert init("infra") == {"state": states, "config_dir": "infra"}


def test_a_partial_backend_is_completed_by_init_or_by_the_flag(init):
    module(".", 'backend "azurerm" {}')
    assert init() == {"config_dir": "."}
    assert "lacks storage_account_name, container_name, key; run `terraform init`" in init.ran.out
    config = {"storage_account_name": "sttf", "container_name": "tfstate", "key": "a b#.tfstate"}
    write(".terraform/terraform.tfstate", {"backend": {"type": "azurerm", "config": config}})
    assert init("--force")["state"][0] == f"{BLOBS}/a%20b%23.tfstate"
    assert init("--force", "--backend-config", "key=c")["state"][0] == f"{BLOBS}/c"


def test_with_a_workspace_selected_the_default_one_need_not_exist(init):
    module(".", AZURERM % "")
    write(".terraform/environment", "prod")
    for state in init()["state"]:
        assert "*" in state
        assert key_matches(state, f"{BLOBS}/app.tfstateenv:prod")


def test_a_credential_stays_where_it_is(init):
    module(".", AZURERM % 'access_key = "CANARY"\n')
    write("prod.tfbackend", 'sas_token = "CANARY"')
    flags = [
        f"--backend-config={item}"
        for item in ("prod.tfbackend", "key=b", "client_secret=CANARY", "token=CANARY")
    ]
    assert init(*flags) == {"config_dir": ".", "backend_config": ["prod.tfbackend", "key=b"]}


def test_each_root_module_of_a_repository_gets_its_own_folder(init):
    for folder in (".", "prod", "eu/prod", "teams", "modules/network", ".terraform/modules/x"):
        module(folder)
    module("later", 'backend "azurerm" {}')
    write("broken/main.tf", 'terraform {\nbackend "azurerm" {')
    expected = {
        "terraform.tfstate": ".",
        "prod/terraform.tfstate": "prod",
        "eu/prod/terraform.tfstate": "eu/prod",
        "teams/terraform.tfstate.d/a/terraform.tfstate": "teams",
        "teams/terraform.tfstate.d/b/terraform.tfstate": "teams",
    }
    for path in expected:
        write(path, group_state("a"))
    init()
    assert configs() == expected
    assert "later: its azurerm backend lacks" in init.ran.out
    assert "broken" in init.ran.out


def test_paths_start_from_the_file_that_is_written(azdrift):
    for folder in ("a", "b"):
        module(folder)
        write(f"{folder}/terraform.tfstate", group_state(folder))
    Path("conf").mkdir()
    assert "azdrift scan --settings=conf/x.toml" in azdrift("init", "--settings", "conf/x.toml").out
    sources = StateCache(load_settings({}, Path("conf/x.toml")), {}).sources()
    assert [Path(CodeLocation.parse(source.config).place).name for source in sources] == ["a", "b"]


@pytest.mark.parametrize(
    ("folder", "cause"), [(".", "--force"), ("empty", "no Terraform"), ("absent", "not a folder")]
)
def test_a_refusal_leaves_the_file_as_it_is(azdrift, folder, cause):
    module(".")
    Path("empty").mkdir()
    write("azdrift.toml", "mine")
    ran = azdrift("init", folder)
    assert (ran.status, cause in ran.err, Path("azdrift.toml").read_text()) == (1, True, "mine")
