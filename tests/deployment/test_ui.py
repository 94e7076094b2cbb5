import re
import shutil

from playwright.sync_api import expect

from ridescore_assets.settings import SHIPPED_DESCRIPTIONS
from tests.checkout import replace_in

PATIENCE_MS = 120_000


def test_a_visitor_builds_the_graph_and_reads_columns_checks_and_drift(
    make, browser, tmp_path, monkeypatch
):
    descriptions = shutil.copytree(SHIPPED_DESCRIPTIONS, tmp_path / "descriptions")
    replace_in(descriptions / "road_segment.yaml", "range: [1, 70]", "range: [1, 45]")
    monkeypatch.setenv("RIDESCORE_DESCRIPTIONS", str(descriptions))
    expect.set_options(timeout=PATIENCE_MS)

    with make.ui() as url:
        page = browser.new_page(base_url=url, viewport={"width": 1500, "height": 950})
        page.set_default_timeout(PATIENCE_MS)
        page.route(lambda address: not address.startswith(url), lambda route: route.abort())

        page.goto("/locations/ridescore/jobs/build")
        page.get_by_role("button", name="Materialize all").click(modifiers=["Shift"])
        for setting in ("source:", "run_date:", "force:", "accept:"):
            expect(page.locator(".cm-s-config-editor")).to_contain_text(setting)

        page.goto("/assets")
        expect(page.get_by_text(re.compile("^Washington's streets"))).to_be_visible()
        expect(page.get_by_text("**")).to_have_count(0)

        page.goto("/asset-groups")
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_role("link", name="View", exact=True).wait_for()
        page.goto("/runs")
        expect(page.get_by_text("Failure", exact=True)).to_be_visible()

        page.goto("/assets/road_segment")
        speed = page.get_by_role("row").filter(has=page.get_by_text("speed_limit", exact=True))
        expect(speed).to_contain_text("unit: mph")
        expect(speed).to_contain_text("range: 1 to 45")
        expect(page.get_by_role("link", name=re.compile("Open description"))).to_be_visible()
        picture = page.get_by_role("row").filter(has=page.get_by_text("map", exact=True))
        picture.get_by_text("[Show Markdown]").click()
        expect(page.get_by_role("img", name="Map", exact=True)).to_have_js_property(
            "naturalWidth", 420
        )

        page.goto("/assets/ridescore_v1_scores")
        picture.get_by_text("[Show Markdown]").click()
        expect(page.get_by_role("dialog")).to_contain_text("80 to 100")

        page.goto("/assets/data_package?view=checks")
        page.get_by_text(re.compile("withheld", re.IGNORECASE)).first.wait_for()

        page.goto("/assets/road_segment?view=checks&checkDetail=range")
        expect(page.get_by_text(re.compile("sample/datasets/road_segment.parquet"))).to_be_visible()
        expect(page.get_by_text("with a value outside the range [1, 45]")).to_be_visible()
        page.get_by_text("[Show Markdown]").click()
        expect(page.get_by_role("dialog")).to_contain_text(re.compile(r"segment_id '\w{32}': 50"))

        replace_in(descriptions / "road_segment.yaml", "range: [1, 45]", "range: [1, 70]")
        page.reload()
        page.get_by_role("button", name="Execute all").click()
        expect(page.get_by_text("Succeeded", exact=True)).to_have_count(9)

        replace_in(descriptions / "road_segment.yaml", "The limit that the scores use.", "Edited.")
        page.goto("/assets/road_segment")
        page.get_by_role("button", name="Materialize").first.click()
        page.get_by_role("link", name="View", exact=True).wait_for()
        expect(page.get_by_text(re.compile("Choose Reload definitions"))).to_be_visible()
        expect(speed).to_contain_text("range: 1 to 45")
        expect(speed).to_contain_text("The limit that the scores use.")

        page.goto("/automation")
        expect(page.get_by_text(re.compile("06:15 AM E[SD]T, only on Monday"))).to_be_visible()
        expect(page.get_by_role("checkbox", checked=True)).to_have_count(1)

        page.goto("/assets/drift_report")
        for gate in ("G0_identity", "G1_provenance", "G7_persistence"):
            expect(page.get_by_role("row").filter(has_text=f"exonerated/{gate}")).to_be_visible()
