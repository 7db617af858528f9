"""Writes the commands that advice gives, quoted for a POSIX shell."""

import ntpath
import posixpath
import re
import shlex
from dataclasses import dataclass

from azdrift.model.declared import without_keys
from azdrift.model.invocation import DEFAULT_WORKSPACE, Invocation


@dataclass(frozen=True)
class Address:
    """Holds the address of one resource instance, with the parts of it that advice depends on."""

    # Its keys are escaped as in HCL already.
    text: str
    # The module's address has no instance keys, and is empty in the root module.
    module: str
    name: str
    # It is true if `count` or `for_each` repeats the resource, or a module around it.
    is_repeated: bool

    @classmethod
    def parse(cls, text: str) -> "Address":
        *module, _, name = ["", *without_keys(text).split(".")]
        return cls(text, ".".join(module[1:]), name, "[" in text)

    def flags(self, *names: str) -> list[str]:
        return [f"-{name}={shlex.quote(self.text)}" for name in names]


def terraform(invocation: Invocation, verb: str, *arguments: str) -> str:
    """Returns a command that runs in the state's folder and workspace. The arguments are quoted already."""
    tool, folder = invocation.tool, invocation.folder
    if invocation.template:
        values = {
            "verb": verb,
            "arguments": " ".join(arguments),
            "folder": shlex.quote(folder or "."),
            "workspace": shlex.quote(invocation.workspace or DEFAULT_WORKSPACE),
        }
        return re.sub(r"\{(\w+)\}", lambda name: values.get(name[1], name[0]), invocation.template).strip()
    files = invocation.var_files if verb in ("plan", "apply") else ()
    start = [tool]
    if folder and tool != "terragrunt":
        start.append(f"-chdir={shlex.quote(folder)}")
    var_files = [f"-var-file={_var_file(file, folder, tool)}" for file in files]
    command = " ".join([*_workspace(invocation), *start, verb, *var_files, *arguments])
    return f"(cd {shlex.quote(folder)} && {command})" if folder and tool == "terragrunt" else command


def applying(invocation: Invocation, *arguments: str) -> str:
    """Returns an apply, or only a plan if it might run with the wrong variables."""
    return terraform(invocation, "plan" if invocation.unknown_variables else "apply", *arguments)


def adopting(invocation: Invocation, address: str) -> str:
    """Returns the `azdrift adopt` command for one address."""
    options = [
        ("--config-dir", invocation.folder or "."),
        ("--state", invocation.state),
        *(("--var-file", file) for file in invocation.var_files),
    ]
    flags = (f"{name} {shlex.quote(value)}" for name, value in options if value)
    return " ".join([*_workspace(invocation), "azdrift adopt", shlex.quote(address), *flags])


def _var_file(file: str, folder: str | None, tool: str) -> str:
    """Returns a shell word that names the var file, for a tool that has gone to the folder."""
    # Terragrunt runs the tool in a copy of the folder, so it needs an absolute path.
    if folder and not (posixpath.isabs(file) or ntpath.isabs(file)):
        file = posixpath.relpath(f"/{file}", f"/{folder}")
        return ('"$PWD"/' if tool == "terragrunt" else "") + shlex.quote(file)
    if folder and tool != "terragrunt":
        file = file.removeprefix(posixpath.join(folder, ""))
    return shlex.quote(file)


def _workspace(invocation: Invocation) -> list[str]:
    # Even the default one is named, since the folder may have another one selected.
    return [f"TF_WORKSPACE={shlex.quote(invocation.workspace)}"] if invocation.workspace else []


def az(words: str, **options: str) -> str:
    flags = (f"--{name.replace('_', '-')} {shlex.quote(value)}" for name, value in options.items() if value)
    return " ".join(("az", words, *flags))
