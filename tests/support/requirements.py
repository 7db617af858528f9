"""What becomes of a test whose program is missing: it is skipped, or in CI it fails."""

import os

import pytest

# No AZDRIFT_ prefix: those variables are the product's, and tests run without them.
STRICT = "REQUIRE_TEST_PROGRAMS"


def require(program):
    """The path of one of `programs.PROGRAMS`."""
    if path := program.find():
        return path
    reason = f"needs {program.description}: put it on PATH, or run `make test` with micromamba or conda"
    if os.environ.get(STRICT):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
