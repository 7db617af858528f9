"""Sends GET requests to HCP Terraform and Terraform Enterprise. A token goes only to its own host."""

import io
import os
import re
import time
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from urllib.parse import urljoin

from azdrift.http_client import AnswerTooLarge, HttpFailed, Limits, Session
from azdrift.model.documents import Json, exactly, json_or_none, member
from azdrift.model.errors import InputError
from azdrift.model.storage import StoreFailed, origin_of
from azdrift.terraform.backends.stores import MAX_STATE_BYTES, HostGuard
from azdrift.trust import tls_context

HCP = "app.terraform.io"
PATIENCE_SECONDS = 10
# Each redirect, and each wait for the rate limit, uses one attempt.
MAX_ATTEMPTS = 8

_CAUSES = {
    401: "the token is wrong or has expired",
    403: "the token lacks a permission",
    404: "it does not exist, or the token may not read it",
    429: "too many requests were made with this token",
}


class Hcp:
    def __init__(self, environment: Mapping[str, str], guard: HostGuard) -> None:
        self._environment, self._guard = environment, guard
        # The tokens that backend blocks give, by host.
        self.given: dict[str, str] = {}
        # The hosts that the user's own settings name, as opposed to a backend block.
        self.named_hosts: set[str] = set()

    def api(self, origin: str, path: str, subject: str, kind: type) -> Json:
        """Returns an answer of the API whose `data` is of this kind: a dict or a list."""
        answer = json_or_none(self.download(origin, f"/api/v2{path}", subject))
        if not isinstance(exactly(answer, "data"), kind):
            raise StoreFailed(f"{subject}: the answer is not HCP Terraform's", transient=True)
        return answer

    def download(self, origin: str, url: str, subject: str) -> bytes:
        """Downloads a document. Its URL can itself be a secret, so errors name only the `subject`."""
        token = self._token(origin.partition("://")[2], subject)
        with self._guard.to(origin):
            try:
                return self._get(origin, urljoin(origin, url), token, subject)
            except AnswerTooLarge:
                raise InputError(
                    f"{subject}: is larger than the limit of {MAX_STATE_BYTES // 2**20} MiB"
                ) from None
            except HttpFailed as failure:
                raise StoreFailed(f"{subject}: {failure}", transient=True, hung=failure.timed_out) from None
            except ValueError:
                raise StoreFailed(f"{subject}: it points to an address that is not valid") from None

    def _get(self, origin: str, url: str, token: str, subject: str) -> bytes:
        for _ in range(MAX_ATTEMPTS):
            try:
                is_own = origin_of(url) == origin
            except InputError:
                raise StoreFailed(f"{subject}: it points to an address that is not https") from None
            headers = {"Authorization": f"Bearer {token}"} if is_own else {}
            with self._client.answer("GET", url, headers=headers, timeout=PATIENCE_SECONDS) as response:
                status = response.status_code
                if status == 200:
                    # `response.content` would hold a large state twice.
                    content = io.BytesIO()
                    content.writelines(response.iter_content(None))
                    return content.getvalue()
            if response.is_redirect:
                url = urljoin(url, response.headers["Location"])
            elif status == 429:
                reset = response.headers.get("X-RateLimit-Reset", "")
                time.sleep(min(float(reset), 1.0) if re.fullmatch(r"\d+(\.\d+)?", reset) else 1.0)
            else:
                break
        cause = _CAUSES.get(status, "it was not served") if is_own else "its download was not served"
        transient = status == 429 or status >= 500
        raise StoreFailed(
            f"{subject}: {cause} ({status})", status=status if is_own else 0, transient=transient
        )

    @cached_property
    def _client(self) -> Session:
        return Session(tls_context(self._environment), Limits(MAX_STATE_BYTES, PATIENCE_SECONDS))

    def _token(self, host: str, subject: str) -> str:
        """Finds the host's token. That is done for each call, since a credentials file can be rotated."""
        token = (
            self.given.get(host)
            or self._from_variable(host)
            or (self._environment.get("TFE_TOKEN", "") if host == self._default_host() else "")
            or self._from_files(host)
        ).strip()
        if not token:
            variable = "TF_TOKEN_" + host.partition(":")[0].replace("-", "__").replace(".", "_")
            raise StoreFailed(
                f"{subject}: there is no token for {host}; set {variable}, or run `terraform login`"
            )
        if not re.fullmatch(r"[!-~]+", token):
            raise StoreFailed(
                f"{subject}: the token for {host} holds a space or another character that none has"
            )
        return token

    def _default_host(self) -> str:
        """Decides which host TFE_TOKEN is for, which that variable does not say."""
        if named := self._environment.get("TFE_HOSTNAME") or self._environment.get("TF_CLOUD_HOSTNAME"):
            return named.strip("/ ").lower().rpartition("://")[2].removesuffix(":443")
        return next(iter(self.named_hosts)) if len(self.named_hosts) == 1 else HCP

    def _from_variable(self, host: str) -> str:
        tokens = {
            name[len("TF_TOKEN_") :].replace("__", "-").replace("_", ".").lower(): value
            for name, value in self._environment.items()
            if name.startswith("TF_TOKEN_")
        }
        # A shell has no way to write a port in a variable's name.
        return (
            tokens.get(host) or tokens.get(host.replace(":", ".")) or tokens.get(host.partition(":")[0], "")
        )

    def _from_files(self, host: str) -> str:
        if roaming := self._environment.get("APPDATA"):
            files = [Path(roaming, "terraform.rc"), Path(roaming, "terraform.d", "credentials.tfrc.json")]
        else:
            home = self._environment.get("HOME") or os.path.expanduser("~")
            files = [Path(home, ".terraformrc"), Path(home, ".terraform.d", "credentials.tfrc.json")]
        if chosen := self._environment.get("TF_CLI_CONFIG_FILE"):
            files[0] = Path(chosen)
        for file in filter(os.path.isfile, files):
            from azdrift.terraform.backends.values import read_values

            token = member(member(read_values(file).get("credentials"), host), "token")
            if token and isinstance(token, str):
                return token
        return ""
