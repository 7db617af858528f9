import os
import stat
import zipfile
from pathlib import Path

import pytest

from azdrift.cli import main
from azdrift.readers.provider.process.finding import LOCK_FILE, NAME, installed
from tests.readers.provider.process.registry import Registry, zipped


@pytest.fixture
def registry(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    with Registry(tmp_path / "ca.pem") as server:
        yield server
        server.shutdown()


@pytest.fixture
def install(registry, capsys):
    """What the command printed: the path, or its one line of complaint."""

    def run(*arguments, status=0):
        assert main(["provider", "install", "--registry", registry.host, *arguments]) == status
        printed = capsys.readouterr()
        [line] = (printed.err if status else printed.out).splitlines()
        assert not (status and files())
        return line

    return run


def files():
    return [path.absolute() for path in Path("data").rglob("*") if not path.is_dir()]


def lock(host, version, checksum):
    block = f'provider "{host}/hashicorp/azurerm" {{\n version = "{version}"\n hashes = ["zh:{checksum}"]\n}}'
    Path(LOCK_FILE).write_text(block)


def test_what_is_installed_is_found_and_not_fetched_again(install, registry, tmp_path):
    registry.publish("4.74.0")
    path = Path(install("4.74.0"))
    assert (files(), path.read_text()) == ([path], "4.74.0")
    environment = {"HOME": str(tmp_path), "XDG_DATA_HOME": os.environ["XDG_DATA_HOME"]}
    assert (path, "4.74.0") in installed(None, None, environment)
    registry.asked.clear()
    assert install("v4.74.0") == str(path)
    assert registry.asked == []


def test_the_version_is_the_lock_files_then_the_settings_then_the_newest(install, registry, monkeypatch):
    packages = {
        version: registry.publish(version) for version in ("3.57.0", "4.10.0", "4.9.0", "5.0.0-beta1")
    }
    registry.publish("4.11.0", platform="plan9_mips")
    assert install().endswith("_v4.10.0")
    monkeypatch.setenv("AZDRIFT_PROVIDER_VERSION", "4.9.0")
    assert install().endswith("_v4.9.0")
    lock(registry.host, "3.57.0", packages["3.57.0"]["shasum"])
    assert install().endswith("_v3.57.0")


def test_a_damaged_download_is_refused(install, registry):
    registry.publish("4.74.0")
    registry.pages["/files/azurerm_4.74.0.zip"] = zipped({NAME: "something else"})
    assert "does not match its checksum" in install("4.74.0", status=1)


def test_the_lock_files_checksums_bind_its_own_registry(install, registry):
    registry.publish("4.74.0")
    lock(registry.host, "4.74.0", "a" * 64)
    assert f"is not in {LOCK_FILE}" in install(status=1)
    lock("localhost", "4.74.0", "a" * 64)
    assert install().endswith("_v4.74.0")


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"shasum": "b" * 64}, "is not in the release's own list"),
        ({"shasum": None}, "does not say where"),
        ({"shasums_url": "/absent"}, "has no list of checksums"),
        ({"download_url": "http://{host}/files/azurerm_4.74.0.zip"}, "without HTTPS"),
    ],
)
def test_a_package_that_cannot_be_verified_is_refused(install, registry, change, complaint):
    registry.publish("4.74.0").update({k: v and v.format(host=registry.host) for k, v in change.items()})
    assert complaint in install("4.74.0", status=1)


def test_only_the_program_leaves_the_archive(install, registry, tmp_path):
    registry.publish("4.74.0", zipped({"../stray": "x", str(tmp_path / "data/stray"): "x", NAME: "program"}))
    path = Path(install("4.74.0"))
    assert files() == [path]
    assert stat.S_IMODE(path.stat().st_mode) == 0o755


def test_an_archive_without_a_plain_program_is_refused(install, registry):
    link = zipfile.ZipInfo(NAME)
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    registry.publish("4.1.0", zipped({link: "elsewhere", f"../{NAME}": "x"}))
    registry.publish("4.2.0", b"no archive")
    assert "does not hold exactly one" in install("4.1.0", status=1)
    assert "not a zip archive" in install("4.2.0", status=1)


def test_mistakes_are_named(install, registry, monkeypatch):
    assert "has no azurerm 9.9.9" in install("9.9.9", status=1)
    assert "has no release" in install(status=1)
    assert "is not a version" in install("../4", status=1)
    assert "no such folder" in install("--config-dir", "absent", status=1)
    registry.pages["/.well-known/terraform.json"] = b"<html>"
    assert "did not answer with JSON" in install(status=1)
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "certificate is not trusted" in install(status=1)
