"""Turns the provider's diagnostics, which quote response bodies, into reasons that are safe to store."""

import re

from azdrift.arm.answers import failure_for
from azdrift.model.errors import ReadFailed


class Broken(ReadFailed):
    """The process is of no more use. With several calls in flight, any of them may be to blame."""


class Crashed(Broken):
    """The process ended in the middle of a call."""


class TimedOut(ReadFailed):
    """The provider gave up on Azure, which was silent or kept asking for retries. The process is sound."""


class Untrusting(ReadFailed):
    """The provider does not accept a certificate."""


class GatewayUntrusted(ReadFailed):
    """The provider ignores the authority that it was given, as some builds for macOS do."""


class NoToken(ReadFailed):
    """The provider asked for a token, and was not given it."""


# The provider has two generations of Azure SDK, each with its own wording. A code counts only where the SDK
# puts it, straight after the status: further on, the text is the body's.
_ANSWER = re.compile(
    r"unexpected status (?P<status>[1-5]\d\d)\b(?: \([^()]*\))?(?: with error: (?P<code>[\w.]+):)?"
    r"|StatusCode=(?P<old_status>[1-5]\d\d)\b"
    r'(?: -- Original Error: autorest/azure: [^"=]*Status=\S+ Code="(?P<old_code>[\w.]+)")?'
)
# Azure's codes are words run together. Keys and tokens are not.
_CODE = re.compile(r"(?=.{3,80}$)(?:[A-Z]{1,6}[a-z]{2,}|[A-Z][a-z]|\.)+[A-Z]{0,4}")
_CAUSES = (
    ("dial tcp", "the provider could not reach Azure", True),
    ("connection reset", "the provider could not reach Azure", True),
    ("giving up after", "Azure kept failing the provider's calls", True),
    ("unmarshal", "the provider could not understand Azure's answer", False),
    ("parsing", "the provider could not parse an ID", False),
)
_STEPS = {
    "Configure": "the provider could not be configured",
    "UpgradeResourceState": "this version of the provider cannot load the resource from its state",
    "PlanResourceChange": "the provider could not plan the resource",
}


def failure_from(method: str, diagnostics: str) -> ReadFailed:
    answer = None if "ManagedIdentityAuthorizer" in diagnostics else _ANSWER.search(diagnostics)
    if answer and (status := int(answer["status"] or answer["old_status"])) >= 300:
        code = answer["code"] or answer["old_code"] or ""
        return failure_for(status, code if _CODE.fullmatch(code) else "")
    if method != "UpgradeResourceState":
        if "ManagedIdentityAuthorizer" in diagnostics:
            return NoToken("signing in for the provider failed", transient=True)
        if "x509:" in diagnostics:
            reason = "the provider does not trust Azure's certificate; set SSL_CERT_FILE to its authority"
            return Untrusting(reason, transient=True)
        if "deadline exceeded" in diagnostics:
            return TimedOut("Azure gave the provider no usable answer in time", transient=True)
        for sign, reason, transient in _CAUSES:
            if sign in diagnostics:
                return ReadFailed(reason, transient=transient)
    return ReadFailed(_STEPS.get(method, "the provider could not read the resource"))
