"""`rows`, `geometry.bounds` and `tolerate`, and exact numbers."""

from decimal import Decimal

import geopandas
import pandera.errors
import pyarrow as pa
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from asset_checks import pandera_schema
from asset_checks.checker import check_parts, check_table
from descriptions.model import Description
from table_io import open_table
from table_io.hashes import hash_texts
from table_io.wkb import vertices_outside


def described(columns, **fields):
    columns = [{"name": name, **column} for name, column in columns.items()]
    return Description(dataset="t", columns=columns, **fields)


def verdicts(description, frame):
    """Our findings, which the pandera schema must agree with."""
    found = check_table(description, open_table(frame), referenced=None)
    if all(each.tolerated for each in found):
        pandera_schema(description).validate(frame)
    else:
        with pytest.raises(pandera.errors.SchemaErrors):
            pandera_schema(description).validate(frame, lazy=True)
    return [(each.check, each.rows, each.tolerated) for each in found]


def frame_of(values):
    return pa.table({"n": values}).to_pandas(types_mapper=geopandas.pd.ArrowDtype)


class TestRows:
    @pytest.mark.parametrize(
        ("rows", "passes"),
        [([3, 3], True), ([0, None], True), ([4, None], False), ([None, 2], False)],
    )
    def test_both_ends_are_included(self, rows, passes):
        found = verdicts(described({"n": {"type": "int64"}}, rows=rows), frame_of([1, 2, 3]))
        assert found == ([] if passes else [("rows", 0, False)])

    def test_it_counts_all_partitions_together(self):
        parts = {day: open_table(pa.table({"n": [1, 2]})) for day in ("mon", "tue")}
        column = {"n": {"type": "int64"}}
        assert check_parts(described(column, rows=[3, None]), parts, None) == []
        [found] = check_parts(described(column, rows=[None, 3]), parts, None)
        assert found.message == "t has 4 rows, and should have at most 3"


RULES = {
    "nulls": ({"nullable": False}, None),
    "range": ({"range": [0, 5]}, 9),
    "values": ({"values": {1: "One"}}, 9),
}


class TestTolerate:
    @pytest.mark.parametrize("rule", RULES)
    @pytest.mark.parametrize("tolerate", [2, "1%", "1.49 %"])
    @pytest.mark.parametrize("bad", [2, 3])
    def test_one_row_more_fails(self, rule, tolerate, bad):
        fields, offender = RULES[rule]
        description = described({"n": {"type": "int64", "tolerate": tolerate, **fields}})
        frame = frame_of([offender] * bad + [1] * (200 - bad))
        assert verdicts(description, frame) == [(rule, bad, bad == 2)]

    def test_it_may_name_one_rule(self):
        column = {"type": "int64", "nullable": False, "range": [0, 5], "tolerate": {"range": 1}}
        found = verdicts(described({"n": column}), frame_of([None, 9, 1]))
        assert found == [("nulls", 1, False), ("range", 1, True)]

    def test_a_key_tolerates_nothing(self):
        column = {"type": "int64", "nullable": False, "tolerate": "100%"}
        found = verdicts(described({"n": column}, key=["n"]), frame_of([None, 1, 1]))
        assert [tolerated for *_, tolerated in found] == [False] * 3

    def test_partitions_share_one_allowance(self):
        parts = {day: open_table(pa.table({"n": [1, 9]})) for day in ("mon", "tue")}
        for tolerate, tolerated in ((1, False), (2, True)):
            column = {"type": "int64", "range": [0, 5], "tolerate": tolerate}
            found = check_parts(described({"n": column}), parts, None)
            assert [each.tolerated for each in found] == [tolerated] * 2

    def test_the_command_shows_a_tolerated_reference_and_exits_with_0(self, check, ridescore):
        data, columns = {"id": [1, 2], "parent": [1, 7]}, {"id": "int64", "parent": "int64"}
        reference = {"columns": ["parent"], "dataset": "t", "tolerate": "50%"}
        [finding] = check(data, columns, key=["id"], references=[reference])
        assert (finding["rows"], finding["tolerated"]) == (1, True)
        result = ridescore("check", "t", "--data", "t.parquet")
        assert result.exit_code == 0
        assert "within the tolerance of 50% of 2" in result.output
        assert "row 2, id 2: 7" in result.output and "run:" not in result.output


