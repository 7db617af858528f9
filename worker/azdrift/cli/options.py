"""The flags and start-up steps that several commands share. A flag has the name of its setting."""

import argparse
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from azdrift.logs import configure_logs, printable
from azdrift.settings.loading import load_settings
from azdrift.settings.schema import Settings


def add_actions(parser: argparse.ArgumentParser) -> Callable[[str, str], argparse.ArgumentParser]:
    """Gives a command subcommands. Returns the function that adds one, given its name and summary."""
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    return lambda name, summary: actions.add_parser(
        name, help=summary, description=f"{summary}.", allow_abbrev=False
    )


def add_format_option(parser: argparse.ArgumentParser, *formats: str) -> None:
    parser.add_argument("--format", choices=formats, default=formats[0], help=f"default: {formats[0]}")


def add_config_option(parser: argparse.ArgumentParser, purpose: str) -> None:
    parser.add_argument("--config-dir", type=Path, metavar="DIR", help=purpose)


def add_state_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--state",
        nargs="+",
        action="extend",
        metavar="FILE_OR_URL",
        help="state or plan files, globs, blob URLs, or HCP Terraform workspace URLs",
    )
    parser.add_argument(
        "--backend-config",
        action="append",
        metavar="KEY=VALUE|FILE",
        help="as for `terraform init`, to complete the backend of --config-dir",
    )
    add_config_option(parser, "the Terraform folder or its manifest; with no --state, its backend is read")
    add_var_file_option(parser)


def add_var_file_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--var-file",
        action="append",
        dest="var_files",
        metavar="FILE",
        help="as for Terraform, which also loads terraform.tfvars and *.auto.tfvars unasked",
    )


def add_unmanaged_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--unmanaged", action="store_true", default=None, help="also report what exists in no state"
    )


def add_settings_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--settings", type=Path, metavar="FILE", help="the settings file (default: azdrift.toml)"
    )


def add_ledger_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data-dir",
        type=Path,
        metavar="DIR",
        help="for the ledger and secrets (default: .azdrift, beside the settings file)",
    )
    parser.add_argument("--database-url", metavar="URL", help="keep the ledger in PostgreSQL")


def add_service_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--webhook", metavar="URL", help="post a notice here when a finding opens, changes or resolves"
    )
    add_ledger_options(parser)
    parser.add_argument("--redis-url", metavar="URL", help="wake separate workers through Redis")
    add_settings_option(parser)


def stop_on_signals(stop: Callable[[], None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop())


def start(args: argparse.Namespace) -> Settings:
    """Loads the settings, and sets up logging by them."""

    settings = load_settings(vars(args), args.settings)
    configure_logs(settings.log_level, settings.log_format)
    return settings


def complain(message: str) -> None:

    print(f"azdrift: {printable(message)}", file=sys.stderr)


def above_zero(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {text!r}")
    return int(text)
