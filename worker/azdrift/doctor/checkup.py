"""Runs all of the doctor's checks at once. Each waits only for those whose answers it needs."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from azdrift.doctor.events import check_intake, check_last_events, check_wiring
from azdrift.doctor.identity import sign_in
from azdrift.doctor.ledger import check_ledger
from azdrift.doctor.provider import check_provider
from azdrift.doctor.results import Check, Result, in_background
from azdrift.doctor.rights import check_rights
from azdrift.doctor.services import check_receivers, check_redis, check_secrets
from azdrift.doctor.states import StateChecks
from azdrift.doctor.storage import StorageFixes
from azdrift.model.errors import InputError
from azdrift.settings.loading import BadSetting, load_settings
from azdrift.settings.rules import rules_from
from azdrift.settings.schema import Settings

# The checks are in the order of the report. Each is skipped if one of its settings could not be read.
CHECKS = {
    "settings": (),
    "credentials": (),
    "state": ("state", "config_dir", "backend_config"),
    "rights": (),
    "provider": ("provider_path", "provider_version", "prefer_provider"),
    "ledger": ("database_url", "data_dir"),
    "redis": ("redis_url",),
    "secrets": ("data_dir", "tokens", "event_secret", "api_token", "digest_key", "webhook_secret"),
    "receiver": ("receivers", "webhook"),
    "queue": ("event_queue",),
    "event-grid": ("event_queue",),
    "last-event": ("database_url", "data_dir"),
}

_CORRECT = "Correct it; docs/reference/settings.md lists every setting."


def check_up(
    flags: Mapping[str, Any], file: Path | None, environment: Mapping[str, str], now: float, timeout: float
) -> list[Result]:
    """Runs every check. A bad setting is reported and left out, so that the other checks still run."""
    results, unusable = [], set[str]()
    while True:
        try:
            settings = load_settings(flags, file, without=unusable)
            break
        except InputError as error:
            # A check across settings may fail only because one was left out.
            if isinstance(error, BadSetting) or not unusable:
                results.append(Check("settings").failed(error, _CORRECT))
            if not isinstance(error, BadSetting) or error.name in unusable:
                settings = Settings.model_construct()
                unusable.update(Settings.model_fields)
                break
            unusable.add(error.name)
    try:
        rules_from(settings)
    except InputError as error:
        results.append(Check("settings").failed(error, _CORRECT))
    results += _run_checks(settings, unusable, environment, now, timeout)
    if not any(result.check == "settings" for result in results):
        results.append(Check("settings").ok("are valid"))
    return sorted(results, key=lambda result: list(CHECKS).index(result.check))


def _run_checks(
    settings: Settings, unusable: set[str], environment: Mapping[str, str], now: float, timeout: float
) -> list[Result]:
    started: dict[str, Future[list[Result]]] = {}

    def add(name: str, check: Callable[[], list[Result]]) -> None:
        needed = [setting for setting in CHECKS[name] if setting in unusable]
        started[name] = in_background(
            lambda: [Check(name).skipped(f"`{needed[0]}` could not be read")] if needed else check()
        )

    signed_in = in_background(lambda: sign_in(settings, environment, timeout))
    fixes = StorageFixes(lambda: signed_in.result()[0], environment, timeout)
    states = StateChecks(settings, environment, fixes, timeout)
    ledger = in_background(lambda: check_ledger(settings, now, timeout))
    intake = in_background(lambda: check_intake(settings, environment, fixes, timeout))
    add("credentials", lambda: [signed_in.result()[1]])
    add("state", states.run)
    add("ledger", lambda: [ledger.result().result])
    add("redis", lambda: [check_redis(settings, timeout)])
    add("secrets", lambda: check_secrets(settings, environment))
    add("receiver", lambda: check_receivers(settings, environment, timeout))
    add("queue", lambda: intake.result()[1])

    wait([started["state"]])
    # These are copied, since a download that was given up on may still end and add to them.
    targets, samples = list(states.targets), list(states.samples.values())
    subscriptions = sorted({target.subscription for target in targets} - {""})

    def rights() -> list[Result]:
        identity = signed_in.result()[0]
        return check_rights(identity, targets, settings, timeout) if identity else _no_sign_in("rights")

    def wiring() -> list[Result]:
        if identity := signed_in.result()[0]:
            return check_wiring(identity.arm, subscriptions, intake.result()[0], settings, timeout)
        return _no_sign_in("event-grid")

    add("rights", rights)
    add("provider", lambda: [check_provider(settings, environment, samples, timeout)])
    add("event-grid", wiring)
    add("last-event", lambda: check_last_events(subscriptions, ledger.result().heard, now))
    return [result for name, future in started.items() for result in _results(Check(name), future)]


def _results(check: Check, future: Future[list[Result]]) -> list[Result]:
    try:
        return future.result() or [check.skipped("no subscription is known from a state")]
    except Exception as error:
        return [check.failed(error, "The check itself broke off. Please report this.")]


def _no_sign_in(name: str) -> list[Result]:
    return [Check(name).skipped("it needs a sign-in")]
