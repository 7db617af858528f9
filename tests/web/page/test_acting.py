"""What each button does."""

import re
import signal
import subprocess

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.environment import without_provider
from tests.support.estate import INLINE_GROUP
from tests.support.processes import AZDRIFT, PATIENCE_SECONDS
from tests.web.page.drifts import MILD, SEVERE, SOURCE, drift


def standing(bench, address):
    findings = bench.http.get("/api/v1/findings?details=true").json()["findings"]
    return next(finding["standing"] for finding in findings if finding["address"] == address)


def test_a_finding_is_accepted_only_as_seen_and_is_silenced_and_rescanned(idle, serve):
    visit = serve()
    visit.sign_in(f"/findings/{drift(idle)[MILD]}")
    visit.expected += ["status of 400", "status of 409"]
    visit.press("Accept…")
    idle.change(INLINE_GROUP, "/tags/cost", "theirs")
    visit.confirm("Accept", "Agreed")
    expect(visit.dialog.get_by_role("alert")).to_contain_text("changed")
    assert standing(idle, MILD)["accepted"] is None
    expect(visit.dialog).to_contain_text('"theirs"')
    visit.press("Accept")
    visit.sees("Accepted by on-call")
    assert standing(idle, MILD)["accepted"]["reason"] == "Agreed"
    visit.press("Withdraw")
    visit.sees("Unaccepted by on-call")
    assert standing(idle, MILD)["accepted"] is None

    visit.press("Silence…")
    visit.choose("Duration", "1 hour")
    visit.confirm("Silence", "Retagging")
    visit.sees("Retagging")
    assert standing(idle, MILD)["silenced"]["author"] == "on-call"
    assert standing(idle, SEVERE)["silenced"] is None
    idle.now += 3599
    assert standing(idle, MILD)["silenced"]
    visit.press("End silence")
    expect(visit.toasts).to_contain_text("ended")
    assert standing(idle, MILD)["silenced"] is None

    idle.work()
    idle.now += 10
    idle.edit(INLINE_GROUP, "/tags", {"env": "prod"})
    visit.press("Rescan")
    expect(visit.toasts).to_contain_text("0 of 1 resource checked")
    idle.work(after=1)
    expect(visit.toasts).to_contain_text("Rescan done")
    visit.sees("reverted", "What had changed")


def test_a_baseline_and_a_silence_take_conditions(idle, serve):
    visit = serve()
    drift(idle)
    page = visit.sign_in("/findings?severity=low").page
    visit.press("Accept baseline…")
    expect(visit.dialog).to_be_visible()
    visit.confirm("Accept 1 finding", "As found")
    expect(visit.toasts).to_contain_text("Accepted 1 finding")
    assert [bool(standing(idle, address)["accepted"]) for address in (MILD, SEVERE)] == [True, False]

    visit.follow("Silences")
    visit.press("New silence…")
    visit.dialog.get_by_label("Value").fill("*")
    visit.expected.append("status of 400")
    visit.confirm("Silence", "Load test")
    expect(visit.dialog.get_by_role("alert")).to_contain_text("every")
    visit.press("Add a condition")
    visit.dialog.get_by_role("combobox", name="Condition").last.select_option("tag")
    visit.dialog.get_by_label("Value").last.fill("env=prod")
    visit.fits_a_phone()
    visit.press("Silence")
    visit.sees("tag env: prod")
    assert standing(idle, MILD)["silenced"]["matcher"] == {"state": ["*"], "tag": {"env": ["prod"]}}
    visit.press("End")
    visit.sees("No silence is in force")
    visit.choose("Show", "In force and ended")
    visit.sees("Ended by on-call")

    for path, button in (("/states", "Rescan all"), (f"/states?state={idle.state_file}", "Rescan")):
        page.goto(path)
        visit.press(button)
        expect(visit.toasts).to_contain_text("Rescanning")
    asked = [rescan["request"] for rescan in idle.http.get("/api/v1/rescans").json()["rescans"]]
    assert sorted(asked, key=len) == [{}, {"state": str(idle.state_file)}]


