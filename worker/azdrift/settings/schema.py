"""Defines every setting and its default. The descriptions are those of docs/reference/settings.md."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    field_validator,
    model_validator,
)

from azdrift.model.findings import Kind, Severity, lowered
from azdrift.settings.access import AccessSettings
from azdrift.settings.applies import ApplySettings
from azdrift.settings.routes import RouteSettings
from azdrift.settings.states import StateSettings
from azdrift.settings.unmanaged import UnmanagedSettings
from azdrift.settings.values import (
    GlobList,
    LocalPath,
    Names,
    Section,
    TrimmedSecret,
    listed,
    narrows,
    url_with,
)

# Microsoft.EventGrid's application ID in the public cloud.
EVENT_GRID = "4962773b-9cdb-44cf-a8bf-237846a00ab7"

_STRIPPED = BeforeValidator(lambda value: value.strip() if isinstance(value, str) else value)
_Guid = Annotated[str, BeforeValidator(lowered), _STRIPPED]
_QueueUrl = Annotated[SecretStr | None, _STRIPPED, url_with("https", "http")]
_RedisUrl = Annotated[SecretStr | None, url_with("redis", "rediss")]
_PostgresqlUrl = Annotated[
    SecretStr | None, url_with("postgresql", "postgres", "postgresql+psycopg", needs_host=False)
]


class IgnoreEntry(Section):
    state: GlobList = ()
    address: GlobList = ()
    type: GlobList = ()
    path: GlobList = ()
    reason: str = "An ignore rule in the settings covers it."

    @model_validator(mode="after")
    def _is_narrow(self) -> Self:
        if not narrows(self.state, self.address, self.type, self.path):
            raise ValueError("would ignore everything; give it a state, address, type or path")
        return self


class SeverityEntry(Section):
    level: Severity
    rule: str | None = None
    kind: Annotated[tuple[Kind, ...], BeforeValidator(listed)] = ()
    type: GlobList = ()
    path: GlobList = ()
    declared: GlobList = ()
    live: GlobList = ()
    why: str | None = None

    @model_validator(mode="after")
    def _overrides_or_matches(self) -> Self:
        if bool(self.rule) == any((self.kind, self.type, self.path, self.declared, self.live)):
            raise ValueError("needs either `rule`, to override a built-in rule, or conditions such as `path`")
        return self


class Settings(AccessSettings, RouteSettings, UnmanagedSettings, ApplySettings, StateSettings):
    """Holds the values alone. `load_settings` gathers them from the file, the environment and the flags."""

    model_config = ConfigDict(validate_default=True)

    host: str = Field("127.0.0.1", description="The address that `serve` listens on.")
    port: int = Field(
        8080, ge=0, le=65535, description="The port that `serve` listens on; 0 takes a free one."
    )
    data_dir: LocalPath = Field(
        Path(".azdrift"), description="The folder for the SQLite ledger and generated secrets."
    )
    database_url: _PostgresqlUrl = Field(None, description="A PostgreSQL URL, in place of SQLite.")
    redis_url: _RedisUrl = Field(None, description="A Redis URL, in place of the embedded worker.")

    event_secret: TrimmedSecret = Field(
        None, description="The secret that Event Grid must send to `/events`."
    )
    api_token: TrimmedSecret = Field(None, description="The bearer token for `/api/v1`.")
    webhook_secret: TrimmedSecret = Field(
        None, description="The key that signs webhooks, as `whsec_` followed by base64."
    )
    digest_key: TrimmedSecret = Field(
        None, description="The key for the fingerprints that the ledger keeps in place of values."
    )
    replaces_digest_key: str | None = Field(
        None, description="The ID of the ledger's digest key, to replace that key on purpose."
    )

    event_queue: _QueueUrl = Field(None, description="A Storage Queue's URL, to pull events from.")
    event_audience: Names = Field(
        (), description="The application ID or URI that an Entra token for `/events` must be issued to."
    )
    event_tenant: _Guid | None = Field(
        None, description="The tenant of Event Grid's tokens, if it is not `ARM_TENANT_ID`."
    )
    event_sender: _Guid = Field(EVENT_GRID, description="Event Grid's application ID in your cloud.")
    sweep_seconds: float = Field(3600, ge=1, description="The time between two checks of everything.")
    concurrency: int = Field(
        8,
        ge=1,
        le=64,
        description="How many checks a process runs at once. `scan` runs 32 unless this is set.",
    )
    quota_share: float = Field(
        0.5,
        gt=0,
        le=1,
        description="The part of Azure's read quotas that azdrift may use; deployments get the rest.",
    )
    reads_per_second: float | None = Field(
        None,
        gt=0,
        description="The read rate for each subscription. The default is `quota_share` of 25.",
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="The lowest level that is logged."
    )
    log_format: Literal["auto", "console", "json"] = Field(
        "auto", description="The format of logs. `auto` is text on a terminal, and JSON elsewhere."
    )

    prefer_provider: Names = Field((), description="Built-in types to read through the provider; `*` is all.")
    allow_partial: bool = Field(
        False, description="Let `scan` exit with 0 or 2 although some types had no provider."
    )
    read_data_plane: bool = Field(
        False, description="Let the provider read vault secrets, blobs and the like."
    )

    provider_path: LocalPath | None = Field(
        None, description="The azurerm binary, or a folder to search first."
    )
    provider_version: str | None = Field(
        None,
        pattern=r"^\d+\.\d+\.\d+(-[0-9A-Za-z.]+)?$",
        description="The azurerm version to use if no lock file names one.",
    )
    provider_processes: int = Field(
        4, ge=1, le=64, description="The most provider processes that run at once."
    )

    strict_marks: bool = Field(
        False, description="Hide everything that a state marks sensitive, whatever the code says."
    )
    plain_app_settings: Names = Field(
        (), description="App settings whose values may be shown, such as `LOG_LEVEL` or `FEATURE_*`."
    )
    disabled_rules: Names = Field((), description="Built-in noise rules to switch off.")
    ignore_tags: Names = Field((), description="Tag names to ignore everywhere; `policy-*` is a prefix.")
    ignore: tuple[IgnoreEntry, ...] = Field((), description="Differences that are not reported.")
    severity: tuple[SeverityEntry, ...] = Field((), description="Severity rules and overrides.")

    _in_any_case = field_validator("log_level", "log_format", mode="before")(lowered)

    @field_validator("webhook_secret")
    @classmethod
    def _is_base64(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret is not None:
            encoded = secret.get_secret_value().removeprefix("whsec_").rstrip("=")
            if not re.fullmatch(r"[A-Za-z0-9+/]{2,}", encoded) or len(encoded) % 4 == 1:
                raise ValueError("must be whsec_ and base64, such as whsec_$(openssl rand -base64 32)")
        return secret

    @property
    def scan_concurrency(self) -> int:
        """How many checks a scan runs at once. Its default is higher, since no event needs room."""
        return self.concurrency if "concurrency" in self.model_fields_set else 32
