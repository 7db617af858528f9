"""Times azdrift against `terraform plan -refresh-only`."""

import json
import statistics
import time

from benchmarks import estates
from benchmarks.stage import Row, Stage, p99, program, timed
from benchmarks.usage import PeakMemory, cpu_seconds
from tests.support import programs
from tests.support.fleet import Fleet
from tests.support.processes import run
from tests.support.recorded import answer_unrecorded_calls


def _security_groups(stage, count):
    """Adds security groups, and returns Terraform with a configuration that declares them."""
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
        # A changed tag costs a second call, which asks whether Azure Policy made it.
        kinds = {
            "an opened port": ("/properties/securityRules/1/properties/sourceAddressPrefix", "*"),
            "a tag": (),
        }
        resources = iter(stage.ids)
        for kind, change in kinds.items():
            times = []
            for _ in range(changes):
                times.append(stage.seconds_to_notice(next(resources), *change))
                time.sleep(0.05)
            median, slow = statistics.median(times), p99(times)
            ratio = theirs / median
            figure = f"{ratio:.0f} times ({median * 1000:.0f} ms against {theirs:.1f} s)"
            yield Row(
                f"Event to webhook for {kind}, one of {count:,}: median",
                "30 times faster",
                figure,
                ratio >= 30,
            )
            yield Row("The same: p99", "under 300 ms", f"{slow * 1000:.0f} ms", slow < 0.3)


def scan(quick):
    count, runs = (100, 1) if quick else (1000, 3)
    with Stage() as stage:
        ratio, figure = _compare(stage, _security_groups(stage, count), runs)
    yield Row(f"`scan` of {count:,} security groups", "8 times faster", figure, ratio >= 8)


def mixed(quick):
    with Stage() as stage:
        fleet = estates.mixed(stage.folder / "applied", 2 if quick else 24)
        yield from _many_types(stage, fleet, "a mixed estate", 1 if quick else 3)


def wide(quick):
    with Stage() as stage:
        answer_unrecorded_calls(stage.sandbox)
        yield from _many_types(stage, estates.recorded(1 if quick else 8), "`wide.json`", 1 if quick else 3)


def _many_types(stage, fleet, name, runs):
    stage.add(fleet)
    terraform, provider = stage.terraform(), program(programs.PROVIDER)
    types = {resource["type"] for resource in fleet.state["resources"]}
    subscriptions = {resource_id.split("/")[2] for resource_id in fleet.ids}
    size = f"{fleet.size:,} resources of {len(types)} types in {len(subscriptions)} subscriptions"
    ratio, figure = _compare(stage, terraform, runs, provider_path=provider)
    yield Row(f"`scan` of {name}: {size}", "1.5 times faster", figure, ratio >= 1.5)
    # Memory is measured in a run of its own, since sampling takes time from what is measured.
    with PeakMemory() as peak:
        _scan(stage, provider_path=provider)
    yield Row(
        "The same: memory of all processes", "under 800 MB", f"{peak.megabytes:.0f} MB", peak.megabytes < 800
    )

    stage.sandbox.clear_requests()
    service, cpu_before = stage.serve(provider_path=provider), 0.0
    for sweep in ("start and first sweep", "a repeated sweep"):
        if cpu_before:
            stage.sandbox.clear_requests()
            stage.rescan()
        stage.settle_clean()
        cpu = cpu_seconds(service)
        figure = f"{len(stage.sandbox.requests):,} calls and {cpu - cpu_before:.1f} s of CPU"
        yield Row(f"The same: {sweep} of `serve`", "none", figure)
        cpu_before = cpu


def _scan(stage, **settings):
    arguments = ("scan", "--format", "json", "--state", stage.states[0])
    result = run(*arguments, environment=stage.environment(**settings), cwd=stage.folder)
    assert result.returncode == 0, result.stdout[:2000] + result.stderr[-2000:]
    assert json.loads(result.stdout)["summary"]["resources"] == stage.resources


def _compare(stage, terraform, runs, **settings):
    actions = (lambda: _scan(stage, **settings), lambda: terraform.run("plan", "-refresh-only"))
    times, calls = ([], []), [0, 0]
    # The two take turns, since the speed of a shared machine changes from minute to minute.
    for _ in range(runs):
        for side, action in enumerate(actions):
            stage.sandbox.clear_requests()
            times[side].append(timed(action))
            calls[side] = len(stage.sandbox.requests)
    seconds = list(map(statistics.median, times))
    ratio = seconds[1] / seconds[0]
    sides = (f"{took:.1f} s and {made:,} calls" for took, made in zip(seconds, calls, strict=True))
    return ratio, f"{ratio:.1f} times ({' against '.join(sides)})"
