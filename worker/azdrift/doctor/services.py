"""Checks what only `serve` needs: Redis, its own secrets, and those of the receivers and tokens."""

import os
import re
from collections.abc import Mapping

import redis

from azdrift.doctor.ledger import unwritable
from azdrift.doctor.results import Check, Result, attempt, attempt_each
from azdrift.model.errors import InputError
from azdrift.notify.receivers import build_receiver
from azdrift.settings.schema import Settings
from azdrift.settings.secrets import secret, secret_file
from azdrift.trust import tls_context

_GENERATED = ("event_secret", "api_token", "digest_key")
# This stands in for the secret that `serve` would generate. Nothing is signed with it.
_SIGNING_SECRET = "whsec_AAAA"
_SUPPLY = "Put the secret in the variable or the file that the settings name."


def check_redis(settings: Settings, timeout: float) -> Result:
    check = Check("redis")
    if not settings.redis_url:
        return check.skipped("`redis_url` is not set, so `serve` does the work itself")
    # Celery also takes CERT_REQUIRED and the like, where the Redis client knows only `required`.
    url = re.sub(
        r"(?<=ssl_cert_reqs=)CERT_(\w+)", lambda name: name[1].lower(), settings.redis_url.get_secret_value()
    )

    def ask() -> dict[str, object]:
        with redis.Redis.from_url(url, socket_timeout=timeout, socket_connect_timeout=timeout) as client:
            return dict(client.info())

    info = attempt(ask, timeout)
    # The client's messages can quote the URL.
    if isinstance(info, redis.AuthenticationError):
        fix = "Correct the password in `redis_url`, with any @, / or # in it written as %40, %2F or %23."
        return check.failed("it refused the password", fix)
    if isinstance(info, redis.ResponseError):
        return check.failed("it refused the command", "Check the database's number, and the user's rights.")
    if isinstance(info, Exception):
        cause = "its certificate is not trusted" if "certificate" in str(info) else "it could not be reached"
        return check.failed(cause, "Start Redis, or correct `redis_url`. A server with TLS needs rediss://.")
    version = str(info.get("redis_version"))
    if [int(part) for part in re.findall(r"\d+", version)[:2]] < [6, 2]:
        return check.failed(f"the server runs Redis {version}", "Use Redis 6.2 or later.")
    if info.get("role") == "slave" or info.get("redis_mode") == "cluster":
        return check.failed("it is a replica or a cluster", "Name a single server that takes writes.")
    return check.ok(f"Redis {version} answers")


def check_receivers(settings: Settings, environment: Mapping[str, str], timeout: float) -> list[Result]:
    names = settings.receiver_names()
    if not names:
        return [Check("receiver").skipped("none is set up, so no notice is sent")]

    def build(name: str) -> None:
        build_receiver(name, settings, environment, tls_context(environment), _SIGNING_SECRET)

    return [
        Check("receiver", name).failed(error, _SUPPLY)
        if error
        else Check("receiver", name).ok("its settings and secrets are in place; nothing was sent")
        for name, error in zip(names, attempt_each(build, names, timeout), strict=True)
    ]


def check_secrets(settings: Settings, environment: Mapping[str, str]) -> list[Result]:
    results, absent, values = [], [], {}
    for name in (*_GENERATED, *(["webhook_secret"] if settings.webhook else [])):
        if getattr(settings, name) is None and not os.path.exists(secret_file(settings, name)):
            absent.append(name)
            continue
        try:
            values[name] = secret(settings, name)
        except InputError as error:
            fix = f"Let this user read it, delete it, or set AZDRIFT_{name.upper()}."
            results.append(Check("secrets", name).failed(error, fix))
        else:
            results.append(Check("secrets", name).ok("is set"))
    if absent:
        check = Check("secrets", ", ".join(absent))
        if cause := unwritable(settings.data_dir):
            results.append(check.failed(f"cannot be generated: {cause}", "Set them, or correct `data_dir`."))
        else:
            results.append(check.skipped("not set; `serve` generates them"))
    if settings.tokens or settings.oidc or "api_token" in values:
        results.append(_check_tokens(settings, environment, values.get("api_token")))
    return results


def _check_tokens(settings: Settings, environment: Mapping[str, str], api_token: str | None) -> Result:
    check = Check("secrets", "tokens")
    try:
        settings.check_access(environment, api_token)
    except InputError as error:
        remedy = "Give each name a token of its own, as `openssl rand -hex 32` prints one."
        is_oidc = str(error).startswith("oidc.")
        return check.failed(error, "Use the client secret from your provider." if is_oidc else remedy)
    return check.ok("are set")
