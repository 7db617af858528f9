"""The commands in a Markdown report, which people run in their own checkout and not on the CI runner."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support import estate
from tests.support.estate import INLINE_GROUP, with_value

ADOPT = "--config-dir 'my infra' --state shop.tfstate --var-file 'my infra/own.tfvars' --var-file prod.tfvars"


@pytest.fixture
def scan(azdrift, sandbox):
    sandbox.put(with_value(sandbox.get(INLINE_GROUP), "/tags/env", "test"))
    folder = Path("my infra").absolute()
    folder.mkdir()
    shutil.copy(estate.FOLDER / "main.tf", folder)
    files = [folder / "own.tfvars", folder.parent / "prod.tfvars"]
    for file in files:
        file.touch()
    given = [f"--state={folder.parent / 'shop.tfstate'}", f"--config-dir={folder}"]
    return lambda *more: azdrift("scan", *given, *(f"--var-file={file}" for file in files), *more).out


@pytest.mark.parametrize("in_git", [False, True])
def test_paths_start_from_the_top_of_the_checkout(scan, monkeypatch, in_git):
    if in_git:
        Path(".git").mkdir()
        monkeypatch.chdir("my infra")
    report = scan("--format=markdown")
    assert "terraform -chdir='my infra' apply -var-file=own.tfvars -var-file=../prod.tfvars -target" in report
    assert ADOPT in report


def test_terragrunt_still_gets_absolute_var_files(scan):
    Path("azdrift.toml").write_text('[[states]]\nkey = "*"\ntool = "terragrunt"')
    files = '-var-file="$PWD"/own.tfvars -var-file="$PWD"/../prod.tfvars'
    assert f"(cd 'my infra' && terragrunt apply {files} -target" in scan("--format=markdown")


def test_other_reports_and_code_outside_the_checkout_keep_absolute_paths(scan, monkeypatch):
    chdir = f"terraform -chdir='{Path('my infra').absolute()}' apply"
    assert chdir in scan()
    assert chdir in json.loads(scan("--format=json"))["findings"][0]["advice"]["revert"]["command"]
    Path("elsewhere/.git").mkdir(parents=True)
    monkeypatch.chdir("elsewhere")
    assert chdir in scan("--format=markdown")
