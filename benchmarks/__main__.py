"""`make bench`, or `make bench ARGS='--quick scan event'`. docs/internals/benchmarks.md has the method."""

import argparse
import os
import socket
import sys
import time
import traceback

from benchmarks import beside_terraform, events, sweeps, zones
from benchmarks.stage import Row, Unavailable
from tests.support.environment import isolated

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        beside_terraform.event,
        events.contention,
        zones.yielding,
        zones.zone,
        beside_terraform.mixed,
        beside_terraform.wide,
        beside_terraform.scan,
        sweeps.calls,
        events.intake,
        events.burst,
        sweeps.scale,
        sweeps.workers,
        sweeps.idle,
        sweeps.quotas,
    )
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}")
    parser.add_argument(
        "--quick", action="store_true", help="small sizes, which the targets are not meant for"
    )
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is named {unknown[0]}; there are {', '.join(BENCHMARKS)}")
    with socket.socket() as closed:
        # As in the tests, there are no credentials and no way off the machine. The tests' audit hook is left
        # out, since it would be timed too.
        closed.bind(("127.0.0.1", 0))
        environment = isolated(os.environ, closed.getsockname()[1])
        del environment["PYTHONPATH"]
        os.environ.clear()
        os.environ.update(environment)
        return _run(args.names or list(BENCHMARKS), args.quick)


def _run(names: list[str], quick: bool) -> int:
    rows, all_ran = [], True
    for name in names:
        start = time.monotonic()
        try:
            for row in BENCHMARKS[name](quick):
                rows.append(row)
        except Exception as error:
            if not isinstance(error, Unavailable):
                traceback.print_exc()
            reason = error if isinstance(error, Unavailable) else type(error).__name__
            rows.append(Row(name, "", f"not measured: {reason}"))
            all_ran &= isinstance(error, Unavailable) and error.is_optional
        print(f"{name} took {time.monotonic() - start:.0f} s", file=sys.stderr, flush=True)

    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}{', quick sizes' if quick else ''}\n")
    print("| Measure | Target | Figure | |\n|---|---|---|---|")
    for row in rows:
        outcome = {True: "met", False: "**missed**", None: ""}[row.met]
        print(f"| {row.measure} | {row.target} | {row.figure} | {outcome} |")
    return 0 if all_ran else 1


if __name__ == "__main__":
    sys.exit(main())
