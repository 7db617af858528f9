"""Checks one root: reads it, and compares every resource that claims a part of it."""

import functools
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from azdrift.check.code import with_code
from azdrift.check.planned import check_create
from azdrift.check.plans import folded
from azdrift.check.sibling_lists import SiblingLists
from azdrift.compare.rules import Rules
from azdrift.compare.schema import Difference
from azdrift.compare.secrets import Redactor
from azdrift.compare.verdict import compare
from azdrift.lifecycle.code_values import source_outside
from azdrift.logs import log
from azdrift.model.claims import Claim, Claims, RootClaims
from azdrift.model.declared import Declared
from azdrift.model.documents import JsonObject
from azdrift.model.errors import ReadFailed
from azdrift.model.findings import Kind, Subject, Verdict
from azdrift.readers.children import with_children
from azdrift.readers.choice import Readers
from azdrift.readers.evidence import gather
from azdrift.readers.listed import ListedBody
from azdrift.readers.reader import NotCompared, Sides
from azdrift.readers.registry import TYPES, target_of
from azdrift.readers.sources import Embedded, Reading

# How long a first 404 waits for the read that confirms it.
CONFIRM_SECONDS = 1.0
UNCONFIRMED = "one read did not find it; a second will tell"


@dataclass(frozen=True)
class Root:
    """A top-level resource with its children, as the states declare them."""

    # The resource's ID, in lower case.
    key: str
    resources: Sequence[Declared]
    claims: Sequence[Claim]

    def holds(self, declared: Declared) -> bool:
        """Tells whether one of the resources is read from the root's own body, as a subnet is."""
        if declared.type in TYPES and isinstance(TYPES[declared.type].source, Embedded):
            return True
        target = target_of(declared)
        return target is not None and target.key == self.key


@dataclass
class CheckResult:
    """What one check of a root found."""

    # Both are by finding ID. `sides` has the resources that were compared, and is not redacted.
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    sides: dict[str, Sides] = field(default_factory=dict, repr=False)
    # The verdicts of a plan and its state, from before they were made one finding.
    unfolded: dict[str, Verdict] = field(default_factory=dict)
    # The finding IDs of the resources that Azure does not have.
    missing: set[str] = field(default_factory=set)
    # Set when one of them is missing for the first time. Check again after CONFIRM_SECONDS.
    needs_confirming: bool = False
    # Set when a read failed in a way that may pass: the seconds that Azure asked us to wait, or 0.
    retry_after: float | None = None

    @property
    def is_clean(self) -> bool:
        return not any(verdict.drift or verdict.unchecked for verdict in self.verdicts.values())


def check_root(
    reading: Reading,
    readers: Readers,
    rules: Rules,
    root: Root,
    missing_before: Container[str] = (),
    may_read: Callable[[Declared], bool] = lambda _: True,
    may_list: Callable[[Declared], bool] = lambda _: False,
    listed_body: ListedBody | None = None,
) -> CheckResult:
    """Reads the root and gives each of its resources a verdict.

    Azure can answer 404 for a resource that exists. A resource is therefore deleted only if its finding ID
    is in `missing_before`, from an earlier check's `missing`, and is unchecked until then.

    The check ends early, with no verdict on the rest, at the first resource that `may_read` refuses.
    The children that `may_list` accepts can be shown to be clean by a list of their siblings.
    With `listed_body`, the root's own body is read only if something is not clean without it.
    """
    if listed_body:
        result = check_root(listed_body.reading(reading), readers, rules, root, (), may_read, may_list)
        if result.is_clean:
            return result
    result = CheckResult()
    claims = RootClaims.of(root.claims)
    lists = SiblingLists(reading, readers, filter(may_list, root.resources))
    for declared in takewhile(may_read, root.resources):
        sides = None
        try:
            listed = lists.reading_for(declared)
            verdict, sides = _clean_in(listed, readers, declared, claims, rules) or _check_resource(
                reading, readers, declared, claims, rules
            )
            if sides:
                result.sides[declared.finding_id] = sides
        except NotCompared as reason:
            verdict = Verdict(partial=str(reason), unread=("id", *declared.attributes))
        except ReadFailed as failure:
            verdict = Verdict(unchecked=str(failure))
            if failure.transient:
                result.retry_after = max(result.retry_after or 0.0, failure.retry_after)
        except (TypeError, ValueError, LookupError, AttributeError, RecursionError) as error:
            # One odd body or attribute must not cost the root's other addresses their verdicts.
            log.exception("reader failed", address=declared.address)
            verdict = Verdict(
                unchecked=f"its values have a form that the reader cannot handle ({type(error).__name__})"
            )
        if verdict.drift and verdict.drift.kind is Kind.DELETED:
            result.missing.add(declared.finding_id)
            if declared.finding_id not in missing_before:
                verdict = Verdict(unchecked=UNCONFIRMED)
                result.needs_confirming = True
        result.verdicts[declared.finding_id] = readers.fail_closed(declared, verdict, sides)
    changed = folded(root.resources, result.verdicts)
    result.unfolded = {key: result.verdicts[key] for key in changed}
    result.verdicts |= changed
    return result


