"""Tells from a state's key what a person may call it, and which workspace it belongs to."""

from pathlib import Path
from urllib.parse import unquote

from azdrift.model.invocation import DEFAULT_WORKSPACE
from azdrift.model.storage import is_url
from azdrift.terraform.backends.hcp import is_workspace_url
from azdrift.terraform.backends.local import DEFAULT_NAME, WORKSPACES_FOLDER, StateFile
from azdrift.terraform.backends.stores import split_workspace


def short_names(key: str) -> list[str]:
    """Returns the names that a person may use for a state: each ending of its path."""
    if is_url(key):
        steps = unquote(key.partition("://")[2]).split("/")
    else:
        steps = StateFile.locate(key).path.as_posix().split("/")
    return ["/".join(steps[start:]) for start in range(len(steps))]


def workspace_of(key: str, folder: str) -> str | None:
    """Returns the workspace that a state's location shows. A copy of a state shows none."""
    *folders, file = short_names(key)[0].split("/")
    if named := split_workspace(file)[1]:
        return named
    if file == DEFAULT_NAME and folders[-2:-1] == [WORKSPACES_FOLDER]:
        return folders[-1]
    if is_url(key):
        # In HCP Terraform, `terraform.workspace` depends on the backend and on where the run takes place.
        return None if is_workspace_url(key) else DEFAULT_WORKSPACE
    return DEFAULT_WORKSPACE if StateFile.locate(key).path == Path(folder, DEFAULT_NAME) else None
