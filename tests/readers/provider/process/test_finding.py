from contextlib import closing
from types import SimpleNamespace

import pytest
from structlog.testing import capture_logs

from azdrift.model.errors import InputError
from azdrift.readers.provider.binaries import Binaries
from azdrift.readers.provider.process.finding import LOCK_FILE, NAME, this_platform
from azdrift.readers.provider.process.pool import ProviderPool

LOCK = """# provider "registry.terraform.io/hashicorp/azurerm" { version = "1.0.0" }
provider "registry.terraform.io/hashicorp/azuread" {
  version = "2.0.0"
}

provider "registry.opentofu.org/hashicorp/azurerm" {
  constraints = "~> 3.0"
  hashes      = ["h1:ab//cd="]
  version     = "3.57.0"
}
"""


def place(folder, version, target=None):
    path = folder / "registry.terraform.io/hashicorp/azurerm" / version / this_platform()
    path.mkdir(parents=True)
    path /= f"{NAME}_v{version}_x5"
    path.symlink_to(target) if target else path.touch(0o755)
    return path


@pytest.fixture(scope="module")
def pool():
    with closing(ProviderPool()) as pool:
        yield pool


@pytest.fixture
def find(pool, tmp_path):
    environment = {
        "HOME": str(tmp_path / "home"),
        "TF_PLUGIN_CACHE_DIR": str(tmp_path / "cache"),
        "XDG_DATA_DIRS": str(tmp_path / "share"),
    }
    (tmp_path / "config").mkdir()

    def find(type_name="azurerm_subnet", schema_version=0, attributes=(), **settings):
        declared = SimpleNamespace(type=type_name, schema_version=schema_version, attributes=attributes)
        return Binaries(pool, environment, tmp_path / "config", **settings).find(declared)

    return find


def test_the_places_are_searched_in_order(find, tmp_path):
    assert find() is None
    for folder in (
        "share/terraform/plugins",
        "home/.local/share/terraform/plugins",
        "home/.terraform.d/plugins",
        "config/terraform.d/plugins",
        "home/.local/share/azdrift/plugins",
        "cache",
        "config/.terraform/providers",
        "chosen",
    ):
        path = place(tmp_path / folder, "4.1.0")
        assert find(path=tmp_path / "chosen" if folder == "chosen" else None) == (path, "4.1.0")


def test_a_configured_program_is_used_whatever_the_lock_file_says(find, tmp_path):
    (tmp_path / "config" / LOCK_FILE).write_text(LOCK)
    place(tmp_path / "cache", "3.57.0")
    (tmp_path / "mine").touch(0o755)
    assert find(path=tmp_path / "mine") == (tmp_path / "mine", None)
    with pytest.raises(InputError, match=r"provider_path: .*absent"):
        find(path=tmp_path / "absent")


@pytest.mark.parametrize("text", [LOCK, "\ufeff" + LOCK.replace("\n", "\r\n")], ids=["plain", "windows"])
def test_the_lock_file_goes_before_the_setting(find, tmp_path, text):
    for version in ("3.57.0", "4.1.0", "4.74.0"):
        place(tmp_path / "cache", version)
    assert find(version="4.1.0").version == "4.1.0"
    (tmp_path / "config" / LOCK_FILE).write_bytes(text.encode())
    assert find(version="4.1.0").version == "3.57.0"


def test_another_version_stands_in_for_a_missing_one_with_a_warning(find, tmp_path):
    (tmp_path / "config" / LOCK_FILE).write_text(LOCK)
    place(tmp_path / "cache", "4.74.0")
    with capture_logs() as records:
        assert find().version == "4.74.0"
    assert [record["remedy"] for record in records] == ["azdrift provider install 3.57.0"]


def test_versions_are_ordered_by_number_and_only_programs_count(find, pool, tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "schema", lambda *_: None)
    for version in ("4.9.0", "4.10.0", "4.10.0-beta1"):
        place(tmp_path / "cache", version)
    place(tmp_path / "cache", "4.11.0").chmod(0o644)
    place(tmp_path / "cache", "4.12.0", tmp_path / "gone")
    assert find().version == "4.10.0"


def test_the_state_picks_the_version_that_wrote_it(find, pool, tmp_path, binary, old_binary):
    paths = [place(tmp_path / "cache", *each) for each in (("3.57.0", old_binary), ("4.74.0", binary))]
    place(tmp_path / "cache", "4.99.0")  # it does not run, and is passed over
    for path in paths:
        schema = pool.schema(path, "azurerm_subnet")
        assert find("azurerm_subnet", schema.version, [*schema.attributes, *schema.blocks]).path == path
    assert find("azurerm_sql_server").version == "3.57.0"
    assert find("azurerm_ai_foundry").version == "4.74.0"
