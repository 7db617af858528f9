"""The command line. Each command is one module, with a `configure` for its flags and a `run`.

A command parses its input, calls a workflow and prints the result. It exits with 1 for an error, and with 2
only for drift. Bad input is one line on standard error, an unexpected exception never shows its message,
and other people's text cannot control the terminal. Only the module of the command that runs is imported,
so `--help` is quick.
"""

import argparse
import os
import sys
from collections.abc import Container, Sequence
from typing import NoReturn

from azdrift.model.errors import InputError
from azdrift.tuning import import_command, tune_interpreter

# Each command has the name of its module and its summary.
_COMMANDS = {
    "init": ("init", "Write a commented azdrift.toml from a Terraform folder"),
    "doctor": ("doctor", "Check the setup, and say how to fix what is wrong"),
    "scan": ("scan", "Compare states with Azure once"),
    "adopt": ("adopt", "Edit the code to say what Azure has, or open a pull request for that"),
    "explain": ("explain", "Say what a plan changes, and what it only respells"),
    "serve": ("serve", "Watch Event Grid events, and send notices of drift"),
    "worker": ("worker", "Run checks and deliveries for a `serve` that uses Redis"),
    "findings": ("remote.findings", "List, show and accept the findings of a running `serve`"),
    "silences": ("remote.silences", "List, add and end its silences"),
    "notices": ("remote.notices", "List its notices, and try undelivered ones again"),
    "states": ("remote.states", "List its states, and what is unchecked in them"),
    "rescan": ("remote.rescan", "Have it check a resource, a scope, a state or everything"),
    "export": ("remote.export", "Export its findings or their history for auditors"),
    "report": ("remote.report", "Write its audit report for a period, as one HTML file"),
    "health": ("remote.health", "Show its events, backlog, read budget and receivers"),
    "coverage": ("coverage", "Show which reader each type gets, and what is not compared"),
    "receivers": ("receivers", "List the receivers, or send one a sample"),
    "replay": ("replay", "Take events that Event Grid dead-lettered"),
    "config": ("config", "Work with Terraform configuration"),
    "provider": ("provider", "Manage the azurerm provider that reads most types"),
    "demo": ("demo", "Watch azdrift catch drift in a local stand-in for Azure"),
    "sandbox": ("sandbox", "Run a local stand-in for Azure"),
}
# These commands take `list` as their action when none is given.
_LISTS = ("findings", "silences", "notices", "states")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse would exit with 2, which here means drift.
        self.exit(1, f"{self.prog}: {message} (see {self.prog} --help)\n")


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"azdrift {version('azdrift')}")
        parser.exit()


def build_parser(names: Container[str] = _COMMANDS) -> argparse.ArgumentParser:
    """Lists every command, and imports the named ones for their flags."""
    parser = _Parser(
        prog="azdrift", description="Watch Azure for drift from Terraform state.", allow_abbrev=False
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (place, summary) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary}.", allow_abbrev=False)
        if name in names:
            module = import_command(f"{__name__}.{place}")
            # A command with no `run` of its own sets one for each of its actions.
            command.set_defaults(run=getattr(module, "run", None))
            module.configure(command)
    return parser


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    words = list(arguments)
    action = words[1] if len(words) > 1 else "-"
    if words and words[0] in _LISTS and action.startswith("-") and action not in ("-h", "--help"):
        words.insert(1, "list")
    return build_parser([word for word in words if word in _COMMANDS][:1]).parse_args(words)


def main(arguments: Sequence[str] | None = None) -> int:
    tune_interpreter()
    try:
        args = parse(sys.argv[1:] if arguments is None else arguments)
        status: int = args.run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Whoever read our output has gone; without this, Python fails again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except InputError as error:
        from azdrift.cli.options import complain

        complain(str(error))
        return 1
    except Exception:
        from azdrift.logs import configure_logs, log

        # A plain traceback would print the exception's message, which can quote a secret.
        configure_logs()
        log.exception("internal error")
        return 1
    return status
