"""Who owns which part of a root."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Claim:
    """That an address owns an ARM object, or one property of it. IDs and properties are lower-cased."""

    state: str
    address: str
    root: str
    target: str
    property: str = ""
    # A tombstone: the address has left its state, and a parent's copy may not know yet.
    removed: bool = False


class Claims:
    """The claims on one root, as seen from the address that is being judged."""

    def __init__(self, claims: Iterable[Claim], *, state: str, address: str, target: str) -> None:
        self.target = target
        self._others: dict[str, list[Claim]] = {}
        for claim in claims:
            if (claim.state, claim.address) != (state, address):
                self._others.setdefault(claim.target, []).append(claim)

    def child_is_separate(self, child: str) -> bool:
        return any(not claim.property and not claim.removed for claim in self._others.get(child, ()))

    def had_separate_children(self, collection: str) -> bool:
        prefix = collection + "/"
        return any(
            target.startswith(prefix) and any(not claim.property for claim in claims)
            for target, claims in self._others.items()
        )

    def on_property(self, target: str, origin: str) -> list[Claim]:
        """The other addresses' claims that cover the ARM property at `origin`."""
        return [
            claim
            for claim in self._others.get(target, ())
            if claim.property and (origin + ".").startswith(claim.property + ".")
        ]
