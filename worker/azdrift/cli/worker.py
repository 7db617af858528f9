"""`azdrift worker`."""

import argparse
import threading

from azdrift.cli.options import add_service_options, start, stop_on_signals
from azdrift.model.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It learns the states from the ledger, and reads them at the paths that `serve` does."
    add_service_options(parser)


def run(args: argparse.Namespace) -> int:
    import structlog

    from azdrift.cli.background import Background

    settings = start(args)
    if not settings.redis_url:
        raise InputError(
            "a worker needs --redis-url or AZDRIFT_REDIS_URL; without Redis, `serve` has its own worker"
        )
    stopped = threading.Event()
    stop_on_signals(stopped.set)
    background = Background(settings, with_worker=True)
    log = structlog.get_logger()
    with background.running():
        log.info("worker started", ledger=background.watcher.ledger.name, concurrency=settings.concurrency)
        while not stopped.wait(0.2):
            if not background.worker_is_alive():
                log.error("the Celery worker has stopped")
                return 1
    return 0
