"""Browsing a dataset, a row's card and address, and searching for a name."""

import random
from datetime import UTC, date, datetime

import pyarrow as pa
import pytest
import shapely

from data_package.site import tables
from tests.package.town import Town, column
from tests.site.conftest import MARKUP

OPEN, CLOSED = "פתוח", "סגור"


def text_of(page, selector):
    return " ".join(page.locator(selector).inner_text().split())


def first_cells(page, status):
    page.get_by_text(status).wait_for()
    return page.locator("#body th").all_inner_texts()


def is_left_of(first, second):
    a, b = first.bounding_box(), second.bounding_box()
    return a["x"] + a["width"] <= b["x"] + 1 and abs(a["y"] - b["y"]) < 9


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """Two versions of a grid of streets, with a table of permits and one that has no key."""
    town = Town(tmp_path_factory.mktemp("rows") / "town")
    blocks = [
        (name, [(x, y), (x + 1, y)] if is_across else [(y, x), (y, x + 1)])
        for names, is_across in (
            (["T ST NW", "U ST NW", "UPSHUR ST NW", "ŁÓDŹ AND KRAKÓW RD"], True),
            (["14TH ST NW", "15TH ST NW", "WASHINGTON CIR NW", "1ST ST NE"], False),
        )
        for y, name in enumerate(names)
        for x in range(3)
    ] + [("U ST NE", [(6, 1), (7, 1)])]
    lines = shapely.linestrings([ends for _, ends in blocks])
    size, ids = len(blocks), [f"b {n:02}&#" for n in range(len(blocks))]
    town.data["streets"] = town.data["streets"].take([0] * size)
    town.set("streets", "id", ids)
    town.set("streets", "geometry", shapely.to_wkb(shapely.transform(lines, lambda xy: xy / 999)))
    town.add_column("streets", "name", "string", [name for name, _ in blocks])
    town.add_column("streets", "speed", "int64", [25] * size, unit="mph")
    town.add_column("streets", "speed_raw", "int64", [None, 0, *[25] * (size - 2)])
    town.add_column("streets", "lane", "string", ["bus_lane"] * size, values={"bus_lane": "Buses."})
    town.data["scores"] = pa.table({"id": ids, "ridescore_v1": [39.0] * size})
    town.add_column("scores", "calm", "int64", [40] * size, range=[0, 100])
    town.add_column("scores", "safe", "int64", [5] * size, range=[0, 10])
    town.add_column("scores", "paving", "int64", [3] * size)
    town.manifest["facts"]["weight"] = "Weight"
    town.facts["scores"]["weight"] = 0.6
    town.manifest["map"].update(
        label="name",
        show=["speed", "lane", "seen_at"],
        parts={"calm": "weight", "safe": 3},
        assumed={"speed": "speed_raw"},
    )
    holders = [f"holder {n}" for n in range(500)]
    holders[400:403] = "Łódź Bakery", MARKUP, None
    permits = {"n": range(500), "holder": holders, "מצב": [OPEN] * 500}
    columns = column("n", "int64"), column("holder", "string"), column("מצב", "string")
    town.add_dataset("permits", permits, *columns, key=["n"])
    town.add_dataset("notes", {"note": ["same", "same"]}, column("note", "string"))
    town.publish()

    town.day, town.facts["scores"]["crash_count_p95"] = date(2026, 8, 12), 3
    town.manifest["licence"] = "ODbL-1.0"
    town.set("scores", "paving", [4] * size)
    town.set("scores", "ridescore_v1", [*[39.0] * (size - 3), 40.0, 94.0, 9.0])
    town.set("permits", "מצב", [*[OPEN] * 499, CLOSED])
    town.data["notes"] = pa.table({"note": ["same", "same", "new"]})
    assert town.publish().version == "1.1.1"
    return town.packages


