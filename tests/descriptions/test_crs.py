import pyproj
import pytest

from table_io.crs import crs_name

CUSTOM = pyproj.CRS("+proj=ortho +lat_0=39 +lon_0=-77")


@pytest.mark.parametrize(
    ("crs", "name"),
    [
        ("epsg:4326", "EPSG:4326"),
        ("OGC:CRS84", "EPSG:4326"),
        ("urn:ogc:def:crs:OGC:1.3:CRS84", "EPSG:4326"),
        (pyproj.CRS("OGC:CRS84").to_json_dict(), "EPSG:4326"),
        (pyproj.CRS(4326).to_wkt("WKT1_ESRI"), "EPSG:4326"),
        (pyproj.CRS(26985), "EPSG:26985"),
        (3857, "EPSG:3857"),
        ("srid:5070", "EPSG:5070"),
        ("EPSG:4269", "EPSG:4269"),
        *[(unknown, None) for unknown in [None, "", "foo", "EPSG:0", "{", {"a": 1}]],
    ],
    ids=lambda value: str(value)[:30],
)
def test_every_spelling_of_a_crs_has_one_name(crs, name):
    assert crs_name(crs) == name


def test_a_crs_without_a_code_is_named_by_its_definition():
    name = crs_name(CUSTOM.to_json_dict())
    assert crs_name(name) == name == crs_name(CUSTOM.to_wkt(pretty=True))
    assert pyproj.CRS(name).equals(CUSTOM)
