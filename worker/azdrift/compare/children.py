"""Describes the extra block in which a parent lists the children that its own attributes do not show."""

from dataclasses import dataclass

from azdrift.compare.schema import Block


@dataclass(frozen=True, kw_only=True)
class ChildBlock(Block):
    # The Terraform type that imports such a child, and the API version that azapi would need for that.
    imported_as: str
    api_version: str
