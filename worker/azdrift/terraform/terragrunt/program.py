"""Runs the two commands of `terragrunt` that only read: `find` and `render`."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from azdrift.model.documents import DocumentError, Json, JsonObject, objects, parse_json
from azdrift.model.errors import InputError

PATIENCE_SECONDS = 30.0

# Terragrunt does not get our secrets, nor settings that would make it write, serve or answer for other units.
_WITHHELD = re.compile(
    r"AZDRIFT_|(TG|TERRAGRUNT)_(RENDER_|BACKEND_|PROVIDER_CACHE|SOURCE_UPDATE|WORKING_DIR$|CONFIG$|ALL$"
    r"|INPUTS_DEBUG|FILTER|LOG_|QUEUE_|NO_HIDDEN|TELEMETRY_)"
)
# To fetch a dependency's outputs, `render` would run hooks and `init` in that unit, and `init` can write to
# the backend. No flag turns that off, but Terragrunt first runs this authentication command in each unit,
# and goes on without the outputs where it fails.
_ONLY_HERE = "import os, sys; print('{}') if os.path.samefile('.', sys.argv[1]) else sys.exit(1)"
# Nothing can be run or made at this path.
_NOWHERE = os.path.join(os.devnull, "none")
_DIAGNOSTIC = re.compile(r"(?<![^\s*])([^\s*]+\.hcl(?:\.json)?):(\d+),[\d,-]+: ([A-Z][A-Za-z /-]{1,60});")
_UNSET = re.compile(r"Required environment variable (\w+) - not found")


class ListedUnit(NamedTuple):
    """A folder with a Terragrunt configuration."""

    folder: Path
    includes: tuple[Path, ...]
    # The other files that its configuration reads.
    reads: tuple[Path, ...]


def find(top: Path, environment: Mapping[str, str]) -> list[ListedUnit]:
    """Lists the configurations in and below a folder. Raises InputError."""

    def at(path: str) -> Path:
        return Path(os.path.normpath(top / path))

    answer = _ask(top, environment, "find", "--json", "--include", "--reading", "--no-filters-file")
    return [
        ListedUnit(
            at(item["path"]),
            tuple(map(at, item.get("include", {}).values())),
            tuple(map(at, item.get("reading", ()))),
        )
        for item in objects(answer)
        if item.get("type") == "unit"
    ]


def render(unit: Path, environment: Mapping[str, str]) -> JsonObject:
    """Returns a unit's configuration with its includes merged and its functions called. Raises InputError."""
    guard = shlex.join([sys.executable, "-I", "-S", "-c", _ONLY_HERE, str(unit)])
    options = (f"--auth-provider-cmd={guard}", f"--tf-path={_NOWHERE}", f"--download-dir={_NOWHERE}")
    answer = _ask(unit, environment, "render", "--json", *options)
    if not isinstance(answer, dict):
        raise InputError(f"{unit}: `terragrunt render` gave no configuration")
    return answer


def _ask(folder: Path, environment: Mapping[str, str], *arguments: str) -> Json:
    program = shutil.which("terragrunt", path=environment.get("PATH"))
    if program is None:
        raise InputError(f"{folder}: is a Terragrunt folder, and `terragrunt` is not on the PATH; install it")
    asked = f"{folder}: `terragrunt {arguments[0]}`"
    try:
        process = subprocess.Popen(
            [os.path.abspath(program), *arguments, "--non-interactive", "--no-color", "--log-level=error"],
            cwd=folder,
            # Terragrunt takes its folder from PWD, where that leads there through a link.
            env={name: it for name, it in environment.items() if not _WITHHELD.match(name)}
            | {"PWD": str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # The programs that `run_cmd` starts are then in its group, and end with it.
            start_new_session=True,
        )
    except OSError as error:
        raise InputError(f"{asked} cannot be run: {error.strerror}") from None
    with process:
        try:
            output, log = process.communicate(timeout=PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            raise InputError(f"{asked} gave no answer in {PATIENCE_SECONDS:g} seconds") from None
        finally:
            if process.returncode is None:
                _end(process)
    if process.returncode:
        raise InputError(f"{asked} failed{_cause(log.decode(errors='replace'), folder)}")
    # What `run_cmd` prints comes first. `render` answers on one line, and `find` from a bracket of its own.
    start = max(output.rfind(b'\n{"'), output.rfind(b"\n[\n"), output.rfind(b"\n[]"), 0)
    try:
        return parse_json(output[start:])
    except DocumentError:
        raise InputError(f"{asked} gave an answer that is not JSON") from None


def _end(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()


def _cause(log: str, folder: Path) -> str:
    """Finds a failure's cause in the log, leaving out the code, values and output that may be secret."""
    if unset := _UNSET.search(log):
        return f": it needs the environment variable {unset[1]}"
    if found := _DIAGNOSTIC.search(log):
        file = os.path.relpath(folder / found[1], folder)
        return f": {found[3]} at {file}:{found[2]}; run it there to see more"
    if "flag provided but not defined" in log or "is not a Terragrunt global flag" in log:
        return ": azdrift needs Terragrunt 1.0 or later"
    return "; run it there to see why"
