"""`azdrift worker` runs checks and deliveries for a `serve` that uses Redis."""

import argparse
import threading
from contextlib import ExitStack

from azdrift.cli.options import add_service_options, start, stop_on_signals
from azdrift.logs import log
from azdrift.model.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It learns the states from the ledger, and reads them where `serve` does."
    parser.add_argument("--host", metavar="ADDRESS", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument(
        "--port", type=int, metavar="N", help="answer /healthz and /readyz here (default: none)"
    )
    add_service_options(parser)


def run(args: argparse.Namespace) -> int:
    # These take over a second to import, which `--help` should not wait for.
    from azdrift.server.background import Background
    from azdrift.tasks import app as celery_app

    settings = start(args)
    if not settings.redis_url:
        raise InputError(
            "a worker needs --redis-url or AZDRIFT_REDIS_URL; without Redis, `serve` has its own worker"
        )
    stopped = threading.Event()
    stop_on_signals(stopped.set)
    background = Background(celery_app, settings, with_worker=True)
    with ExitStack() as stack:
        # Only the flag counts, since the `port` setting is also that of `serve`, perhaps on the same host.
        if args.port is not None:
            from azdrift.cli.listening import http_server, listen, url_of
            from azdrift.web.app import create_worker_app

            listener = stack.enter_context(listen(settings.host, settings.port))
            server = http_server(create_worker_app(background.watcher, background.worker_is_alive))
            threading.Thread(target=server.run, args=([listener],), name="probes", daemon=True).start()
            stack.callback(setattr, server, "should_exit", True)
            log.info("listening", url=url_of(listener))
        stack.enter_context(background.running())
        log.info("worker started", ledger=background.watcher.ledger.name, concurrency=settings.concurrency)
        while not stopped.wait(0.2):
            if not background.worker_is_alive():
                log.error("the Celery worker has stopped")
                return 1
    return 0
