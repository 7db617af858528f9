"""Pairs a root module with one environment's inputs, and finds other environments that share its files."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

from azdrift.adopt.files import Files
from azdrift.adopt.outline import OutlineNode, outline
from azdrift.model.documents import DocumentError
from azdrift.model.errors import InputError
from azdrift.model.invocation import DEFAULT_WORKSPACE
from azdrift.terraform.backends.local import DEFAULT_NAME, WORKSPACES_FOLDER
from azdrift.terraform.evaluation.evaluation import Evaluation
from azdrift.terraform.evaluation.inputs import Inputs, unasked_var_files
from azdrift.terraform.evaluation.values import CodePlace


@dataclass(eq=False)
class Stack:
    """Holds a root module with the inputs of one environment."""

    # Messages call it by this name.
    name: str
    root: Path
    inputs: Inputs

    @cached_property
    def evaluation(self) -> Callable[[Files], Evaluation]:
        """Evaluates the code with the edits so far, or raises InputError.

        The last few results are kept, since a search tries many edits beside one text.
        """
        return lru_cache(3)(lambda files: Evaluation(self.root, self.inputs, files.replaced))

    def reads(self, path: Path, files: Files) -> bool:
        """Tells whether it reads a file, or would if the file were there."""
        read = {it.resolve() for it in self.evaluation(files).disk.files}
        return path.resolve() in read or path.parent.resolve() in read

    def path(self, file: str) -> Path:
        return Path(os.path.abspath(self.root / file))

    def outline(self, files: Files, file: str) -> OutlineNode:
        return outline(file, files.text(self.path(file)))

    def node(self, files: Files, source: CodePlace | None) -> OutlineNode | None:
        """Returns the expression or block at a source, or None if no file has it."""
        if not source or not source.file:
            return None
        with suppress(DocumentError):
            nodes = self.outline(files, source.file).walk()
            # The outermost is meant, since the pieces of a template have the place of all of it.
            return next(
                (it for it in nodes if it.parent and (it.start, it.end) == (source.start, source.end)), None
            )
        return None

    def var_files(self) -> list[str]:
        """Returns the var files that Terraform loads, with the one that counts most at the end."""
        loaded = [*sorted(self.root.glob("terraform.tfvars*")), *sorted(self.root.glob("*.auto.tfvars*"))]
        paths = [str(path) for path in loaded if path.suffix in (".tfvars", ".json")] + list(
            self.inputs.var_files
        )
        return [Path(os.path.relpath(path, self.root)).as_posix() for path in paths]


def neighbours(stack: Stack, known: Sequence[Stack], files: Files) -> Iterator[Stack]:
    """Yields the further environments that a folder's other var files and workspaces suggest."""
    given, root = stack.inputs.var_files, stack.root
    same_root = [other.inputs for other in known if other.root == root]
    taken = {stack.path(file) for inputs in same_root for file in inputs.var_files}
    workspaces = {inputs.workspace for inputs in same_root}
    own = _variables(stack, files, given[-1]) if given else None
    for path in unasked_var_files(root, given):
        variables = _variables(stack, files, str(path))
        # A file that sets other variables than ours adds to an environment, and is none itself.
        if path not in taken and variables and (own is None or own & variables):
            workspace = stack.inputs.workspace
            if workspace != DEFAULT_WORKSPACE:
                workspace = path.name.partition(".")[0]
            workspaces.add(workspace)
            inputs = replace(stack.inputs, var_files=(*given[:-1], str(path)), workspace=workspace)
            yield Stack(f"the environment of {os.path.relpath(path, root)}", root, inputs)
    local = [path.parent.name for path in (root / WORKSPACES_FOLDER).glob(f"*/{DEFAULT_NAME}")]
    # Only a local backend shows its workspaces. Elsewhere a named one suggests that there are others.
    if (root / DEFAULT_NAME).exists() or (not local and len(workspaces) == 1 and stack.inputs.workspace):
        local.append(DEFAULT_WORKSPACE)
    for workspace in sorted(set(local) - workspaces) if stack.inputs.workspace else ():
        inputs = replace(stack.inputs, var_files=given[:-1], workspace=workspace)
        yield Stack(f"the workspace {workspace}", root, inputs)


def _variables(stack: Stack, files: Files, file: str) -> set[str]:
    try:
        declared = stack.evaluation(files).configuration.modules[()].definitions
        return {
            it.key
            for it in stack.outline(files, file).children
            if it.key and ("variable", it.key) in declared
        }
    except (DocumentError, InputError):
        return set()
