"""Says which azurerm type is which ARM type. The facts are in `resource_types.txt`, which explains them."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple


class TypePair(NamedTuple):
    # The ARM type lacks `Microsoft.`. The Terraform type lacks `azurerm_`, and is empty if there is none.
    arm: str
    terraform: str
    uses: list[str]
    parents: list[str]


@cache
def type_pairs() -> list[TypePair]:
    return [pair for arm_type in _lines() for pair in pairs_of(arm_type)]


@cache
def pairs_named(terraform_type: str) -> list[TypePair]:
    """Returns the lines of a Terraform type, whose name may have `azurerm_` or not."""
    name = terraform_type.removeprefix("azurerm_")
    return [pair for pair in type_pairs() if pair.terraform == name]


def pairs_of(arm_type: str) -> list[TypePair]:
    """Returns the lines of an ARM type, whose name may be in any case, and may have `Microsoft.` or not."""
    rows = map(str.split, _lines().get(arm_type.lower().removeprefix("microsoft."), ()))
    return [TypePair(arm, name.strip("-"), uses.split(","), parents) for arm, name, uses, *parents in rows]


def terraform_type_of(arm_type: str) -> str:
    """Returns the azurerm type that imports an ARM type, or else its only one, or else the empty string."""
    pairs = pairs_of(arm_type)
    chosen = [pair for pair in pairs if "import" in pair.uses] or pairs
    return chosen[0].terraform if len(chosen) == 1 else ""


@cache
def _lines() -> dict[str, list[str]]:
    """Groups the lines by lower-cased ARM type. They stay unparsed, since a scan needs few of them."""
    found: dict[str, list[str]] = {}
    for line in files(__package__).joinpath("resource_types.txt").read_text(encoding="ascii").splitlines():
        if not line.startswith("#"):
            found.setdefault(line.partition(" ")[0].lower(), []).append(line)
    return found
