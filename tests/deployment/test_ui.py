"""One visit to RideScore's pages and one to an example's. Each step follows from the last.

They press each kind of button. tests/projects/test_buttons.py sends what every single one sends.
"""

import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import dagster as dg
from playwright.sync_api import expect

from ridescore_assets.definitions import gather
from ridescore_assets.settings import SHIPPED_DESCRIPTIONS
from ridescore_assets.sources.sample import write_sample
from tests.checkout import ROOT, replace_in
from tests.deployment.conftest import Visitor, serving
from tests.projects.conftest import parks  # noqa: F401
from tests.snapshots import DAY, ROADS, as_real, edit_file, edit_rows

DESCRIPTION = Path("descriptions/road_segment.yaml")
FEBRUARY = "survey/inspections-2026-02.csv"
ROAD = dg.AssetKey("road_segment")
TOO_FAST = re.compile(r"speed_limit: [\d,]+ rows with a value outside the range \[1, 45\]$")
WHY = "see whether it was withheld or held, and why"


def build(source):
    """In the history that the UI shows, and quicker than a run that it launches."""
    ridescore = Path(sys.executable).with_name("ridescore")
    return subprocess.run([ridescore, "build", "--source", source]).returncode


def materialize(project, *selection):
    """In another thread, since Playwright keeps an event loop running in this one."""
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(project.launch, *selection).result().success


def test_a_visitor_builds_and_publishes_without_a_terminal(make, browser, monkeypatch):
    shutil.copytree(SHIPPED_DESCRIPTIONS, DESCRIPTION.parent)
    monkeypatch.setenv("RIDESCORE_DESCRIPTIONS", str(DESCRIPTION.parent.resolve()))
    monkeypatch.setenv("DAGSTER_HOME", str(make.home))

    with make.ui() as url:
        visitor = Visitor(browser, url)
        the_catalog_the_launchpad_and_the_schedule_are_plain(visitor)
        an_error_advises_a_job_and_no_command(visitor)
        a_malformed_description_gives_only_its_own_error(visitor)
        a_build_shows_columns_maps_and_where_the_package_came_from(visitor)
        an_edit_is_shown_whole_after_a_hint_to_reload(visitor)
        a_red_check_lists_its_findings_and_plots_its_rows(visitor)
        a_withheld_package_leads_to_its_reasons(visitor)
        a_held_package_is_released_from_the_launchpad(visitor)
        a_check_belongs_to_the_data_that_it_read(visitor)
    assert not list(make.home.glob("logs/*.log")), "Dagster keeps telemetry there to send it"


def the_catalog_the_launchpad_and_the_schedule_are_plain(visitor):
    page = visitor.page
    page.goto("/assets")
    visitor.sees(re.compile("^Washington's streets"))
    visitor.does_not_see("**")

    for graph in ("/locations/ridescore/jobs/build", "/asset-groups"):
        page.goto(graph)
        page.get_by_role("button", name="Materialize all").click(modifiers=["Shift"])
        for setting in ("source:", "run_date:", "force:", "accept:"):
            expect(page.locator(".cm-s-config-editor")).to_contain_text(setting)

    page.goto("/automation")
    visitor.sees(re.compile("06:15 AM E[SD]T, only on Monday"))
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(1)


def an_error_advises_a_job_and_no_command(visitor):
    visitor.page.goto("/assets/data_package")
    visitor.page.get_by_role("button", name="Materialize").first.click()
    visitor.launch("Confirm", "Failure")  # although nothing is built yet
    visitor.page.goto("/assets/data_package")
    visitor.sees("The package is withheld.")
    visitor.sees_bullet("launch the job build")
    visitor.does_not_see("run: ")


def a_malformed_description_gives_only_its_own_error(visitor):
    replace_in(DESCRIPTION, "range: [1, 70]", "range: [1, 25")
    assert build("sample") == 1
    for check in (("road_segment", "range"), ("data_package", "fit_to_publish")):
        visitor.open_check(*check)
        visitor.sees(re.compile(r"descriptions/road_segment.yaml:\d+"))
        visitor.does_not_see("has no description")
    replace_in(DESCRIPTION, "range: [1, 25\n", "range: [1, 70]\n")