class TestTables:
    def test_a_dataset_is_paged_and_searched_and_back_retraces_the_steps(self, packages, visit):
        page = visit(packages / "1.1.1/index.html")
        page.get_by_text("Browse 500 rows").tap()
        assert first_cells(page, "500 rows, of which 1 to 50") == [str(n) for n in range(50)]
        assert page.locator("script[src]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.get_by_text("Next").tap()
        assert first_cells(page, "51 to 100")[0] == "50"
        page.fill("#query", "bakery lodz")
        assert first_cells(page, "1 row found") == ["400"]
        page.locator("#body button").tap()
        page.reload()
        page.locator("#card").get_by_text("Łódź Bakery").wait_for()
        page.go_back()
        page.locator("#card h2").wait_for(state="detached")
        assert page.input_value("#query") == "bakery lodz"
        page.fill("#query", "holder 49")
        assert first_cells(page, "11 rows found")[0] == "49"
        page.fill("#query", "document title")
        assert first_cells(page, "1 row found") == ["401"]
        page.locator("#body button").tap()
        assert MARKUP in text_of(page, "#card")
        assert page.locator("img").count() == 0

    def test_rows_with_no_key_have_addresses_of_their_own(self, packages, visit):
        page = visit(packages / "1.1.1/rows-notes.html")
        page.locator("#body button").nth(1).tap()
        assert page.url.endswith("#row=same&copy=1")
        assert "note same" in text_of(page, "#card")

    @pytest.mark.parametrize(("limit", "value"), [("MAX_ROWS", 60), ("MAX_BYTES", 60 * 7)])
    def test_a_limit_is_stated(self, town, visit, monkeypatch, limit, value):
        monkeypatch.setattr(tables, limit, value)
        town.add_dataset("many", {"n": range(1000, 1100)}, column("n", "int64"))
        package = town.publish().path
        assert "the first 60 of 100 rows" in (package / "index.html").read_text("utf-8")
        page = visit(package / "rows-many.html")
        assert "only the first 60 of 100 rows" in text_of(page, ".caution")
        page.goto(f"{page.url}#row=1060")
        page.get_by_text("is not among the first 60 rows").wait_for()

    def test_the_page_is_light_and_the_rows_are_smaller_than_their_csv(self, town):
        draw = random.Random(1)
        names = [f"Holder {draw.randrange(999)} Street" for _ in range(50_000)]
        columns = column("n", "int64"), column("name", "string")
        town.add_dataset("many", {"n": range(50_000), "name": names}, *columns)
        package = town.publish().path
        [csv] = package.glob("csv/many*")
        assert (package / "rows-many.html").stat().st_size < 50_000
        assert (package / "rows/many.js").stat().st_size < csv.stat().st_size / 3


class TestAddresses:
    def test_back_and_reload_keep_what_is_chosen_on_the_map(self, packages, visit):
        page = visit(packages / "1.0.0/map.html")
        page.fill("#query", "u st nw")
        page.keyboard.press("Enter")
        page.locator("#card .choice").first.tap()
        page.reload()
        assert "id b 03&#" in text_of(page, "#card")
        page.go_back()
        page.get_by_text("3 rows. Tap one").wait_for()
        page.go_forward()
        page.get_by_text("In the newest version").tap()
        page.wait_for_url("**/1.1.1/map.html#*")
        assert "id b 03&#" in text_of(page, "#card")
        page.get_by_text("In the table").tap()
        page.wait_for_url("**/rows-scores.html#*")
        assert "id b 03&#" in text_of(page, "#card")

    def test_an_address_that_leads_nowhere_says_so(self, packages, visit):
        page, latest = visit(packages / "index.html"), (packages / "latest.html").as_uri()
        page.goto(f"{latest}#row=gone&page=map.html")
        page.get_by_text("is not in this version").wait_for()
        page.goto(f"{latest}#row=1&page=../1.0.0/map.html")
        page.wait_for_url("**/1.1.1/index.html")


def test_a_card_explains_its_values(packages, visit):
    page = visit(packages / "1.1.1/map.html")

    def card(n):
        page.goto(f"{page.url.partition('#')[0]}#row=b+{n:02}%26%23")
        page.locator("#card").get_by_text(f"b {n:02}").wait_for()
        return text_of(page, "#card")

    assert (
        "39 calm 40 × 0.6 24 of 60 safe 5 × 3 15 of 30 Total 39 of 90 "  # noqa: RUF001
        "speed 25 mph assumed The source records none. lane Buses. seen_at 2026-01-02 03:04:05 UTC"
    ) in card(0)
    assert "25 mph assumed The source records 0." in card(1)
    assert "assumed" not in card(2)
    assert "Rounding or other 1 Total 40 of 90" in card(22)


def test_a_search_finds_the_streets_that_a_text_names(packages, visit):
    page = visit(packages / "1.1.1/map.html")
    corner = ["14TH ST NW and U ST NW", "14TH ST NW", "U ST NW"]
    expected = {
        "14th and U": [*corner, "U ST NE"],
        "14th and U, Washington DC": [*corner, "U ST NE"],
        "14th St & U St NW, Washington, DC": corner,
        "1400 block of U street": ["U ST NE", "U ST NW"],
        "1400 U Street Northwest, Apt. 15, Washington, DC 20009": ["U ST NW"],
        "14 T St NW": ["T ST NW"],
        "14 T St N.W., Washington": ["T ST NW"],
        "14 st nw": ["14TH ST NW"],
        "900 upsh": ["UPSHUR ST NW"],
        "first street northeast": ["1ST ST NE"],
        "lodz": ["ŁÓDŹ AND KRAKÓW RD"],
        "lodz and krakow": ["ŁÓDŹ AND KRAKÓW RD"],
        "14 Oak Street NW, Washington, DC": [],
        "14 N St": [],
        "19th and T": ["T ST NW"],
        "1400 block of U": ["U ST NE", "U ST NW"],
    }
    found = {}
    for typed in expected:
        page.fill("#query", typed)
        found[typed] = page.locator("#matches button > :first-child").all_inner_texts()
    assert {k: (v[:1], sorted(v)) for k, v in found.items()} == {
        k: (v[:1], sorted(v)) for k, v in expected.items()
    }
    page.fill("#query", "U at 15th")
    page.keyboard.press("Enter")
    assert text_of(page, "#card").startswith("Here 4 rows")


class TestWhatChanged:
    def test_a_fact_and_a_licence_show_both_sides(self, packages, visit):
        changes = text_of(visit(packages / "1.1.1/index.html"), "#changes")
        assert "The method changed" not in changes
        assert "Crashes at the 95th percentile: 2 → 3" in changes
        assert "Licence: CC-BY-4.0 → ODbL-1.0" in changes

    def test_the_rows_that_moved_most_come_first_and_link_to_their_cards(self, packages, visit):
        page = visit(packages / "changes/1.1.1/index.html")
        first = text_of(page, "section >> nth=0")
        assert "Crashes at the 95th percentile: 2 → 3" in first
        assert page.locator("#scores ins").all_inner_texts()[1:7:2] == ["94", "9", "40"]
        for dataset, shown in (("scores", "b 23&#"), ("permits", CLOSED), ("notes", "new")):
            page.locator(f"#{dataset} .rows a").first.tap()
            page.locator("#card dd").get_by_text(shown).wait_for()
            page.go_back()

    def test_right_to_left_text_keeps_old_before_new(self, packages, visit):
        page = visit(packages / "changes/1.1.1/index.html")
        edit = page.locator("#permits .edit")
        name, old, new = (edit.get_by_text(each) for each in ("מצב", OPEN, CLOSED))
        assert is_left_of(name, old)
        assert is_left_of(old, new)
        assert edit.inner_text() == f"מצב: {OPEN} → {CLOSED}"


def test_a_removed_row_links_to_the_version_that_had_it(named, visit):
    """The one link in each list also shows that a NaN which stayed is no change."""
    named.publish()
    named.keep_rows(0, 1)
    page = visit(named.packages / "changes" / named.publish().version / "index.html")
    for dataset, target in (("scores", "map"), ("streets", "rows-streets")):
        page.locator(f"#{dataset} .rows a").tap()
        page.wait_for_url(f"**/1.0.0/{target}.html#row=*")
        page.locator("#card dl").wait_for()
        page.go_back()


@pytest.mark.parametrize(
    ("zone", "before", "after"),
    [
        ("America/New_York", "01:30:00 UTC-04:00", "01:30:00.5 UTC-05:00"),
        ("+05:30", "11:00:00 UTC+05:30", "12:00:00.5 UTC+05:30"),
        ("Unknown/Zone", "05:30:00 UTC", "06:30:00.5 UTC"),
    ],
)
def test_a_time_is_shown_in_its_stored_zone(named, zone, before, after):
    named.manifest["map"].update(show=["seen_at"])
    for moment in ((5, 30), (6, 30, 0, 500_000)):  # New York's clocks go back between the two.
        times = [datetime(2026, 11, 1, *moment, tzinfo=UTC), None, None]
        named.set("streets", "seen_at", times, pa.timestamp("us", zone))
        package = named.publish().path
    for name in ("map.html", "rows-streets.html"):
        assert f"2026-11-01 {after}" in (package / name).read_text("utf-8")
    changes = (named.packages / "changes" / package.name / "index.html").read_text("utf-8")
    assert f"<del>2026-11-01 {before}</del> → <ins>2026-11-01 {after}</ins>" in changes


def test_text_cannot_turn_the_page_around_it(town, visit):
    town.manifest["title"] = "\u2069\u202eThe town"
    town.descriptions["scores"]["title"] = OPEN
    package = town.publish().path
    page = visit(package / "index.html")
    assert page.locator("h1").inner_text() == "The town"
    assert page.locator(".picture img").get_attribute("alt") == f"Map of {OPEN}, north up"
    assert f"## \u2068{OPEN}\u2069" in (package / "README.md").read_text("utf-8")
