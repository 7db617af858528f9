"""Works out how Terraform is run for a state, and whether its variables are known well enough to apply."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from azdrift.model.declared import Declared, State
from azdrift.model.documents import Json, embedded_json, stable_text
from azdrift.model.invocation import DEFAULT_WORKSPACE, UNTOLD, Invocation
from azdrift.model.storage import is_url
from azdrift.settings.states import StatesEntry
from azdrift.terraform.backends.local import WORKSPACES_FOLDER, StateFile
from azdrift.terraform.backends.stores import Store
from azdrift.terraform.state_names import workspace_of
from azdrift.terraform.terragrunt.layout import config_in

if TYPE_CHECKING:
    from azdrift.states.configurations import CodeLocation
    from azdrift.terraform.configuration.lookup import Configuration
    from azdrift.terraform.evaluation.evaluation import Evaluation
    from azdrift.terraform.evaluation.values import Value

# The tool of a state whose settings name none, until the state has been read.
_TO_BE_FOUND = ""
_SIGNS_OF_WORKSPACES = (WORKSPACES_FOLDER, ".terraform/environment")
# Another environment's var file nearly always gives a resource another name.
_NAMES = ("name", "resource_group_name")


def invocation_of(
    store: Store, location: "CodeLocation | None", entries: Sequence[StatesEntry], *, is_named: bool
) -> Invocation:
    """Returns the invocation that the settings describe. `is_named` means that `--state` led to the state."""
    template = next((entry.command for entry in entries if entry.command), None)
    workspace = location.workspace if location else workspace_of(store.key, "")
    name = str(store.path) if isinstance(store, StateFile) else store.key
    return Invocation(
        tool=next((entry.tool for entry in entries if entry.tool), _TO_BE_FOUND),
        folder=location.place if location and not is_url(location.place) else None,
        workspace=workspace or None,
        var_files=location.var_files if location else (),
        template=template,
        state=name if is_named and store.key != "stdin:" else None,
        unknown_variables=None if template else UNTOLD.unknown_variables,
    )


def with_invocation(state: State, invocation: Invocation, configuration: "Configuration | None") -> State:
    """Returns the state with each resource knowing the invocation, completed by what the code shows."""
    invocation = replace(invocation, tool=invocation.tool or _tool_of(state, invocation.folder))
    if configuration and not configuration.evaluation:
        invocation = replace(invocation, folder=None, var_files=())
    elif configuration and configuration.evaluation and not invocation.template:
        invocation = replace(invocation, unknown_variables=_why_unknown(configuration.evaluation, state))
    if invocation.checkout:
        invocation = _relative_to(invocation.checkout, invocation)
    if all(item.invocation == invocation for item in state.resources.values()):
        return state
    resources = {address: replace(item, invocation=invocation) for address, item in state.resources.items()}
    return replace(state, resources=resources)


def current_checkout() -> str:
    """Returns the top of the Git checkout that holds the current folder, or else that folder itself."""
    here = Path.cwd()
    return str(next((folder for folder in (here, *here.parents) if os.path.exists(folder / ".git")), here))


def _relative_to(checkout: str, invocation: Invocation) -> Invocation:
    """Makes the paths within the checkout relative to it, unless the code lies outside it."""

    def relative(path: str) -> str:
        # Links are resolved, since `..` in a var file's path leads out of where a link points to.
        real = Path(os.path.realpath(path))
        return real.relative_to(checkout).as_posix() if real.is_relative_to(checkout) else path

    folder, state = invocation.folder, invocation.state
    if folder and os.path.isabs(relative(folder)):
        return invocation
    return replace(
        invocation,
        folder=folder and relative(folder),
        var_files=tuple(map(relative, invocation.var_files)),
        state=relative(state) if state and not is_url(state) else state,
    )


def _tool_of(state: State, folder: str | None) -> str:
    if folder and config_in(folder):
        return "terragrunt"
    return "tofu" if state.is_opentofu or (folder and any(Path(folder).glob("*.tofu"))) else "terraform"


def _why_unknown(evaluation: "Evaluation", state: State) -> str | None:
    """Returns why an apply with the evaluation's var files may differ from the last one, or else None."""
    from azdrift.terraform.evaluation.inputs import unasked_var_files

    inputs, root = evaluation.inputs, evaluation.configuration.modules[()]
    if evaluation.var_files.has_gap or root.unknown:
        return "a file of its folder cannot be read"
    if inputs.workspace is None and any((evaluation.root / sign).exists() for sign in _SIGNS_OF_WORKSPACES):
        return "its folder has workspaces, and azdrift cannot tell which one this is; set TF_WORKSPACE"
    variables = {header[1]: block for header, block in root.definitions.items() if header[0] == "variable"}
    unset = {name: block for name, block in variables.items() if name not in evaluation.var_files.settings}
    for name, block in unset.items():
        if name in inputs.environment:
            return f"{name} comes from azdrift's own TF_VAR_{name}"
        if name not in inputs.values and not (block and "default" in block.arguments):
            return f"no var file sets {name}"
    if variables and not inputs.var_files:
        if others := unasked_var_files(evaluation.root, ()):
            return f"no var file is named, and the folder has {os.path.relpath(others[0], evaluation.root)}"
        if inputs.workspace not in (None, DEFAULT_WORKSPACE):
            return f"no var file is named for the workspace {inputs.workspace}"
    for declared in state.resources.values() if variables else ():
        if _contradicts(evaluation, declared):
            return f"{declared.address} was not applied with these var files and defaults"
    return None


def _contradicts(evaluation: "Evaluation", declared: Declared) -> bool:
    """Tells whether the state has another name than the code gives, or lacks a value that a default gives."""
    instance = evaluation.instance(declared.address)
    if instance.value is None:
        return instance.exists is None and not (declared.configured and declared.configured.unknown)
    ignored = {path[:1] for path in declared.configured.ignore_changes} if declared.configured else set()
    for name, value in instance.value.data.items() if instance.value.is_known and () not in ignored else ():
        if name not in declared.attributes or (name,) in ignored:
            continue
        expected = Counter(_assumed(value, is_assumed=name in _NAMES))
        if expected and expected - Counter(_texts(declared.attributes[name])):
            return True
    return False


def _assumed(value: "Value", *, is_assumed: bool = False) -> Iterator[str]:
    """Yields the texts in a value that rest on a variable which a pipeline may set otherwise."""
    value, is_assumed = value.document or value, is_assumed or value.assumed
    for member in value.members:
        yield from _assumed(member, is_assumed=is_assumed)
    if is_assumed and value.is_known and not isinstance(value.data, dict | tuple):
        yield from _texts(value.plain())


def _texts(value: Json) -> Iterator[str]:
    """Yields each scalar in a value as text, in a form that survives a provider's normalising."""
    value = embedded_json(value)
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _texts(member)
    elif value not in (None, ""):
        yield (value if isinstance(value, str) else stable_text(value)).lower().replace(" ", "")
