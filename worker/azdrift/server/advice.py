"""Builds a finding's advice when the changes that it reports are not simply all that differs now."""

from collections.abc import Sequence

from azdrift.advice.case import Case
from azdrift.advice.resources import advise
from azdrift.compare.schema import Difference
from azdrift.compare.secrets import Redactor
from azdrift.lifecycle.change import TrackedChange
from azdrift.lifecycle.comparison import Compared, Comparison
from azdrift.logs import log
from azdrift.model.documents import JsonObject
from azdrift.model.findings import Kind


def advice_for(
    kind: Kind, shown: Sequence[TrackedChange], comparisons: Sequence[Comparison], *, is_advised: bool
) -> JsonObject | None:
    """Returns the advice for the `shown` changes, or None to keep the advice that the finding has.

    The present comparison comes first, and then those with the state's earlier versions. An absorbed change
    shows only against an earlier version, and those are soon forgotten. So a finding that `is_advised` for
    these very changes keeps its advice once none of them shows any more.
    """
    compared = [it for it in comparisons if isinstance(it, Compared)]
    missing = {change.fingerprint: change for change in shown if change.path}
    case: Case | None = None
    differences: list[Difference] = []
    for one in compared:
        paths = {seen.path for key, seen in one.changes.items() if missing.pop(key, None)}
        if (drift := one.verdict.drift) and paths:
            case = case or drift.case
            differences += [change.difference for change in drift.changes if change.path in paths]
    if not compared or (is_advised and not differences):
        return None
    absorbed = {change.path: change.severity for change in missing.values()}
    try:
        return advise(case or _case_of(compared[0]), kind, differences, absorbed)
    except Exception:
        # The finding matters more than the way out of it.
        log.exception("advice failed", address=compared[0].declared.address)
        return None


def _case_of(compared: Compared) -> Case:
    declared, schema, rules = compared.declared, compared.schema, compared.rules
    redactor = Redactor(declared, schema, rules)
    return Case(declared, schema, compared.claims, redactor, rules.severities)
