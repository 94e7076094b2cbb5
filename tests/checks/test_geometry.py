import json

import pyarrow as pa
import pyproj
import pytest
import shapely

from table_io.wkb import geometry_types

LINE = shapely.LineString([(0, 0), (1, 1)])
LINES = {"column": "geometry", "type": "LineString", "crs": "EPSG:4326"}


def geoparquet(shapes, extra=None, **column):
    column = {"encoding": "WKB", "geometry_types": ["LineString"], **column}
    geo = {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": column}}
    data = {"geometry": pa.array(shapely.to_wkb(shapes), pa.binary()), **(extra or {})}
    return pa.table(data, metadata={"geo": json.dumps(geo)})


def projjson(code):
    return {"crs": pyproj.CRS(code).to_json_dict()}


class TestCrs:
    @pytest.mark.parametrize("declared", ["EPSG:4326", "OGC:CRS84"])
    @pytest.mark.parametrize("stored", [{}, projjson("EPSG:4326"), projjson("OGC:CRS84")])
    def test_every_spelling_of_lon_lat_is_one_crs(self, faults, stored, declared):
        assert faults(geoparquet([LINE], **stored), {}, geometry=LINES | {"crs": declared}) == []

    @pytest.mark.parametrize(
        ("stored", "named"), [({"crs": None}, "unknown"), (projjson("EPSG:26985"), "EPSG:26985")]
    )
    def test_an_unknown_or_another_crs_fails(self, check, stored, named):
        [finding] = check(geoparquet([LINE], **stored), {}, geometry=LINES)
        assert finding["check"] == "geometry"
        assert named in finding["message"]


class TestShapes:
    def test_one_stray_type_fails_whatever_the_metadata_claims(self, check):
        data = geoparquet([LINE, shapely.MultiLineString([LINE]), LINE])
        [finding] = check(data, {}, geometry=LINES)
        assert finding["examples"] == [{"row": 2, "key": {}, "value": "MultiLineString"}]
        assert check(data, {}, geometry=LINES | {"type": ["LineString", "MultiLineString"]}) == []

    def test_a_null_is_judged_by_nullable(self, faults):
        data, required = geoparquet([LINE, None]), {"type": "geometry", "nullable": False}
        assert faults(data, {}, geometry=LINES) == []
        assert faults(data, {"geometry": required}, geometry=LINES) == [("nulls", "geometry", 1)]

    def test_only_a_covering_bbox_is_not_an_unexpected_column(self, faults):
        corners = ("xmin", "ymin", "xmax", "ymax")
        box = {"bbox": [dict.fromkeys(corners, 0.0)]}
        covering = {"bbox": {corner: ["bbox", corner] for corner in corners}}
        assert faults(geoparquet([LINE], box, covering=covering), {}, geometry=LINES) == []
        assert ("columns", "bbox", 0) in faults(geoparquet([LINE], box), {}, geometry=LINES)

    def test_text_that_is_not_wkt_hides_no_stray_type(self, faults, tmp_path):
        (tmp_path / "t.csv").write_text("geometry\nPOINT (0 0)\nhere\n")
        found = faults("t.csv", {}, geometry=LINES)
        assert found == [("types", "geometry", 1), ("geometry", "geometry", 1)]

    def test_plain_bytes_are_no_geometry(self, faults):
        assert faults({"geometry": [LINE.wkb]}, {}, geometry=LINES) == [("types", "geometry", 0)]

    @pytest.mark.parametrize(("crs", "expected"), [("", []), ("srid:5070", ["geometry"])])
    def test_parquets_own_type_is_geometry_with_no_geo_key(self, check, crs, expected):
        class Wkb(pa.ExtensionType):
            def __arrow_ext_serialize__(self):
                return json.dumps({"crs": crs or "OGC:CRS84"}).encode()

            @classmethod
            def __arrow_ext_deserialize__(cls, storage, _):
                return cls(storage, "geoarrow.wkb")

        shapes = Wkb(pa.binary(), "geoarrow.wkb").wrap_array(pa.array([LINE.wkb]))
        assert [f["check"] for f in check({"geometry": shapes}, {}, geometry=LINES)] == expected


class TestWkbHeaders:
    @pytest.mark.parametrize("byte_order", [0, 1])
    @pytest.mark.parametrize("flavor", ["iso", "extended"])
    def test_the_type_is_read_in_any_byte_order_and_dimension(self, byte_order, flavor):
        texts = ["POINT Z (1 2 3)", "LINESTRING EMPTY", "MULTIPOINT ZM (1 2 3 4)", "POLYGON EMPTY"]
        shapes = shapely.from_wkt(texts)
        wkb = pa.array(shapely.to_wkb(shapes, byte_order=byte_order, flavor=flavor))
        assert geometry_types(wkb[1:]).to_pylist() == [shape.geom_type for shape in shapes[1:]]

    def test_what_is_not_wkb_has_no_type(self):
        wkb = pa.array([b"", b"\x01\x02", None, b"LINESTRING (0 0, 1 1)"])
        assert geometry_types(wkb).to_pylist() == ["unreadable", "unreadable", None, "unreadable"]
