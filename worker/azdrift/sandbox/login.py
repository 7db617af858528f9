"""The routes that need no token: the cloud's description, and Entra ID."""

from collections import deque
from urllib.parse import parse_qsl

from azdrift.sandbox.callers import PORTAL, TOKEN_SECONDS, Caller, make_token
from azdrift.sandbox.faults import Faults
from azdrift.sandbox.messages import Incoming, JsonBody, Response
from azdrift.sandbox.services.quirks import DOMAIN

# Azurite, like Azure Storage, checks a token's audience.
_STORAGE = "https://storage.azure.com"


class LoginService:
    def __init__(self, url: str, faults: Faults) -> None:
        self._url = url
        self._faults = faults
        self.forms: deque[dict[str, str]] = deque(maxlen=1000)

    def answer(self, request: Incoming) -> Response | None:
        """Answers a request for the cloud's metadata or a sign-in. Returns None if the request is for ARM."""
        match request.method, request.path.split("/")[1:]:
            case "GET", ["metadata", "endpoints"]:
                # Older versions of the API list every cloud, and azurerm 3 asks for one of those too.
                listed = request.query.get("api-version", "2022") < "2022"
                return Response(body=[self._cloud()] if listed else self._cloud())
            case "GET", [tenant, "v2.0", ".well-known", "openid-configuration"]:
                return Response(body=self._discovery(tenant))
            case "POST", [tenant, "oauth2", "v2.0", "token"] | [tenant, "oauth2", "token"]:
                return self._token(tenant, dict(parse_qsl(request.content.decode(errors="replace"))))
        return None

    def _cloud(self) -> JsonBody:
        return {
            "name": "Sandbox",
            "resourceManager": self._url,
            "microsoftGraphResourceId": self._url,
            # With any other tenant or identity provider, azurerm takes this for Azure Stack and stops.
            "authentication": {
                "loginEndpoint": self._url,
                "audiences": [self._url],
                "tenant": "common",
                "identityProvider": "AAD",
            },
            "suffixes": {
                "storage": DOMAIN,
                "keyVaultDns": f"vault.{DOMAIN}",
                "acrLoginServer": f"acr.{DOMAIN}",
                "sqlServerHostname": f"database.{DOMAIN}",
            },
        }

    def _discovery(self, tenant: str) -> JsonBody:
        return {
            "issuer": f"{self._url}/{tenant}/v2.0",
            "authorization_endpoint": f"{self._url}/{tenant}/oauth2/v2.0/authorize",
            "token_endpoint": f"{self._url}/{tenant}/oauth2/v2.0/token",
        }

    def _token(self, tenant: str, form: dict[str, str]) -> Response:
        self.forms.append(form)
        if self._faults.refuse_tokens:
            reason = "AADSTS7000215: The sandbox was told to refuse this credential."
            return Response(401, {"error": "invalid_client", "error_description": reason})
        caller = Caller(form.get("username"), form.get("client_id", PORTAL))
        claims = caller.claims(tenant)
        if form.get("scope", form.get("resource", "")).startswith(_STORAGE):
            claims["aud"] = _STORAGE
        token = make_token(claims)
        return Response(body={"token_type": "Bearer", "expires_in": TOKEN_SECONDS, "access_token": token})
