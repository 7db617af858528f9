"""Evaluates a root module with its inputs, one resource instance at a time and only when asked."""

import os
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from azdrift.model.documents import naming
from azdrift.terraform.configuration.disk import Disk
from azdrift.terraform.configuration.expressions import Body, Expression
from azdrift.terraform.configuration.folders import blocks_of_folder
from azdrift.terraform.configuration.references import MODULE, Traversal
from azdrift.terraform.configuration.tree import read_tree
from azdrift.terraform.evaluation.blocks import body_value, instance_names, names_of
from azdrift.terraform.evaluation.inputs import Inputs, VarFiles, read_var_files
from azdrift.terraform.evaluation.interpreter import Exhausted, WorkLimit
from azdrift.terraform.evaluation.modules import ModuleInstance, Run
from azdrift.terraform.evaluation.text_files import read_text_files
from azdrift.terraform.evaluation.values import Unsure, Value, sequence, unknown
from azdrift.terraform.formats import key_text

# Work is counted in units. An expression takes ten, and each member that is copied or searched takes one.
BUDGET = 4_000_000
# One instance may spend only this much of the budget, so that it cannot make all others unknown.
INSTANCE_BUDGET = 400_000
# In an address, this key stands for any instance of a block.
ANY_KEY = -1


@dataclass(frozen=True, slots=True)
class CodeInstance:
    # Its arguments and nested blocks. None if the code has no such instance, or cannot be found.
    value: Value | None
    # Whether the code has the instance. None if that is unknown or rests on an assumed variable.
    exists: bool | None


