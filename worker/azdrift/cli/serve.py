"""`azdrift serve` starts the watcher's threads and its HTTP server."""

import argparse
from contextlib import nullcontext

from azdrift.cli.options import (
    add_service_options,
    add_state_options,
    add_unmanaged_option,
    start,
    stop_on_signals,
)
from azdrift.logs import log
from azdrift.model.errors import InputError
from azdrift.settings.secrets import prepare_data_dir, secret_file


def configure(parser: argparse.ArgumentParser) -> None:
    add_state_options(parser)
    add_unmanaged_option(parser)
    parser.add_argument("--host", metavar="ADDRESS", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--port", type=int, metavar="N", help="the port to listen on (default: 8080)")
    parser.add_argument("--event-queue", metavar="URL", help="also pull events from this Storage Queue")
    add_service_options(parser)


def run(args: argparse.Namespace) -> int:
    # These take over a second to import, which `--help` should not wait for.
    from azdrift.cli.listening import http_server, listen, url_of
    from azdrift.ledger.election import only_server
    from azdrift.server.background import Background
    from azdrift.states.indexing import NothingToWatch
    from azdrift.tasks import app as celery_app
    from azdrift.web.app import create_app

    settings = start(args)
    with (
        listen(settings.host, settings.port) as listener,
        nullcontext() if settings.database_url else only_server(prepare_data_dir(settings.data_dir)),
    ):
        background = Background(celery_app, settings, with_worker=not settings.redis_url)
        watcher = background.watcher
        puller = None
        if settings.event_queue:
            from azdrift.server.ingest.pull import Puller, queue_at

            location = settings.event_queue.get_secret_value()
            puller = Puller(queue_at(location, watcher.cache.backends), watcher)
            background.every_second("pulling events", puller.pull)
        app = create_app(watcher, background.worker_is_alive, puller)
        watcher.prepare_to_serve()
        server = http_server(app)
        refusals: list[InputError] = []

        def watch_states() -> None:
            try:
                watcher.keep_up()
            except NothingToWatch as refusal:
                refusals.append(refusal)
                server.should_exit = True

        # The election has a thread of its own, since reading every state can take longer than it may wait.
        background.every_second("electing the indexer", watcher.election.stand)
        background.every_second("watching states", watch_states)
        stop_on_signals(lambda: setattr(server, "should_exit", True))

        generated = ["event_secret", "api_token", *(["webhook_secret"] if settings.webhook else [])]
        log.info(
            "listening",
            url=url_of(listener),
            ledger=watcher.ledger.name,
            workers="on Redis" if settings.redis_url else "embedded",
            **{
                f"{name}_file": str(secret_file(settings, name))
                for name in generated
                if not getattr(settings, name)
            },
        )
        with background.running():
            server.run(sockets=[listener])
    if refusals:
        raise refusals[0]
    return 0