def subject_of(
    declared: Declared, state_name: str, owner: str | None = None, labels: dict[str, str] | None = None
) -> Subject:
    """Describes a resource for a finding. Its tags are left out, since they are slow to redact."""
    return Subject(
        declared.finding_id,
        declared.state,
        state_name,
        declared.address,
        declared.type,
        declared.id,
        owner,
        labels or {},
    )


def _clean_in(
    listed: Reading | None, readers: Readers, declared: Declared, claims: Sequence[Claim], rules: Rules
) -> tuple[Verdict, Sides | None] | None:
    """Checks a resource from a list of its siblings. Returns None unless that shows it to be clean."""
    if listed is None:
        return None
    try:
        verdict, sides = _check_resource(listed, readers, declared, claims, rules)
    except (ReadFailed, NotCompared):
        return None
    return None if verdict.drift else (verdict, sides)


def _check_resource(
    reading: Reading, readers: Readers, declared: Declared, claims: Sequence[Claim], rules: Rules
) -> tuple[Verdict, Sides | None]:
    reader = readers.choose(declared)
    if isinstance(reader, str):
        return Verdict(partial=reader), None
    if declared.pending == "create":
        return check_create(reading, readers, reader, declared, claims, rules), None
    sides = reader.read(reading, declared, claims)
    if declared.pending and sides.observation.values is None:
        # Its plan replaces it, so it does not matter that it is gone.
        return Verdict(), None
    target = target_of(declared)
    others = Claims(
        claims, state=declared.state, address=declared.address, target=target.key if target else ""
    )
    sides = with_children(sides, declared, reading, others)

    cases = []

    def adviser(kind: Kind, differences: Sequence[Difference], redactor: Redactor) -> JsonObject | None:
        from azdrift.advice.case import Case
        from azdrift.advice.resources import advise

        try:
            cases.append(
                Case(
                    declared,
                    sides.schema,
                    others,
                    redactor,
                    rules.severities,
                    zero_is_unset=reader is readers.provider,
                    source_outside=functools.partial(source_outside, sides.schema, sides.declared),
                )
            )
            return advise(cases[0], kind, differences)
        except Exception:
            # A finding without advice is better than no finding.
            log.exception("advice failed", address=declared.address)
            return None

    evidence = functools.partial(gather, reading, target)
    verdict = compare(sides.declared, sides.observation, sides.schema, others, rules, adviser, evidence)
    if verdict.drift and cases:
        verdict = replace(verdict, drift=replace(verdict.drift, case=cases[0]))
    verdict = with_code(verdict, sides, others, rules)
    partial = "; ".join(filter(None, (sides.partial, verdict.partial))) or None
    return replace(verdict, partial=partial, unread=(*verdict.unread, *sides.unread)), sides
