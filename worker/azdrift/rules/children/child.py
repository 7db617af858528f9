"""The terms in which the catalogue describes one kind of child."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from azdrift.compare.edits import Edit
from azdrift.compare.matching import NOTHING, Globs, Match, Types
from azdrift.model.documents import JsonObject
from azdrift.model.resource_types import pairs_of, terraform_type_of


class Effect(Enum):
    """What a child does, as the name and the reason of its severity rule. Each is high."""

    WAY_IN = "firewall-opened", "A rule that no state owns lets more traffic through."
    ACCESS = "access-added", "A key, credential or role that no state owns gives access to it."
    ADMINISTRATOR = "administrator-added", "It has an administrator that no state declares."
    TRAFFIC = "traffic-moved", "A connection or route that no state owns carries its traffic."
    DATA = "data-moved", "Something that no state owns can take data out of it."
    COMPUTE = "compute-added", "It has compute that no state owns."


class ParentSetting(NamedTuple):
    """A setting, by its Terraform attribute and its full ARM path, and globs on its value."""

    terraform: str
    arm: str
    globs: Globs


@dataclass(frozen=True)
class Child:
    # The ARM type below `Microsoft.`, in the casing that azurerm parses.
    arm_type: str
    # Findings show this name as the child's path.
    name: str
    api_version: str
    effect: Effect
    # The properties that a finding shows, with spaces between them. No other is read, so no key can leak.
    shows: str
    _: KW_ONLY
    # A service such as `blobServices`, whose one member `default` lies between the parent and the child.
    through: str = ""
    # The parent's azurerm types, if it has several. They are no globs, since other types can borrow its ID.
    parents: str = ""
    # The azurerm type that imports the child, if it has several. A `*` stands for the parent's type.
    chosen_type: str = ""
    # Where the parent's body holds such children, so that an azapi body can declare them inline.
    at: str = ""
    # The parent's body has them all, so no list is needed.
    embedded: bool = False
    # The block of the azurerm parent that declares some of them by name.
    inline: str = ""
    # The list is not paid for where the parent's settings rule such children out.
    only_if: ParentSetting | None = None
    unless: tuple[ParentSetting, ...] = ()
    # The names that Azure makes with the parent.
    azures: Globs = ()
    # Children that are harmless or Azure's, by an ARM path within the child and globs on its value.
    left_out: tuple[str, Globs] | None = None
    # A child whose body fails this test is left out too.
    applies: Callable[[JsonObject], object] | None = None
    # It counts only if a state owns some child of the parent. Otherwise a service may be managing them all.
    beside_owned: bool = False
    # The ARM path of the ID of the disk that it attaches. If Azure has no such disk, nothing is attached.
    disk: str = ""
    # One that fails this test, such as a rule that only denies, is still drift but is not high.
    has_effect: Callable[[Edit], object] | None = None
    opens_to_everyone: Callable[[Edit], object] | None = None

    @cached_property
    def parent(self) -> Types:
        arm_type = self.arm_type.rpartition("/")[0].removesuffix(f"/{self.through}").lower()
        return Types(self.parents or terraform_type_of(arm_type), arm_type)

    @property
    def collection(self) -> str:
        """Returns the path from the parent's ID to the list of such children."""
        last = self.arm_type.rpartition("/")[2]
        return f"{self.through}/default/{last}" if self.through else last

    @property
    def terraform(self) -> str:
        """Returns the type that imports such a child, without `azurerm_`. It is empty if only azapi can."""
        return self.chosen_type or terraform_type_of(self.arm_type)

    def terraform_below(self, parent_type: str) -> str:
        """Returns `terraform` for a child of this Terraform type, which azurerm may have no type for."""
        name = self.terraform.replace("*", parent_type.removeprefix("azurerm_"))
        is_known = any(pair.terraform == name for pair in pairs_of(self.arm_type))
        return name if is_known or "*" not in self.terraform else ""

    def added(self, when: Callable[[Edit], object] | None = None) -> Match:
        in_body = (self.at or self.collection).rpartition(".")[2]
        return self.parent.at({self.name: in_body}, declared=NOTHING, when=when)
