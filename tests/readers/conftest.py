import pytest

from azdrift.readers.choice import Readers
from azdrift.sandbox import Sandbox
from tests.support import scanning


@pytest.fixture(scope="package")
def _shared(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("azure")) as running:
        yield running, scanning.connect(running)


@pytest.fixture
def azure(_shared):
    """An empty sandbox."""
    sandbox = _shared[0]
    sandbox.load([], replace=True)
    sandbox.faults.clear()
    sandbox.clear_requests()
    return sandbox


@pytest.fixture
def scan(azure, _shared):
    """Scans with no provider, whatever is installed."""
    return lambda *states, **settings: scanning.scan(
        azure, *states, arm=_shared[1], readers=Readers(), **settings
    )