class Evaluation:
    """A root module with its inputs. It reads its files when it is made, which can raise InputError."""

    def __init__(
        self, root: str | os.PathLike[str], inputs: Inputs, replaced: Mapping[str, bytes] | None = None
    ) -> None:
        """`replaced` gives files to read in place of those on disk, named as in `CodePlace.file`."""
        self.root, self.inputs, replaced = Path(root), inputs, replaced or {}
        self.disk = Disk({self.root / file: content for file, content in replaced.items()})
        if inputs.unit_values:
            edits = {os.path.relpath(self.root / file, self.root): it for file, it in replaced.items()}
            self.inputs = inputs = replace(inputs, values=inputs.unit_values(edits))
        with naming(self.root):
            assembly = inputs.assembly
            self._folder, origins = (
                assembly.lay_out(self.root, inputs.var_files, self.disk) if assembly else (self.root, {})
            )
            self.configuration = read_tree(self.root, self.disk, assembly)
            self.var_files = var_files = read_var_files(self._folder, inputs.var_files, self.disk)
        self.warnings = (*self.configuration.warnings, *var_files.warnings)
        self._budget, self._left = WorkLimit(0), BUDGET
        modules = self.configuration.modules
        # Terragrunt runs in a copy of the source, where a unit's files can take the place of any other.
        texts = {} if assembly else read_text_files(self.root, modules.values(), self.disk)
        self._root = ModuleInstance(Run(modules, inputs, var_files, self._budget, origins, texts))
        self._instances: dict[Traversal, CodeInstance] = {}
        self._lock = threading.RLock()

    def instance(self, address: str) -> CodeInstance:
        """Evaluates the instance that a state has at this address, following `moved` blocks."""
        parts = self.configuration.located(address)
        return self.at(parts) if parts else CodeInstance(None, None)

    def at(self, parts: Traversal) -> CodeInstance:
        """Evaluates an instance by its address in the code. `ANY_KEY` gives what all of a block's share."""
        with self._lock:
            if parts not in self._instances:
                self._budget.left = granted = min(self._left, INSTANCE_BUDGET)
                try:
                    self._instances[parts] = self._evaluated(parts)
                except (Exhausted, Unsure):
                    self._instances[parts] = CodeInstance(unknown(), None)
                self._left -= granted - self._budget.left
            return self._instances[parts]

    def evaluate(self, expression: Expression) -> Value:
        """Evaluates any expression in the root module."""
        with self._lock:
            self._budget.left = INSTANCE_BUDGET
            try:
                return self._root.evaluate(expression)
            except Exhausted:
                return unknown()

    def root_blocks(self) -> list[Body]:
        """Reads the root module's files again, for the blocks that evaluation does not keep."""
        return list(blocks_of_folder(self._folder, self.disk.anew()))

    def addresses(self) -> list[str]:
        """Lists the instances that the code has. `[*]` stands for keys that are unknown."""
        found: list[str] = []
        with self._lock:
            self._budget.left = BUDGET
            try:
                found.extend(self._addresses(self._root, ""))
            except Exhausted:
                found.append("[*]")
        return found

    def other_blocks(self) -> dict[str, Value]:
        """Evaluates the arguments that no instance of `addresses` shows, so that none moves unnoticed.

        Those are in data sources, in calls of unreadable modules, and in blocks with unknown keys.
        """
        with self._lock:
            self._budget.left = BUDGET
            return dict(self._other_blocks(self._root, ""))

    def _other_blocks(self, module: ModuleInstance, prefix: str) -> Iterator[tuple[str, Value]]:
        for header, block in module.module.definitions.items():
            if block is None or header[0] not in (MODULE, "resource", "data"):
                continue
            address, listed = prefix + ".".join(header).removeprefix("resource."), module.repetition(block)
            if not listed.is_known:
                yield f"{address}[*]", sequence([listed, body_value(block, module, {})])
                continue
            for key, names in instance_names(listed).items() if header[0] != "resource" else ():
                child = module.child(block, key, names) if header[0] == MODULE else None
                if child:
                    yield from self._other_blocks(child, f"{address}{key_text(key)}.")
                if child is None or child.module.unknown:
                    yield address + key_text(key), body_value(block, module, names)

    def _evaluated(self, parts: Traversal) -> CodeInstance:
        module, is_certain = self._root, True
        for kind, name, key in parts:
            block = module.block(kind, name) if kind == MODULE else module.block("resource", kind, name)
            if block is None:
                is_absent = not module.module.unknown and module.module.lacks(kind, name)
                return CodeInstance(None, False if is_absent else None)
            listed = module.repetition(block)
            is_certain &= listed.is_known and not listed.assumed
            # Terraform moves an instance by itself when `count` is added or taken away.
            if key in (None, 0) and "for_each" not in block.arguments:
                key = 0 if "count" in block.arguments else None
            names = {} if key == ANY_KEY else names_of(listed, key)
            if names is None and listed.assumed:
                # The pipeline probably passes a variable that gives the block this instance.
                names = names_of(unknown(listed), key)
            if names is None:
                return CodeInstance(None, False if is_certain else None)
            if kind == MODULE:
                module = module.child(block, key, names)
        assert block
        value = body_value(block, module, names or {})
        # Instances can share one large value, but whoever reads them makes a copy for each.
        self._budget.spend(5 * value.size)
        return CodeInstance(value, is_certain or None)

    def _addresses(self, module: ModuleInstance, prefix: str) -> Iterator[str]:
        for header, block in module.module.definitions.items():
            if block is None or header[0] not in (MODULE, "resource"):
                continue
            address, listed = prefix + ".".join(header[-2:]), module.repetition(block)
            if not listed.is_known:
                yield f"{address}[*]"
                continue
            for key, names in instance_names(listed).items():
                self._budget.spend(10)
                if header[0] == MODULE:
                    yield from self._addresses(module.child(block, key, names), f"{address}{key_text(key)}.")
                else:
                    yield address + key_text(key)


def evaluate_alone(expression: Expression) -> Value:
    """Evaluates an expression with no module around it, so that all references are unknown."""
    run = Run({}, Inputs(), VarFiles(), WorkLimit(INSTANCE_BUDGET), {}, {})
    try:
        return ModuleInstance(run).evaluate(expression)
    except Exhausted:
        return unknown()
