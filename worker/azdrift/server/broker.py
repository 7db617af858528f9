"""How Celery reaches its broker, which is Redis or else the memory of this process."""

from typing import Any

from celery import Celery
from kombu.transport import memory

from azdrift.logs import describe, log
from azdrift.model.errors import InputError
from azdrift.settings.schema import Settings

QUEUE = "azdrift"
CHECK, DELIVER, RESCAN = "azdrift.check", "azdrift.deliver", "azdrift.rescan"
_SOCKET_SECONDS = 5
# With `broker_url` alone, a CELERY_BROKER_URL that is meant for another program would win.
_BROKER_URLS = ("broker_url", "broker_read_url", "broker_write_url")

# Celery's settings that do not depend on the broker.
DEFAULTS = {
    "task_default_queue": QUEUE,
    "task_ignore_result": True,
    "task_publish_retry": False,
    "worker_consumer": "azdrift.server.consumer:Consumer",
    "worker_pool": "threads",
    "worker_prefetch_multiplier": 1,
    "broker_connection_retry_on_startup": True,
    "broker_connection_max_retries": None,
}


class _MemoryTransport(memory.Transport):
    """Waits for a message. Kombu's own transport polls, which delays each check and each notice."""

    # It still polls while the worker has no room for a message.
    polling_interval = 0.01

    class Channel(memory.Channel):
        def _get(self, queue: str, timeout: float | None = None) -> Any:
            return self._queue_for(queue).get(timeout=1.0)  # type: ignore[no-untyped-call]


def broker_options(settings: Settings) -> dict[str, Any]:
    """Returns Celery's settings for the broker that azdrift's settings name."""
    if not settings.redis_url:
        return dict.fromkeys(_BROKER_URLS, "memory://localhost/") | {
            "broker_transport": _MemoryTransport,
            "worker_enable_remote_control": False,
        }
    url = settings.redis_url.get_secret_value()
    if url.startswith("rediss:") and "ssl_cert_reqs" not in url:
        # kombu would not verify the certificate, and the result backend would refuse the URL.
        url += ("&" if "?" in url else "?") + "ssl_cert_reqs=required"
    sockets = {
        "socket_timeout": _SOCKET_SECONDS,
        "socket_connect_timeout": _SOCKET_SECONDS,
        "socket_keepalive": True,
    }
    return dict.fromkeys(_BROKER_URLS, url) | {
        "broker_transport_options": sockets,
        "result_backend": url,
        "worker_send_task_events": True,
        **{f"redis_{name}": value for name, value in sockets.items()},
    }


def require_recent_redis(app: Celery) -> None:
    """Raises InputError if Redis is too old for Celery. A Redis that is down is only logged."""
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            version = str(connection.default_channel.client.info("server")["redis_version"])
    except Exception as error:
        log.warning("Redis is not reachable yet", error=describe(error))
        return
    if tuple(int(part) for part in version.split(".")[:2]) < (6, 2):
        raise InputError(f"redis_url: the server runs Redis {version}, and Celery needs 6.2 or later")
