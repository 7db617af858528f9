"""Fixtures that the tests of several packages use."""

import json
from types import SimpleNamespace

import pytest

from tests.support import programs
from tests.support.environment import without_provider
from tests.support.requirements import require


@pytest.fixture
def idle(tmp_path, sandbox, receiver):
    """A watcher on SQLite that is not yet started."""
    from tests.support.bench import Bench

    bench = Bench(tmp_path, sandbox, receiver)
    yield bench
    bench.close()


@pytest.fixture
def bench(idle):
    return idle.start()


@pytest.fixture(params=["sqlite", "postgresql"])
def either(request, idle):
    """Started, on each database."""
    if request.param == "postgresql":
        idle.settings["database_url"] = request.getfixturevalue("migrated_postgres_url")
    return idle.start()


@pytest.fixture
def azdrift(sandbox, tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds the estate's `shop.tfstate`, against the sandbox."""
    from azdrift.cli import main
    from tests.support import estate

    sandbox.load(estate.load("azure.json"))
    (tmp_path / "shop.tfstate").write_text(json.dumps(estate.load("state.json")))
    monkeypatch.chdir(tmp_path)
    settings = {"AZDRIFT_READS_PER_SECOND": "1000", "AZDRIFT_ALLOW_PARTIAL": "true"}
    for name, value in (sandbox.environment() | without_provider() | settings).items():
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


@pytest.fixture
def container(azurite):
    return azurite.container()


@pytest.fixture
def served(idle):
    from tests.terraform.backends.stand_ins import Estate

    return Estate(idle)


@pytest.fixture
def site():
    from tests.terraform.backends.stand_ins import Site

    with Site() as running:
        yield running


@pytest.fixture
def elsewhere():
    from tests.terraform.backends.stand_ins import Site

    with Site() as running:
        yield running


@pytest.fixture(scope="session")
def planned(tmp_path_factory, plugin_dir):
    """The real Terraform's `.full` and `.refresh_only` plans."""
    from azdrift.sandbox import Sandbox
    from tests.support.terraform import Terraform
    from tests.terraform.plans import plans

    folder = tmp_path_factory.mktemp("planned")
    plans.write_configuration(folder)
    with Sandbox(folder / "sandbox") as sandbox:
        sandbox.load(plans.bodies())
        terraform = Terraform(require(programs.TERRAFORM), folder, sandbox.environment())
        try:
            terraform.run("init", f"-plugin-dir={plugin_dir}")
            full = plans.plan(terraform)
            sandbox.load([plans.changed_by_hand()])
            return SimpleNamespace(full=full, refresh_only=plans.plan(terraform, "-refresh-only"))
        finally:
            terraform.close()
