import re

import pyarrow as pa
import pytest
from markdown_it import MarkdownIt

from data_package.manifest import Manifest
from data_package.paragraphs import paragraphs
from data_package.site.formatting import fact_label, fact_value
from ridescore_assets.settings import SHIPPED_PACKAGE
from tests.package.town import column
from tests.site.conftest import MARKUP

DESKTOP = {"viewport": {"width": 1280, "height": 800}, "is_mobile": False}


def test_every_page_fits_a_phone_and_keeps_text_as_text(marked_up, visit):
    for path in (marked_up / "index.html", marked_up / "map.html"):
        page = visit(path)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator("b, .column i, img[src=x], a[href^=http]").count() == 0
        scripts = page.locator("script:not([type='application/ld+json'])")
        assert scripts.count() == (2 if path.name == "map.html" else 0)
        assert page.locator("h1").inner_text() == MARKUP


def test_it_explains_and_charts_every_column(package, visit):
    page = visit(package / "index.html", **DESKTOP)
    columns = page.locator(".column").all()
    assert len(columns) == 10
    assert all(each.locator("figure svg, figure img").first.is_visible() for each in columns)
    assert "Busy." in columns[1].inner_text()
    assert all(t in columns[2].inner_text() for t in ("int16", "0 to 10", "A survey", "1 missing"))
    scores = page.locator("#dataset-scores").inner_text()
    assert all(t in scores for t in ("Refers to\nStreets", "95th percentile: 2"))


def test_a_phone_folds_the_columns_and_the_index_opens_one(package, visit):
    page = visit(package / "index.html")
    assert "A survey" not in page.locator("main").inner_text()
    page.locator("#columns").get_by_text("Lanes").tap()
    page.get_by_text("A survey").wait_for()


def test_a_drafts_warning_comes_first_on_a_phone(town, visit):
    town.manifest["description"] = "A long introduction. " * 99
    town.descriptions["streets"]["title"] = "TODO"
    draft = town.publish().path
    for name in ("index.html", "map.html"):
        assert visit(draft / name).get_by_text("is not for publication").bounding_box()["y"] < 50


def test_print_has_a_black_title_every_column_and_the_legend_beside_its_map(package, visit):
    page = visit(package / "index.html", viewport={"width": 700, "height": 990})
    page.emulate_media(media="print")
    style = "(e, name) => getComputedStyle(e)[name]"
    assert page.locator("h1").evaluate(style, "color") == "rgb(0, 0, 0)"
    assert page.locator("figure.map").evaluate(style, "breakInside") == "avoid"
    picture, legend = (page.locator(each).bounding_box() for each in (".picture", ".legend"))
    assert picture["width"] > 300
    assert picture["y"] == legend["y"]
    assert "A survey" in page.locator("main").inner_text()


def test_it_tells_the_publisher_from_the_sources_and_gives_a_citation(town, visit):
    town.manifest["url"] = "https://example.org/town"
    page = visit(town.publish().path / "index.html")
    assert "Published by The town hall" in page.locator("#sources").inner_text()
    assert page.locator(".citation").inner_text() == (
        "The town hall (2026). The town, version 1.0.0 [data set]. Data as of 2026-08-05. "
        "Licence: CC-BY-4.0. Made from data of: The surveyor. https://example.org/town/1.0.0/"
    )


def test_it_needs_no_map_geometry_key_or_rows(town):
    town.data.clear()
    town.add_dataset("notes", {"n": pa.array([], pa.int64())}, column("n", "int64"))
    package = town.publish().path
    html = (package / "index.html").read_text(encoding="utf-8")
    assert "The n of the row." in html
    assert "<img" not in html
    assert "map.html" not in html


def test_the_readme_keeps_text_as_text(marked_up):
    html = MarkdownIt().enable("table").render((marked_up / "README.md").read_text("utf-8"))
    assert not [tag for tag in ("<script", "<img", "<b>", "<strong") if tag in html]
    assert re.findall("<a (.*?)>", html) == ['href="https://creativecommons.org/licenses/by/4.0/"']
    escaped = MARKUP.replace("<", "&lt;").replace(">", "&gt;")
    assert f"<h2>{escaped}</h2>" in html
    assert html.count(f"<td>{escaped}</td>") >= 7


def test_the_readme_gives_a_sources_address_as_a_link_that_can_be_copied(town):
    town.url = "https://example.org/_DC_/a|b><i>"
    readme = (town.publish().path / "README.md").read_text("utf-8")
    assert "| <https://example.org/_DC_/a%7Cb%3E%3Ci%3E> |" in readme


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("speed_limits_filled_in", 9 / 34, "Speed limits that were missing and filled in: 26.5%"),
        ("left_out_undated", 3, "Reports left out for having no date: 3"),
        ("trees_counted", 12, "Trees counted: 12"),
    ],
)
def test_facts_are_put_into_words(name, value, words):
    manifest = Manifest.read(SHIPPED_PACKAGE)
    assert f"{fact_label(manifest, name)}: {fact_value(manifest, name, value)}" == words


class TestParagraphs:
    LINE = "A line that its author broke only so that it fits the screen in"

    @pytest.mark.parametrize(
        ("text", "found"),
        [
            ("One.\nTwo.\n", ["One.", "Two."]),
            ("A heading\nTwo.", ["A heading", "Two."]),
            ("One.\nStill one.\n\nTwo.", ["One. Still one.", "Two."]),
            (f"{LINE}\nWashington.", [f"{LINE} Washington."]),
            ("Either:\n- this\n- that\n\nTwo.", ["Either:", "- this", "- that", "Two."]),
            (None, []),
        ],
    )
    def test_they_are_found_under_either_of_yamls_styles(self, text, found):
        assert paragraphs(text) == found

    def test_they_stay_apart_on_the_page_and_in_the_readme(self, town):
        town.manifest["description"] = "One.\nTwo."
        town.descriptions["streets"]["description"] = "Three.\nFour."
        town.entry("streets", "lanes")["description"] = "Five.\n\nSix."
        package = town.publish().path
        html = (package / "index.html").read_text("utf-8")
        assert all(f">{word}.</p>" in html for word in ("One", "Three", "Four", "Five"))
        assert "\nThree.\n\nFour.\n" in (package / "README.md").read_text("utf-8")


def test_it_shows_claims_tolerated_faults_and_each_sources_credit(town, visit):
    town.manifest["sources"] += ["The mappers"]
    town.descriptions["streets"]["rows"] = [2, None]
    town.descriptions["streets"]["geometry"]["bounds"] = [-78, 38, -76, 39]
    town.descriptions["scores"]["references"][0]["tolerate"] = "1%"
    town.entry("streets", "lanes").update(range=[0, 3], tolerate=1)
    town.tolerated["streets"] = ["lanes: 1 value is too high"]
    town.credit = "The mappers, under ODbL"
    package = town.publish().path
    text = visit(package / "index.html", **DESKTOP).locator("main").inner_text()
    claims = "at least 2", "west -78", "up to 1% unmatched", "0 to 3", "up to 1 out of range"
    assert [claim for claim in claims if claim not in text] == []
    for fields in (text, (package / "README.md").read_text("utf-8")):
        assert "lanes: 1 value is too high" in fields
        assert "Made from data of: The surveyor; The mappers, under ODbL." in fields
