from playwright.sync_api import expect

from tests.weekly.weeks import capture, classify, prices, put, watch

PATIENCE_MS = 120_000


def test_a_visitor_reads_findings_and_resolves_one(make, browser, tmp_path, monkeypatch):
    monkeypatch.setenv("RIDESCORE_WATCH", str(tmp_path / "watch.yaml"))
    watch({"id": "fuel", "path": "*.csv", "owner": "Ada"}, additive="fail")
    put("north.csv", prices())
    put("south.csv", prices(1))
    capture()
    classify()
    put("north.csv", prices().add_prefix("the_").assign(**{f"*new* {n}": n for n in range(8)}))
    put("south.csv", prices(1).assign(price=prices(1).price * 100))
    expect.set_options(timeout=PATIENCE_MS)

    with make.ui() as url:
        page = browser.new_page(base_url=url, viewport={"width": 1500, "height": 950})
        page.set_default_timeout(PATIENCE_MS)
        page.route(lambda address: not address.startswith(url), lambda route: route.abort())

        def markdown(name):
            """A short page is drawn in its row, and a long one behind a link."""
            row = page.get_by_role("row").filter(has=page.get_by_text(name, exact=True)).first
            row.wait_for()
            if not row.get_by_text("[Show Markdown]").count():
                return row
            row.get_by_text("[Show Markdown]").click()
            return page.get_by_role("dialog")

        page.goto("/guess/weekly_drift")
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_role("link", name="View", exact=True).click()
        expect(page.get_by_text("Failure", exact=True)).to_be_visible()

        checks = "/assets/drift_report?view=checks&checkDetail=open_findings_are_within_policy"
        page.goto(checks)
        expect(page.get_by_text("The policy is to fail on")).to_contain_text("added '*new* 0'")

        page.goto("/assets/drift_report")
        expect(page.get_by_text("2 open findings: the policy is to fail on 1.")).to_be_visible()
        expect(markdown("legend")).to_contain_text("G4 It is a stale copy")
        page.reload()
        findings = markdown("findings")
        expect(findings.get_by_role("listitem").nth(7)).to_have_text("added '*new* 7'")
        page.goto(findings.get_by_role("link", name="Resolve").first.get_attribute("href"))

        page.get_by_text("note", exact=True).click()
        page.keyboard.press("End")
        page.keyboard.press("ArrowLeft")
        page.keyboard.type("Announced in their newsletter")
        page.wait_for_timeout(3000)  # The editor hands its text on only once the typing has paused.
        expect(page.get_by_text("No errors")).to_be_visible()
        page.get_by_role("button", name="Launch Run").click()
        expect(page.get_by_text("Success", exact=True)).to_be_visible()

        page.goto(checks)
        expect(page.get_by_text("1 open finding; the policy is only to report.")).to_be_visible()
        page.goto("/assets/drift_report")
        expect(markdown("closed_findings")).to_contain_text("upstream: Announced in their")
