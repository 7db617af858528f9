"""Tells what a state may be called, and whether a file is one, from its key or its first bytes."""

from pathlib import Path
from urllib.parse import unquote

from azdrift.model.documents import text_of
from azdrift.model.storage import is_url
from azdrift.terraform.backends.hcp import is_workspace_url
from azdrift.terraform.backends.local import StateFile
from azdrift.terraform.backends.stores import MAX_STATE_BYTES, split_workspace

__all__ = ["MAX_STATE_BYTES", "START_BYTES", "StateFile", "may_be_state", "meant_as_state", "short_names"]

START_BYTES = 4096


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
    if file == "terraform.tfstate" and folders[-2:-1] == ["terraform.tfstate.d"]:
        return folders[-1]
    if is_url(key):
        # In HCP Terraform, `terraform.workspace` depends on the backend and on where the run takes place.
        return None if is_workspace_url(key) else "default"
    return "default" if StateFile.locate(key).path == Path(folder, "terraform.tfstate") else None


def may_be_state(start: bytes) -> bool:
    return text_of(start).lstrip().startswith("{")


def meant_as_state(name: str, start: bytes) -> bool:
    """Tells a state that is broken or encrypted, which must show, from a file that never was one."""
    text = text_of(start[:START_BYTES])
    if may_be_state(start[:START_BYTES]):
        if '"backend"' in text and '"resources"' not in text:
            return False
        if '"lineage"' in text or ('"terraform_version"' in text and '"format_version"' not in text):
            return True
    return name.endswith(".tfstate") or split_workspace(name)[0].endswith(".tfstate")
