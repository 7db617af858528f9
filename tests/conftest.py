"""Fixtures for every test. Each imports what it needs itself, so that a small run starts quickly."""

import gc
import os
import socket
import tempfile
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import certifi
import pytest

from tests.support import loopback, programs
from tests.support.environment import isolated
from tests.support.requirements import require
from tests.support.shared import shared as shared_path
from tests.support.slow import is_slow

pytest_plugins = ["tests.support.azurite", "tests.support.fixtures"]


def pytest_configure(config):
    # Bound but never listening: connections fail, and no server can take the port meanwhile.
    closed = socket.socket()
    closed.bind(("127.0.0.1", 0))
    config.add_cleanup(closed.close)
    environment = isolated(os.environ, closed.getsockname()[1])
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    # Terraform and the provider spend much of their short lives collecting garbage.
    os.environ.update(environment, GOGC="400")
    loopback.install()
    _trust_one_public_authority(config)


def _trust_one_public_authority(config):
    """Reading them all takes longer than many a test, and nothing public is ever reached."""
    last = "".join(Path(certifi.where()).read_text().rpartition("-----BEGIN")[1:])
    folder = tempfile.TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    Path(folder.name, "authority.pem").write_text(last)
    certifi.where = lambda: os.path.join(folder.name, "authority.pem")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if is_slow(item.nodeid):
            item.add_marker("slow")


def pytest_collection_finish():
    # Or each full collection walks every module and every test.
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)


@pytest.fixture(scope="session")
def shared():
    """`shared("events")` is that path under ../shared; the test is skipped where it is absent."""
    return shared_path


@pytest.fixture(scope="session")
def _redis():
    from tests.support.servers import Redis

    with Redis(require(programs.REDIS)) as server:
        yield server


@pytest.fixture
def redis_server(_redis):
    """A running, empty Redis, with `stop()` and `start()` on the same port."""
    _redis.start()  # the test before may have left it stopped
    _redis.flush()
    return _redis


@pytest.fixture
def redis_url(redis_server):
    return redis_server.url


@pytest.fixture(scope="session")
def postgres_server():
    from tests.support.servers import Postgres

    with Postgres(require(programs.POSTGRES)) as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    with postgres_server.database() as url:
        yield url


@pytest.fixture(scope="session")
def _migrated_database(postgres_server):
    from azdrift.ledger.database import Ledger

    with postgres_server.database() as url:
        Ledger.on_postgresql(url).close()
        yield url.rpartition("/")[2]


@pytest.fixture
def migrated_postgres_url(postgres_server, _migrated_database):
    """Copying is quicker than migrating."""
    with postgres_server.database(_migrated_database) as url:
        yield url


@pytest.fixture(scope="session")
def plugin_dir(tmp_path_factory):
    """Holds the azurerm provider, laid out for `init -plugin-dir` and for TF_PLUGIN_CACHE_DIR."""
    from tests.support.terraform import make_plugin_dir

    return make_plugin_dir(tmp_path_factory.mktemp("plugins"), require(programs.PROVIDER))


@pytest.fixture
def terraform(plugin_dir):
    """`terraform(directory, environment)` initialises the directory and gives `run` and `start`."""
    from tests.support.terraform import Terraform

    program = require(programs.TERRAFORM)
    with ExitStack() as stack:

        def initialised(directory, environment=None):
            tf = Terraform(program, directory, environment or {})
            stack.callback(tf.close)
            tf.run("init", f"-plugin-dir={plugin_dir}")
            return tf

        yield initialised


@pytest.fixture
def sandbox(tmp_path):
    from azdrift.sandbox import Sandbox

    with Sandbox(tmp_path / "sandbox") as running:
        yield running


@pytest.fixture(scope="session")
def oracle(tmp_path_factory):
    """The real `.provider` and the `.sandbox` that it reads. Tests share both: load what you need."""
    from azdrift.sandbox import Sandbox
    from tests.support.provider import Provider

    with Sandbox(tmp_path_factory.mktemp("oracle")) as running, Provider(running.environment()) as provider:
        yield SimpleNamespace(provider=provider, sandbox=running)


@pytest.fixture(scope="session")
def provided(tmp_path_factory):
    """A `.sandbox`, and `.scan(...)` through a provider that keeps running. Load what you need."""
    from tests.support.provided import Provided

    with Provided(tmp_path_factory.mktemp("provided"), require(programs.PROVIDER)) as running:
        yield running


@pytest.fixture
def receiver():
    from tests.support.receiver import Receiver

    with Receiver() as running:
        yield running


@pytest.fixture(autouse=True)
def _audits_read_the_last(monkeypatch):
    """Makes an audit read a page's last resources instead of random ones, so that no test depends on luck."""
    last = SimpleNamespace(sample=lambda ids, count: ids[::-1][:count])
    monkeypatch.setattr("azdrift.check.audit.random", last)


@pytest.fixture(autouse=True)
def _fresh_logs():
    """A command that ran within an earlier test has bound the logs to that test's captured stream."""
    import structlog

    structlog.reset_defaults()
    # By default Rich draws each traceback with its variables, which takes many seconds.
    renderer = structlog.dev.ConsoleRenderer(colors=False, exception_formatter=structlog.dev.plain_traceback)
    structlog.configure(processors=[*structlog.get_config()["processors"][:-1], renderer])
