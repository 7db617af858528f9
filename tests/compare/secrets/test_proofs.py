"""What the code, or its manifest, lets show of the values that a state marks."""

import json

import pytest

from azdrift.compare.secrets import HIDDEN
from azdrift.terraform.configuration.loading import load_configuration
from azdrift.terraform.configuration.manifest import manifest_text, read_manifest
from tests.compare.widget import changes, everything, judge

BOTH = (HIDDEN, HIDDEN)
AT = 'extension["DSC"].settings'
EXTENSION = """
  extension {
    name     = "DSC"
    settings = jsonencode({ script = "a.ps1", site = "of ${var.tenant}", files = ["a", "b"], password = "x" })
  }
"""
SETTINGS = {"script": "a.ps1", "site": "of CANARY-plum", "files": ["a", "b"], "password": "x"}


@pytest.fixture
def folder(tmp_path):
    def load(body):
        (tmp_path / "main.tf").write_text(f'resource "azurerm_widget" "it" {{\n{body}\n}}\n')
        return load_configuration(tmp_path)

    return load


@pytest.fixture(params=["folder", "manifest"])
def code(request, folder):
    if request.param == "folder":
        return folder
    return lambda body: read_manifest(manifest_text(folder(body)).encode())


def extension(settings, name="DSC"):
    return {"name": name, "settings": json.dumps(settings)}


def moved(code, declared=SETTINGS, **live):
    sides = ({"extension": [extension(settings)]} for settings in (declared, declared | live))
    verdict = judge(*sides, marks=[("extension",)], code=code)
    assert "CANARY" not in everything(verdict)
    return verdict


def test_a_literal_shows_beside_a_sensitive_variable(code):
    verdict = moved(code(EXTENSION), script="b.ps1", site="CANARY-2", files=["c"], added="new", password="y")

    assert changes(verdict) == {
        f"{AT}.script": ("a.ps1", "b.ps1"),
        f"{AT}.site": BOTH,
        f"{AT}.files": (["a", "b"], ["c"]),
        f"{AT}.added": (None, "new"),
        f"{AT}.password": BOTH,
    }
    assert verdict.drift.notes == ()


@pytest.mark.parametrize(("sensitive", "shown"), [("false", ("a.ps1", "b.ps1")), ("true", BOTH)])
def test_a_variable_shows_unless_it_is_sensitive(code, tmp_path, sensitive, shown):
    (tmp_path / "variables.tf").write_text(f'variable "script" {{ sensitive = {sensitive} }}')
    (tmp_path / "terraform.tfvars").write_text('script = "a.ps1"')
    verdict = moved(code(EXTENSION.replace('"a.ps1"', "var.script")), script="b.ps1")
    assert changes(verdict) == {f"{AT}.script": shown}


def test_without_the_code_numbers_and_switches_show_and_a_note_says_how_to_see_more():
    verdict = moved(None, SETTINGS | {"port": 1, "on": True}, script="b.ps1", port=2, on=False)

    assert changes(verdict) == {f"{AT}.script": BOTH, f"{AT}.port": (1, 2), f"{AT}.on": (True, False)}
    assert ["--config-dir" in note for note in verdict.drift.notes] == [True]
    assert moved(None, SETTINGS | {"port": 1}, port=2).drift.notes == ()


def test_code_that_is_ahead_of_the_state_proves_nothing(code):
    verdict = moved(code(EXTENSION), SETTINGS | {"script": "CANARY"}, script="CANARY-2")
    assert changes(verdict) == {f"{AT}.script": BOTH}


@pytest.mark.parametrize(
    "body",
    [
        EXTENSION.replace('"a.ps1"', 'sensitive("a.ps1")'),
        'extension {\n name = "DSC"\n settings = var.settings\n}',
        'dynamic "extension" {\n for_each = var.all\n content {}\n}',
    ],
)
def test_an_expression_proves_nothing(code, body):
    assert changes(moved(code(body), script="CANARY")) == {f"{AT}.script": BOTH}


def test_a_hidden_value_stays_hidden_where_someone_pastes_it(code):
    verdict = moved(code(EXTENSION), script="run of CANARY-plum")
    assert changes(verdict) == {f"{AT}.script": ("a.ps1", f"run {HIDDEN}")}


