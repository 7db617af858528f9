"""Signing in, and finding one's way."""

import csv
import re
from dataclasses import replace

from playwright.sync_api import expect

from azdrift.ledger import findings, standings, tickets
from tests.lifecycle.stories import ENV, SOURCE
from tests.support.estate import INLINE_GROUP
from tests.web.page.drifts import MILD, SEVERE, drift
from tests.web.page.visit import OPERATOR, READER

HOSTILE = "<img src=x onerror=alert(1)></script>\u202e" + "W" * 150


def rewrite(bench, finding_id, **values):
    with bench.watcher.ledger.transaction() as connection:
        findings.save(connection, replace(findings.latest(connection, finding_id), **values))


def test_a_link_is_reached_through_sign_in_and_a_read_only_token_gets_no_buttons(idle, serve):
    visit = serve(observe_only=True)
    page, path = visit.page, f"/findings/{drift(idle)[SEVERE]}"
    page.goto(path)
    visit.present("not-a-token")
    expect(page.get_by_role("alert")).to_contain_text("not a token")
    visit.present(READER)
    visit.sees(SEVERE, "zoë@example.com", "source_address_prefix", "Observe-only", "withheld")
    assert page.url.endswith(path)
    assert READER not in page.evaluate("document.cookie + JSON.stringify([localStorage, sessionStorage])")

    acting = page.get_by_role("button", name=re.compile("Rescan|Accept|[Ss]ilence|Retry|End"))
    expect(acting).to_have_count(0)
    for section in ("Findings", "States", "Silences", "Notices", "Health"):
        page.get_by_label("Sections").get_by_role("link", name=section).click()
        expect(page.get_by_role("heading", level=1, name=section)).to_be_focused()
        expect(acting).to_have_count(0)

    visit.press("Switch between light and dark")
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    visit.press("Sign out")
    expect(page.get_by_label("Token")).to_be_visible()
    visit.sign_in(path, OPERATOR)
    expect(acting).to_have_count(3)
    page.context.clear_cookies()
    visit.refresh()
    expect(page.get_by_label("Token")).to_be_visible()
    expect(visit.main).not_to_contain_text(SEVERE)


def test_filters_search_sort_and_pages_live_in_the_url(idle, serve):
    visit = serve()
    visit.page.clock.install()
    page = visit.sign_in().page
    visit.sees("No open findings")
    ids = drift(idle)
    page.clock.fast_forward(61_000)
    expect(visit.addresses).to_have_text([SEVERE, MILD])
    visit.choose("Sort", "Newest first")
    expect(visit.addresses).to_have_text([MILD, SEVERE])
    page.get_by_role("button", name="Low").click()
    expect(visit.addresses).to_have_text([MILD])
    page.reload()
    expect(visit.addresses).to_have_text([MILD])
    page.get_by_text("Export").click()
    with page.expect_download() as download:
        visit.press("These findings as CSV")
    exported = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [row["address"] for row in exported] == [MILD]
    page.go_back()
    expect(visit.addresses).to_have_text([MILD, SEVERE])
    page.keyboard.press("/")
    page.keyboard.type("zoë")
    expect(visit.addresses).to_have_text([SEVERE])
    visit.choose("Kind", "Deleted")
    visit.sees("No finding matches")

    for number in range(60):
        rewrite(idle, ids[MILD], number=None, id=f"f_{number}", address=f"copy[{number:02}]")
    visit.follow("Clear the filters")
    visit.choose("Sort", "By address")
    expect(visit.addresses.last).to_have_text("copy[47]")
    visit.press("Next")
    visit.sees("51\N{EN DASH}62 of 62")
    page.reload()
    expect(visit.addresses).to_have_text([f"copy[{number}]" for number in range(48, 60)])
    visit.press("Previous")
    expect(visit.addresses).to_have_count(50)

    visit.addresses.last.scroll_into_view_if_needed()
    visit.addresses.last.click()
    visit.sees("What changed")
    page.go_back()
    expect(visit.addresses.last).to_be_in_viewport()


def test_a_refresh_keeps_what_is_selected_opened_and_typed_and_outlives_an_outage(idle, serve):
    visit = serve()
    page = visit.sign_in(f"/findings/{drift(idle)[MILD]}").page
    page.set_viewport_size({"width": 1280, "height": 400})
    page.get_by_text("1 change").click()
    page.get_by_text(INLINE_GROUP, exact=True).select_text()
    scrolled = page.evaluate("scrollY")
    rewrite(idle, idle.findings()[0]["id"], why="It is news.")
    visit.refresh()
    visit.sees("It is news.")
    assert page.evaluate("[String(getSelection()), scrollY]") == [INLINE_GROUP, scrolled]
    assert scrolled
    expect(page.locator(".timeline .diff")).to_be_visible()

    visit.press("Silence…")
    page.keyboard.type("Half a thou")
    visit.expected.append("ERR_FAILED")
    page.route("**/api/v1/**", lambda route: route.abort())
    visit.refresh()
    visit.sees("cannot be reached", MILD)
    page.keyboard.type("ght")
    visit.press("Silence")
    expect(visit.dialog).to_contain_text("cannot be reached")
    page.unroute("**/api/v1/**")
    visit.press("Silence")
    visit.sees("Half a thought")
    expect(visit.main).not_to_contain_text("cannot be reached")

    visit.expected.append("status of 404")
    page.goto("/findings/f_unknown")
    visit.sees("No finding has that ID")


