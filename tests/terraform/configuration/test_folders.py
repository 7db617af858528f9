import os

import pytest

from azdrift.model.declared import Configured
from azdrift.model.errors import InputError
from azdrift.terraform.configuration import folders
from azdrift.terraform.configuration.disk import configuration_stamp
from azdrift.terraform.configuration.loading import load_configuration
from tests.terraform.configuration.samples import ADDRESS, TAGS, call, downloaded, resource


def test_backups_hidden_files_and_subfolders_are_passed_over(load):
    others = [".main.tf", ".#main.tf", "main.tf~", "#main.tf#", "main.tf.bak", "old/main.tf", "a.tf/b.tf"]
    configuration = load({"main.tf": resource(), "empty.tf": "", **dict.fromkeys(others, resource("all"))})
    assert (configuration.of(ADDRESS), configuration.warnings) == (TAGS, ())


def test_a_tofu_file_hides_the_tf_file_of_the_same_name(load):
    configuration = load({"main.tf": resource("all"), "main.tofu": resource(), "b.tf": resource(name="b")})
    assert configuration.of(ADDRESS) == configuration.of("azurerm_subnet.b") == TAGS


def test_overrides_apply_last_and_in_order_of_name(load):
    configuration = load(
        {
            "a_override.tf": resource("[sku]", "rule {}") + resource(name="no_base"),
            "override.tf.json": '{"resource": {"azurerm_subnet": {"a": '
            '{"lifecycle": {"ignore_changes": ["zones"]}}}}}',
            "z.tf": resource() + call("m", "./old"),
            "z_override.tf": 'resource "azurerm_subnet" "a" { size = 1 }\n' + call("m", "./new"),
            "new/main.tf": resource(),
        }
    )
    assert configuration.of(ADDRESS) == Configured((("zones",),), frozenset({"name", "rule", "size"}))
    assert configuration.of(f"module.m.{ADDRESS}") == TAGS
    assert configuration.of("azurerm_subnet.no_base").unknown


def test_a_resource_declared_twice_is_named_and_both_blocks_count(load):
    configuration = load({"a.tf": resource(), "b.tf": resource("[sku]", "rule {}")})
    assert configuration.of(ADDRESS) == Configured((("sku",), ("tags",)), frozenset({"name", "rule"}))
    assert configuration.warnings == (f"b.tf declares {ADDRESS} a second time; both blocks count",)


def test_files_that_cannot_be_read_are_named(root, load):
    (root / "dangling.tf").symlink_to("nowhere")
    os.mkfifo(root / "pipe.tf")
    with (root / "huge.tf").open("wb") as stream:
        stream.truncate(folders.MAX_FILE_BYTES + 1)
    configuration = load({"main.tf": resource()})
    assert configuration.of(ADDRESS) == TAGS
    assert configuration.warnings == (
        "dangling.tf cannot be read: No such file or directory",
        "huge.tf is larger than the limit of 16 MiB",
        "pipe.tf is not a regular file",
    )


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing", "cannot be read: No such file or directory"),
        ("docs", "holds no Terraform files, and no manifest from `azdrift config export`"),
        ("main.tf", "is one Terraform file; name its folder"),
        ("docs/state.json", "is neither a Terraform folder nor a manifest from `azdrift config export`"),
    ],
)
def test_anything_else_is_refused_by_name(root, write, name, cause):
    write({"main.tf": resource(), "docs/state.json": '{"version": 4}'})
    with pytest.raises(InputError) as raised:
        load_configuration(root / name)
    assert str(raised.value) == f"{root / name}: {cause}"


@pytest.mark.parametrize(
    "change",
    [
        {"main.tf": resource("all")},
        {"new.tf": resource(name="b")},
        {"../shared/main.tf": resource("all")},
        {"later/main.tf": resource()},
        {".terraform/modules/modules.json": downloaded({"Key": "remote", "Dir": "../shared"})},
    ],
    ids=lambda change: next(iter(change)),
)
def test_the_stamp_moves_with_whatever_changes_the_result(root, load, write, change):
    calls = call("shared", "../shared") + call("later", "./later") + call("remote", "acme/net/azurerm")
    write({"main.tf": resource() + calls, "../shared/main.tf": resource(), ".terraform/modules/x": ""})
    os.utime(root, (0, 0))  # or a coarse clock could give the folder the same time twice
    before = load({})
    assert configuration_stamp(before.files) == before.stamp
    after = load(change)
    assert configuration_stamp(before.files) != before.stamp
    assert after.fingerprint != before.fingerprint


def test_the_stamp_moves_when_a_link_to_the_folder_is_repointed(root, write):
    write({"one/main.tf": resource(), "two/main.tf": resource("all")})
    link = root / "current"
    link.symlink_to("one")
    configuration = load_configuration(link)
    link.unlink()
    link.symlink_to("two")
    assert configuration_stamp(configuration.files) != configuration.stamp


def test_the_digest_follows_the_var_files(load):
    before = load({"main.tf": resource("[tags]", "name = var.one")})
    assert load({"notes.txt": ""}).fingerprint == before.fingerprint
    assert load({"terraform.tfvars": "one = 1"}).fingerprint != before.fingerprint


def test_content_is_parsed_once(load, root, monkeypatch):
    parsed, read = [], folders.declarations_in
    monkeypatch.setattr(
        folders, "declarations_in", lambda content, file: parsed.append(content) or read(content, file)
    )
    folders._read_small.cache_clear()
    load({"a.tf": "# one", "c.tf": "# two"})
    load({"copy/a.tf": "# one", "c.tf": "# two"})
    load_configuration(root / "copy")
    assert parsed == [b"# one", b"# two"]
