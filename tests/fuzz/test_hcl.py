"""The HCL that advice writes, and the Terraform files and backend settings that we read."""

import json
import unicodedata
from contextlib import suppress

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from azdrift.advice import hcl
from azdrift.model.errors import InputError
from azdrift.terraform.backends.folder import backend_of
from azdrift.terraform.configuration.loading import load_configuration
from azdrift.terraform.configuration.manifest import manifest_text, read_manifest
from azdrift.terraform.configuration.references import attribute_path, string_literal
from tests.fuzz.effort import examples
from tests.fuzz.values import JSON, PIECES, WHOLE_TEXT, damaged

# Terraform composes the accents of every string.
STRINGS = WHOLE_TEXT.map(lambda text: unicodedata.normalize("NFC", text))
SECRET = "CANARYkey"
BACKEND = {"storage_account_name": "sttf", "container_name": "states", "key": "a", "access_key": SECRET}
ARGUMENTS = "".join(f'{name} = "{value}"\n' for name, value in BACKEND.items())
MAIN = f"""terraform {{
  backend "azurerm" {{
{ARGUMENTS}  }}
}}
resource "azurerm_subnet" "a" {{
  password = "{SECRET}" # a comment
  prefixes = ["10.0.0.0/8", "${{var.a}}"]
  settings = jsonencode({{ enabled = true, port = 22 }})
  script   = <<-END
    {SECRET}
  END
  lifecycle {{ ignore_changes = [tags["a"], rule[0].name] }}
}}
moved {{
  from = azurerm_subnet.b["a"]
  to   = azurerm_subnet.a
}}
"""
MAIN_JSON = {
    "terraform": {"backend": {"azurerm": BACKEND}},
    "resource": {"azurerm_subnet": {"a": {"password": SECRET, "lifecycle": {"ignore_changes": ["tags"]}}}},
    "module": {"a": {"source": "./absent", "version": "1.0.0"}},
    "moved": [{"from": "azurerm_subnet.b", "to": "azurerm_subnet.a"}],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """`folder({name: text})` holds just those files."""
    place = tmp_path_factory.mktemp("hcl")

    def holding(files, encoding="utf-8"):
        for old in place.iterdir():
            old.unlink()
        for name, text in files.items():
            (place / name).write_bytes(text.encode(encoding, errors="replace"))
        return place

    return holding


def mistyped(text):
    """Slips of the hand, none of which touches the secret."""
    pieces = st.sampled_from([*PIECES, "", "/*", "<<END\n", "(", ")"])

    def apply(slips):
        changed = text.replace(SECRET, "\x01")
        for at, dropped, typed in slips:
            changed = changed[:at] + typed + changed[at + dropped :]
        return changed.replace("\x01", SECRET)

    slip = st.tuples(st.sampled_from(range(len(text))), st.integers(0, 2), pieces)
    return st.lists(slip, min_size=1, max_size=2).map(apply)


@examples(50)
@given(STRINGS, st.lists(STRINGS | st.integers(0, 99), max_size=3))
def test_a_string_and_a_reference_are_read_as_they_were_written(text, steps):
    assert hcl.quoted(text).isprintable()
    assert string_literal(hcl.quoted(text)) == text
    assert attribute_path(hcl.traversal(["tags", *steps])) == ("tags", *steps)


@examples(30)
@given(JSON, STRINGS)
@example(None, "${")
@example("%{", "$$${ %{")
def test_no_value_breaks_out_of_its_argument(folder, value, name):
    label = hcl.identifier(name)
    ignored = hcl.block("lifecycle", [hcl.Argument("ignore_changes", [f"[tags{hcl.index(name)}]"])])
    block = hcl.block(
        f'resource "azurerm_subnet" "{label}"', [hcl.Argument("a", hcl.expression(value)), ignored]
    )
    configuration = load_configuration(folder({"main.tf": hcl.document([block])}))
    [(address, resource)] = configuration.modules[()].resources.items()
    assert (address, resource.ignore_changes) == (f"azurerm_subnet.{label}", (("tags", name),))
    assert resource.arguments - {"lifecycle"} == {"a"}


@examples(30)
@given(
    STRINGS.filter(bool), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"])
)
def test_a_backends_key_is_the_same_wherever_it_is_written(folder, key, encoding, newline):
    partial = 'terraform {\n  backend "azurerm" {}\n}\n'
    for name, text in (
        ("main.tf", MAIN.replace('key = "a"', f"key = {hcl.quoted(key)}")),
        ("prod.tfbackend", ARGUMENTS.replace('"a"', hcl.quoted(key))),
        ("prod.json", json.dumps(BACKEND | {"key": key}, indent=1)),
    ):
        place = folder({"main.tf": partial} | {name: text.replace("\n", newline)}, encoding)
        given = [] if name == "main.tf" else [str(place / name)]
        assert backend_of(place, given, {}).blob() == ("sttf", "states", key)


@examples(60)
@given(
    st.one_of(
        mistyped(MAIN).map(lambda text: {"main.tf": text}),
        mistyped(ARGUMENTS).map(lambda text: {"main.tf": MAIN, "prod.tfbackend": text}),
        damaged(MAIN_JSON).map(lambda value: {"main.tf.json": json.dumps(value)}),
    )
)
def test_a_mistyped_file_is_refused_or_read_and_its_secret_is_never_quoted(folder, files):
    place = folder(files)
    try:
        shown = backend_of(place, [str(path) for path in place.glob("*.tfbackend")], {}).blob()[:2]
    except InputError as error:
        shown = error
    assert SECRET not in str(shown)
    with suppress(InputError):
        manifest = manifest_text(load_configuration(place))
        assert SECRET not in json.dumps(json.loads(manifest)["warnings"])
        assert manifest_text(read_manifest(manifest.encode())) == manifest
