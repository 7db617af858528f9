"""States as people really save them, and the files that are mistaken for one."""

import codecs
import gzip
import json

import pytest

from azdrift.cli import main
from azdrift.terraform.backends.stores import MAX_STATE_BYTES
from azdrift.terraform.state import parse_state
from tests.support import estate

TEXT = (estate.FOLDER / "state.json").read_text().replace('"prod"', '"prød"')
GROUP = {"id": estate.GROUP}


def parsed(content):
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    return parse_state(content, key="file:///s", name="s")


def stored(*resources):
    return {
        "version": 4,
        "resources": [{"type": "azurerm_resource_group", "name": "a", **item} for item in resources],
    }


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + TEXT.encode(),
        codecs.BOM_UTF16_LE + TEXT.replace("\n", "\r\n").encode("utf-16-le"),
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
        TEXT.encode("utf-16-le"),
        TEXT.replace("\n", "\r\n").encode(),
        f"\n{TEXT}\n\n".encode(),
    ],
    ids=["bom", "powershell", "utf-16-be", "utf-16 without a bom", "crlf", "blank lines"],
)
def test_a_state_reads_the_same_however_it_was_saved(content):
    resources = parsed(content).resources
    assert resources == parsed(TEXT.encode()).resources
    assert resources["azurerm_resource_group.main"].attributes["tags"] == {"env": "prød"}


def test_terraform_show_gives_the_same_resources_as_the_state(tmp_path, terraform):
    (tmp_path / "main.tf").write_text((estate.FOLDER / "main.tf").read_text())
    (tmp_path / "terraform.tfstate").write_text(TEXT)
    shown, clean = parsed(terraform(tmp_path).run("show", "-json").encode()), parsed(TEXT.encode())
    assert shown.resources.keys() == clean.resources.keys()
    for address, declared in clean.resources.items():
        other = shown.resources[address]
        assert (other.attributes, other.finding_id) == (declared.attributes, declared.finding_id)
        assert set(other.marks) >= set(declared.marks)


def test_addresses_are_spelled_as_terraform_spells_them():
    state = parsed(
        stored(
            {
                "module": 'module.m["a.b"]',
                "instances": [{"index_key": key, "attributes": GROUP} for key in (0, "0", 'é"')],
            },
            {
                "instances": [
                    {"attributes": GROUP, "deposed": "00aa00aa"},
                    {"attributes": GROUP, "status": "tainted"},
                ]
            },
            {"mode": "data", "instances": [{"attributes": GROUP}]},
            {"type": "random_pet", "instances": [{"attributes": {"id": "x"}}]},
            {"name": "none", "instances": []},
        )
    )
    in_module = [f'module.m["a.b"].azurerm_resource_group.a[{key}]' for key in ("0", '"0"', '"é\\""')]
    assert list(state.resources) == [*in_module, "azurerm_resource_group.a"]
    assert len({declared.finding_id for declared in state.resources.values()}) == 4
    assert len(state.deposed) == 1


@pytest.mark.parametrize("document", [stored(), {"format_version": "1.0"}])
def test_a_state_with_no_resources_is_an_empty_estate(document):
    assert parsed(document).resources == {}


BAD = {
    "zero bytes": b"",
    "is empty": b"\xff\xfe\r\x00\n\x00",
    "is truncated: its JSON": TEXT[: TEXT.index("CANARY") + 9].encode(),
    "is truncated: it ends": TEXT.encode("utf-16")[:2001],
    "is not valid JSON": (estate.FOLDER / "main.tf").read_bytes(),
    "Extra data": TEXT.encode() * 2,
    "not UTF-8 or UTF-16": TEXT.encode("latin-1"),
    "encrypted OpenTofu": {
        "serial": 1,
        "lineage": "x",
        "encrypted_data": "CANARY",
        "encryption_version": "v0",
    },
    "SOPS": {**stored(), "sops": {}},
    "before Terraform 0.12": {"version": 3, "serial": 1, "modules": [{"resources": {}}]},
    "backend settings": {
        "version": 3,
        "serial": 1,
        "backend": {"config": {"access_key": "CANARY"}},
        "modules": [],
    },
    "failed before it planned": {"format_version": "1.2", "planned_values": {}, "errored": True},
    "newer format": {"format_version": "2.0", "planned_values": {}},
    "damaged plan": {"format_version": "1.2", "resource_changes": [{"address": "a.b"}]},
    "log of `terraform plan -json`": b'{"@level":"info"}\n{"@level":"info"}\n',
    "saved plan": b"PK\x03\x04",
    "gzip": gzip.compress(TEXT.encode()),
    "format 5": {"version": 5, "lineage": "x", "resources": []},
    "not a Terraform state, nor": {},
    "not a JSON object": [],
    "resources is not a list": {"version": 4, "serial": 1},
    "attributes is not an object": stored({"instances": [{"attributes": "CANARY"}]}),
    "occurs twice": stored({"instances": [{"attributes": GROUP}] * 2}),
    "100 levels deep": b'{"a":' * 101 + b"1" + b"}" * 101,
    "levels deep": b"[" * 200_000,
}


def complaint(capsys, *arguments):
    assert main(["scan", "--format", "json", "--state", *map(str, arguments)]) == 1
    output = capsys.readouterr()
    assert output.out == ""
    estate.assert_no_secret(output.err)
    [line] = output.err.splitlines()
    return line


@pytest.mark.parametrize("cause", BAD)
def test_what_is_no_state_gets_one_line_with_its_name_and_the_cause(cause, tmp_path, capsys):
    path = tmp_path / "prod.tfstate"
    path.write_bytes(BAD[cause] if isinstance(BAD[cause], bytes) else json.dumps(BAD[cause]).encode())
    line = complaint(capsys, path)
    assert line.startswith(f"azdrift: {path}: ")
    assert cause in line


def test_a_state_that_is_cut_anywhere_is_called_truncated():
    whole = json.dumps(
        stored({"instances": [{"attributes": {"a": [True, None, -1.5e3, "é\n"]}}]}), indent=1
    ).encode()
    for length in range(1, len(whole)):
        with pytest.raises(ValueError, match="is truncated"):
            parsed(whole[:length])


def test_what_cannot_be_opened_is_named(tmp_path, capsys):
    large = tmp_path / "large.tfstate"
    with large.open("wb") as stream:
        stream.truncate(MAX_STATE_BYTES + 1)
    assert complaint(capsys, large).endswith("large.tfstate: is larger than the limit of 256 MiB")
    assert complaint(capsys, tmp_path / "gone").endswith("gone: No such file or directory")
    assert "is a folder" in complaint(capsys, tmp_path)
    assert "https://localhost/" in complaint(capsys, "https://me:CANARY@localhost/s?sig=CANARY")
