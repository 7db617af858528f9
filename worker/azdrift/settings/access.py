"""Defines the settings that say who may use the page and the API, and at which URL."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from azdrift.model.errors import InputError
from azdrift.model.storage import LOOPBACK
from azdrift.receivers.setup import BaseUrl, Name, Secret, shaped
from azdrift.settings.values import Section, anchored_secret, listed

SHORTEST_TOKEN = 16
# The token of the `api_token` setting goes by this name.
API_TOKEN = "api-token"

Role = Literal["read-only", "operator"]
OwnerName = Annotated[Name, shaped(r"[^*?]+", "must be an owner's whole name, with no wildcard")]


def _encrypted(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme != "https" and parts.hostname not in LOOPBACK:
        raise ValueError("must be a URL that starts with https://")
    return url


HttpsUrl = Annotated[BaseUrl, AfterValidator(_encrypted)]


class Rights(Section):
    role: Role = "read-only"
    # An operator without any owners may act on every state.
    owners: Annotated[tuple[OwnerName, ...], BeforeValidator(listed)] | None = None

    @model_validator(mode="after")
    def _limits_an_operator(self) -> Self:
        if self.owners == ():
            raise ValueError("`owners` is empty; name an owner, or leave it out to allow every state")
        if self.owners and self.role != "operator":
            raise ValueError('`owners` limits what an operator may change, so it needs role = "operator"')
        return self


class NamedToken(Rights):
    token: Annotated[Secret, BeforeValidator(anchored_secret)]

    def read(self, name: str, environment: Mapping[str, str]) -> str:
        token = self.token.read(f"tokens.{name}.token", environment)
        if len(token) < SHORTEST_TOKEN or not token.isascii():
            raise InputError(f"tokens.{name}.token: needs {SHORTEST_TOKEN} or more ASCII characters")
        return token


class Grant(Rights):
    """Gives a role to the members of a group, or to the people who have an app role."""

    group: Name | None = None
    app_role: Name | None = None

    @model_validator(mode="after")
    def _names_its_people(self) -> Self:
        if (self.group is None) == (self.app_role is None):
            raise ValueError("needs either `group` or `app_role`")
        return self


class Oidc(Section):
    issuer: HttpsUrl
    client_id: Name
    client_secret: Annotated[Secret, BeforeValidator(anchored_secret)]
    grants: tuple[Grant, ...]
    scopes: Annotated[tuple[Name, ...], BeforeValidator(listed)] = ()
    groups_claim: Name = "groups"
    roles_claim: Name = "roles"
    graph_url: HttpsUrl | None = None
    sign_in_hours: float = Field(12, gt=0, le=7 * 24)

    @field_validator("grants")
    @classmethod
    def _admits_someone(cls, grants: tuple[Grant, ...]) -> tuple[Grant, ...]:
        if not grants:
            raise ValueError("is empty, so nobody could sign in; give a role to a group or an app role")
        return grants


class AccessSettings(Section):
    public_url: BaseUrl | None = Field(None, description="Where people reach the page, for links in notices.")
    tokens: dict[Name, NamedToken] = Field({}, description="Named tokens for the page and the API.")
    oidc: Oidc | None = Field(None, description="The OpenID Connect provider that people sign in with.")

    def check_access(self, environment: Mapping[str, str], api_token: str | None) -> None:
        """Raises InputError if a token is unreadable, short or shared, or the client secret is unreadable."""
        found = {API_TOKEN: "" if api_token is None else checked_api_token(api_token)}
        for name, entry in self.tokens.items():
            token = entry.read(name, environment)
            if twin := next((other for other in found if name == other or token == found[other]), None):
                raise InputError(f"tokens.{name}: has the name or the token of {twin}; give each its own")
            found[name] = token
        if self.oidc:
            self.oidc.client_secret.read("oidc.client_secret", environment)


def checked_api_token(token: str) -> str:
    if len(token) < SHORTEST_TOKEN:
        raise InputError(
            f"api_token: needs {SHORTEST_TOKEN} or more characters; make one with `openssl rand -hex 32`"
        )
    return token
