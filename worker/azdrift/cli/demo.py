"""`azdrift demo`."""

import argparse


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It needs no Azure account, talks to this machine only, and ends by itself."


def run(args: argparse.Namespace) -> int:
    from azdrift.cli.demo_story import tell

    tell()
    return 0
