"""`azdrift receivers` lists the receivers with their health, or sends one a sample notice."""

import argparse
import os
import time
from contextlib import closing

from azdrift.cli.options import add_actions, add_settings_option, complain, start
from azdrift.cli.output import say
from azdrift.ledger import deliveries
from azdrift.ledger.deliveries import Health
from azdrift.model.errors import InputError
from azdrift.notify.receivers import build_receiver
from azdrift.receivers import SendFailed
from azdrift.receivers.sample import send_sample
from azdrift.server.watcher import LEDGER_FILE, Watcher
from azdrift.settings.schema import Settings
from azdrift.settings.values import suggest
from azdrift.trust import tls_context

_NONE = "no receiver is set up; add a [receivers.NAME] table to azdrift.toml"


def configure(parser: argparse.ArgumentParser) -> None:
    add = add_actions(parser)
    listing = add("list", "Show each receiver, whether its secrets can be read, and how delivery fares")
    testing = add("test", "Send a receiver a sample; an alert or a ticket is closed again at once")
    listing.set_defaults(name=None)
    testing.add_argument("name", metavar="NAME", help="as in [receivers.NAME]")
    add_settings_option(listing)
    add_settings_option(testing)


def run(args: argparse.Namespace) -> int:
    settings = start(args)
    return _list(settings) if args.name is None else _test(args.name, settings)


def _list(settings: Settings) -> int:
    setups, health, tls = settings.receiver_setups(), _health(settings), tls_context()
    if not (setups or health):
        complain(_NONE)
        return 0
    rows, status = [("Name", "Type", "Status")], 0
    for name in dict.fromkeys([*setups, *health]):
        remarks = _remarks(health[name]) if name in health else []
        if name not in setups:
            rows.append((name, "", "; ".join(["not in these settings", *remarks])))
            continue
        try:
            build_receiver(name, settings, os.environ, tls, signing_secret="whsec_unused00")
        except InputError as error:
            remarks, status = [str(error), *remarks], 1
        rows.append((name, setups[name].type, "; ".join(remarks) or "ready"))
    width = max(len(name) for name, _, _ in rows)
    for name, kind, remark in rows:
        say(f"{name:<{width}}  {kind:<12}  {remark}")
    return status


def _health(settings: Settings) -> dict[str, Health]:
    if not (settings.database_url or (settings.data_dir / LEDGER_FILE).exists()):
        return {}
    with closing(Watcher(settings).ledger) as ledger, ledger.reading() as connection:
        return {health.receiver: health for health in deliveries.health(connection)}


def _remarks(health: Health) -> list[str]:
    times = health.to_json()
    remarks = (
        health.failing_since and f"failing since {times['failing_since']}: {health.error}",
        health.waiting and f"{health.waiting} waiting",
        health.undelivered and f"{health.undelivered} undelivered",
        health.delivered_at and f"last delivered {times['delivered_at']}",
    )
    return [str(remark) for remark in remarks if remark]


def _test(name: str, settings: Settings) -> int:
    setups = settings.receiver_setups()
    if name not in setups:
        raise InputError(f"{name}: is not a receiver; {suggest(name, setups)}" if setups else _NONE)
    receiver = build_receiver(name, settings, os.environ, tls_context())
    try:
        for step in send_sample(
            receiver, time.time(), then_resolve=setups[name].kind in ("tickets", "pager")
        ):
            say(f"{name}: {step}")
    except SendFailed as failure:
        raise InputError(f"{name}: {failure}") from None
    return 0
