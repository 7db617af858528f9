"""Suggests a fix when Azure Storage refuses a call: a role, a firewall rule, or another credential."""

import re
import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from azdrift.doctor.identity import NETWORK_FIX, Identity
from azdrift.doctor.results import Check, Result, attempt, command, safe_message
from azdrift.model.errors import ReadFailed
from azdrift.model.storage import StorageUrl

_ACCOUNTS = "Microsoft.Storage/storageAccounts"
# Each fix goes with a phrase of the cause. The first phrase that occurs counts.
_FIXES = (
    ("signing in with", "Mend the credentials, as that check says."),
    ("no Azure credential", "Mend the credentials, as that check says."),
    ("lacks a permission", "Make a SAS that may read and list, or for a queue read and process."),
    ("takes no key", "Remove the SAS or key (ARM_ACCESS_KEY, ARM_SAS_TOKEN), so that Entra is used."),
    ("the SAS ", "Make a new SAS for this account, or remove it so that Entra is used."),
    ("access key", "Give this account's current key, or unset ARM_ACCESS_KEY so that Entra is used."),
    ("needs a SAS", "Add a SAS to the URL, or set ARM_ACCESS_KEY."),
    ("another tenant", "Sign in to the account's tenant (ARM_TENANT_ID), or add a SAS to the URL."),
    ("no storage host", "Correct the URL, or set ARM_ENVIRONMENT to its cloud."),
    ("does not exist", "Correct its name in the settings, or create it."),
    ("certificate", "Set SSL_CERT_FILE to the authority of the proxy or server."),
    ("does not resolve", "Correct the account's name. A private endpoint needs its private DNS zone here."),
    ("in time", NETWORK_FIX),
    ("connect", NETWORK_FIX),
)


@dataclass
class StorageFixes:
    # Calling this waits for the sign-in, which only a missing role needs.
    identity: Callable[[], Identity | None]
    environment: Mapping[str, str]
    timeout: float
    _accounts: dict[str, str] | None = field(default=None, init=False)

    def failure(self, check: Check, cause: str | Exception, url: StorageUrl, otherwise: str) -> Result:
        # What is left after the URL is our own wording, whatever the blob is called.
        text = safe_message(cause).removeprefix(f"{check.subject}: ").removeprefix(f"{url}: ")
        text = text.removeprefix(f"{url.account_url}/{url.container}: ")
        if "firewall refused" in text:
            allow = ("az", "storage", "account", "network-rule", "add", "--account-name", url.account)
            return check.failed(
                text,
                "No role helps. Allow this machine's address or subnet, or use a private endpoint.",
                command(*allow, "--resource-group", "ITS_GROUP", "--ip-address", "THIS_ADDRESS"),
            )
        if (role := re.search(r"lacks the role (Storage [A-Za-z ]{1,60}) \(", text)) and (
            who := self.identity()
        ):
            below = (
                "queueServices/default/queues" if "Queue" in role[1] else "blobServices/default/containers"
            )
            return check.failed(
                text,
                "Assign the role, which can take ten minutes to work. Owner and Reader do not include it.",
                who.assignment(role[1], self._scope(who, url, f"/{below}/{url.container}")),
            )
        return check.failed(text, next((fix for sign, fix in _FIXES if sign in text), otherwise))

    def _scope(self, identity: Identity, url: StorageUrl, below: str) -> str:
        if self._accounts is None:
            found = attempt(lambda: self._visible_accounts(identity), self.timeout)
            self._accounts = {} if isinstance(found, Exception) else found
        if account := self._accounts.get(url.account):
            return shlex.quote(account + below)
        return account_lookup(url, below)

    def _visible_accounts(self, identity: Identity) -> dict[str, str]:
        rows = []
        with suppress(ReadFailed):
            # With no subscription named, it searches all that the identity sees.
            rows = identity.arm.query_graph([], f"resources | where type =~ '{_ACCOUNTS}' | project id")
        if not rows and (subscription := self.environment.get("ARM_SUBSCRIPTION_ID", "").strip()):
            rows = identity.arm.list(f"/subscriptions/{subscription}/providers/{_ACCOUNTS}", "2023-05-01")
        return {str(row["id"]).rpartition("/")[2].lower(): str(row["id"]) for row in rows}


def account_lookup(url: StorageUrl, below: str) -> str:
    """Returns a shell word that looks up an ID in the account, which the user may see when we cannot."""
    show = command("az", "storage", "account", "show", "--name", url.account, "--query", "id", "-o", "tsv")
    return f'"$({show})"{shlex.quote(below)}'
