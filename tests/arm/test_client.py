"""The client only reads, tells absent from unknown, and keeps its token to one host."""

import base64
import json
import time
from itertools import repeat

import pytest

from azdrift.arm.answers import gathered, interpret
from azdrift.arm.budget import BURST_SECONDS, Budget, MemoryBuckets
from azdrift.arm.client import Arm
from azdrift.model.errors import ReadFailed, Refused
from azdrift.sandbox import Sandbox
from azdrift.sandbox.messages import Response
from tests.support import estate
from tests.support.scanning import connect, scan

GROUPS = f"{estate.SUBSCRIPTION}/providers/Microsoft.Network/networkSecurityGroups"


def test_a_scan_never_registers_a_provider_or_writes(sandbox):
    sandbox.faults.fail("/providers/", 409, code="MissingSubscriptionRegistration")
    report = scan(sandbox, estate.load("state.json"))
    assert (
        "409 MissingSubscriptionRegistration"
        in {entry["address"]: entry["reason"] for entry in report["unchecked"]}[
            "azurerm_linux_virtual_machine_scale_set.web"
        ]
    )
    assert {request.method for request in sandbox.requests} == {"GET"}


@pytest.mark.parametrize(
    ("status", "content", "transient"),
    [
        (404, b"<html>Not Found</html>", False),
        (200, b"<html>", True),
        (200, b"[]", True),
        (200, b'{"message": "x"}', True),
        (302, b"", False),
    ],
)
def test_an_answer_that_is_not_arms_is_neither_clean_nor_deleted(status, content, transient):
    with pytest.raises(ReadFailed) as failure:
        interpret(status, {}, content)
    assert failure.value.transient == transient


@pytest.mark.parametrize(
    "code",
    [
        "SubscriptionDoesNotHaveServer",
        "ServerNotInSubscriptionResourceGroup",
        "RegistrationAssignmentNotFound",
    ],
)
def test_a_404_that_names_a_resource_means_absent_whatever_else_it_names(code):
    assert interpret(404, {}, b'{"error": {"code": "%b"}}' % code.encode()) is None


def test_a_reason_holds_the_code_and_nothing_of_the_message(sandbox):
    sandbox.faults.fail("/", 400, body={"error": {"code": "Bad", "message": "CANARY"}})
    report = scan(sandbox, estate.load("state.json"))
    assert {entry["reason"] for entry in report["unchecked"]} == {"Azure answered 400 Bad"}


def test_a_list_follows_its_pages(sandbox):
    sandbox.load(estate.load("azure.json"))
    sandbox.faults.page_size = 1
    assert sorted(item["name"] for item in connect(sandbox).list(GROUPS, "1")) == ["nsg-inline", "nsg-split"]


def test_a_next_page_on_another_host_gets_no_token(sandbox, tmp_path):
    with Sandbox(tmp_path / "other") as other:
        sandbox.faults.fail("networkSecurityGroups", 200, body={"value": [], "nextLink": other.url + GROUPS})
        with pytest.raises(ReadFailed, match="another host"):
            connect(sandbox).list(GROUPS, "1")
        assert other.requests == []


def test_a_name_stays_within_its_path(sandbox):
    assert connect(sandbox).get(f"{estate.GROUP}?x=1#y", "1") is None
    [request] = sandbox.requests
    assert "x=1" not in str(request.query)


def test_it_signs_in_again_once_after_the_clock_steps_back(sandbox, monkeypatch):
    arm, real, sign_ins = connect(sandbox), time.time, []
    sign_in = arm._sign_in
    monkeypatch.setattr(arm, "_sign_in", lambda: sign_ins.append(1) or sign_in())
    for behind, expected in ((0, 1), (10, 1), (3600, 2), (3600, 2)):
        monkeypatch.setattr(time, "time", lambda behind=behind: real() - behind)
        arm.get(estate.GROUP, "1")
        assert len(sign_ins) == expected


@pytest.mark.parametrize(("challenges", "is_read"), [(1, True), (2, False)])
def test_a_claims_challenge_is_answered_once_with_a_new_token(sandbox, challenges, is_read):
    claims = {"access_token": {"nbf": {"essential": True, "value": "1603742800"}}}
    encoded = base64.b64encode(json.dumps(claims).encode()).decode()
    header = f'Bearer realm="", error="insufficient_claims", claims="{encoded}"'
    answers = iter([Response(401, {}, {"WWW-Authenticate": header})] * challenges)
    sandbox.load(estate.load("azure.json"))
    sandbox.routes.append(lambda _: next(answers, None))
    if is_read:
        assert connect(sandbox).get(estate.GROUP, "1")["name"] == "rg-shop"
    else:
        with pytest.raises(ReadFailed, match="401"):
            connect(sandbox).get(estate.GROUP, "1")
    assert [json.loads(form.get("claims", "null")) for form in sandbox.token_requests] == [None, claims]


def test_a_refused_right_is_not_asked_for_again(sandbox):
    sandbox.faults.reader_only = True
    arm = connect(sandbox)
    for _ in range(3):
        with pytest.raises(Refused):
            arm.post_to_read(f"{estate.GROUP}/list", "1", right="list")
    assert len(sandbox.requests) == 1


@pytest.mark.parametrize("trusted_by", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", None])
def test_either_variable_names_the_authority(sandbox, trusted_by):
    sandbox.load(estate.load("azure.json"))
    unset = {"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"} - {trusted_by}
    arm = Arm(
        {k: v for k, v in sandbox.environment().items() if k not in unset}, Budget(MemoryBuckets(), 100)
    )
    if trusted_by:
        assert arm.get(estate.GROUP, "1")["name"] == "rg-shop"
    else:
        with pytest.raises(ReadFailed, match="certificate is not trusted"):
            arm.get(estate.GROUP, "1")


def test_the_budget_allows_a_burst_and_then_paces():
    waits = []
    budget = Budget(MemoryBuckets(), reads_per_second=2, patience=1, clock=lambda: 100.0, sleep=waits.append)
    for _ in range(int(BURST_SECONDS * 2) + 3):
        budget.take("a")
    assert waits == [0.5, 1.0]
    with pytest.raises(ReadFailed) as spent:
        budget.take("a")
    assert spent.value.retry_after == 1.5


@pytest.mark.parametrize(("link", "reason"), [("{url}" + GROUPS, "circle"), ("https://[x", "another host")])
def test_a_list_with_a_broken_link_fails_at_once(sandbox, link, reason):
    page = {"value": [], "nextLink": link.format(url=sandbox.url)}
    sandbox.faults.fail("networkSecurityGroups", 200, body=page)
    with pytest.raises(ReadFailed, match=reason):
        connect(sandbox).list(GROUPS, "1")
    assert len(sandbox.requests) <= 2


def test_a_list_of_too_many_items_is_refused():
    with pytest.raises(ReadFailed, match="500,000 items"):
        gathered(repeat([{}] * 100_000))
