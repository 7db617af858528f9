"""Measures a check through the provider. Run `python -m benchmarks.provider`, on Linux only."""

import json
import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from azdrift.arm.budget import Budget, MemoryBuckets
from azdrift.arm.client import Arm
from azdrift.check.root import Root, check_root
from azdrift.readers.registry import claims_of
from azdrift.readers.sources import Reading
from azdrift.sandbox import Sandbox
from azdrift.settings.readers import readers_from
from azdrift.settings.rules import rules_from
from azdrift.settings.schema import Settings
from azdrift.states.cache import StateCache
from azdrift.states.sources import Source
from azdrift.terraform.backends.local import StateFile
from tests.support import programs
from tests.support.estate import state_of
from tests.support.provider import refresh

TYPE = "azurerm_network_security_group"
GROUP = f"/subscriptions/{Sandbox.subscription_id}/resourceGroups/rg"
RESOURCES, RULES = 100, 10
TIMED_CHECKS, READS = 500, 10_000


def body(number: int) -> dict:
    rule = {
        "protocol": "Tcp",
        "access": "Allow",
        "direction": "Inbound",
        "sourcePortRange": "*",
        "destinationPortRange": "443",
        "sourceAddressPrefix": "10.0.0.0/8",
        "destinationAddressPrefix": "*",
    }
    rules = [{"name": f"r{n}", "properties": rule | {"priority": 100 + n}} for n in range(RULES)]
    return {
        "id": f"{GROUP}/providers/Microsoft.Network/networkSecurityGroups/nsg{number}",
        "name": f"nsg{number}",
        "location": "westeurope",
        "tags": {"owner": "ops"},
        "properties": {"securityRules": rules},
    }


def milliseconds(action: Callable[[int], object]) -> list[float]:
    times = []
    for number in range(TIMED_CHECKS):
        start = time.perf_counter()
        action(number)
        times.append((time.perf_counter() - start) * 1000)
    return times


def summary(times: list[float]) -> str:
    return f"median {statistics.median(times):.1f} ms, p99 {statistics.quantiles(times, n=100)[98]:.1f} ms"


def peak_megabytes(pid: int) -> int:
    """Returns a process's peak memory, or 0 if it has just been replaced."""
    try:
        peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    except OSError:
        return 0
    return round(int(peak[1]) * 1024 / 1e6) if peak else 0


def measure(binary: Path, sandbox: Sandbox, state_file: Path) -> None:
    bodies = [body(number) for number in range(RESOURCES)]
    sandbox.load(bodies)
    environment = os.environ | sandbox.environment()
    settings = Settings(provider_path=binary, prefer_provider=(TYPE,))
    arm, rules = Arm(environment, Budget(MemoryBuckets(), 1e6)), rules_from(settings)
    with closing(readers_from(settings, environment, once=True)) as readers:
        pool = readers.provider.binaries.pool
        applied = [refresh(pool, arm, binary, TYPE, {"id": b["id"]}).live for b in bodies]
        state_file.write_text(json.dumps(state_of(*((f"{TYPE}.{a['name']}", a) for a in applied))))
        source = Source(StateFile.locate(str(state_file)))
        resources = list(StateCache(Settings(), {}).current(source).state.resources.values())

        def check(number: int) -> None:
            declared = resources[number % RESOURCES]
            root = Root(declared.id.lower(), [declared], claims_of(declared))
            [verdict] = check_root(Reading(arm), readers, rules, root).verdicts.values()
            assert not any((verdict.drift, verdict.unchecked, verdict.partial)), verdict

        assert readers.choose(resources[0]) is readers.provider
        print("warm check:", summary(milliseconds(check)))
        plain = milliseconds(lambda number: arm.get(bodies[number % RESOURCES]["id"], "2024-05-01"))
        print("plain GET: ", summary(plain))
        sandbox.load([item | {"properties": {}} for item in bodies])
        peaks = {}

        def read(number: int) -> None:
            attributes = {"id": bodies[number % RESOURCES]["id"]}
            assert refresh(pool, arm, binary, TYPE, attributes).live
            if number % 1000 == 0:
                print(f"read {number} at {time.perf_counter() - start:.0f} s", file=sys.stderr)
            for pid in pool.process_ids:
                peaks[pid] = max(peaks.get(pid, 0), peak_megabytes(pid))

        start = time.perf_counter()
        with ThreadPoolExecutor(settings.concurrency) as threads:
            list(threads.map(read, range(READS)))
        seconds = time.perf_counter() - start
        print(f"{READS} reads in {seconds:.0f} s; peak MB of each process in turn: {list(peaks.values())}")


def main() -> None:
    binary = programs.PROVIDER.find() or sys.exit(f"needs {programs.PROVIDER.description}: run `make test`")
    with tempfile.TemporaryDirectory() as folder, Sandbox(Path(folder)) as sandbox:
        measure(binary, sandbox, Path(folder, "benchmark.tfstate"))


if __name__ == "__main__":
    main()
