import io
import json
import re
import struct
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import shapely
from PIL import Image, ImageColor

from data_package.manifest import Manifest
from data_package.maps import map as maps
from data_package.maps.legend import COLOURS
from descriptions.model import Description
from ridescore_assets.sources.sample import write_sample
from tests.package.town import column, line
from tests.site.conftest import MARKUP
from tests.snapshots import DAY

SITE_GRID = 'LOCAL_CS["Site grid",UNIT["metre",1]]'


def found(element, colour):
    """Where on an element a colour is seen, as rows of x and y."""
    pixels = np.asarray(Image.open(io.BytesIO(element.screenshot())).convert("RGB")).astype(int)
    return np.argwhere((np.abs(pixels - ImageColor.getrgb(colour)) < 12).all(axis=2))[:, ::-1]


def tap(page, colour):
    canvas = page.locator("canvas")
    seen = found(canvas, colour)
    x, y = seen[np.argmin(np.hypot(*(seen - seen.mean(axis=0)).T))].tolist()
    canvas.tap(position={"x": x, "y": y})
    return page.locator("#card").inner_text()


def search(page, text):
    page.fill("#query", text)
    return page.locator("#matches button > :first-child").all_inner_texts()


def metres_per_pixel(page):
    scale = page.locator(".scale:visible")
    amount, unit = scale.inner_text().split()
    return float(amount) * {"m": 1, "km": 1000}[unit] / scale.bounding_box()["width"]


@pytest.fixture
def place(town):
    """Publish shapes, each with a name and a value, as the town's only dataset."""

    def publish(shapes, crs="EPSG:4326"):
        town.data.clear()
        values = [10.0, 90.0, 50.0][: len(shapes)]
        data = {"name": [*"ABC"][: len(shapes)], "v": values, "geometry": shapely.to_wkb(shapes)}
        kinds = sorted({shape.geom_type for shape in shapes})
        columns = column("name", "string"), column("v", "float64", range=[0, 100])
        geometry = {"column": "geometry", "type": kinds, "crs": crs}
        town.add_dataset("streets", data, *columns, geometry=geometry)
        town.manifest["map"] = {"dataset": "streets", "colour": "v", "label": "name"}
        return town.publish().path

    return publish


class TestFindingARow:
    def test_a_tap_gives_the_values_with_their_labels_units_and_meanings(self, named, visit):
        page = visit(named.publish().path / "map.html")
        card = " ".join(tap(page, COLOURS[0]).split())
        assert "ELM RD Score 10 points function Quiet. width 7.5 m id a" in card
        assert "width\nnot recorded" in tap(page, COLOURS[4])
        page.locator("canvas").tap(position={"x": 180, "y": 20})
        assert page.locator("#card").inner_text() == ""

    def test_a_search_takes_a_name_as_people_type_it(self, named, visit):
        page = visit(named.publish().path / "map.html")
        for typed in ("elm", "Elm Road", "12 elm rd."):
            assert search(page, typed) == ["ELM RD"]
        assert search(page, "eglise") == ["RUE DE L'ÉGLISE"]
        assert search(page, "oak") == []
        assert "Nothing" in page.locator("#matches").inner_text()

    def test_rows_of_one_name_are_offered_even_if_one_has_no_place(self, named, visit):
        page = visit(named.publish().path / "map.html")
        search(page, "elm")
        page.keyboard.press("Enter")
        choices = page.locator("#card .choice")
        assert [text.split()[-2] for text in choices.all_inner_texts()] == ["10", "50"]
        choices.last.tap()
        assert "no location" in page.locator("#card").inner_text()

    def test_a_line_is_told_by_those_that_it_meets(self, place, visit):
        ends = [(0, 0), (0.01, 0)], [(0, 0), (0, 0.01)], [(0.01, 0.01), (0.01, 0)]
        page = visit(place(shapely.linestrings(ends)) / "map.html")
        assert "Meets B and C" in tap(page, COLOURS[0])

    def test_markup_in_a_row_stays_text(self, marked_up, visit):
        page = visit(marked_up / "map.html")
        assert search(page, "script") == [MARKUP]
        page.keyboard.press("Enter")
        assert page.locator("#card").inner_text().count(MARKUP) == 5
        assert page.locator("#card img, #card script").count() == 0

    def test_without_the_script_there_is_a_picture_and_a_list(self, named, visit):
        page = visit(named.publish().path / "map.html", java_script_enabled=False)
        assert not page.locator("#query").is_visible()
        assert page.locator(".picture img").is_visible()
        assert [row.split("\t")[:2] for row in page.locator("#rows tr").all_inner_texts()] == [
            ["Street", "Score (points)"],
            ["ELM RD", "50"],
            ["ELM RD", "10"],
            ["RUE DE L'ÉGLISE", "90"],
        ]

    def test_a_reference_of_several_columns_leads_to_the_shape_and_label(self, named, visit):
        named.set("streets", "id", ["a", "a", "b"])
        named.add_column("streets", "part", "int32", pa.array([1, 2, 1], pa.int32()))
        named.descriptions["streets"]["key"] = ["id", "part"]
        named.set("scores", "id", ["b", "a", "a"])
        named.add_column("scores", "piece", "int64", [1, 2, 1])
        reference = {"columns": ["id", "piece"], "dataset": "streets"}
        named.descriptions["scores"].update(key=[], references=[reference])
        page = visit(named.publish().path / "map.html")
        assert tap(page, COLOURS[4]).startswith("RUE DE L'ÉGLISE")

    def test_rows_that_share_a_place_are_all_offered(self, named, visit):
        named.descriptions["scores"]["key"] = []
        named.set("scores", "id", ["a", "a", "a"])
        page = visit(named.publish().path / "map.html")
        assert "3 rows" in tap(page, COLOURS[0])


