import pytest

from azdrift.readers.choice import Readers
from azdrift.sandbox import Sandbox
from tests.support import scanning


@pytest.fixture(scope="package")
def findings(tmp_path_factory):
    """Of a state against some ARM bodies, with no provider."""
    with Sandbox(tmp_path_factory.mktemp("azure")) as sandbox:
        arm = scanning.connect(sandbox)

        def scan(state, bodies, **settings):
            sandbox.load(bodies, replace=True)
            return scanning.scan(sandbox, state, arm=arm, readers=Readers(), **settings)["findings"]

        yield scan