def test_a_member_that_only_azure_has_hides_what_is_computed_in_its_siblings(code):
    declared = {"extension": [extension(SETTINGS)]}
    live = {"extension": [*declared["extension"], extension({"site": "CANARY", "run": "x.ps1"}, "new")]}

    verdict = judge(declared, live, marks=[("extension",)], code=code(EXTENSION))

    shown = {"name": "new", "settings": {"site": HIDDEN, "run": "x.ps1"}}
    assert changes(verdict) == {'extension["new"]': (None, shown)}


def test_a_marked_document_shows_its_literals_and_a_marked_value_does_not(code):
    body = 'command = "a"\nsettings = jsonencode({ run = "a", site = var.site })'
    declared = {"command": "a", "settings": '{"run": "a", "site": "a"}'}
    live = {"command": "b", "settings": {"run": "b", "site": "b"}}

    verdict = judge(declared, live, marks=[("command",), ("settings",)], code=code(body))

    assert changes(verdict) == {"command": BOTH, "settings.run": ("a", "b"), "settings.site": BOTH}


@pytest.mark.parametrize("mark", [("variable",), ("variable", 0), ("variable", 0, "name")])
@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    "live", [[], [{"name": "canary", "value": "b"}], [{"name": "CANARY2", "value": "a"}]]
)
def test_a_sensitive_name_is_in_no_path_or_value(mark, strict, live):
    declared = {"variable": [{"name": "CANARY", "value": "a"}]}

    verdict = judge(declared, {"variable": live}, marks=[mark], strict_marks=strict)

    assert any(path.startswith('variable["(secret) #1"]') for path in changes(verdict))
    assert "CANARY" not in everything(verdict).upper()


def test_an_error_cannot_quote_a_sensitive_name():
    declared = {"variable": [{"name": "plum", "value": "a"}]}
    verdict = judge(declared, declared, marks=[("variable",)], failure="plum is invalid")
    assert verdict.drift.error == f"{HIDDEN} is invalid"


def test_a_manifest_holds_no_free_text(folder):
    text = manifest_text(folder(EXTENSION))
    assert "a.ps1" not in text
    assert text == manifest_text(folder(EXTENSION.replace('"x"', '"y"')))


def test_a_manifest_of_an_earlier_release_proves_nothing(folder):
    manifest = json.loads(manifest_text(folder(EXTENSION + 'variable {\n name = "a"\n value = var.x\n}')))
    del manifest["instances"]
    code = read_manifest(json.dumps(manifest).encode())

    verdict = moved(code, script="b.ps1", added="CANARY")
    sides = ({"variable": [{"name": "a", "value": value}]} for value in "bc")

    assert changes(verdict) == {f"{AT}.script": BOTH, f"{AT}.added": (None, HIDDEN)}
    assert ["config export" in note for note in verdict.drift.notes] == [True]
    assert changes(judge(*sides, marks=[("variable",)], code=code)) == {
        f'variable["{HIDDEN} #1"].value': BOTH
    }


@pytest.mark.parametrize(
    "body",
    [
        'value = "SECRET"',
        'app_settings = { DB = "SECRET" }',
        'container {\n secure_environment_variables = { DB = "SECRET" }\n}',
        'parameters_content = jsonencode({ admin = { value = "SECRET" } })',
        'body = { properties = { value = "SECRET", DB_LOGIN = "SECRET" } }',
        'backend {\n authorization {\n parameter = "SECRET"\n}\n}',
        "tags = { note = local.db_password }",
        'description = "sign in with ${local.db_password}"',
        'description = sensitive("SECRET")',
    ],
)
def test_a_manifest_is_the_same_whatever_the_secret_and_so_confirms_no_guess(folder, tmp_path, body):
    def exported(secret):
        (tmp_path / "locals.tf").write_text(f'locals {{ db_password = "{secret}" }}')
        return manifest_text(folder(body.replace("SECRET", secret)))

    assert exported("hunter") == exported("plum")


def test_no_secret_passes_for_a_public_value_by_chance(folder):
    proof = read_manifest(manifest_text(folder('script = "a.ps1"')).encode()).of("azurerm_widget.it").proof
    assert proof.is_public(("script",), "a.ps1")
    # With 16 bits, some of these would match.
    assert not any(proof.is_public(("script",), f"secret-{number}") for number in range(200_000))
