import pytest

from azdrift.readers.choice import Readers
from tests.support import scanning
from tests.support.sandbox import Sandbox


@pytest.fixture(scope="package")
def findings(tmp_path_factory):
    """Of a state against some ARM bodies, with no provider."""
    with Sandbox(tmp_path_factory.mktemp("azure")) as sandbox:
        arm = scanning.connect(sandbox)

        def scan(state, bodies, **settings):
            sandbox.load(bodies, replace=True)
            return scanning.scan(sandbox, state, arm=arm, readers=Readers(), **settings)["findings"]

        yield scan
