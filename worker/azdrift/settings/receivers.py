"""Defines the settings that name the receivers: the `[receivers.NAME]` tables, and the `webhook` setting."""

import re
from typing import Annotated, NoReturn, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from azdrift.receivers.setup import Setup
from azdrift.receivers.webhook import WebhookSetup
from azdrift.settings.values import Section, TrimmedSecret, anchored_secret, listed, suggest, url_with

WEBHOOK = "webhook"


def _refuse(key: str, cause: str) -> NoReturn:
    raise ValidationError.from_exception_data(
        "receiver", [{"type": "value_error", "loc": (key,), "input": None, "ctx": {"error": cause}}]
    )


def _of_its_type(table: object) -> Setup:
    """Validates a receiver's table by its `type`.

    A tagged union would put the type into each error's place.
    """
    from azdrift.receivers.registry import TYPES

    if not isinstance(table, dict):
        raise ValueError("must be a table of its own, such as [receivers.ops]")
    name = table.get("type")
    if not isinstance(name, str) or name not in TYPES:
        _refuse(
            "type", f"{'is not a type of receiver' if name else 'is missing'}; {suggest(str(name), TYPES)}"
        )
    fields = TYPES[name].model_fields
    for key in table:
        if key not in fields:
            _refuse(key, f"is not a setting of a {name} receiver; {suggest(key, fields)}")
    needed = [key for key, field in fields.items() if field.is_required() and key != "type"]
    for key in needed:
        if key not in table:
            _refuse(key, f"is missing; a {name} receiver needs {', '.join(needed)}")
    return TYPES[name].model_validate({key: _prepared(key, value) for key, value in table.items()})


def _prepared(key: str, value: object) -> object:
    return anchored_secret(listed(value) if key == "labels" else value)


class ReceiverSettings(Section):
    webhook: Annotated[TrimmedSecret, url_with("https", "http")] = Field(
        None, description="The URL that notices are posted to."
    )
    receivers: dict[str, Annotated[Setup, BeforeValidator(_of_its_type)]] = Field(
        {}, description="Where notices go: chat, pagers and ticket systems."
    )

    @model_validator(mode="after")
    def _names_are_distinct_words(self) -> Self:
        for name in self.receivers:
            if not re.fullmatch(r"\w[\w.-]{0,63}", name):
                raise ValueError(f"receivers.{name[:64]}: name it with up to 64 letters, digits, - and _")
        if WEBHOOK in self.receivers and self.webhook:
            raise ValueError("receivers.webhook: the `webhook` setting has that name; rename the table")
        return self

    def receiver_setups(self) -> dict[str, Setup]:
        plain = (
            {WEBHOOK: WebhookSetup.model_construct(type=WEBHOOK, url=self.webhook)} if self.webhook else {}
        )
        return {**plain, **self.receivers}

    def receiver_names(self) -> list[str]:
        """Lists every receiver that is set up. That of the `webhook` setting is named "webhook"."""
        return list(self.receiver_setups())

    def delivery_threads(self) -> int:
        """Returns the threads that delivery needs.

        Each receiver gets its own, so a hung one delays no other.
        """
        return max(WebhookSetup.threads, sum(setup.threads for setup in self.receiver_setups().values()))
