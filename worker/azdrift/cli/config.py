"""`azdrift config export`."""

import argparse
import os
import sys
from pathlib import Path

from azdrift.cli.options import complain
from azdrift.model.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    summary = "Write a manifest that serves as --config-dir in place of the Terraform folder"
    export = parser.add_subparsers(title="commands", metavar="COMMAND", required=True).add_parser(
        "export",
        help=summary,
        description=f"{summary}.",
        epilog="Run it after `terraform init`. The manifest holds names, ignore_changes, and values such as"
        " switches, addresses and tiers, but no free text.",
        allow_abbrev=False,
    )
    export.add_argument(
        "--config-dir",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="the Terraform root folder (default: the current one)",
    )
    export.add_argument("--output", type=Path, metavar="FILE", help="default: standard output")


def run(args: argparse.Namespace) -> int:
    from azdrift.terraform.configuration.loading import load_configuration
    from azdrift.terraform.configuration.manifest import manifest_text

    configuration = load_configuration(args.config_dir)
    for warning in configuration.warnings:
        complain(f"warning: {warning}")
    text = manifest_text(configuration)
    if args.output in (None, Path("-")):
        sys.stdout.write(text)
        return 0
    try:
        _write(Path(os.path.expanduser(args.output)), text.encode())
    except OSError as error:
        raise InputError(f"{args.output}: cannot be written: {error.strerror}") from None
    return 0


def _write(path: Path, content: bytes) -> None:
    if path.is_symlink() or (path.exists() and not path.is_file()):
        # Replacing a link, a pipe or a device would destroy it.
        path.write_bytes(content)
        return
    # A watcher may be polling the file, and must never see half of it.
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
