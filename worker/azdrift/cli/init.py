"""`azdrift init` finds the root modules in a folder, and writes a settings file for them."""

import argparse
import os
from pathlib import Path

from azdrift.cli.output import say
from azdrift.doctor.results import command
from azdrift.doctor.roots import find_roots
from azdrift.doctor.starter import StarterFile
from azdrift.model.errors import InputError
from azdrift.model.wording import counted
from azdrift.settings.loading import DEFAULT_FILE


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It reads local files, asks `terragrunt` about its units, and copies no credential."
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="a Terraform or Terragrunt folder, or a repository of several (default: the current one)",
    )
    parser.add_argument(
        "--backend-config",
        action="append",
        default=[],
        metavar="KEY=VALUE|FILE",
        help="as for `terraform init`, to complete a partial backend",
    )
    parser.add_argument(
        "--settings", type=Path, metavar="FILE", help="the file to write (default: azdrift.toml)"
    )
    parser.add_argument("--force", action="store_true", help="replace that file if it exists")


def run(args: argparse.Namespace) -> int:
    usual = Path(os.environ.get("AZDRIFT_SETTINGS") or DEFAULT_FILE)
    file: Path = args.settings or usual
    roots = find_roots(args.folder, args.backend_config, os.environ)
    starter = StarterFile(roots, file.parent, args.backend_config)
    text = starter.text()
    try:
        with file.open("w" if args.force else "x", encoding="utf-8") as stream:
            stream.write(text)
    except FileExistsError:
        raise InputError(
            f"{file}: exists; add --force to replace it, or name another with --settings"
        ) from None
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    flag = "" if file == usual else f" {command(f'--settings={file}')}"
    say(f"Wrote {file}, for {counted(len(roots), 'root module')}.")
    if starter.remarks:
        say("", "First:", *(f"  {remark}" for remark in starter.remarks))
    say("", "Next:")
    say(f"  azdrift doctor{flag}  # checks credentials, rights and each state")
    say(f"  azdrift scan{flag}    # compares the states with Azure")
    return 0
