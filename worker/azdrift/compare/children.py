"""Describes the extra block in which a parent lists the children that its own attributes do not show."""

from dataclasses import dataclass
from typing import NamedTuple

from azdrift.compare.schema import Block


class Remover(NamedTuple):
    """The `az` command that removes a child which ARM cannot delete by its ID."""

    # The words after `az`, such as `vm disk detach`.
    words: str
    # The options that take the parent's name and the child's.
    parent: str
    child: str = "name"


@dataclass(frozen=True, kw_only=True)
class ChildBlock(Block):
    # The Terraform type that imports such a child, and the API version that azapi would need for that.
    imported_as: str
    api_version: str
    remover: Remover | None = None
