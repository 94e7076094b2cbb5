import re

from playwright.sync_api import expect

from tests.deployment.conftest import Visitor
from tests.weekly.weeks import capture, classify, prices, put, watch

POLICY = ("drift_report", "open_findings_are_within_policy")
READABLE_PIXELS = 300


def execute_again(visitor, ending, choice=None):
    """On a run's page, press Re-execute or one of its other choices, and follow the new run."""
    page, old = visitor.page, visitor.page.url.partition("?")[0]
    button = page.get_by_role("button", name="Re-execute all")
    if choice:
        button.locator("xpath=following::button[1]").click()
        page.get_by_role("menuitem", name=choice).click()
    else:
        button.click()
    page.wait_for_url(lambda url: not url.startswith(old))
    page.reload()
    visitor.sees(ending, exact=True)


def launch_form(visitor):
    visitor.page.get_by_role("button", name="Launch Run").click()
    visitor.sees("Success", exact=True)


def test_a_visitor_reads_findings_and_presses_every_button(make, browser, tmp_path, monkeypatch):
    monkeypatch.setenv("RIDESCORE_WATCH", str(tmp_path / "watch.yaml"))
    watch({"id": "fuel", "path": "*.csv", "owner": "Ada"}, additive="fail")
    put("north.csv", prices())
    put("south.csv", prices(1))
    capture()
    classify()
    put("north.csv", prices().add_prefix("the_").assign(**{f"*new* {n}": n for n in range(8)}))
    put("south.csv", prices(1).assign(price=prices(1).price * 100))

    with make.ui() as url:
        page = (visitor := Visitor(browser, url)).page
        page.goto("/guess/weekly_drift")
        visitor.launch("Materialize all", "Failure")
        execute_again(visitor, "Failure", "From failure")
        page.goto("/assets/drift_report")
        expect(visitor.row("verdict/unexplained")).to_contain_text(re.compile(r"M\s*2$"))
        visitor.open_check(*POLICY)
        visitor.sees("The policy is to fail on")
        visitor.sees_bullet("added '*new* 7'")

        for name in ("Execute all", "Execute"):  # The checks run only with their asset.
            expect(page.get_by_role("button", name=re.compile(f"{name}$"))).to_be_disabled()

        page.goto("/assets")
        page.get_by_text("Search and filter assets").or_(page.locator(".CodeMirror")).first.click(
            force=True
        )
        page.keyboard.type("south")
        page.keyboard.press("Enter")
        expect(page.get_by_role("link", name="schema_snapshots")).to_have_count(0)
        page.goto(page.get_by_role("link", name="south.csv").first.get_attribute("href"))
        page.get_by_role("tab", name="Events").click()
        visitor.sees("fuel/south.csv: semantic")

        page.goto("/guess/resolve_findings")
        page.get_by_role("tab", name="Launchpad").click()
        visitor.sees("No errors")
        launch_form(visitor)
        page.goto("/assets/drift_report")
        visitor.sees("2 open findings: the policy is to fail on 1.")
        expect(visitor.row("exonerated/G4_freshness")).to_be_visible()
        expect(visitor.markdown("legend")).to_contain_text("G4 It is a stale copy")
        page.reload()
        findings = visitor.markdown("findings")
        expect(findings.get_by_role("listitem").nth(7)).to_have_text("added '*new* 7'")
        expect(findings.get_by_role("listitem").last).to_contain_text("changed 'price'")
        assert findings.get_by_role("listitem").last.bounding_box()["width"] > READABLE_PIXELS

        page.goto(findings.get_by_role("link", name="Resolve").first.get_attribute("href"))
        visitor.sees('"fuel/north.csv"')
        visitor.launch_with("outcome", "upstream")
        visitor.launch_with("note", "Announced in their newsletter")
        launch_form(visitor)
        execute_again(visitor, "Success")
        visitor.open_check(*POLICY)
        visitor.sees("1 open finding, and none breaks the policy.")

        for asset in ("schema_snapshots", "drift_report"):
            page.goto(f"/assets/{asset}")
            visitor.launch("Materialize", "Success")
        execute_again(visitor, "Success")

        page.goto("/assets/drift_report")
        closed = visitor.markdown("closed_findings")
        expect(closed).to_contain_text("upstream: Announced in their")
        page.goto(closed.get_by_role("link", name="Reopen").get_attribute("href"))
        visitor.sees("No errors")
        launch_form(visitor)
        visitor.open_check(*POLICY)
        visitor.sees("The policy is to fail on")