class TestCoordinates:
    def strays(self, wkt, crs="EPSG:4326", **geometry):
        shape = shapely.from_wkt(wkt)
        frame = geopandas.GeoDataFrame(geometry=[shape, None], crs=crs)
        geometry |= {"column": "geometry", "type": shape.geom_type, "crs": crs}
        return verdicts(described({}, geometry=geometry), frame) == [("geometry", 1, False)]

    @pytest.mark.parametrize(
        ("wkt", "crs", "fails"),
        [
            ("POINT (180.00000000000006 -90)", "EPSG:4326", False),
            ("POINT EMPTY", "EPSG:4326", False),
            ("POINT Z (1 2 9000)", "EPSG:4326", False),
            ("POINT (38.9 -122)", "EPSG:4326", True),
            ("LINESTRING (323000 4306000, 323100 4306100)", "EPSG:4269", True),
            ("LINESTRING (323000 4306000, 323100 4306100)", "EPSG:32618", False),
            ("POINT (1e12 0)", "EPSG:32618", True),
            ("POINT (190 95)", "EPSG:4807", False),  # which counts in grads
        ],
    )
    def test_the_crs_must_hold_them(self, wkt, crs, fails):
        assert self.strays(wkt, crs) == fails

    def test_a_shape_lies_whole_within_its_bounds(self):
        assert not self.strays("LINESTRING (0 1, 2 3)", bounds=[0, 1, 2, 3])
        assert self.strays("LINESTRING (0 1, 2 3.01)", bounds=[0, 1, 2, 3])

    def test_longitudes_run_past_180_only_where_the_bounds_say_so(self):
        assert self.strays("POINT (200 0)")
        assert not self.strays("POINT (200 0)", bounds=[120, -60, 290, 60])
        assert self.strays("POINT (323000 4306000)", bounds=[0, 0, 1e7, 1e7])

    def test_a_package_of_grammar_1_is_not_held_to_them(self):
        frame = geopandas.GeoDataFrame(geometry=[shapely.Point(500, 0)], crs=4326)
        geometry = {"column": "geometry", "type": "Point", "crs": "EPSG:4326"}
        assert check_table(described({}, geometry=geometry), open_table(frame), None, 1) == []

    @given(st.data(), st.sampled_from([0, 1]), st.sampled_from([2, 3]))
    def test_every_kind_of_shape_is_judged_as_shapely_would(self, data, byte_order, dimensions):
        ring = st.lists(st.tuples(*[st.integers(0, 10)] * dimensions), min_size=3, max_size=5)
        points = ring.map(lambda vertices: shapely.Point(vertices[0]))
        lines = ring.map(shapely.LineString)
        polygons = st.builds(shapely.Polygon, ring, st.lists(ring, max_size=1))
        kinds = {
            shapely.MultiPoint: points,
            shapely.MultiLineString: lines,
            shapely.MultiPolygon: polygons,
            shapely.GeometryCollection: points | lines,
        }
        many = [st.lists(part, max_size=2).map(kind) for kind, part in kinds.items()]
        shapes = data.draw(st.lists(st.one_of(st.none(), *kinds.values(), *many), min_size=1))
        wkb = pa.array(shapely.to_wkb([*shapes[:1], *shapes], byte_order=byte_order), pa.binary())
        expected = [
            n for n, shape in enumerate(shapes) if (shapely.get_coordinates(shape) > 9).any()
        ]
        assert vertices_outside(wkb[1:], (0, 0, 9, 9))[0].tolist() == expected


class TestExactNumbers:
    @pytest.mark.parametrize(
        ("bounds", "outside"),
        [([0.1, 99.99], 0), ([0.101, None], 1), ([None, 99.989], 1), ([100, 1e40], 2)],
    )
    def test_a_decimal_meets_its_range_exactly(self, bounds, outside):
        frame = frame_of([Decimal("0.10"), Decimal("99.99"), None])
        found = verdicts(described({"n": {"type": "decimal", "range": bounds}}), frame)
        assert found == [("range", outside, False)] * bool(outside)

    def test_the_largest_unsigned_integers_are_told_apart(self):
        frame = frame_of(pa.array([2**64 - 1, 2**64 - 2], pa.uint64()))
        column = {"type": "decimal", "range": [0, 2**64 - 2], "values": {2**64 - 1: "Most"}}
        found = verdicts(described({"n": column}, key=["n"]), frame)
        assert found == [("range", 1, False), ("values", 1, False)]

    def test_a_decimal_is_among_its_values_at_any_scale(self):
        column = {"type": "decimal", "values": {"1.5": "A", "100": "B", "0": "C"}}
        frame = frame_of([Decimal(n) for n in ("1.500", "100.000", "0.000", "10.000")])
        assert verdicts(described({"n": column}), frame) == [("values", 1, False)]

    @pytest.mark.parametrize("kind", ["float32", "float64"])
    def test_minus_zero_is_zero(self, kind):
        column = {"type": kind, "values": {"0": "None"}}
        assert verdicts(described({"n": column}), frame_of(pa.array([-0.0, 0.0], kind))) == []


@given(st.text("abc\0", min_size=1, max_size=40))
def test_a_text_has_one_hash_whatever_stands_beside_it(text):
    assert hash_texts([text, text])[1] == hash_texts(["", text])[1]
