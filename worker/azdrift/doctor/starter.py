"""Writes the text of a first settings file for the root modules that `init` found."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from azdrift.doctor.roots import RootModule
from azdrift.logs import printable
from azdrift.model.errors import InputError
from azdrift.model.wording import toml_string
from azdrift.terraform.backends.folder import CREDENTIALS

# These keys of a backend say where a state is. Any other may be a credential.
_PLACES = re.compile(
    r"\s*(storage_account_name|container_name|key|environment|metadata_host|hostname|organization"
    r"|workspaces\.(name|prefix)|path|workspace_dir)\s*="
)
_HEADER = """\
# azdrift's settings; docs/reference/settings.md lists them all. Paths start from this file's folder.
# Keep secrets out of it. Azure's credentials come from `az login` or the ARM_ variables, as for Terraform.
"""
_OPTIONS = """
# Tags that something other than Terraform sets.
# ignore_tags = ["CreatedOnDate", "policy-*"]

# Also report what exists in no state. It needs Reader on each whole subscription.
# unmanaged = true

# For `azdrift serve`: where events are pulled from, how often all is checked, and where the page is.
# event_queue = "https://example.queue.core.windows.net/azdrift"
# sweep_seconds = 3600
# public_url = "https://azdrift.example.com"

# Record the notices that would be sent, and send none.
# observe_only = true
"""
_TABLES = """
# A difference that is expected.
# [[ignore]]
# type = "azurerm_linux_virtual_machine_scale_set"
# path = "instances"
# reason = "The autoscaler sets it."

# Where `azdrift serve` sends notices; docs/reference/receivers.md has the other types.
# [receivers.chat]
# type = "slack"
# url = { env = "SLACK_URL" }
"""


@dataclass
class StarterFile:
    roots: Sequence[RootModule]
    # The settings file goes in this folder, and its paths start from here.
    folder: Path
    backend_config: Sequence[str] = ()
    # `text` collects here what the user has to know or do.
    remarks: list[str] = field(default_factory=list)

    def text(self) -> str:
        root, tables = self.roots[0], []
        if len(self.roots) > 1:
            top, tables = self._several(), list(self._entries())
        else:
            top = self._by_backend(root) if root.needs_backend or not root.states else self._one(root)
            self.remarks += filter(None, (root.todo, *root.notes))
        return "".join([_HEADER, *_lines(list(top)), _OPTIONS, *_lines(tables), _TABLES])

    def _one(self, root: RootModule) -> Iterator[str]:
        yield "# The states: files, blob URLs or workspace URLs. A * also finds those that come later."
        yield from ("state = [", *(f"    {self._value(state)}," for state in root.states), "]", "")
        yield "# The Terraform folder, for its `ignore_changes` and its provider."
        yield f"config_dir = {self._value(root.folder)}"

    def _by_backend(self, root: RootModule) -> Iterator[str]:
        """Yields settings that name only the folder, for a backend that no URL can stand for."""
        yield "# The Terraform folder. With no `state`, its backend and its selected workspace are followed."
        yield f"config_dir = {self._value(root.folder)}"
        kept: list[str | Path] = []
        for item in self.backend_config:
            if not re.match(r"\s*[\w.]+\s*=", item):
                file = Path(item).expanduser()
                kept.append(file if os.path.exists(file) else root.folder / item)
            elif _PLACES.match(item):
                kept.append(item)
            elif item.partition("=")[0].strip() in CREDENTIALS:
                self.remarks.append(
                    "The credential was not copied. Set ARM_ACCESS_KEY, ARM_SAS_TOKEN or TFE_TOKEN."
                )
        yield from ("", "# Completes the backend, as `terraform init -backend-config` does: pairs or files.")
        if kept:
            yield f"backend_config = [{', '.join(map(self._value, kept))}]"
        else:
            yield '# backend_config = ["key=prod.tfstate"]'

    def _several(self) -> Iterator[str]:
        yield from ("# The states of each root module. A * also finds those that come later.", "state = [")
        for root in self.roots:
            name, todo = printable(str(root.folder)), root.todo
            if not (root.states or todo):
                todo = "It is in a custom cloud: add its blob's URL to `state`."
            notes = [*root.notes, *filter(None, [todo])]
            if root.needs_backend and not todo:
                notes.append(
                    "Its backend's credential was not copied; docs/reference/states.md says where it goes."
                )
            self.remarks += [f"{name}: {note.removeprefix(f'{root.folder}: ')}" for note in notes]
            yield f"    # In {name}{', not ready' if todo else ''}:"
            # A state that cannot be read yet is commented out, since it would fail every scan.
            yield from (f"    {'# ' if todo else ''}{self._value(state)}," for state in root.states)
        yield "]"
        if locked := [root for root in self.roots if (root.folder / ".terraform.lock.hcl").exists()]:
            yield from ("", "# Where the provider is looked for, and the folder of a state with none below.")
            yield f"config_dir = {self._value(locked[0].folder)}"

    def _entries(self) -> Iterator[str]:
        """Yields a `[[states]]` table for each state, with the most specific key first."""
        yield "# Each state's own folder, for its `ignore_changes`. Of those that match, the first counts."
        entries = [
            (key, root)
            for root in self.roots
            for key in root.keys
            # A key matches the end of a path, wherever the repository lies.
            or [re.sub(r"^(\.\./)+", "", self._path(Path(state))) for state in root.states]
        ]
        for key, root in sorted(
            entries, key=lambda entry: (-entry[0].count("/"), "*" in entry[0], -len(entry[0]))
        ):
            yield from ("[[states]]", f"key = {_quoted(key)}", f"config_dir = {self._value(root.folder)}")
            yield from ('# owner = "platform"', "")

    def _value(self, value: str | Path) -> str:
        return _quoted(self._path(value) if isinstance(value, Path) else value)

    def _path(self, path: Path) -> str:
        # The parent is resolved, since `..` leads out of where a link points to. The last name may be a link.
        whole = os.path.join(os.path.realpath(path.parent), path.name)
        try:
            relative = os.path.relpath(whole, os.path.realpath(self.folder))
        except ValueError:
            relative = whole  # It is on another drive.
        # These would be taken for a home folder, or for standard input.
        return Path(whole if relative.startswith("~") or relative == "-" else relative).as_posix()


def _lines(lines: list[str]) -> list[str]:
    return ["\n", "\n".join(lines).rstrip("\n"), "\n"] if lines else []


def _quoted(text: str) -> str:
    if re.search("[\ud800-\udfff]", text):
        raise InputError(f"{text}: a settings file cannot hold a name that is not UTF-8; rename it")
    return toml_string(text)
