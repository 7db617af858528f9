"""Evaluates one instance of a module: its variables, locals, outputs, resources and calls, each once."""

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from azdrift.compare.secrets import is_secret_name, may_be_secret
from azdrift.terraform.configuration.declarations import META_ARGUMENTS
from azdrift.terraform.configuration.expressions import Body, Expression, Form, Span
from azdrift.terraform.configuration.lookup import Module
from azdrift.terraform.configuration.moves import Calls
from azdrift.terraform.configuration.native_syntax import expression_in
from azdrift.terraform.evaluation.blocks import InstanceKey, instance_names, repetition
from azdrift.terraform.evaluation.constraints import constrained
from azdrift.terraform.evaluation.conversion import convert, identity
from azdrift.terraform.evaluation.inputs import Inputs, VarFiles
from azdrift.terraform.evaluation.interpreter import Bindings, Interpreter, WorkLimit
from azdrift.terraform.evaluation.text_files import file_name
from azdrift.terraform.evaluation.values import (
    ASSUMED,
    OUTSIDE,
    SENSITIVE,
    STRING,
    CodePlace,
    Invalid,
    Type,
    Unsure,
    Value,
    mapping,
    partly_known,
    scalar,
    sequence,
    unknown,
)

_NOWHERE = Span(OUTSIDE.file, OUTSIDE.line, 0, 0)

# Only these attributes of another resource are known. A provider may change any other.
_KEPT_AS_WRITTEN = {
    "name": STRING,
    "resource_group_name": STRING,
    "location": STRING,
    "tags": Type("map", (STRING,)),
    "address_prefixes": Type("list", (STRING,)),
}


@dataclass(frozen=True, slots=True)
class Run:
    """What all the modules of one evaluation share."""

    modules: Mapping[Calls, Module]
    inputs: Inputs
    var_files: VarFiles
    budget: WorkLimit
    # The real names of the files that Terragrunt adds to the root module. A generated one has none.
    origins: Mapping[str, str]
    # What `file` and `templatefile` can read, by the path from the root folder.
    texts: Mapping[str, str]