def a_build_shows_columns_maps_and_where_the_package_came_from(visitor):
    page = visitor.page
    page.goto("/asset-groups")
    visitor.launch("Materialize all", "Success")

    page.goto("/assets/road_segment")
    expect(visitor.row("speed_limit")).to_contain_text("unit: mph")
    expect(page.get_by_role("link", name=re.compile("Open description"))).to_be_visible()
    expect(visitor.row("speed_limits_filled_in")).to_contain_text(re.compile(r"0\.\d{1,4}$"))
    picture = visitor.markdown("map").get_by_role("img", name="Map", exact=True)
    expect(picture).to_have_js_property("naturalWidth", 420)

    page.goto("/assets/ridescore_v1_scores")
    expect(visitor.markdown("map")).to_contain_text("80 to 100")
    expect(picture).to_have_js_property("naturalWidth", 420)

    page.goto("/assets/data_package")
    expect(visitor.row("version")).to_contain_text("1.0.0")
    expect(visitor.row("source")).to_contain_text("sample (made-up sample data)")
    expect(visitor.row("snapshot date")).to_contain_text(re.compile(r"\d{4}-\d\d-\d\d"))


def an_edit_is_shown_whole_after_a_hint_to_reload(visitor):
    page, speed = visitor.page, visitor.row("speed_limit")
    replace_in(DESCRIPTION, "range: [0, 14]", "range: [0, 1]")
    replace_in(DESCRIPTION, "range: [1, 70]", "range: [1, 45]")
    replace_in(DESCRIPTION, "The limit that the scores use.", "Edited.")
    page.goto("/locations/ridescore/jobs/build")
    visitor.launch("Materialize all", "Failure")

    page.goto("/assets/road_segment")
    expect(visitor.row("reload")).to_contain_text("Choose Reload definitions")
    expect(speed).to_contain_text("range: 1 to 70")
    expect(speed).to_contain_text("The limit that the scores use.")
    visitor.reload_definitions("Edited.")
    visitor.page.goto("/assets/road_segment")
    expect(visitor.row("speed_limit")).to_contain_text("range: 1 to 45")
    expect(visitor.row("speed_limit")).to_contain_text("Edited.")


def a_red_check_lists_its_findings_and_plots_its_rows(visitor):
    visitor.open_check("road_segment", "range")
    visitor.sees_bullet(TOO_FAST)
    visitor.sees_bullet(re.compile(r"with a value outside the range \[0, 1\]$"))
    expect(visitor.page.get_by_text("offending rows")).to_have_count(2)  # a row, and a plot
    expect(visitor.page.locator("canvas")).to_have_count(1)
    expect(visitor.markdown("findings")).to_contain_text(re.compile(r"segment_id '\w{32}': 50"))


def a_withheld_package_leads_to_its_reasons(visitor):
    visitor.page.goto("/assets/data_package")
    visitor.sees("Failed in")
    expect(visitor.row("about")).to_contain_text("of the last package that was written")
    visitor.page.get_by_role("link", name=WHY).first.click()
    visitor.sees("The package is withheld.")
    visitor.sees_bullet(TOO_FAST)
    visitor.does_not_see("run: ")
    shutil.copy(SHIPPED_DESCRIPTIONS / DESCRIPTION.name, DESCRIPTION)


def week(number):
    return as_real(write_sample(Path("real").resolve(), DAY + timedelta(weeks=number), blocks=1000))


def a_held_package_is_released_from_the_launchpad(visitor):
    page = visitor.page
    week(0)
    assert build("real") == 0
    edit_file(week(1), ROADS, lambda layer: layer.update(features=layer["features"][::10]))
    assert build("real") == 1

    page.goto("/assets/data_package")
    visitor.row("about").get_by_role("link", name=WHY).click()
    visitor.sees("The package is held.")
    visitor.press(visitor.button("Execute"), "SUCCESS")
    page.reload()
    visitor.sees_bullet(re.compile(r"^road_segment: [\d,]+ rows became \d+$"))
    lost = visitor.markdown("lost or changed")
    expect(lost).to_contain_text(re.compile(r"road_segment: \d+ rows removed\s*[\w ]+ [NS][EW] \("))
    page.reload()
    advice = page.get_by_text(re.compile(r"^accept: \w+$")).first.inner_text()
    page.get_by_role("button", name="Materialize").first.click(modifiers=["Shift"])
    visitor.launch_with("accept", advice.removeprefix("accept: "))
    page.get_by_role("dialog").get_by_role("button", name="Materialize").click()
    visitor.sees("Success", exact=True)
    page.goto("/assets/data_package")
    expect(visitor.row("version")).to_contain_text("1.1.0")

    page.goto(f"/runs/{visitor.runs()[0][0]}")
    visitor.press(visitor.button("Re-execute all.*"), "FAILURE")
    visitor.open_check("data_package", "fit_to_publish")
    visitor.sees("released nothing: it was already released as 1.1.0")


