"""`azdrift config export` writes a manifest, which stands in for a Terraform folder."""

import argparse
import os
import sys
from pathlib import Path

from azdrift.cli.options import add_actions, add_config_option, add_var_file_option, complain
from azdrift.files import read_bytes
from azdrift.model.documents import DocumentError, member, naming
from azdrift.model.errors import InputError
from azdrift.model.invocation import DEFAULT_WORKSPACE
from azdrift.states.configurations import var_file_in
from azdrift.terraform.backends.folder import selected_workspace
from azdrift.terraform.backends.local import data_dir_of
from azdrift.terraform.backends.stores import MAX_STATE_BYTES
from azdrift.terraform.configuration.loading import load_configuration
from azdrift.terraform.configuration.manifest import manifest_text
from azdrift.terraform.evaluation.inputs import Inputs, variables_in
from azdrift.terraform.evaluation.values import OUTSIDE, UNKNOWN, Unsure, Value, value_of
from azdrift.terraform.plans.document import is_plan
from azdrift.terraform.state import parse_document


def configure(parser: argparse.ArgumentParser) -> None:
    summary = "Write a manifest that serves as --config-dir in place of the Terraform folder"
    export = add_actions(parser)("export", summary)
    export.epilog = (
        "Run it after `terraform init`. The manifest holds names, ignore_changes, and values such as"
        " switches, addresses and tiers, with their lines, but no secret."
    )
    add_config_option(export, "the Terraform root folder (default: the current one)")
    export.set_defaults(config_dir=Path())
    add_var_file_option(export)
    export.add_argument(
        "--plan", metavar="FILE", help="take the variables from `terraform show -json` of a plan"
    )
    export.add_argument(
        "--workspace", metavar="NAME", help="default: the selected one, unless that is `default`"
    )
    export.add_argument("--output", type=Path, metavar="FILE", help="default: standard output")


def run(args: argparse.Namespace) -> int:
    folder = args.config_dir.expanduser()
    # The default workspace is not recorded, since its manifest often serves the other workspaces too.
    selected = selected_workspace(data_dir_of(folder, os.environ), os.environ)
    inputs = Inputs(
        var_files=tuple(var_file_in(str(folder), file) for file in args.var_files or ()),
        workspace=args.workspace or (None if selected == DEFAULT_WORKSPACE else selected),
        environment=variables_in(os.environ),
        planned=_planned(args.plan) if args.plan else {},
    )
    configuration = load_configuration(args.config_dir, inputs)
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


def _planned(file: str) -> dict[str, Value]:
    """Reads the values of the input variables from the JSON of a plan."""
    with naming(file):
        plan = parse_document(read_bytes(Path(file).expanduser(), MAX_STATE_BYTES))
        if not is_plan(plan) or not isinstance(variables := plan.get("variables", {}), dict):
            raise DocumentError("is not the JSON of a plan; make that with `terraform show -json PLAN`")
    planned = {}
    for name, variable in variables.items():
        try:
            planned[name] = value_of(member(variable, "value"), OUTSIDE)
        except Unsure:
            planned[name] = value_of(UNKNOWN, OUTSIDE)
    return planned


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