def test_each_shape_of_change_reads_as_in_a_plan(idle, serve):
    visit, finding_id = serve(), drift(idle)[MILD]
    url = "https://files.example.test/packages/{}/dsc.zip"
    changes = [
        ("count", 0, 2),
        ("gone", False, None),
        ("ports", ["22", "443"], ["443", "80"]),
        ("order", [1, 2], [2, 1]),
        ("block", {"same": 1, "a b": 1}, {"same": 1, "new": {"x": 1}}),
        ("key", "(secret)", "(secret)"),
        ("url", url.format("v1"), url.format("v2")),
        ("script", "a\nb", "a\nc"),
    ]
    listed = [dict(zip(("path", "declared", "live"), change, strict=True)) for change in changes]
    rewrite(idle, finding_id, changes=listed, absorbed=True, expected_until=idle.now + 7200)
    with idle.watcher.ledger.transaction() as connection:
        standings.save(
            connection, replace(standings.hold(connection, finding_id), damped_until=idle.now + 900)
        )
    visit.sign_in(f"/findings/{finding_id}").sees("absorbed", "expected", "damped")
    shown = visit.page.locator(".diff").first
    assert shown.locator(".line").all_text_contents() == [
        "~ count = 0 → 2",
        "- gone = false",
        *("~ ports = [", '  - "22",', '  + "80",', "    # (1 unchanged)", "  ]"),
        "~ order = [1,2] → [2,1]",
        *(
            "~ block = {",
            '  - "a b" = 1',
            "  + new = {",
            "    + x = 1",
            "  + }",
            "    # (1 unchanged)",
            "  }",
        ),
        "~ key = (secret) # differs, and is not shown",
        *("~ url", f'  - "{url.format("v1")}"', f'  + "{url.format("v2")}"'),
        *("~ script = <<-EOT", "    a", "  - b", "  + c", "  EOT"),
    ]
    expect(shown.locator(".added ins")).to_have_text("2")


def test_each_of_several_changes_names_its_author(idle, serve):
    visit = serve()
    idle.change(INLINE_GROUP, SOURCE, "*", by="opener@example.com")
    idle.change(INLINE_GROUP, ENV, "test", by="tagger@example.com")
    page = visit.sign_in(f"/findings/{idle.findings()[0]['id']}").page
    authors = [re.compile(f"changed by {name}@") for name in ("opener", "tagger")]
    expect(page.locator(".diff").first.locator(".change")).to_have_text(authors)


def test_other_peoples_text_stays_text_and_fits_a_phone(idle, serve):
    visit = serve(states=[{"key": "*", "owner": HOSTILE, "labels": {HOSTILE: HOSTILE}}])
    page = visit.page
    idle.change(INLINE_GROUP, "/tags", {"env": "prod", HOSTILE: HOSTILE}, by=HOSTILE)
    finding_id = idle.findings()[0]["id"]
    idle.http.post("/api/v1/silences", json={"matcher": {"owner": HOSTILE}, "reason": HOSTILE, "seconds": 99})
    with idle.watcher.ledger.transaction() as connection:
        findings.replace_gaps(
            connection, "/x", [findings.Gap(str(idle.state_file), HOSTILE, "partial", HOSTILE)]
        )
        for key, url in (("BAD-1", "javascript:alert(1)"), ("OPS-2", "https://tickets.example.test/2")):
            same = dict.fromkeys(("receiver", "place", "fingerprint", "opening", "notice_id"), key)
            times = {"created_at": idle.now, "asked_at": idle.now}
            shown = {"finding_id": finding_id, "status": "open", "severity": "low", "key": key, "url": url}
            tickets.add(connection, tickets.Ticket(**same, **times, **shown))

    visit.sign_in(f"/findings/{finding_id}").sees("BAD-1")
    expect(page.get_by_role("link", name="OPS-2")).to_have_attribute("href", "https://tickets.example.test/2")
    expect(page.get_by_role("link", name="BAD-1")).to_have_count(0)

    def is_harmless():
        visit.sees("<img src=x onerror=alert(1)></script>\\u202eWWW")
        expect(visit.main.locator("img, script")).to_have_count(0)
        visit.fits_a_phone()

    is_harmless()
    visit.follow("finding.opened")
    visit.sees('"timestamp"')
    is_harmless()
    for path in ("/findings", "/silences", "/states"):
        page.goto(path)
        is_harmless()
    visit.follow("shop.tfstate")
    visit.sees("Oldest read")
    is_harmless()
    page.goto("/health")
    visit.sees(INLINE_GROUP.split("/")[2], "100%")
    visit.fits_a_phone()


def test_static_files_are_revalidated_and_nothing_else_is_served(idle):
    http = idle.start().http
    script = http.get("/static/app.js")
    assert script.headers["Content-Type"].startswith("text/javascript")
    assert http.get("/static/app.js", headers={"If-None-Match": script.headers["ETag"]}).status_code == 304
    for path in ("/static/%2e%2e/page.py", "/static/views", "/static/", "/elsewhere"):
        assert http.get(path).status_code == 404
