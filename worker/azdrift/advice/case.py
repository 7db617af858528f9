"""Holds the facts about one drifted resource that advice is made from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from azdrift.advice.commands import Address
from azdrift.compare.schema import Attribute, Block, Difference
from azdrift.compare.secrets import Redactor
from azdrift.compare.severity import SeverityRule, rate
from azdrift.compare.values import members
from azdrift.model.claims import Claims
from azdrift.model.declared import Declared
from azdrift.model.documents import Json, JsonObject, is_empty
from azdrift.model.findings import Kind, Severity
from azdrift.model.invocation import DEFAULT_WORKSPACE
from azdrift.model.paths import Path


@dataclass(frozen=True)
class Case:
    # This is the resource as the state has it, before a reader added anything.
    declared: Declared
    schema: Block
    claims: Claims
    redactor: Redactor
    severities: Sequence[SeverityRule]
    # The provider records zero for a number that is not set.
    zero_is_unset: bool = False
    # Returns the `FILE:LINE` that sets a value from outside the resource's block, as a var file does.
    source_outside: Callable[[Path], str | None] = lambda _path: None

    @cached_property
    def address(self) -> Address:
        return Address.parse(self.declared.address)

    @property
    def sharers(self) -> str | None:
        """Says who else uses the resource's block, or is None if an edit there reaches only this resource."""
        invocation = self.declared.invocation
        if self.address.is_repeated:
            return "every instance of its count or for_each"
        if self.address.module:
            return f"every caller of {self.address.module}"
        if invocation.var_files or invocation.workspace not in (None, DEFAULT_WORKSPACE):
            return "every environment of its folder"
        return None

    def severity(self, differences: Iterable[Difference], kind: Kind = Kind.CHANGED) -> Severity:
        """Returns the highest severity among these differences."""
        whole = [] if kind is Kind.CHANGED else [rate(self.severities, self.declared, kind)]
        decided = [*whole, *(rate(self.severities, self.declared, found) for found in differences)]
        return max((rule.severity for rule in decided), key=lambda severity: severity.rank)

    def sets(self, name: str) -> bool | None:
        """Returns whether the code sets a top-level argument or block, or None if the code is unknown."""
        configured = self.declared.configured
        return None if configured is None or configured.unknown else name in configured.arguments

    def member(self, at: Difference, block: Block, live: JsonObject) -> JsonObject:
        """Returns one live member of a repeated block, redacted, with all that code must spell out."""
        shown = self.redactor.change(replace(at, node=block, declared=None, live=live)).live
        return self._spelled_out(block, live, shown)

    def _spelled_out(self, block: Block, live: JsonObject, shown: JsonObject) -> JsonObject:
        values: JsonObject = {}
        for name, node in block.attributes.items():
            if name in shown and isinstance(node, Block):
                pairs = zip(members(live[name]), shown[name], strict=True)
                values[name] = [self._spelled_out(node, *pair) for pair in pairs]
            elif name in shown:
                values[name] = shown[name]
            elif isinstance(node, Attribute) and name in live and node.superseded_by not in live:
                values[name] = None if node.secret else self._left_out(node, live[name])
        return {name: value for name, value in values.items() if value is not None}

    def _left_out(self, node: Attribute, value: Json) -> Json:
        """Restores a false, zero or default value that a change omits, since Terraform may require it."""
        if node.default is not None and (is_empty(value) or value == node.default):
            return node.default
        return value if value is False or (value == 0 and not self.zero_is_unset) else None