class TestMoving:
    def test_buttons_keys_and_the_wheel_zoom(self, package, visit):
        page = visit(package / "map.html")
        page.locator("canvas").hover()
        for act in (
            lambda: page.mouse.wheel(0, -400),
            page.get_by_label("Zoom in").tap,
            lambda: page.locator("canvas").press("+"),
        ):
            before = page.locator("#view .scale").inner_text()
            act()
            page.wait_for_function(
                "t => document.querySelector('.scale').innerText != t", arg=before
            )
        page.get_by_label("Show the whole map").tap()
        assert metres_per_pixel(page) == pytest.approx(3465 * 1.1 / 360, rel=0.02)

    def test_one_finger_pans_and_two_zoom(self, package, visit):
        page = visit(package / "map.html")
        canvas, touch = page.locator("canvas"), page.context.new_cdp_session(page)

        def gesture(*moves):
            for kind, fingers in zip(
                ("touchStart", "touchMove", "touchEnd"), (*moves, []), strict=True
            ):
                points = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(fingers)]
                touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            return np.median(found(canvas, COLOURS[0])[:, 1]), metres_per_pixel(page)

        height, scale = np.median(found(canvas, COLOURS[0])[:, 1]), metres_per_pixel(page)
        assert gesture([(99, 400)], [(99, 350)]) == pytest.approx((height - 50, scale), rel=0.02)
        _, zoomed = gesture([(150, 400), (200, 400)], [(125, 400), (225, 400)])
        assert zoomed == pytest.approx(scale / 2, rel=0.02)
        assert page.locator("#card").inner_text() == ""


