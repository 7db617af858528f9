"""The measures that are stated against `terraform plan -refresh-only`."""

import json
import statistics
import time

from benchmarks.stage import Row, Stage, p99, program, timed
from tests.support import programs
from tests.support.fleet import Fleet
from tests.support.processes import run

# Of every 100 resources. A network comes with two subnets and an association, a split group with two rules.
_MIXED = {
    "security_group": 20,
    "split_group": 5,
    "network": 5,
    "public_ip": 11,
    "route_table": 6,
    "role_assignment": 18,
    "storage": 3,
    "scale_set": 2,
    "plan": 2,
    "identity": 3,
}


def _security_groups(stage, count):
    """Adds them, and returns Terraform with a configuration that declares them."""
    fleet = Fleet().add("security_group", count)
    stage.add(fleet)
    rules = fleet.state["resources"][0]["instances"][0]["attributes"]["security_rule"]
    return stage.terraform(
        f"""resource "azurerm_network_security_group" "inline" {{
  count               = {count}
  name                = "nsg-inline${{count.index}}"
  location            = "westeurope"
  resource_group_name = "rg-fleet"
  tags                = {{ env = "prod" }}
  security_rule       = {json.dumps(rules)}
}}
"""
    )


def _median(action, runs):
    return statistics.median(timed(action) for _ in range(runs))


def event(quick):
    count, changes, runs = (100, 20, 1) if quick else (1000, 200, 3)
    with Stage() as stage:
        terraform = _security_groups(stage, count)
        target = "-target=azurerm_network_security_group.inline[7]"
        theirs = _median(lambda: terraform.run("plan", "-refresh-only", target), runs)
        stage.serve()
        stage.settle()
        times = []
        for resource in stage.ids[:changes]:
            times.append(stage.seconds_to_notice(resource))
            time.sleep(0.05)
    median, slow = statistics.median(times), p99(times)
    figure = f"{theirs / median:.0f} times ({median * 1000:.0f} ms against {theirs:.1f} s)"
    yield Row(f"Event to webhook, one of {count:,}: median", "30 times faster", figure, theirs / median >= 30)
    yield Row("The same: p99", "under 300 ms", f"{slow * 1000:.0f} ms", slow < 0.3)


def scan(quick):
    count, runs = (100, 1) if quick else (1000, 5)
    with Stage() as stage:
        ratio, figure = _compare(stage, _security_groups(stage, count), runs)
    yield Row(f"`scan` of {count:,} security groups", "8 times faster", figure, ratio >= 8)
    with Stage() as stage:
        fleet = Fleet()
        for kind, share in _MIXED.items():
            fleet.add(kind, share * count // 100)
        stage.add(fleet)
        _, figure = _compare(stage, stage.terraform(), 1, provider_path=program(programs.PROVIDER))
    yield Row(f"`scan` of {fleet.size:,} mixed resources", "none", figure)


def _compare(stage, terraform, runs, **settings):
    def ours():
        arguments = ("scan", "--format", "json", "--state", stage.states[0])
        result = run(*arguments, environment=stage.environment(**settings), cwd=stage.folder)
        assert result.returncode == 0, result.stdout[:2000] + result.stderr[-2000:]
        assert json.loads(result.stdout)["summary"]["resources"] == stage.resources

    times, calls = ([], []), [0, 0]
    # In turn, since the speed of a shared machine changes from minute to minute.
    for _ in range(runs):
        for side, action in enumerate((ours, lambda: terraform.run("plan", "-refresh-only"))):
            stage.sandbox.clear_requests()
            times[side].append(timed(action))
            calls[side] = len(stage.sandbox.requests)
    seconds = list(map(statistics.median, times))
    ratio = seconds[1] / seconds[0]
    sides = (f"{took:.1f} s and {made:,} calls" for took, made in zip(seconds, calls, strict=True))
    return ratio, f"{ratio:.1f} times ({' against '.join(sides)})"
