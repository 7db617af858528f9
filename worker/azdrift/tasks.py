"""The Celery application, for `celery -A azdrift.tasks` and for programs that send rescans.

Importing it reads nothing. The settings are loaded when Celery first needs its broker.
"""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr
from typing import Any

from celery import Celery, Task
from celery.apps.worker import Worker as CeleryWorker
from celery.worker.request import Request
from click import ClickException

from azdrift.compare.secrets import scrub
from azdrift.logs import configure_logs, describe, log
from azdrift.model.documents import JsonObject
from azdrift.model.errors import InputError
from azdrift.server.background import Background
from azdrift.server.broker import CHECK, DEFAULTS, DELIVER, RESCAN, broker_options
from azdrift.server.rescan import request_rescan
from azdrift.server.worker import Worker
from azdrift.settings.loading import load_settings
from azdrift.settings.schema import Settings

_NO_REDIS = "Celery needs redis_url: set it in azdrift.toml, or set AZDRIFT_REDIS_URL"


class TaskFailed(Exception):
    """Stands in for an error whose own message might quote a secret."""


class _ScrubbedRequest(Request):  # type: ignore[misc]
    """Hides secrets in the arguments that events and `inspect` show, such as a state URL's signature."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._argsrepr, self._kwargsrepr = scrub(self.argsrepr or ""), scrub(self.kwargsrepr or "")

    def info(self, safe: bool = True) -> Any:
        # Unless it is asked to be safe, Celery gives the arguments themselves instead of their text.
        return super().info(safe=True)


class _Task(Task):  # type: ignore[misc]
    Request = _ScrubbedRequest
    # We log these ourselves.
    throws = (InputError, TaskFailed)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return self.run(*args, **kwargs)
        except InputError as error:
            log.warning("task refused", task=self.name, reason=str(error))
            raise
        except Exception as error:
            log.exception("task failed", task=self.name)
            raise TaskFailed(describe(error)) from None


class _Application(Celery):  # type: ignore[misc]
    """Refuses to connect without Redis, where Celery would try RabbitMQ on this host."""

    def connection_for_read(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_read(url or self._broker(), **options)

    def connection_for_write(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_write(url or self._broker(), **options)

    def _broker(self) -> str:
        if not self.conf.broker_read_url:
            raise ClickException(_NO_REDIS)
        return str(self.conf.broker_read_url)


app = _Application("azdrift", task_cls=_Task)
app.conf.update(DEFAULTS)


@app.task(name=CHECK)  # type: ignore[untyped-decorator]
def check() -> int:
    """Checks what is due in the ledger, and returns the number of checks and lists."""
    return Worker.current().drain(CHECK)


@app.task(name=DELIVER)  # type: ignore[untyped-decorator]
def deliver() -> int:
    """Sends the notices that are due in the ledger, and returns the number of attempts."""
    return Worker.current().drain(DELIVER)


@app.task(name=RESCAN, ignore_result=False, acks_late=True)  # type: ignore[untyped-decorator]
def rescan(*unnamed: object, **request: object) -> JsonObject:
    """Marks one `resource_id`, `scope` or `state` as due, or else everything. It does not wait for checks."""
    if unnamed:
        raise InputError("give resource_id, scope or state as a keyword argument")
    watcher = Worker.current().watcher
    started = request_rescan(watcher.ledger, request, "celery", watcher.clock())
    watcher.wake()
    return {"id": started.id, "roots": started.roots}


@contextmanager
def _as_command_error() -> Iterator[None]:
    """The `celery` command prints Click's errors as one line, and any other as a traceback."""
    try:
        yield
    except InputError as error:
        raise ClickException(str(error)) from None


def _settings(**flags: object) -> Settings:
    """Loads the settings as `azdrift worker` does. Celery's `--broker` counts only without `redis_url`."""
    settings = load_settings(flags)
    if not settings.redis_url and (broker := os.environ.get("CELERY_BROKER_URL")):
        settings = load_settings(flags | {"redis_url": broker})
    return settings


def _broker_from_settings() -> dict[str, Any]:
    # `azdrift serve` and `azdrift worker` have named the broker already, from settings that include flags.
    if app.conf.get("broker_read_url"):
        return {}
    with _as_command_error():
        settings = _settings()
    return broker_options(settings) if settings.redis_url else {}


class _CommandWorker(CeleryWorker):  # type: ignore[misc]
    """Makes `celery -A azdrift.tasks worker` run all that `azdrift worker` runs."""

    def __init__(self, concurrency: object = None, logfile: str | None = None, **options: Any) -> None:
        self._running = ExitStack()
        with _as_command_error():
            settings = _settings(concurrency=concurrency or None)
            if not settings.redis_url:
                raise InputError(_NO_REDIS)
            with redirect_stderr(open(logfile, "a", buffering=1) if logfile else sys.stderr):
                configure_logs(settings.log_level, settings.log_format)
            self._background = Background(app, settings, with_worker=True)
        # Checks share caches and provider processes, which cannot cross a fork.
        options |= {"pool_cls": "threads", "concurrency": Worker.current().threads}
        # Workers have nothing to learn from each other, and gossip fails with an error when Redis is lost.
        options |= {"without_gossip": True, "without_mingle": True}
        super().__init__(**options)

    def setup_logging(self, colorize: object = None) -> bool:
        """Keeps our log handler, which hides secrets. `--loglevel` sets the level of Celery's own lines."""
        logging.getLogger("celery").setLevel(self.loglevel)
        return True

    def on_consumer_ready(self, consumer: object) -> None:
        # Our threads start only now, since `--beat` forks.
        self._running.enter_context(self._background.running(start_celery=False))
        log.info("worker started", ledger=self._background.watcher.ledger.name)
        super().on_consumer_ready(consumer)

    def on_close(self) -> None:
        self._running.close()
        super().on_close()


app.add_defaults(_broker_from_settings)
app.Worker = app.subclass_with_self(_CommandWorker, name="Worker")
