"""What several commands share. A flag has the name of its setting."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from azdrift.settings.schema import Settings


def add_state_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--state",
        nargs="+",
        action="extend",
        metavar="FILE",
        help="state files, or the output of `terraform show -json`",
    )
    parser.add_argument(
        "--config-dir",
        type=Path,
        metavar="DIR",
        help="the Terraform folder, or its manifest, for ignore_changes",
    )


def add_settings_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--settings", type=Path, metavar="FILE", help="the settings file (default: azdrift.toml)"
    )


def start(args: argparse.Namespace) -> "Settings":
    """Load the settings, and set up logging by them."""
    from azdrift.logs import configure_logs
    from azdrift.settings.loading import load_settings

    settings = load_settings(vars(args), args.settings)
    configure_logs(settings.log_level, settings.log_format)
    return settings


def complain(message: str) -> None:
    from azdrift.logs import printable

    print(f"azdrift: {printable(message)}", file=sys.stderr)
