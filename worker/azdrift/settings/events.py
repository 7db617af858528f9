"""Defines the settings that say where events come from, and who may send them."""

from typing import Annotated

from pydantic import BeforeValidator, Field, SecretStr, field_validator

from azdrift.settings.values import Names, Section, with_scheme

# Microsoft.EventGrid's application ID in the public cloud.
EVENT_GRID = "4962773b-9cdb-44cf-a8bf-237846a00ab7"

_Guid = Annotated[
    str, BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
]


class EventSettings(Section):
    event_queue: SecretStr | None = Field(None, description="A Storage Queue's URL, to pull events from.")
    event_audience: Names = Field(
        (), description="The application ID or URI that an Entra token for `/events` must be issued to."
    )
    event_tenant: _Guid | None = Field(
        None, description="The tenant of Event Grid's tokens, if it is not `ARM_TENANT_ID`."
    )
    event_sender: _Guid = Field(EVENT_GRID, description="Event Grid's application ID in your cloud.")

    @field_validator("event_queue")
    @classmethod
    def _is_a_url(cls, url: SecretStr | None) -> SecretStr | None:
        return with_scheme(url and SecretStr(url.get_secret_value().strip()), "https", "http")
