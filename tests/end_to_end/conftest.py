from contextlib import ExitStack

import pytest

from tests.support.deployment import Deployment


@pytest.fixture
def deploy(tmp_path, sandbox, receiver):
    with ExitStack() as stack:
        yield lambda **urls: Deployment(stack, tmp_path, sandbox, receiver, urls)


@pytest.fixture
def single(deploy):
    return deploy()


@pytest.fixture
def distributed(deploy, redis_url, postgres_url):
    return deploy(AZDRIFT_REDIS_URL=redis_url, AZDRIFT_DATABASE_URL=postgres_url)
