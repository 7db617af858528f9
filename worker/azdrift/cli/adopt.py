"""`azdrift adopt` scans, edits the code to match Azure, and prints, writes or proposes the edits."""

import argparse
import os
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from azdrift.adopt.adoption import Item, adopt
from azdrift.adopt.files import Files
from azdrift.adopt.secret_lines import secret_lines, sensitive_variables
from azdrift.adopt.stacks import Stack
from azdrift.cli.options import complain, start
from azdrift.cli.output import print_json, say
from azdrift.cli.pull_request import PullRequest, description
from azdrift.cli.scan import add_scan_options, scan
from azdrift.model.errors import InputError
from azdrift.model.findings import Severity
from azdrift.scan.report import Report


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exits with 0 if all drift was adopted, 2 if some was not, and 1 when anything is unchecked."
    )
    parser.add_argument(
        "addresses", nargs="*", metavar="ADDRESS", help="instances, resources or modules (default: all)"
    )
    add_scan_options(parser)
    parser.add_argument("--write", action="store_true", help="edit the files, instead of printing a diff")
    parser.add_argument(
        "--pull-request", action="store_true", help="push a branch, and open or update its pull request"
    )
    parser.add_argument(
        "--base",
        metavar="BRANCH",
        help="to merge into (default: the current branch, or the remote's default)",
    )


def run(args: argparse.Namespace) -> int:
    if args.write and args.pull_request:
        raise InputError("--pull-request leaves the working tree alone, so it cannot go with --write")
    settings = start(args)
    scanner, sources, report = scan(settings)
    if len(report.unreadable) == len(sources):
        return 1
    evaluations = {source: scanner.cache.evaluation_of(source) for source in sources}
    stacks = {it.key: Stack(it.name, code.root, code.inputs) for it, code in evaluations.items() if code}
    if not stacks:
        raise InputError("adopt edits Terraform files, so --config-dir must name their folder")
    report = _selected(report, args.addresses)
    findings = [(subject, verdict.drift) for subject, verdict in report.drifted if verdict.drift]
    # What a refresh has absorbed looks like code that is not applied yet, so it must be asked for by name.
    findings += [
        (subject, verdict.code_drift)
        for subject, verdict in report.verdicts
        if verdict.code_drift and not verdict.drift and subject.address in args.addresses
    ]
    request = PullRequest.prepare(stacks, args.addresses, args.base) if args.pull_request else None
    items, files = adopt(findings, stacks, request.files if request else Files())

    url = request.publish(items, files, scanner.connect) if request and files.edited else None
    if args.write:
        _write(files)
    _print(args, items, {} if args.write or request else _diffs(files, stacks, items), url)
    for subject, verdict in report.verdicts:
        if reason := verdict.gaps.get("unchecked"):
            complain(f"{subject.address} is unchecked: {reason}")
    if report.exit_status(allow_partial=settings.allow_partial) == 1:
        return 1
    least = Severity(args.fail_on).rank
    return 2 if any(item.refusal and item.drift.severity.rank >= least for item in items) else 0


def _selected(report: Report, addresses: list[str]) -> Report:
    """Narrows the report to the given instances, resources and modules. With none given, it keeps all."""

    def covers(address: str, own: str) -> bool:
        return own == address or own.startswith((f"{address}.", f"{address}["))

    for address in addresses:
        if not report.unreadable and not any(covers(address, it.address) for it, _ in report.verdicts):
            raise InputError(
                f"{address}: no state has that address; put an address with a key in single quotes"
            )
    chosen = [pair for pair in report.verdicts if any(covers(it, pair[0].address) for it in addresses)]
    return replace(report, verdicts=chosen) if addresses else report


def _write(files: Files) -> None:
    contents = {path: files.content(path) for path in files.edited}
    for path in contents:
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"{path}: cannot be written, so no file was changed")
    for path, content in contents.items():
        path.write_bytes(content)


def _diffs(files: Files, stacks: dict[str, Stack], items: list[Item]) -> dict[str, bytes | None]:
    """Returns the diff of each edited file by its name, or None for one that would show a secret."""
    sensitive = {name for stack in stacks.values() for name in sensitive_variables(stack.evaluation(files))}
    known = frozenset[str]().union(*{it.case.declared.known_secrets for it in items if it.drift.case})
    # A patch may not leave the folder that it is applied in, so code elsewhere is named from its own folder.
    top = Path.cwd()
    if not all(path.is_relative_to(top) for path in files.edited):
        top = Path(
            os.path.commonpath([*(it.root for it in stacks.values()), *(it.parent for it in files.edited)])
        )
    names = {path: path.relative_to(top).as_posix() for path in sorted(files.edited)}
    return {
        name: files.diff(path, name, partial(secret_lines, name, sensitive=sensitive, known=known))
        for path, name in names.items()
    }


def _print(
    args: argparse.Namespace, items: list[Item], diffs: dict[str, bytes | None], url: str | None
) -> None:
    """Prints only the result to standard output, so that a diff can be piped into `git apply`."""

    diff = b"".join(filter(None, diffs.values()))
    text = diff.decode(errors="replace")
    if args.format == "json":
        changes = [item.to_json() for item in items]
        print_json({"changes": changes, "diff": text, "pull_request": url})
    elif args.format == "markdown":
        print(description(items, {}, diff=text))
    elif url:
        say(url)
    elif sys.stdout.isatty():
        say(*text.splitlines())
    else:
        sys.stdout.buffer.write(diff)
        sys.stdout.buffer.flush()
    for item in items:
        if item.refusal:
            complain(f"not adopted: {item.name}. {item.refusal}")
        else:
            complain(f"{item.name}: " + (f"set in {item.file}" if item.file else "the code has it already"))
    for name in (name for name, text in diffs.items() if text is None):
        complain(f"the diff of {name} is not shown, since an edited line holds a secret; use --write")
    if not items:
        complain("there is no drift to adopt")
    elif diff:
        complain("nothing was changed; run it again with --write or --pull-request")
    elif args.write and any(item.file for item in items):
        complain("now check that a full plan changes nothing in Azure, and apply it")
