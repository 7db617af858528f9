from contextlib import ExitStack, closing

import pytest

from tests.support import programs
from tests.support.provider import pool_for
from tests.support.requirements import require


@pytest.fixture(scope="session")
def binary():
    return require(programs.PROVIDER)


@pytest.fixture(scope="session")
def old_binary():
    return require(programs.OLD_PROVIDER)


@pytest.fixture
def new_pool(sandbox):
    """`new_pool(changes to the environment, **options)` reads the sandbox, and is closed after the test."""
    with ExitStack() as stack:
        yield lambda changes=None, **options: stack.enter_context(
            closing(pool_for(sandbox.environment() | (changes or {}), **options))
        )
