"""Installs the missing test programs from conda-forge into .tools: `python -m tests.support.install`."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.support import programs


def find_installer():
    # A shell set up for conda has it as a function, and names the real program in a variable.
    names = ["micromamba", "mamba", "conda", os.environ.get("MAMBA_EXE"), os.environ.get("CONDA_EXE")]
    return next(filter(None, (shutil.which(name) for name in names if name)), None)


def install(installer, program):
    prefix = Path(f"{programs.TOOLS}{program.prefix_suffix}")
    verb = "install" if (prefix / "conda-meta").is_dir() else "create"
    command = [installer, verb, "--yes", "--quiet", "--prefix", prefix]
    command += ["--override-channels", "--channel", "conda-forge", program.conda_package]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if result.returncode:
        print((result.stdout + result.stderr).strip())


def main():
    installer = find_installer()
    # One at a time: a package that conda-forge lacks for this platform must not cost the others.
    for program in programs.PROGRAMS:
        if program.find():
            continue
        if installer:
            print(f"Installing {program.description} from conda-forge into .tools", flush=True)
            install(installer, program)
        if not program.find():
            cause = "installing it failed" if installer else "no micromamba, mamba or conda to install it"
            print(f"Missing {program.description}: {cause}. Tests that need it cannot run.", flush=True)


if __name__ == "__main__":
    main()
