import pytest

from azdrift.sandbox import Sandbox
from tests.adopt.project import Project


@pytest.fixture(scope="package")
def azure(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("azure")) as sandbox:
        yield sandbox


@pytest.fixture
def project(azure, tmp_path, monkeypatch, capsysbinary):
    for name, value in azure.environment().items():
        monkeypatch.setenv(name, value)
    (tmp_path / "code").mkdir()
    monkeypatch.chdir(tmp_path / "code")
    return Project(azure, tmp_path / "code", capsysbinary)
