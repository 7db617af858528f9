"""`azdrift explain` reads the JSON of a plan, and prints which of its changes are real."""

import argparse
import os
import sys
from pathlib import Path

from azdrift.cli.explanations import print_markdown, print_table
from azdrift.cli.options import (
    add_config_option,
    add_format_option,
    add_settings_option,
    add_var_file_option,
    start,
)
from azdrift.cli.output import print_json
from azdrift.explain.report import explain
from azdrift.files import read_bytes
from azdrift.model.documents import DocumentError, naming
from azdrift.settings.rules import rules_from
from azdrift.states.configurations import var_file_in
from azdrift.terraform.backends.stores import MAX_STATE_BYTES
from azdrift.terraform.configuration.loading import load_configuration
from azdrift.terraform.evaluation.inputs import Inputs, variables_in
from azdrift.terraform.plans.document import is_plan, read_plan
from azdrift.terraform.state import parse_document

_MAKE = "make one with `terraform plan -out=FILE` and `terraform show -json FILE`"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It needs no access to Azure. Exits with 1 when the plan could not be read."
    parser.add_argument(
        "plan", metavar="PLAN.json", help="from `terraform show -json` of a saved plan; - for standard input"
    )
    add_format_option(parser, "table", "json", "markdown")
    add_config_option(
        parser, "the Terraform folder or its manifest, to show the marked values that are not sensitive"
    )
    add_var_file_option(parser)
    add_settings_option(parser)


def run(args: argparse.Namespace) -> int:
    settings = start(args)
    rules = rules_from(settings)
    configured = None
    if folder := settings.config_dir:
        var_files = tuple(var_file_in(os.path.expanduser(folder), file) for file in settings.var_files)
        configured = load_configuration(folder, Inputs(var_files, environment=variables_in(os.environ))).of
    name = "standard input" if args.plan == "-" else args.plan
    with naming(name):
        document = parse_document(_read(args.plan))
        if not is_plan(document):
            raise DocumentError(f"is not the JSON of a plan; {_MAKE}")
        report = explain(read_plan(document), rules, configured)

    if args.format == "json":
        print_json(report)
    elif args.format == "markdown":
        print_markdown(report)
    else:
        print_table(report)
    return 0


def _read(location: str) -> bytes:
    if location == "-":
        content = sys.stdin.buffer.read(MAX_STATE_BYTES + 1)
    else:
        content = read_bytes(Path(location).expanduser(), MAX_STATE_BYTES)
    if not content:
        raise DocumentError(f"is empty; {_MAKE}")
    if len(content) > MAX_STATE_BYTES:
        raise DocumentError(f"is larger than {MAX_STATE_BYTES >> 20} MiB")
    return content
