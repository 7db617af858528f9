import psycopg
import pytest
import redis

from tests.support import programs
from tests.support.requirements import require
from tests.support.servers import Redis, ServerFailed


@pytest.mark.parametrize("attempt", [1, 2])
def test_each_test_gets_an_empty_redis(redis_url, attempt):
    with redis.Redis.from_url(redis_url) as client:
        assert client.incr("visits") == 1


def test_redis_comes_back_empty_at_the_same_url(redis_server, redis_url):
    with redis_server.client() as client:
        client.set("key", "value")
        redis_server.stop()
        assert not redis_server.answers()
        redis_server.start()
    with redis.Redis.from_url(redis_url) as client:
        assert client.dbsize() == 0


def test_a_server_leaves_nothing_behind():
    with Redis(require(programs.REDIS)) as server:
        assert server.answers()
    assert server.process.poll() is not None
    assert not server.folder.exists()


def test_another_server_on_the_port_is_not_taken_for_ours(redis_server):
    with Redis(require(programs.REDIS)) as second:
        second.stop()
        second.port = redis_server.port
        with pytest.raises(ServerFailed, match="already in use"):
            second.start()


@pytest.mark.parametrize("attempt", [1, 2])
def test_each_test_gets_an_empty_database(postgres_url, attempt):
    assert postgres_url.startswith("postgresql://")
    with psycopg.connect(postgres_url) as connection:
        connection.execute("CREATE TABLE visits AS SELECT 'Zürich' AS place")
        assert connection.execute("SELECT length(place) FROM visits").fetchall() == [(6,)]


def test_a_database_is_dropped_even_with_a_client_left_on_it(postgres_server):
    with postgres_server.database() as url:
        forgotten = psycopg.connect(url)
    forgotten.close()
    with pytest.raises(psycopg.OperationalError, match="does not exist"):
        psycopg.connect(url)
