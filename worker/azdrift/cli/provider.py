"""`azdrift provider install` downloads the azurerm provider that reads most types."""

import argparse
import os
from pathlib import Path

from azdrift.cli.options import add_actions, add_config_option, add_settings_option, start
from azdrift.model.errors import InputError
from azdrift.readers.provider.process.finding import read_lock, user_plugin_folder
from azdrift.readers.provider.process.installing import install
from azdrift.trust import tls_context

PUBLIC_REGISTRY = "registry.terraform.io"


def configure(parser: argparse.ArgumentParser) -> None:
    summary = "Download the azurerm provider, verify its checksum, and print its path"
    install = add_actions(parser)("install", summary)
    install.add_argument(
        "version",
        nargs="?",
        metavar="VERSION",
        help="default: the lock file's, else the provider_version setting, else the newest",
    )
    add_config_option(install, "the Terraform folder that has the lock file (default: the current one)")
    install.add_argument("--registry", default=PUBLIC_REGISTRY, metavar="HOST", help="default: %(default)s")
    add_settings_option(install)


def run(args: argparse.Namespace) -> int:
    settings = start(args)
    folder = settings.config_dir or Path()
    if not folder.exists():
        raise InputError(f"{folder}: no such folder")
    lock = read_lock(folder)
    version = args.version or (lock.version if lock else settings.provider_version)
    print(install(args.registry, version, user_plugin_folder(os.environ), lock, tls_context()))
    return 0