class TestPlaces:
    @pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:2248"])
    def test_any_crs_gives_north_up_a_true_scale_and_bearings(self, place, visit, crs):
        lines = gpd.GeoSeries.from_wkb([line(0.2), line(0.8)], crs=4326).to_crs(crs)
        page = visit(place(lines.to_numpy(), crs) / "index.html")
        south, north = (found(page.locator(".picture"), COLOURS[n]) for n in (0, 4))
        assert north[:, 1].max() < south[:, 1].min()
        assert np.ptp(south[:, 0]) * metres_per_pixel(page) == pytest.approx(3465, rel=0.02)
        assert {"A", "B", "76.98°W"} <= set(page.locator(".picture text").all_text_contents())

    def test_a_crs_that_is_not_on_earth_is_drawn_in_its_own_units(self, place, visit):
        page = visit(place(shapely.points([(500, 0), (900, 300)]), SITE_GRID) / "map.html")
        assert tap(page, COLOURS[4]).startswith("B")
        assert page.locator("#view .scale").inner_text() == "100 units"

    def test_neighbours_across_the_date_line_lie_together(self, place, visit):
        page = visit(place(shapely.points([(179.99, -17), (-179.99, -17)])) / "map.html")
        assert metres_per_pixel(page) < 10

    def test_a_polygon_is_tapped_anywhere_but_in_its_hole(self, place, visit):
        hole = shapely.box(1, 1, 3, 3)
        package = place([shapely.MultiPolygon([hole]), shapely.box(0, 0, 4, 4) - hole])
        assert len(found(visit(package / "index.html").locator(".picture"), COLOURS[0])) > 9999
        page = visit(package / "map.html")
        assert [tap(page, COLOURS[n])[0] for n in (0, 4)] == ["A", "B"]

    def test_other_datasets_lie_faintly_underneath(self, town, visit):
        wells = {"geometry": [shapely.Point(-76.98, 38.905).wkb]}
        geometry = {"column": "geometry", "type": "Point", "crs": "EPSG:4326"}
        town.add_dataset("wells", wells, geometry=geometry)
        page = visit(town.publish().path / "map.html")
        assert len(found(page.locator("canvas"), maps.CONTEXT_COLOUR)) > 9
        assert "For context: Wells" in page.locator("figcaption").inner_text()

    def test_a_line_that_cannot_be_placed_is_left_off_and_counted(self, town):
        lost = struct.pack("<BII4d", 1, 2, 2, np.nan, np.nan, np.inf, 0)
        town.set("streets", "geometry", [line(0), None, lost])
        assert b"for want of a location: 2 rows" in (town.publish().path / "map.html").read_bytes()

    def test_a_map_with_no_shape_at_all_still_searches(self, named, visit):
        named.set("streets", "geometry", [None] * 3)
        assert search(visit(named.publish().path / "map.html"), "elm") == ["ELM RD"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_legend_keeps_its_colours_in_forced_colours(package, visit, scheme):
    page = visit(package / "index.html", forced_colors="active", color_scheme=scheme)
    assert all(len(found(page.locator(".legend"), colour)) > 99 for colour in COLOURS)


def test_too_many_rows_for_a_page_leave_the_picture_and_the_spreadsheet(town, monkeypatch):
    monkeypatch.setattr(maps, "MAX_CELLS", 5)
    package = town.publish().path
    assert not (package / "map.html").exists()
    assert re.search(
        "too many rows.*scores-joined-1.0.0.csv", (package / "index.html").read_text(), re.S
    )


def test_shapes_with_very_many_points_are_thinned(place, monkeypatch, visit):
    monkeypatch.setattr(maps, "MAX_POINTS", 20_000)
    package = place([shapely.Point(0, 0).buffer(1, quad_segs=50_000)])
    assert (package / "map.html").stat().st_size < 250_000
    assert tap(visit(package / "map.html"), COLOURS[0]).startswith("A")


@pytest.fixture
def whole_city(tmp_path, ridescore):
    write_sample(tmp_path / "city", DAY, blocks=13_833)
    built = ridescore("build", "--source", tmp_path / "city", "--json")
    return Path(json.loads(built.stdout)["package"])


def test_a_city_is_searched_on_a_phone_and_its_dictionary_stays_light(whole_city, visit):
    package = whole_city
    assert (package / "index.html").stat().st_size < 400_000
    page = visit(package / "index.html")
    assert page.evaluate("document.body.scrollHeight") < 12_000
    page.get_by_text("Search the map").tap()
    assert search(page, "14th street northwest")[0] == "14TH ST NW"
    page.keyboard.press("Enter")
    page.locator("#card .choice").first.tap()
    card = page.locator("#card").inner_text()
    scores = pd.read_parquet(package / "data/ridescore_v1_scores.parquet")
    score = scores.set_index("segment_id").ridescore_v1[card.split("Block\n")[1].split()[0]]
    assert f"RideScore\n{score:g} points" in card
    assert f"Total {score:g} of 91" in " ".join(card.split())


def test_an_edit_of_the_map_gives_a_new_version(named):
    named.publish()
    named.manifest["map"]["show"] = ["lanes"]
    assert named.publish().version == "1.0.1"


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"show": ["lanes", "paved_on"]}, None),
        ({"show": ["lames"]}, "'lames' names no column that a map can show"),
        ({"parts": {"lanes": 0.5, "width": "crash_count_p95"}, "assumed": {"lit": "lanes"}}, None),
        ({"parts": {"lanes": "crash_count_p59"}}, "neither a number nor listed under `facts`"),
        ({"parts": {"function": 1}}, "'function' is not a column of numbers"),
        ({"parts": {"lanes": 1}, "colour": "function"}, "`colour`, which must be a number"),
        ({"assumed": {"lanes": "lanes_raw"}}, "'lanes_raw' names no column"),
        ({"label": "geometry"}, "'geometry' names no column that a map can show"),
    ],
)
def test_the_manifest_is_checked_against_the_columns(town, settings, problem):
    town.drop_column("streets", "paved_on")
    town.manifest["map"].update(settings)
    held = {name: Description(dataset=name, **fields) for name, fields in town.descriptions.items()}
    problems = list(map(str, Manifest(**town.manifest).problems_with(held)))
    assert [problem in each for each in problems] == ([True] if problem else [])