def a_check_belongs_to_the_data_that_it_read(visitor):
    assert build("sample") == 0
    edit_rows(week(2), ROADS, lambda row: {n: v for n, v in row.items() if n != "ROUTENAME"})
    assert build("real") == 1  # midway, so that road_segment's last run stays the sample's
    visitor.open_check("road_segment", "range")
    visitor.launch("Execute all", "Success")
    visitor.open_check("road_segment", "range")
    checks = [
        key for key in gather().resolve_asset_graph().asset_check_keys if key.asset_key == ROAD
    ]
    expect(visitor.page.get_by_text("Succeeded", exact=True)).to_have_count(len(checks))
    expect(visitor.row("checked")).to_contain_text("sample/datasets/road_segment.parquet")


def test_a_visitor_checks_an_examples_partitions(parks, browser):  # noqa: F811
    quicker = "data.definitions(), dg.Definitions(executor=dg.in_process_executor),"
    parks.edit("definitions.py", "data.definitions(),", quicker)
    materialize(parks, "sites")
    dagster = Path(sys.executable).with_name("dagster")
    with serving(lambda port: [dagster, "dev", "--port", str(port)]) as url:
        visitor = Visitor(browser, url)
        a_new_site_and_its_inspection_end_green(visitor, parks)
        typing_mistakes_are_named_by_month_and_row(visitor, parks)
        a_withheld_package_is_re_executed_once_corrected(visitor, parks)


def a_new_site_and_its_inspection_end_green(visitor, project):
    project.edit("survey/sites.csv", "LA,", "NW,New Wood,2.0\nLA,")
    project.edit("survey/inspections-2026-01.csv", "101,CW", "101,NW")
    visitor.page.goto("/asset-groups")
    visitor.button("Materialize all.*").click()
    visitor.page.get_by_role("dialog").get_by_role("button", name="All", exact=True).click()
    visitor.press(visitor.button("Launch.*"), *["SUCCESS"] * 4)  # sites, two months, the package
    visitor.open_check("inspections", "references")
    expect(visitor.row("offending rows")).to_contain_text("0")
    expect(visitor.page.get_by_text("Succeeded", exact=True)).to_have_count(8)
    visitor.open_check("drift_report", "every_resource_was_seen")
    expect(visitor.button("Execute all")).to_be_disabled()  # as tests/projects/buttons.py assumes


def typing_mistakes_are_named_by_month_and_row(visitor, project):
    project.edit(FEBRUARY, "plane,6.8", "plane,6.8m")
    project.edit(FEBRUARY, "lime,15.8", "lime,158")
    project.edit(FEBRUARY, "205,", "105,")
    materialize(project, "inspections", "2026-02")
    visitor.open_check("inspections", "key")
    visitor.press(visitor.button("Execute all"), "SUCCESS")
    for check, rows in {
        "types": ["row 4, inspection_id 204: '6.8m'"],
        "range": ["row 8, inspection_id 208: 158"],
        "key": [f"partition 2026-0{month}, row 5, inspection_id 105" for month in (1, 2)],
    }.items():
        visitor.open_check("inspections", check)
        findings = visitor.markdown("findings")
        for row in rows:
            expect(findings).to_contain_text(row)


def a_withheld_package_is_re_executed_once_corrected(visitor, project):
    page = visitor.page
    page.goto("/assets/data_package")
    visitor.press(visitor.button("Materialize"), "FAILURE")
    failed = visitor.runs()[0][0]
    shutil.copy(ROOT / "examples/street_trees" / FEBRUARY, FEBRUARY)
    materialize(project, "inspections", "2026-02")
    page.goto(f"/runs/{failed}")
    visitor.press(visitor.button("Re-execute.*"), "SUCCESS")
    page.goto("/assets/data_package")
    expect(visitor.row("why")).to_contain_text("nothing changed since 1.0.0")
