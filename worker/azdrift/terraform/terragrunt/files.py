"""Reads a unit's own files, for what `terragrunt render` does not tell: where each value comes from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from functools import cached_property

from azdrift.compare.secrets import is_secret_name
from azdrift.model.documents import DocumentError
from azdrift.terraform.configuration.expressions import Body, Expression, Form, Span
from azdrift.terraform.configuration.native_syntax import parse
from azdrift.terraform.evaluation.evaluation import INSTANCE_BUDGET
from azdrift.terraform.evaluation.interpreter import Exhausted, Interpreter, WorkLimit
from azdrift.terraform.evaluation.values import CodePlace, Value, mapping, unknown


class Doubt(Flag):
    """The reasons not to rely on, or not to show, a value that Terragrunt rendered."""

    NONE = 0
    # Terragrunt's answer is not what an apply gets, as with the mock outputs of a dependency.
    UNKNOWN = auto()
    # A pipeline may well get another value.
    ASSUMED = auto()
    SECRET = auto()


_NAMES = {"dependency": Doubt.UNKNOWN, "feature": Doubt.ASSUMED}
_FUNCTIONS = {
    "get_env": Doubt.ASSUMED,
    "run_cmd": Doubt.ASSUMED | Doubt.SECRET,
    "sops_decrypt_file": Doubt.SECRET,
    **dict.fromkeys(("get_terraform_command", "get_terraform_cli_args", "get_working_dir"), Doubt.UNKNOWN),
    **dict.fromkeys(("timestamp", "uuid", "bcrypt"), Doubt.UNKNOWN),
}


@dataclass(repr=False)
class ConfigFile:
    """One `.hcl` file. It is also the scope in which its own expressions are evaluated."""

    # Relative to the unit's folder.
    name: str
    content: bytes
    budget: WorkLimit = field(default_factory=lambda: WorkLimit(INSTANCE_BUDGET))
    _values: dict[str, Value] = field(default_factory=dict)

    @cached_property
    def pieces(self) -> list[Body] | None:
        """The parsed file, or None if we cannot parse it, as when it is in the JSON syntax."""
        try:
            return list(parse(self.content, self.name))
        except DocumentError:
            return None

    def blocks(self, *header: str) -> list[Body]:
        return [block for piece in self.pieces or () for block in piece.blocks if block.header == header]

    def argument(self, name: str) -> Expression | None:
        return next((it.arguments[name] for it in self.pieces or () if name in it.arguments), None)

    @cached_property
    def locals(self) -> dict[str, Expression]:
        return {name: value for block in self.blocks("locals") for name, value in block.arguments.items()}

    @cached_property
    def inputs(self) -> Value:
        """The unit's inputs, as far as this file alone decides them."""
        if (expression := self.argument("inputs")) is None:
            return unknown() if self.pieces is None else mapping({})
        try:
            return Interpreter(self).settled(expression, {})
        except Exhausted:
            return unknown()

    def source(self, span: Span) -> CodePlace:
        return CodePlace(*span)

    def text_file(self, path: Expression) -> None:
        """Gives no text, since only Terragrunt itself reads a unit's other files."""

    def resolve(self, name: str, steps: Sequence[Expression]) -> tuple[Value, int]:
        local = steps[0].detail
        if name != "local" or local not in self.locals:
            return unknown(), len(steps)
        if local not in self._values:
            # A local that refers to itself finds this placeholder, which ends the cycle.
            self._values[local] = unknown()
            self._values[local] = Interpreter(self).settled(self.locals[local], {})
        return self._values[local], 1

    def reached(self, expressions: Iterable[Expression]) -> Iterator[Expression]:
        """Yields the expressions, their parts, and those of the locals that they use."""
        pending, unseen = list(expressions), dict(self.locals)
        while pending:
            yield (expression := pending.pop())
            parts = expression.parts
            if expression.form is Form.TRAVERSAL and _is_name(parts[0], "local") and parts[1].detail:
                pending += filter(None, (unseen.pop(parts[1].detail, None), *parts[2:]))
            elif _is_name(expression, "local"):
                pending += [unseen.pop(name) for name in list(unseen)]
            else:
                pending += parts


@dataclass(frozen=True, repr=False)
class UnitFiles:
    own: ConfigFile
    includes: Sequence[ConfigFile]
    # The other files that `read_terragrunt_config` may have read.
    others: Sequence[ConfigFile]

    @property
    def merged(self) -> list[ConfigFile]:
        return [self.own, *self.includes]

    def with_own(self, content: bytes) -> "UnitFiles":
        return replace(self, own=ConfigFile(self.own.name, content))

    def doubt_of_input(self, name: str) -> Doubt:
        doubt = Doubt.NONE
        for file in self.merged:
            doubt |= self._doubt(file, _setting(file.argument("inputs"), name))
        return doubt

    def doubt_of_block(self, *header: str) -> Doubt:
        """Returns the doubts about a setting such as `remote_state`, which is a block or an argument."""
        doubt = Doubt.NONE
        for file in self.merged:
            written = [value for block in file.blocks(*header) for value in block.arguments.values()]
            whole = file.argument(header[0])
            doubt |= self._doubt(file, filter(None, (*written, whole))) if file.pieces else Doubt.NONE
        return doubt

    def _doubt(self, file: ConfigFile, expressions: Iterable[Expression]) -> Doubt:
        """Returns the doubts about these expressions.

        If they read another file, they get the doubts of all other files' locals, and perhaps inputs.
        """
        reached = list(file.reached(expressions))
        doubt = _doubt_in(file, reached)
        if any(_is_name(it, "include") or _called(it) == "read_terragrunt_config" for it in reached):
            for other in (it for it in (*self.includes, *self.others) if it is not file):
                shared = [*other.locals.values()]
                if any(it.detail == "inputs" for it in (*reached, *other.reached(shared))):
                    shared += filter(None, [other.argument("inputs")])
                doubt |= _doubt_in(other, other.reached(shared))
        return doubt


def _doubt_in(file: ConfigFile, reached: Iterable[Expression]) -> Doubt:
    doubt = Doubt.NONE
    if file.pieces is None:
        for word, found in (*_NAMES.items(), *_FUNCTIONS.items()):
            doubt |= found | Doubt.SECRET if word.encode() in file.content else Doubt.NONE
    for expression in reached:
        if expression.form in (Form.NAME, Form.ATTRIBUTE):
            doubt |= _NAMES.get(expression.detail, Doubt.NONE)
        elif expression.form is Form.UNSUPPORTED:
            doubt |= Doubt.UNKNOWN
        elif called := _called(expression):
            doubt |= _FUNCTIONS.get(called, Doubt.NONE)
            if called == "get_env" and any(is_secret_name(str(it.detail)) for it in expression.parts[:1]):
                doubt |= Doubt.SECRET
    return doubt


def _setting(inputs: Expression | None, name: str) -> Iterator[Expression]:
    """Yields the parts of an `inputs` expression that can have a say in one input."""
    if inputs and inputs.form is Form.OBJECT:
        for key, value in inputs.pairs:
            if key.form is not Form.LITERAL or key.detail == name:
                yield from (key, value)
    elif inputs and inputs.detail == ("merge", False):
        for part in inputs.parts:
            yield from _setting(part, name)
    elif inputs:
        yield inputs


def _is_name(expression: Expression, name: str) -> bool:
    return expression.form is Form.NAME and expression.detail == name


def _called(expression: Expression) -> str | None:
    return expression.detail[0] if expression.form is Form.CALL else None