class ModuleInstance:
    def __init__(self, run: Run, calls: Calls = (), caller: "tuple[ModuleInstance, Bindings] | None" = None):
        self._run, self._calls, self._caller = run, calls, caller
        self.budget = run.budget
        self.module = run.modules.get(calls) or Module({}, (), None)
        self._values: dict[object, Value] = {}
        self._children: dict[tuple[str, InstanceKey], ModuleInstance] = {}

    def source(self, span: Span) -> CodePlace:
        if span == _NOWHERE:
            return OUTSIDE
        if not self._calls and (origin := self._run.origins.get(span.file)) is not None:
            return CodePlace(origin, span.line, span.start, span.end) if origin else OUTSIDE
        folder = self.module.folder
        file = span.file if folder == "." else posixpath.join(folder, span.file)
        return CodePlace(file, span.line, span.start, span.end, self.module.downloaded)

    def text_file(self, path: Expression) -> str | None:
        return self._run.texts.get(file_name(path, self.module.folder) or "")

    def evaluate(self, expression: Expression, names: Bindings | None = None) -> Value:
        return Interpreter(self).settled(expression, names or {})

    def block(self, *header: str) -> Body | None:
        return self.module.definitions.get(header)

    def repetition(self, block: Body) -> Value:
        """Returns the collection that gives a resource or a call its instances, or null if it has one."""
        return self._once(("instances", block.header), lambda: repetition(block, self.evaluate))

    def child(self, block: Body, key: InstanceKey, names: Bindings) -> "ModuleInstance":
        name = block.header[1]
        if (name, key) not in self._children:
            self.budget.spend(100)
            self._children[name, key] = ModuleInstance(self._run, (*self._calls, name), (self, names))
        return self._children[name, key]

    def resolve(self, name: str, steps: Sequence[Expression]) -> tuple[Value, int]:
        first = _name_in(steps[0])
        if first is None or name in ("data", "ephemeral", "path", "self", "each", "count"):
            return unknown(), len(steps)
        if name == "var":
            return self._once((name, first), lambda: self._variable(first)), 1
        if name == "local":
            return self._once((name, first), lambda: self._defined("locals", first)), 1
        if name in ("terraform", "tofu"):
            workspace = self._run.inputs.workspace
            is_told = first == "workspace" and workspace is not None
            return replace(scalar(workspace) if is_told else unknown(), source=OUTSIDE), 1
        block = self.block(name, first) if name == "module" else self.block("resource", name, first)
        if block is None:
            return unknown(), 1
        # Only the attribute that is asked for is evaluated, since two modules may feed each other.
        rest = steps[2:] if steps[1:] and steps[1].form is Form.INDEX and _repeats(block) else steps[1:]
        rest = rest[0].parts if rest and rest[0].form is Form.SPLAT else rest
        wanted = rest[0].detail if rest and rest[0].form is Form.ATTRIBUTE else None
        if wanted and "for_each" in block.arguments and steps[1].form is not Form.INDEX:
            wanted = None
        return self._once((block.header, wanted), lambda: self._instances(block, wanted)), 1

    def _once(self, key: object, compute: Callable[[], Value]) -> Value:
        if key not in self._values:
            # A value that refers to itself finds this placeholder, which ends the cycle.
            self._values[key] = unknown()
            # Following a reference takes as much of Python's stack as two more levels of an expression.
            self.budget.depth += 2
            try:
                self._values[key] = compute()
            except (Invalid, Unsure):
                return unknown()
            finally:
                self.budget.depth -= 2
        return self._values[key]

    def _defined(self, kind: str, name: str) -> Value:
        block = self.block(kind, name)
        if block is None or "value" not in block.arguments:
            return unknown()
        return self._marked(self.evaluate(block.arguments["value"]), block)

    def _marked(self, value: Value, block: Body) -> Value:
        is_secret = block.is_sensitive or _is_named_secret(block.header[1], value)
        return value.within(SENSITIVE) if is_secret else value

    def _instances(self, block: Body, wanted: str | None) -> Value:
        """Returns what a reference to a resource or a module gives."""
        listed = self.repetition(block)
        if not listed.is_known:
            return unknown(listed)
        read = self._outputs if block.header[0] == "module" else self._attributes
        found = {key: read(block, key, names, wanted) for key, names in instance_names(listed).items()}
        self.budget.spend(10 * len(found))
        if listed.data is None:
            return found[None]
        whole = sequence(found.values()) if "count" in block.arguments else mapping(found)  # type: ignore[arg-type]
        return whole.within(replace(listed, literals=frozenset()))

    def _outputs(self, block: Body, key: InstanceKey, names: Bindings, wanted: str | None) -> Value:
        child = self.child(block, key, names)
        outputs = [header[1] for header in child.module.definitions if header[0] == "output"]
        values = {name: child._output(name) for name in outputs if wanted in (None, name)}
        return partly_known(values) if wanted or child.module.unknown or not outputs else mapping(values)

    def _output(self, name: str) -> Value:
        return self._once(("output", name), lambda: self._defined("output", name))

    def _attributes(self, block: Body, _key: InstanceKey, names: Bindings, wanted: str | None) -> Value:
        """Returns a resource's attributes. An unknown one keeps its literals, so an edit shows in it."""
        ignored = self.module.resources[".".join(block.header[1:])].ignore_changes
        attributes = {}
        for name, expression in block.arguments.items():
            if wanted in (None, name) and name not in META_ARGUMENTS:
                value = self.evaluate(expression, names)
                is_ignored = any(path[:1] in ((), (name,)) for path in ignored)
                attributes[name] = (
                    unknown(value) if is_ignored else _as_recorded(block.header[1], name, value)
                )
        return partly_known(attributes)

    def _variable(self, name: str) -> Value:
        if (block := self.block("variable", name)) is None:
            return unknown()
        value = self._argument(name) if self._caller else self._input(name, block)
        default, nullable = block.arguments.get("default"), block.arguments.get("nullable")
        if value is None:
            value = self.evaluate(default) if default else replace(unknown(), source=OUTSIDE)
            value = value if self._caller else value.within(ASSUMED)
        elif value.data is None and nullable and nullable.detail is not True:
            value = (self.evaluate(default) if default else unknown()).within(value)
        planned = None if self._caller else self._run.inputs.planned.get(name)
        value = self._typed(value, block)
        if planned:
            planned = self._typed(planned, block)
            value = replace(value, assumed=False) if identity(planned) == identity(value) else planned
        return self._marked(value, block)

    def _typed(self, value: Value, block: Body) -> Value:
        self.budget.spend(3 * value.size)
        try:
            constraint = block.arguments.get("type")
            return constrained(value, constraint, self.evaluate) if constraint else value
        except (Invalid, Unsure):
            return replace(unknown(value), source=value.source)

    def _argument(self, name: str) -> Value | None:
        assert self._caller
        parent, names = self._caller
        call = parent.block("module", self._calls[-1])
        given = call.arguments.get(name) if call else None
        return parent.evaluate(given, names) if given else None

    def _input(self, name: str, block: Body) -> Value | None:
        inputs, files = self._run.inputs, self._run.var_files
        if name in files.settings:
            value = self.evaluate(files.settings[name])
        elif files.has_gap:
            return replace(unknown(), source=OUTSIDE)
        elif (text := inputs.environment.get(name)) is not None:
            constraint = block.arguments.get("type")
            is_text = constraint is None or constraint.detail in ("string", "number", "bool")
            literal = Expression(Form.LITERAL, _NOWHERE, text)
            value = self.evaluate(literal if is_text else expression_in(text, _NOWHERE))
        elif name in inputs.values:
            value = inputs.values[name]
            if "type" not in block.arguments and not isinstance(value.data, str):
                # Terragrunt passes an input as text, which Terraform parses only for a variable with a type.
                is_scalar = value.is_known and not isinstance(value.data, dict | tuple)
                value = convert(value, STRING) if is_scalar else replace(unknown(value), source=value.source)
        else:
            return None
        return value.within(ASSUMED) if name in files.contested else value


