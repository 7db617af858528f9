"""Works out which rights the settings grant to a person whom the OpenID provider has named."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from azdrift.settings.access import Grant, Rights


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
