"""Puts what a check read into the lifecycle's form, for a state's present and earlier versions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from azdrift.check.root import CheckResult, Root, check_root
from azdrift.compare.rules import Rules
from azdrift.ledger.index import IndexedClaim, IndexedState
from azdrift.lifecycle.code import says_of_dropped
from azdrift.lifecycle.comparison import Compared, Comparison, Uncompared, of_whole_resource
from azdrift.lifecycle.evidence import Code, Fate
from azdrift.model.claims import Claim, Claims
from azdrift.model.declared import Declared
from azdrift.model.findings import Kind, Subject, Verdict
from azdrift.model.fingerprints import Fingerprints
from azdrift.model.ids import is_within
from azdrift.readers.builtin import OWNERS
from azdrift.readers.choice import Readers
from azdrift.readers.reader import Sides
from azdrift.readers.registry import claims_of
from azdrift.readers.sources import Reading
from azdrift.states.cache import StateCache
from azdrift.states.outlines import as_outlined, outline_of

_CLAIMABLE = tuple(f"{owned.lower()}." for owner in OWNERS for owned in owner.owns)


@dataclass(frozen=True)
class Comparisons:
    """Makes the comparisons for one check of one root.

    Earlier versions of a state are compared with the bodies that the check has already read.
    """

    reading: Reading
    readers: Readers
    cache: StateCache
    rules: Rules
    fingerprints: Fingerprints
    claims: Sequence[Claim]

    def current(self, declared: Declared, claim: Claim, result: CheckResult) -> Comparison:
        """Returns the comparison with the present state, along with those with any plans of the resource."""
        verdict, sides = result.verdicts[declared.finding_id], result.sides.get(declared.finding_id)
        if sides is None:
            changes = of_whole_resource(declared, verdict.drift, self.rules, self.fingerprints)
            return Uncompared(Fate.UNREAD if verdict.gaps else Fate.UNKNOWN, changes=changes)
        plans = [
            self._compared(other, result.unfolded.get(key, result.verdicts[key]), claim)
            for key, other in result.sides.items()
            if other.declared.planned
            and (other.declared.type, other.declared.id.lower()) == (declared.type, declared.id.lower())
        ]
        return replace(self._compared(sides, verdict, claim), plans=plans)

    def earlier(
        self, declared: Declared, claim: Claim, outlined: IndexedClaim | None, *, with_nameless: bool
    ) -> list[Comparison]:
        """Compares Azure with each earlier version of the resource, and returns those that differ."""
        found: list[Comparison] = []
        versions: list[Declared | None] = [*self.cache.earlier.of(declared.state, declared.address)]
        if outlined and (outline := outlined.earlier_outline):
            own, fingerprints = outlined.claim, self.fingerprints
            if outline not in (outline_of(version, own, fingerprints) for version in versions if version):
                versions.append(
                    as_outlined(declared, own, outline, fingerprints, with_nameless=with_nameless)
                )
        for version in filter(None, versions):
            if version.id.lower() != declared.id.lower():
                continue
            # Either version can be the one that knows a value to be secret.
            then = replace(
                declared,
                attributes=version.attributes,
                schema_version=version.schema_version,
                marks=(*declared.marks, *version.marks),
                known_secrets=declared.known_secrets | version.known_secrets,
            )
            verdict, sides = self._check(then, claim)
            if sides and verdict.drift and verdict.drift.kind is Kind.CHANGED:
                found.append(self._compared(sides, verdict, claim))
        return found

    def deletion(self, last: Declared, claim: Claim) -> list[Comparison] | None:
        """Returns the deletion of a resource that its state dropped, or None if Azure cannot be read."""
        if not any(own.target == claim.target for own in claims_of(last)):
            return []
        verdict, sides = self._check(last, claim)
        if verdict.unchecked:
            return None
        is_deleted = verdict.drift is not None and verdict.drift.kind is Kind.DELETED
        return [self._compared(sides, verdict, claim)] if sides and is_deleted else []

    def dropped(self, indexed: IndexedState, claim: Claim, subject: Subject) -> Comparison | None:
        """Says what became of an address that left its state, or None while this process lacks that state."""
        state = self.cache.indexed(indexed).state
        if state is None or state.digest != indexed.digest:
            return None
        if state.is_plan or subject.address in state.resources:
            # A refresh does not put another resource at the address.
            return Uncompared(Fate.STATE_MOVED, Code.AGREES)
        # `terraform destroy` empties a state and leaves the code, and a folder that has none of the
        # state's resources is not its code.
        has_code = any(it.configured and not it.configured.unknown for it in state.resources.values())
        configuration = self.cache.configuration_of(indexed) if has_code else None
        return Uncompared(
            Fate.STATE_MOVED,
            says_of_dropped(configuration.declares(claim.address) if configuration else None),
        )

    def _check(self, declared: Declared, claim: Claim) -> tuple[Verdict, Sides | None]:
        # One 404 is enough here: a resource that a refresh dropped was not found by Terraform either.
        root = Root(claim.root, [declared], self.claims)
        result = check_root(self.reading, self.readers, self.rules, root, {declared.finding_id})
        return result.verdicts[declared.finding_id], result.sides.get(declared.finding_id)

    def _compared(self, sides: Sides, verdict: Verdict, claim: Claim) -> Compared:
        return Compared(
            declared=sides.declared,
            live=sides.observation.values,
            schema=sides.schema,
            verdict=verdict,
            claims=Claims(self.claims, state=claim.state, address=claim.address, target=claim.target),
            rules=self.rules,
            fingerprints=self.fingerprints,
            claimable=_CLAIMABLE,
            shares_object=any(_shares_object(claim, other) for other in self.claims),
        )


def _shares_object(claim: Claim, other: Claim) -> bool:
    """Tells whether another address owns a part of the claim's object, or something above it."""
    return (
        not other.removed
        and (other.state, other.address) != (claim.state, claim.address)
        and (is_within(other.target, claim.target) or is_within(claim.target, other.target))
    )
