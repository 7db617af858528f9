"""Asks an OpenID Connect provider who a person is, through the authorization code flow with PKCE.

Authlib checks the ID token's signature, issuer, audience, nonce and times. No token is kept.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
from authlib.integrations.requests_client import OAuth2Session
from requests import HTTPError, RequestException, Response

from azdrift.http_client import HttpFailed, Limits, Session, network_problem
from azdrift.logs import log
from azdrift.model.documents import member
from azdrift.notify.inputs import LONGEST_AUTHOR
from azdrift.settings.access import Grant, Oidc, Rights
from azdrift.trust import tls_context

TIMEOUT_SECONDS = 10
# Microsoft Graph checks at most this many groups in one call.
GROUPS_AT_ONCE = 20
# Each Entra ID cloud, known by the issuer's host, has its own Microsoft Graph.
_GRAPHS = {
    "login.microsoftonline.com": "https://graph.microsoft.com",
    "login.microsoftonline.us": "https://graph.microsoft.us",
    "login.partner.microsoftonline.cn": "https://microsoftgraph.chinacloudapi.cn",
    "login.chinacloudapi.cn": "https://microsoftgraph.chinacloudapi.cn",
}


@dataclass(frozen=True)
class Person:
    name: str
    groups: Sequence[str]
    app_roles: Sequence[str]

    def has(self, grant: Grant) -> bool:
        if grant.group:
            # A group's object ID is written in either case.
            return group_key(grant.group) in map(group_key, self.groups)
        return grant.app_role in self.app_roles

    def rights(self, grants: Sequence[Grant]) -> Rights | None:
        """Adds up the person's grants. Returns None if they have none."""
        theirs = list(filter(self.has, grants))
        operating = [grant for grant in theirs if grant.role == "operator"]
        if not operating:
            return Rights() if theirs else None
        if any(grant.owners is None for grant in operating):
            return Rights(role="operator")
        owners = {owner for grant in operating for owner in grant.owners or ()}
        return Rights(role="operator", owners=tuple(sorted(owners)))


def is_object_id(group: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", group, re.IGNORECASE))


def group_key(group: str) -> str:
    return group.lower() if is_object_id(group) else group


class ProviderFailed(Exception):
    """The provider gave no usable answer. The message is safe to log."""


class GroupsUnknown(ProviderFailed):
    """The ID token had no room for the person's groups, and Microsoft Graph did not tell them."""


class _Session(OAuth2Session, Session):
    """This is Authlib's session with our certificate authorities and limits, and with no redirects."""

    def __init__(self, **options: Any) -> None:
        super().__init__(default_timeout=TIMEOUT_SECONDS, **options)
        Session.__init__(self, tls_context(), Limits(size=2**20, seconds=TIMEOUT_SECONDS))


class _Client(OAuth2Mixin[Response], OpenIDMixin, BaseApp[Response]):
    client_cls = _Session


class OpenIdProvider:
    """An instance serves one request, so the provider's keys and the client secret are never out of date."""

    def __init__(self, settings: Oidc, client_secret: str) -> None:
        self._settings = settings
        self._graph = settings.graph_url or _GRAPHS.get(urlsplit(settings.issuer).hostname or "")
        self._groups = [grant.group for grant in settings.grants if grant.group]
        scopes = ["openid", "profile", "email", *settings.scopes]
        if self._graph and self._groups:
            scopes.append("User.Read")
        self._client = _Client(
            FrameworkIntegration("azdrift"),
            client_id=settings.client_id,
            client_secret=client_secret,
            server_metadata_url=f"{settings.issuer}/.well-known/openid-configuration",
            client_kwargs={"scope": " ".join(dict.fromkeys(scopes)), "code_challenge_method": "S256"},
        )

    def begin(self, redirect_uri: str) -> dict[str, str]:
        """Returns the `url` to send the browser to, with its `state`, `nonce` and `code_verifier`."""
        with _failing_as(ProviderFailed):
            return self._client.create_authorization_url(redirect_uri)

    def finish(self, redirect_uri: str, code: str, nonce: str, code_verifier: str) -> Person:
        """Trades the code for the person, with those of their groups and app roles that a grant names."""
        settings = self._settings
        with _failing_as(ProviderFailed):
            token = self._client.fetch_access_token(redirect_uri, code=code, code_verifier=code_verifier)
            identity = self._client.parse_id_token(token, nonce)
            if identity is None:
                raise ProviderFailed("it sent no ID token")
            claims = dict(identity)
            # Many providers keep the ID token small, and tell the rest only here. Entra ID has no more.
            has_more = not self._graph and "userinfo_endpoint" in self._client.server_metadata
            if has_more and not all(_values(claims, name) for name in self._wanted_claims()):
                claims = self._client.userinfo(token={**token, "userinfo": identity}) | claims
        name, app_roles = _name(claims), _values(claims, settings.roles_claim)
        groups = _values(claims, settings.groups_claim)
        if self._groups and (claims.get("hasgroups") or member(claims.get("_claim_names"), "groups")):
            try:
                groups = self._ask_graph(token)
            except GroupsUnknown as error:
                if not Person(name, (), app_roles).rights(settings.grants):
                    raise
                log.warning("groups unknown, so only app roles count", name=name, cause=str(error))
        theirs = list(filter(Person(name, groups, app_roles).has, settings.grants))
        return Person(
            name, [it.group for it in theirs if it.group], [it.app_role for it in theirs if it.app_role]
        )

    def _wanted_claims(self) -> set[str]:
        settings = self._settings
        return {
            "name",
            *(settings.groups_claim if it.group else settings.roles_claim for it in settings.grants),
        }

    def _ask_graph(self, token: Mapping[str, Any]) -> list[str]:
        """Asks Microsoft Graph for the groups, which Entra ID omits for a person who has more than 200."""
        # The ID token names an endpoint for them, but that is the retired Azure AD Graph.
        if not self._graph:
            raise GroupsUnknown("the ID token leaves the groups out; set oidc.graph_url")
        found, wanted = [], filter(is_object_id, self._groups)
        with _failing_as(GroupsUnknown):
            while batch := list(islice(wanted, GROUPS_AT_ONCE)):
                url = f"{self._graph}/v1.0/me/checkMemberGroups"
                response = self._client.post(url, token=token, json={"groupIds": batch})
                response.raise_for_status()
                found += _values(response.json(), "value")
        return found


@contextmanager
def _failing_as(failure: type[ProviderFailed]) -> Iterator[None]:
    try:
        yield
    except AuthlibBaseError as error:
        raise failure(str(error)[:500]) from None
    except HTTPError as error:
        raise failure(f"it answered {getattr(error.response, 'status_code', 'with an error')}") from None
    except (ValueError, TypeError, AttributeError, RuntimeError):
        raise failure("its answer is not what OpenID Connect asks for") from None
    except (RequestException, HttpFailed) as error:
        raise failure(network_problem(error)) from None


def _values(claims: Mapping[str, Any], name: str) -> list[str]:
    """Reads a claim by its name, or else by a dotted path such as Keycloak's `realm_access.roles`."""
    value = claims[name] if name in claims else reduce(member, name.split("."), claims)
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def _name(claims: Mapping[str, Any]) -> str:
    """Returns a person's full name together with their login, since two people can have one name."""
    login = str(claims.get("preferred_username") or claims.get("email") or claims["sub"])
    name = str(claims.get("name") or login)
    half = LONGEST_AUTHOR // 2 - 2
    return login[:LONGEST_AUTHOR] if name == login else f"{name[:half]} ({login[:half]})"
