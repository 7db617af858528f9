import json
from types import SimpleNamespace

import pytest

from azdrift.cli import main
from tests.support import estate
from tests.support.environment import without_provider


@pytest.fixture
def azdrift(sandbox, tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds the estate's `shop.tfstate`, against the sandbox."""
    sandbox.load(estate.load("azure.json"))
    (tmp_path / "shop.tfstate").write_text(json.dumps(estate.load("state.json")))
    monkeypatch.chdir(tmp_path)
    for name, value in (
        sandbox.environment() | without_provider() | {"AZDRIFT_READS_PER_SECOND": "1000"}
    ).items():
        monkeypatch.setenv(name, value)

    def run(*arguments):
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
        output = capsys.readouterr()
        estate.assert_no_secret(output.out + output.err)
        return SimpleNamespace(status=status, out=output.out, err=output.err)

    return run
