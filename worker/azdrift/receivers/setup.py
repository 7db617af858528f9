"""Defines the settings that all `[receivers.NAME]` tables share, and reads their secrets."""

import re
from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from azdrift.files import read_text
from azdrift.model.documents import DocumentError
from azdrift.model.errors import InputError
from azdrift.model.retries import Pace
from azdrift.receivers import Receiver
from azdrift.receivers.client import Client

MAX_SECRET_BYTES = 64 * 1024

# The kind of service decides what a storm becomes: digests in chat, one summary that stays open among tickets
# or at a pager, and still a notice for each finding at a webhook.
ReceiverKind = Literal["chat", "tickets", "pager", "each"]


class Secret(BaseModel):
    """Names the variable or file that holds a secret. It is read only when the receiver is built."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    env: str | None = None
    file: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _names_one_source(cls, value: object) -> object:
        if not isinstance(value, dict) or list(value) not in (["env"], ["file"]) or not all(value.values()):
            raise ValueError('is a secret; write { env = "VARIABLE" } or { file = "PATH" }')
        if not re.fullmatch(r"[A-Za-z_]\w*", str(value.get("env", "_")), re.ASCII):
            raise ValueError("`env` must be the name of a variable, with no $, and not its value")
        return value

    def read(self, key: str, environment: Mapping[str, str]) -> str:
        """Returns the secret, or raises InputError with a message that begins with `key`."""
        if self.env:
            value = environment.get(self.env, "").strip()
            lack = f"the variable {self.env} is not set; export it"
        else:
            value = _read(key, Path(self.file or "")).strip()
            lack = f"{self.file} is empty; put the secret in it"
        if not value:
            raise InputError(f"{key}: {lack}")
        if not value.isprintable():
            raise InputError(f"{key}: {self.env or self.file} must hold one line of text")
        return value


def is_web_url(text: str) -> bool:
    return is_url(text, ("https", "http"))


def is_url(text: str, schemes: Collection[str], *, needs_host: bool = True) -> bool:
    try:
        parts = urlsplit(text)
        valid = parts.scheme in schemes and bool(parts.hostname or not needs_host) and parts.port != 0
    except ValueError:
        return False
    return valid and text.isprintable()


def _base_url(text: str) -> str:
    if not is_web_url(text) or re.search(r"[@?#]", text):
        raise ValueError("must be a URL that starts with https://, with no credentials and no query")
    return text.rstrip("/")


def shaped(pattern: str, remedy: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(remedy)
        return text

    return AfterValidator(check)


BaseUrl = Annotated[str, AfterValidator(_base_url)]
Name = Annotated[str, shaped(r"\S([^\x00-\x1f]*\S)?", "must be a name on one line, with no space around it")]


@dataclass(frozen=True)
class Supplies:
    """Holds what a receiver is built from. Its errors name the key, and never a secret."""

    environment: Mapping[str, str]
    client: Client
    # This returns the `webhook_secret` setting, which is generated when it is first asked for.
    signing_secret: Callable[[], str]

    def token(self, key: str, source: Secret) -> str:
        value = source.read(key, self.environment)
        if not value.isascii() or " " in value:
            raise InputError(f"{key}: {source.env or source.file} must hold the token and nothing else")
        return value

    def url(self, key: str, source: Secret) -> str:
        value = source.read(key, self.environment)
        if not is_web_url(value):
            raise InputError(f"{key}: {source.env or source.file} must hold a URL that starts with https://")
        return value


def _read(key: str, path: Path) -> str:
    try:
        return read_text(path, MAX_SECRET_BYTES)
    except DocumentError as error:
        raise InputError(f"{key}: {path} {error}") from None


class Setup(BaseModel):
    """Holds one receiver's table in the settings. Each type of receiver has a subclass."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    # Errors call the service by this name.
    service: ClassVar[str]
    usual_pace: ClassVar[Pace] = Pace()
    # A process makes this many sends at a time, so a receiver that hangs holds only its own threads.
    threads: ClassVar[int] = 1
    kind: ClassVar[ReceiverKind] = "each"

    type: str
    per_minute: float | None = Field(None, ge=0.01, allow_inf_nan=False)

    @property
    def pace(self) -> Pace:
        return Pace(60 / self.per_minute) if self.per_minute else self.usual_pace

    @abstractmethod
    def build(self, supplies: Supplies) -> Receiver:
        """Builds the receiver, or raises InputError with a message that begins with the faulty key."""


class TicketSetup(Setup):
    kind = "tickets"

    reopen_hours: float = Field(168, ge=0)