def _is_named_secret(name: str, value: Value) -> bool:
    """Tells by its name whether a value is a secret, since people often forget to mark a password."""
    # A short `subnet_key` only picks from a map.
    text = value.data if isinstance(value.data, str) else ""
    return may_be_secret(text) and is_secret_name(name) and not (name.endswith("_key") and len(text) < 16)


def _repeats(block: Body) -> bool:
    return "count" in block.arguments or "for_each" in block.arguments


def _name_in(step: Expression) -> str | None:
    if step.form is Form.INDEX:
        return step.parts[0].text
    return step.detail if step.form is Form.ATTRIBUTE else None


def _as_recorded(resource_type: str, name: str, written: Value) -> Value:
    """Returns what the provider records for an argument, or an unknown value with the argument's marks."""
    is_azure = resource_type.startswith(("azurerm_", "azapi_"))
    if not is_azure or name not in _KEPT_AS_WRITTEN or any(part.data is None for part in written.walk()):
        return unknown(written)
    if name == "location" and not re.fullmatch("[a-z0-9]+", str(written.data)):
        # Only this type is known to record `West Europe` as `westeurope`.
        if resource_type == "azurerm_resource_group" and isinstance(written.data, str):
            return written.holding(scalar(written.data.lower().replace(" ", "")))
        return unknown(written)
    with suppress(Invalid, Unsure):
        return convert(written, _KEPT_AS_WRITTEN[name]) if written.data else unknown(written)
    return unknown(written)
