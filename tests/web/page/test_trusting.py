"""The page does not mislead about what was read, which finding is which, or what a button does."""

import csv
import re
from dataclasses import replace

from playwright.sync_api import expect

from azdrift.ledger import findings
from tests.support.bench import small_state
from tests.support.estate import INLINE_GROUP, SPLIT_GROUP
from tests.web.page.drifts import MILD, SEVERE, SOURCE, drift


def test_what_was_not_read_does_not_look_clean(idle, serve):
    broken = idle.folder / "broken.tfstate"
    broken.write_text("{")
    idle.sandbox.faults.fail("/resourceGroups/", 403)
    visit = serve(state=[str(idle.state_file), str(broken)])
    page = visit.sign_in().page
    visit.sees(
        re.compile(r" 0 of \d+ resources checked"), "Nothing has been checked", "1 state cannot be read"
    )
    expect(page.get_by_text("lacks a role")).to_have_count(1)
    expect(page.get_by_text("--role Reader --scope")).to_be_in_viewport()
    page.get_by_text("Next steps").click()
    expect(page.get_by_text("waits for the sweep, which runs every hour")).to_be_visible()
    visit.fits_a_phone()

    visit.follow("States")
    expect(page.locator("td .badge")).to_have_text(["unreadable", "unchecked"])
    visit.follow("broken.tfstate")
    visit.sees("Coverage is unknown")
    visit.follow("Health")
    visit.sees("failing", "lacks a role")


def test_rows_tell_states_changes_and_openings_apart(idle, serve):
    twins = [idle.folder / "envs" / name / "web" / "terraform.tfstate" for name in ("prod", "staging")]
    for twin, state in zip(twins, (small_state(), small_state() | {"resources": []}), strict=True):
        twin.parent.mkdir(parents=True)
        idle.save(state, twin)
    visit = serve(states=[{"key": "*", "owner": "web-team"}], state=list(map(str, twins)))
    declared = idle.sandbox.get(INLINE_GROUP)
    idle.change(INLINE_GROUP, "/properties/securityRules/0/properties/description", "Harmless")
    idle.change(INLINE_GROUP, SOURCE.replace("/0/", "/1/"), "*")
    idle.sandbox.put(declared)
    idle.change(INLINE_GROUP, "/tags", declared["tags"])

    page = visit.sign_in("/findings?status=Resolved").page
    row = page.get_by_role("row").last
    for text in ("…/prod/web/terraform.tfstate", INLINE_GROUP.rpartition("/")[2], "source_address_prefix"):
        expect(row).to_contain_text(text)
    visit.choose("Owner", "web-team")
    idle.change(INLINE_GROUP, "/tags/cost", "later")
    visit.addresses.click()
    visit.sees("What had changed", "Harmless", "drifted again")
    visit.follow("See the open finding")
    visit.sees('"later"')

    long = [{"path": "url", "declared": "a" * 99 + "-old", "live": "a" * 99 + "-new"}]
    with idle.watcher.ledger.transaction() as connection:
        finding = findings.latest(connection, idle.findings()[0]["id"])
        findings.save(connection, replace(finding, changes=long, absorbed=True))
    page.goto("/findings")
    expect(page.locator(".glance")).to_have_text(re.compile("-old.*-new"))
    visit.addresses.click()
    visit.press("Accept…")
    expect(visit.dialog).to_contain_text("closes it for good")
    page.go_back()
    expect(visit.dialog).to_have_count(0)


def test_tiles_and_exports_follow_the_list(idle, serve):
    visit = serve()
    ids = drift(idle)
    idle.change(SPLIT_GROUP, "/tags/cost", "ours")
    idle.http.post(f"/api/v1/findings/{ids[SEVERE]}/acceptance", json={"reason": "Agreed"})
    page = visit.sign_in("/findings?search=nsg-inline").page
    tiles = page.locator(".tile")
    expect(tiles).to_have_text(["Critical0", "High0", "Medium0", "Low1"])
    page.goto("/findings?sort=address")
    expect(tiles).to_have_text(["Critical0 +1 accepted", "High0", "Medium0", "Low2"])
    visit.sees("2 open, not accepted")

    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        visit.press("These findings as CSV")
    exported = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [row["address"] for row in exported] == [MILD, MILD.replace("inline", "split"), SEVERE]
    visit.expected.append("status of 503")
    page.route("**/exports/**", lambda route: route.fulfill(status=503, json={"error": "try again"}))
    page.get_by_text("Export", exact=True).click()
    visit.press("All history as CSV")
    expect(visit.toasts).to_contain_text("Nothing was downloaded. Try again.")

    visit.press("Accept baseline…")
    expect(visit.dialog).to_be_visible()
    page.context.clear_cookies()
    visit.refresh()
    expect(visit.dialog).to_have_count(0)
    expect(visit.toasts).to_be_empty()
