"""The checks of `serve` share evidence, but never judge a write by what was read before it."""

import pytest

from tests.support.estate import GROUP, INLINE_GROUP

SUBSCRIPTION = GROUP.partition("/resourceGroups")[0]
ADD_TO_GROUPS = "/providers/Microsoft.Authorization/policyDefinitions/726aca4c-86e9-4b04-b0c5-073027359532"


def test_a_policy_that_was_assigned_a_moment_ago_excuses_its_tag(bench):
    bench.start()
    tags = bench.sandbox.get(GROUP)["tags"]
    bench.change(GROUP, "/tags", tags | {"cost": "1"})
    assert len(bench.findings()) == 1
    parameters = {"tagName": {"value": "cost"}, "tagValue": {"value": "42"}}
    bench.sandbox.load(
        [
            {
                "id": f"{SUBSCRIPTION}/providers/Microsoft.Authorization/policyAssignments/cost",
                "properties": {"policyDefinitionId": ADD_TO_GROUPS, "parameters": parameters},
            }
        ]
    )

    bench.change(GROUP, "/tags", tags | {"cost": "42"})
    assert bench.findings() == []

    bench.sandbox.clear_requests()
    bench.http.post("/api/v1/rescans", json={"resource_id": GROUP})
    assert bench.work(after=10)
    assert not [request for request in bench.sandbox.requests if "/policy" in request.path]


def policy_reads(bench):
    return sum("/policyAssignments" in request.path for request in bench.sandbox.requests)


@pytest.fixture
def ahead(bench):
    """The steps that checks began in the background. Each runs at once."""
    steps = []
    bench.start().watcher.checker.in_background = lambda step: (steps.append(step), step())
    return steps


def test_a_persons_tag_finds_the_policies_already_read(bench, ahead):
    bench.edit(GROUP, "/tags/cost", "1")
    bench.announce(GROUP)
    bench.work(after=0.01)
    assert len(bench.findings()) == len(ahead) == policy_reads(bench) == 1
    assert "/policyAssignments" in bench.sandbox.requests[0].path


def test_a_failed_read_ahead_is_made_again_by_the_check(bench, ahead):
    bench.sandbox.faults.fail("/policyAssignments", 503, times=1)
    bench.edit(GROUP, "/tags/cost", "1")
    bench.announce(GROUP)
    bench.work(after=0.01)
    assert len(bench.findings()) == 1
    assert policy_reads(bench) == 2


@pytest.mark.parametrize(
    ("target", "by"), [(INLINE_GROUP, "terraform"), (f"{INLINE_GROUP}/securityRules/ssh", "alex@example.com")]
)
def test_nothing_is_read_ahead_for_a_program_or_a_child(bench, ahead, target, by):
    bench.announce(target, by=by)
    assert bench.work()
    assert not ahead


def test_nothing_is_read_ahead_in_a_burst(bench, ahead):
    checks = 0
    for _ in range(40):
        bench.announce(GROUP)
        checks += bench.work(after=0.1)
    assert len(ahead) <= 2 < checks
