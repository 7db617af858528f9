"""The long run: rounds of faults, and then a steady stretch that shows whether anything keeps growing."""

import argparse
import itertools
import os
import random
import shlex
import shutil
import signal
import socket
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from tests.faults import bounds, faults, rounds
from tests.faults.breaks import BREAKS
from tests.faults.rig import CLUSTER, SINGLE, Rig
from tests.faults.timing import TIMINGS
from tests.support import loopback, programs
from tests.support.azurite import Azurite
from tests.support.environment import isolated

# Four times the retention, so that the ledger is level by the second third.
LEAST_STEADY_SECONDS = 120


def options():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    names = sorted(
        {name for setup in (SINGLE, CLUSTER) for lane in faults.lanes_of(setup, queue=True) for name in lane}
    )
    add = parser.add_argument
    add("--setup", choices=(SINGLE, CLUSTER), help="SQLite, or Redis and PostgreSQL (default: each in turn)")
    add(
        "--minutes",
        type=float,
        default=15,
        help="about how long for each set-up; 0 is one round (default: 15)",
    )
    add("--seed", type=int, default=random.randrange(10**6), help="of the first round (default: a new one)")
    add("--timing", choices=TIMINGS, default="real", help="short is CI's, which has no steady stretch")
    add("--fault", action="append", choices=names, metavar="NAME", help=f"only these of {', '.join(names)}")
    add("--break", dest="breaks", action="append", default=[], choices=BREAKS, help="break a promise")
    return parser.parse_args()


def report(rig, arguments, seed, problems):
    """A round starts from what the earlier ones left, so the command begins with the first."""
    given = shlex.join([*sys.argv[1:], f"--setup={rig.setup}", f"--seed={arguments.seed}"])
    return rounds.report(rig, seed, problems, f"python -m tests.faults {given}")


def soak(rig, arguments):
    """Returns the report of a failure."""
    seconds = arguments.minutes * 60
    steady = max(seconds / 3, LEAST_STEADY_SECONDS) if seconds and rig.timing.retention else 0
    end, evidence, samples = time.monotonic() + seconds - steady, {}, []

    def play(seed):
        if seed == arguments.seed:
            rounds.begin(rig)
        evidence.update(rounds.play(rig, seed, arguments.fault))

    for seed in itertools.count(arguments.seed):
        began = time.monotonic()
        if problems := rounds.judged(rig, partial(play, seed)):
            return report(rig, arguments, seed, problems)
        print(f"{rig.setup}: seed {seed} holds: {len(evidence)} faults in {time.monotonic() - began:.0f} s")
        if 2 * time.monotonic() - began > end:
            break
    for name, proof in sorted(evidence.items()):
        print(f"  {name}: {proof}")

    def go_on_steadily():
        # A process that is killed takes its leaks with it.
        with rounds.changing(rig, seed + 1, witnesses=0):
            samples.extend(bounds.watch(rig, steady))

    if steady:
        problems = rounds.judged(rig, go_on_steadily)
        if not problems and (growing := list(bounds.violations(samples))):
            problems = {"bounds": growing}
        if problems:
            return report(rig, arguments, seed, problems)
        print(
            f"{rig.setup}: in each third of {steady:.0f} steady seconds", *bounds.figures(samples), sep="\n  "
        )
    events = ", ".join(f"{count} {what}" for what, count in sorted(rig.courier.counts.items()))
    print(f"  {len(rig.webhook.messages)} notices, {len(rig.tracker.items)} tickets")
    print(f"  events and deliveries: {events}")
    return None


def main():
    arguments = options()
    needed = [programs.AZURITE, *([] if arguments.setup == SINGLE else [programs.REDIS, programs.POSTGRES])]
    if absent := [program.description for program in needed if not program.find()]:
        return f"needs {', '.join(absent)}: `make soak` installs what it can"
    sys.stdout.reconfigure(line_buffering=True)
    # Or a stop would leave the children running and the tmpfs mounted.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        environment = isolated(os.environ, closed.getsockname()[1])
        os.environ.clear()
        os.environ.update(environment)
        loopback.install()
        with Azurite(programs.AZURITE.find()) as azurite:
            for setup in [arguments.setup] if arguments.setup else [SINGLE, CLUSTER]:
                print(f"{setup}: starting with seed {arguments.seed}")
                folder, timing = Path(tempfile.mkdtemp(prefix="azdrift-faults-")), TIMINGS[arguments.timing]
                extras = {"disk_megabytes": 48 + int(arguments.minutes * 3), "queue": True}
                with Rig(folder, setup, timing, azurite, arguments.breaks, **extras) as rig:
                    try:
                        if failure := soak(rig, arguments):
                            return failure
                    except KeyboardInterrupt:
                        return report(rig, arguments, arguments.seed, {"progress": ["it was interrupted"]})
                shutil.rmtree(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
