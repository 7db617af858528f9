"""The audit report, from the page to paper, and findings that reach nobody."""

from playwright.sync_api import expect

from tests.web.page.drifts import MILD, SEVERE, drift


def test_a_report_is_downloaded_and_stands_alone(idle, serve, tmp_path):
    visit = serve()
    drift(idle)
    page = visit.sign_in("/findings").page
    page.get_by_text("Export", exact=True).click()
    visit.press("Audit report…")
    with page.expect_download() as download:
        visit.press("Download")
    download.value.save_as(path := tmp_path / download.value.suggested_filename)

    loaded = []
    paper = page.context.new_page()
    paper.on("request", lambda request: loaded.append(request.url))
    paper.goto(path.as_uri())
    expect(paper.locator("article h3")).to_have_count(2)
    expect(paper.locator("article", has_text=SEVERE)).to_contain_text("Critical")
    assert loaded == [path.as_uri()]


def test_the_list_points_to_findings_that_reach_nobody(idle, serve):
    idle.settings["routes"] = [{"receivers": "webhook", "severity": "critical"}]
    visit = serve()
    drift(idle)
    visit.sign_in("/findings").follow("1 finding reaches nobody")
    expect(visit.addresses).to_have_text([MILD])
    expect(visit.page.locator("tbody")).to_contain_text("reaches nobody")