def test_a_baseline_accepts_exactly_what_its_dialog_lists(idle, serve):
    visit = serve()
    drift(idle)
    page = visit.sign_in("/findings?status=resolved").page
    visit.sees("No finding matches")
    expect(page.get_by_role("button", name="Accept baseline…")).to_have_count(0)

    page.goto("/findings?search=cost")
    visit.press("Accept baseline…")
    expect(visit.dialog.get_by_role("listitem")).to_contain_text([re.compile(f"{MILD}.*cost.*ours")])
    idle.change(INLINE_GROUP, SOURCE.replace("/0/", "/1/"), "*")
    visit.confirm("Accept 1 finding", "As found")
    expect(visit.toasts).to_contain_text("1 finding was not accepted")
    assert [standing(idle, address)["accepted"] for address in (MILD, SEVERE)] == [None, None]

    visit.press("Accept baseline…")
    expect(visit.dialog).to_contain_text("source_address_prefix")
    visit.fits_a_phone()
    visit.confirm("Accept 1 finding", "As found")
    expect(visit.toasts).to_contain_text("Accepted 1 finding")
    assert [bool(standing(idle, address)["accepted"]) for address in (MILD, SEVERE)] == [True, False]


def test_undelivered_notices_are_tried_again(idle, serve, receiver):
    visit = serve()
    receiver.script += [(410, {}), (410, {})]
    drift(idle)
    visit.sign_in("/notices?status=undelivered").sees("answered 410")
    visit.page.get_by_role("button", name="Retry", exact=True).first.click()
    expect(visit.toasts).to_contain_text("Trying 1 notice again")
    idle.work(after=1)
    assert receiver.summary == [("opened", MILD)]
    visit.follow("Health")
    visit.sees("Read budget")
    with visit.page.expect_response("**/notices/retries"):
        visit.press("Retry all")
    idle.work(after=1)
    assert receiver.summary == [("opened", MILD), ("opened", SEVERE)]


def test_advice_and_ignore_rules_are_copied_with_and_without_the_clipboard_api(idle, serve):
    visit = serve()
    finding_id = drift(idle)[MILD]
    idle.change(INLINE_GROUP, "/tags/cost", "theirs")
    page = visit.sign_in(f"/findings/{finding_id}").page

    def pasted():
        visit.press("New silence…")
        page.keyboard.press("ControlOrMeta+V")
        text = visit.dialog.get_by_label("Reason").input_value()
        page.keyboard.press("Escape")
        expect(visit.dialog).to_have_count(0)
        return text

    visit.press("Copy the command")
    expect(visit.toasts).to_contain_text("Copied the command")
    visit.follow("Silences")
    assert pasted() == idle.findings()[0]["advice"]["revert"]["command"]
    # As over plain HTTP.
    page.evaluate("delete Navigator.prototype.clipboard")
    visit.press('Copy the rule for tags["cost"]')
    expect(visit.toasts).to_contain_text("Copied the rule")
    assert pasted() == idle.http.get("/api/v1/noisy-paths").json()["paths"][0]["rule"]


def test_the_kept_demo_has_varied_findings_until_it_is_interrupted(visit, tmp_path, monkeypatch):
    for name, value in {"TMPDIR": str(tmp_path), **without_provider()}.items():
        monkeypatch.setenv(name, value)
    # A test run in the background inherits an ignored SIGINT.
    options = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), "text": True}
    with subprocess.Popen([*AZDRIFT, "demo", "--keep"], stdout=subprocess.PIPE, **options) as demo:
        try:
            printed = ""
            while "Ctrl-C" not in printed and (line := demo.stdout.readline()):
                printed += line
            url, token = re.search(r"Page: +(\S+)\s+Token: (\S+)", printed).groups()
            one = visit(url).sign_in("/findings?status=all", token)
            one.sees(
                "Critical", "deleted", "failed", "unmanaged", "reverted", "silenced", "accepted", "expected"
            )
            summary = one.page.request.get("/api/v1/summary").json()
            one.page.close()
            assert [len(summary[key]) for key in ("severity", "kind", "owner")] == [4, 4, 4]
        finally:
            demo.send_signal(signal.SIGINT)
        assert demo.wait(PATIENCE_SECONDS) == 0
    assert list(tmp_path.glob("azdrift-demo-*")) == []
    with pytest.raises(httpx.ConnectError):
        httpx.get(url)
