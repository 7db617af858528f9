"""Collects advice while it is worked out, and keeps it within the size that is stored."""

from dataclasses import dataclass, field
from typing import NamedTuple

from azdrift.advice import hcl
from azdrift.advice.commands import applying, terraform
from azdrift.compare.secrets import is_whole
from azdrift.model.advice import UNKNOWN_VARIABLES
from azdrift.model.documents import Json, JsonObject
from azdrift.model.findings import Severity
from azdrift.model.invocation import Invocation

MAX_HCL = 8000
MAX_LINE = 4000
MAX_LINES = 10

_VARIABLES = "Give each variable its live value, which azdrift hid as a secret or cut short."
_TOO_LONG = "The HCL is too long to give here: take the live values from the changes."


class Command(NamedTuple):
    """Holds one command that reverts a finding, or a part of it."""

    # It is None if the step can only be done by hand.
    text: str | None
    purpose: str
    # This is the severity of the most severe change that the command undoes.
    severity: Severity
    # These are the paths of the changes that it undoes. There are none for the resource as a whole.
    undoes: tuple[str, ...] = ()


@dataclass
class Draft:
    invocation: Invocation = field(default_factory=Invocation)
    commands: list[Command] = field(default_factory=list)
    # If a command targets the resource, the target also includes these resource blocks.
    dependencies: tuple[str, ...] | None = None
    adopt_command: str | None = None
    warnings: list[str] = field(default_factory=list)
    revert_steps: list[str] = field(default_factory=list)
    blocks: list[hcl.Lines] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    adopt_steps: list[str] = field(default_factory=list)
    # These steps of adopting follow all others.
    last_steps: list[str] = field(default_factory=list)
    # The import blocks bring in these addresses.
    imported: list[str] = field(default_factory=list)
    # These variables stand for hidden values in the HCL.
    variables: list[str] = field(default_factory=list)
    _runs: list[JsonObject] = field(default_factory=list)

    def label(self, text: str) -> str:
        """Returns a resource name that no other import in this advice uses."""
        name = hcl.identifier(text)
        taken = any(address.endswith(f".{name}") for address in self.imported)
        return f"{name}_{len(self.imported) + 1}" if taken else name

    def then_run(self, purpose: str, command: str) -> None:
        """Adds a step of adopting that is a command."""
        self.last_steps.append(f"{purpose}: {command}")
        self._runs.append({"command": command, "purpose": purpose})

    def then_check(self) -> None:
        """Adds the last steps of adopting. A target would hide what else an edit reaches."""
        plan = terraform(self.invocation, "plan")
        if self.invocation.unknown_variables:
            self.then_run(
                "With your usual variables, apply only if a full plan changes nothing in Azure", plan
            )
        else:
            self.then_run("Check that a full plan changes nothing in Azure", plan)
            self.then_run("Record it in the state", applying(self.invocation))

    def expression(self, value: Json, name: str) -> hcl.Lines:
        """Writes a redacted value as HCL, with a variable for each part that is hidden or cut short."""
        return hcl.expression(self._with_variables(value, name))

    def to_json(self) -> JsonObject:
        variables = [
            hcl.block(f'variable "{name}"', [hcl.Argument("sensitive", ["true"])]) for name in self.variables
        ]
        code = hcl.document([*self.blocks, *variables]) if self.blocks else None
        first = [_VARIABLES] if code and variables else []
        if code and len(code) > MAX_HCL:
            code, first = None, [_TOO_LONG]
        ignore = f"ignore_changes = [{', '.join(dict.fromkeys(self.ignored))}]" if self.ignored else None
        return {
            "revert": self._revert(),
            "adopt": {
                "command": _fitting(self.adopt_command),
                "hcl": code,
                "ignore_changes": _fitting(ignore),
                "steps": [*_few([*self.adopt_steps, *first]), *_few(self.last_steps)],
                "commands": list(
                    {it["command"]: it for it in self._runs if _fitting(it["command"])}.values()
                ),
            },
            "dependencies": None if self.dependencies is None else list(self.dependencies),
        }

    def _revert(self) -> JsonObject:
        ordered = sorted(_merged(self.commands), key=lambda command: -command.severity.rank)
        whole = [command for command in ordered if _fitting(command.text)]
        # There is one apply, but there can be a removal for each of any number of children.
        kept = [
            it
            for at, it in enumerate(whole)
            if at < MAX_LINES or it.severity is Severity.CRITICAL or not str(it.text).startswith("az ")
        ]
        by_hand = [f"{command.purpose}, by hand." for command in ordered if not _fitting(command.text)]
        left_out = [f"{len(whole) - len(kept)} commands for lesser changes are left out."] * (whole != kept)
        warnings = self.warnings
        if self.dependencies is not None and (why := self.invocation.unknown_variables):
            warnings = [UNKNOWN_VARIABLES.format(why=why), *warnings]
        return {
            "command": kept[0].text if kept else None,
            "commands": [
                {"command": text, "purpose": purpose, "severity": severity.value, "undoes": list(undoes)}
                for text, purpose, severity, undoes in kept
            ],
            "warnings": _few(warnings),
            "steps": [
                *_few([*self.revert_steps, *by_hand]),
                *(f"{command.purpose}: {command.text}" for command in kept[1:]),
                *left_out,
            ],
        }

    def _with_variables(self, value: Json, name: str) -> Json:
        if isinstance(value, list):
            return [self._with_variables(item, name) for item in value]
        if isinstance(value, dict) and all(map(is_whole, value)):
            return {key: self._with_variables(item, f"{name}_{key}") for key, item in value.items()}
        if not isinstance(value, str | dict) or (isinstance(value, str) and is_whole(value)):
            return value
        variable = hcl.identifier(name)
        if variable in self.variables:
            variable += f"_{len(self.variables) + 1}"
        self.variables.append(variable)
        return hcl.RawExpression(f"var.{variable}")


def _merged(commands: list[Command]) -> list[Command]:
    """Joins the commands that are the same, as the apply for a failure and the one for a change are."""
    merged: dict[str, Command] = {}
    for command in commands:
        first = merged.get(command.text or command.purpose, command._replace(undoes=()))
        severity = max(first.severity, command.severity, key=lambda severity: severity.rank)
        merged[command.text or command.purpose] = first._replace(
            severity=severity, undoes=first.undoes + command.undoes
        )
    return list(merged.values())


def _fitting(line: str | None) -> str | None:
    """Returns the line, or None if it cannot be shown whole, since half a command is worse than none."""
    return line if line and len(line) <= MAX_LINE and line.isprintable() else None


def _few(lines: list[str]) -> list[str]:
    distinct = list(dict.fromkeys(lines))
    kept = [line for line in distinct if _fitting(line)][:MAX_LINES]
    rest = len(distinct) - len(kept)
    return [*kept, f"{rest} more are left out."] if rest else kept
