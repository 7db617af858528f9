"""Signs in to Azure, and writes the commands that give the signed-in identity a role."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import jwt

from azdrift.arm.client import Arm
from azdrift.doctor.results import Check, NoAnswer, Result, attempt, command, safe_message
from azdrift.model.errors import InputError
from azdrift.settings.arm import lone_arm
from azdrift.settings.schema import Settings

NETWORK_FIX = (
    "Check this machine's way to it: DNS, HTTPS_PROXY and firewalls. If it is slow, raise --timeout."
)

_SIGN_IN = (
    "Run `az login`, or set ARM_TENANT_ID, ARM_CLIENT_ID and ARM_CLIENT_SECRET as for Terraform."
    " On a machine with a managed identity, set ARM_USE_MSI=true."
)
_FEDERATION = "Give the application a federated credential with this token's issuer and subject."
_FIXES = {
    "AADSTS7000215": "Set ARM_CLIENT_SECRET to the secret's value, which is not its ID.",
    "AADSTS7000222": "The client secret has expired. Make a new one, and set ARM_CLIENT_SECRET to it.",
    "AADSTS700016": "The tenant has no such application. Correct ARM_CLIENT_ID or ARM_TENANT_ID.",
    "AADSTS90002": "There is no such tenant in this cloud. Correct ARM_TENANT_ID or ARM_ENVIRONMENT.",
    "AADSTS700027": "Add the certificate to the application, or use one that it has.",
    "AADSTS70021": _FEDERATION,
    "AADSTS700213": _FEDERATION,
    "AADSTS53003": "A Conditional Access policy blocks this sign-in; Entra's sign-in log names it.",
}


@dataclass(frozen=True)
class Identity:
    arm: Arm
    object_id: str | None
    is_user: bool

    def assignment(self, role: str, scope: str) -> str:
        """Returns the command that assigns a role. `scope` must already be quoted for the shell."""
        who = ("--assignee-object-id", self.object_id or "OBJECT_ID")
        kind = ("--assignee-principal-type", "User" if self.is_user else "ServicePrincipal")
        return f"{command('az', 'role', 'assignment', 'create', *who, *kind, '--role', role)} --scope {scope}"


def sign_in(
    settings: Settings, environment: Mapping[str, str], timeout: float
) -> tuple[Identity | None, Result]:
    check = Check("credentials")
    identity = attempt(lambda: _signed_in(lone_arm(settings, environment)), timeout)
    if isinstance(identity, Exception):
        return None, check.failed(identity, sign_in_fix(identity))
    who = f", as object {identity.object_id}" if identity.object_id else ""
    return identity, check.ok(f"signed in with {identity.arm.login.description}{who}")


def _signed_in(arm: Arm) -> Identity:
    token = arm.token(arm.cloud().scope.removesuffix("/.default")).token
    try:
        # It is our own token, and is read only for a name to show.
        claims = jwt.decode(token, options={"verify_signature": False})
    except jwt.InvalidTokenError:
        claims = {}
    named = re.fullmatch(r"[0-9a-fA-F-]{36}", str(claims.get("oid")))
    return Identity(arm, named[0] if named else None, claims.get("idtyp") == "user" or "scp" in claims)


def sign_in_fix(error: Exception) -> str:
    if code := re.search(r"AADSTS\d+", safe_message(error)):
        return _FIXES.get(code[0], f"Look up {code[0]} in Entra's sign-in log. {_SIGN_IN}")
    if isinstance(error, InputError) and not safe_message(error).startswith("no Azure credential"):
        return "Correct that variable."
    return NETWORK_FIX if isinstance(error, NoAnswer) or getattr(error, "transient", False) else _SIGN_IN
