import base64
import io
import re
import struct
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pytest
import shapely
from markdown_it import MarkdownIt
from PIL import Image, ImageColor

from asset_checks.map_picture import map_png
from data_package.descriptor import SchemaField
from data_package.manifest import Manifest
from data_package.site.charts import chart_of
from data_package.site.facts import in_words
from data_package.site.maps import COLOURS
from ridescore_assets.settings import SHIPPED_PACKAGE
from tests.package.town import column, line

MARKUP = "<script>document.title=1</script><img src=x> [a](b) **b** | {{ 7 }} https://example.org"


@pytest.fixture
def marked_up(town):
    """A package with markup wherever a description, the data or a source can put text."""
    town.publish()
    town.url = MARKUP
    town.descriptions["streets"].update(title=MARKUP, description=MARKUP)
    prose = dict.fromkeys(("label", "unit", "description", "source"), MARKUP)
    town.add_column("streets", '"><b>', "string", [MARKUP] * 3, values={MARKUP: MARKUP}, **prose)
    town.add_column("streets", "free", "string", ["<i>x</i>", "W" * 500, None])
    for dataset in town.data:
        town.set(dataset, "id", ["a", "b", MARKUP])
    return town.publish().path


def picture(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)


def rows_coloured(pixels, colour):
    return np.nonzero((np.abs(pixels - ImageColor.getrgb(colour)) < 12).all(axis=2))[0]


class TestPage:
    def test_it_is_offline_fits_a_phone_and_keeps_text_as_text(self, marked_up, browser):
        page = browser.new_page(viewport={"width": 360, "height": 740})
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto((marked_up / "index.html").as_uri())
        assert ([url for url in requests if not url.startswith("data:")], complaints) == (
            [page.url],
            [],
        )
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator("script, b, .column i, img[src=x], a[href^=http]").count() == 0
        assert MARKUP in page.locator("h2").all_inner_texts()

    def test_it_explains_and_charts_every_column(self, package, browser):
        page = browser.new_page()
        page.goto((package / "index.html").as_uri())
        columns = page.locator(".column").all()
        assert len(columns) == 10
        assert all(each.locator("figure svg, figure img").first.is_visible() for each in columns)
        assert "Busy." in columns[1].inner_text()
        assert all(t in columns[2].inner_text() for t in ("0 to 10", "A survey", "1 missing"))
        scores = page.locator("#dataset-scores").inner_text()
        assert all(t in scores for t in ("Refers to\nStreets", "95th percentile: 2"))

    def test_the_map_gives_each_street_the_colour_of_its_own_score(self, town):
        town.data["scores"] = town.data["scores"].take([2, 1, 0])
        html = (town.publish().path / "index.html").read_text(encoding="utf-8")
        pixels = picture(base64.b64decode(html.split("base64,")[1].split('"')[0]))
        unsafe, middling, safe = (rows_coloured(pixels, COLOURS[n]) for n in (0, 2, 4))
        assert safe.max() < len(pixels) / 2 < unsafe.min()  # the safe street is the northern one
        assert not middling.size  # it has no geometry

    def test_a_line_that_cannot_be_placed_is_left_off_the_map(self, town):
        lost = struct.pack("<BII4d", 1, 2, 2, np.nan, np.nan, np.inf, 0)
        town.set("streets", "geometry", [line(0), line(1), lost])
        assert b"Map of Scores" in (town.publish().path / "index.html").read_bytes()

    def test_it_needs_no_score_geometry_key_or_rows(self, town):
        town.data.clear()
        town.add_dataset("notes", {"n": pa.array([], pa.int64())}, column("n", "int64"))
        html = (town.publish().path / "index.html").read_text(encoding="utf-8")
        assert "The n of the row." in html
        assert "<img" not in html


def test_the_readme_keeps_text_as_text(marked_up):
    html = MarkdownIt().enable("table").render((marked_up / "README.md").read_text("utf-8"))
    assert not [tag for tag in ("<script", "<img", "<b>", "<strong") if tag in html]
    assert re.findall("<a (.*?)>", html) == ['href="https://creativecommons.org/licenses/by/4.0/"']
    escaped = MARKUP.replace("<", "&lt;").replace(">", "&gt;")
    assert f"<h2>{escaped}</h2>" in html
    assert html.count(f"<td>{escaped}</td>") == 7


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
    assert in_words(Manifest.read(SHIPPED_PACKAGE), name, value) == words


class TestCharts:
    @staticmethod
    def chart(values, kind="number"):
        field = SchemaField(name="n", type=kind, constraints={"required": False}, stored_as="bool")
        return chart_of(field, pa.chunked_array([values]))

    def test_whole_numbers_fall_evenly_into_bins(self):
        chart = self.chart(range(30))
        assert ([bar.count for bar in chart.bars], chart.ends) == ([2] * 15, ("0", "29"))

    def test_a_few_values_get_a_bar_each(self):
        bars = self.chart([25, None, 10, 25]).bars
        assert [(bar.label, bar.count) for bar in bars] == [("10", 1), ("25", 2)]

    def test_free_text_shows_its_commonest_values_and_counts_the_rest(self):
        bars = self.chart([*"zzzabcdefgh"], "string").bars
        assert (bars[0].label, bars[-1].label) == ("z", "4 others")
        assert sum(bar.count for bar in bars) == 11

    def test_dates_are_charted_from_first_to_last(self):
        chart = self.chart([date(2026, 1, 1) + timedelta(n) for n in range(9)])
        assert chart.ends == ("2026-01-01", "2026-01-09")

    @pytest.mark.parametrize(
        "values",
        [[-1.7e308, 1.7e308, 1, 2, 3, 4, 5, np.inf], [2**63 - n for n in range(1, 8)]],
    )
    def test_extreme_numbers_are_counted(self, values):
        assert sum(bar.count for bar in self.chart(values).bars) == 7


class TestMapPicture:
    @pytest.mark.parametrize(
        "wkt",
        [
            "POINT (-77 39)",
            "LINESTRING Z (0 0 0, 0 1 0)",
            "MULTIPOLYGON (((0 0, 4 0, 4 4, 0 0), (2 1, 3 1, 3 2, 2 1)))",
            "GEOMETRYCOLLECTION (MULTIPOINT (0 0, 1 1), POLYGON EMPTY)",
        ],
    )
    def test_any_geometry_is_drawn_in_its_colour(self, wkt):
        geometries = shapely.from_wkt([None, "POINT EMPTY", wkt])
        pixels = picture(map_png(geometries, ["blue", "blue", "red"], size=400))
        assert max(pixels.shape) <= 400
        assert rows_coloured(pixels, "red").size
        assert not rows_coloured(pixels, "blue").size

    def test_nothing_to_draw_gives_a_blank(self):
        assert (picture(map_png(np.array([]))) > 250).all()
