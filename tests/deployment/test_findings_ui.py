from playwright.sync_api import expect

from tests.deployment.conftest import Visitor
from tests.weekly.weeks import capture, classify, prices, put, watch

POLICY = ("drift_report", "open_findings_are_within_policy")
READABLE_PIXELS = 300


def test_a_visitor_reads_findings_and_resolves_one(make, browser, tmp_path, monkeypatch):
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
        visitor.open_check(*POLICY)
        visitor.sees("The policy is to fail on")
        visitor.sees_bullet("added '*new* 7'")

        page.goto("/guess/weekly_drift")  # With nothing new, the summary still tells of them.
        visitor.launch("Materialize all", "Failure")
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
        visitor.launch_with("note", "Announced in their newsletter")
        page.get_by_role("button", name="Launch Run").click()
        visitor.sees("Success", exact=True)
        visitor.open_check(*POLICY)
        visitor.sees("1 open finding; the policy is only to report.")
        page.goto("/assets/drift_report")
        expect(visitor.markdown("closed_findings")).to_contain_text("upstream: Announced in their")
