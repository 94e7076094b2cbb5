"""Files as governments publish them."""

import pytest

from table_io import open_table
from table_io.format import Format
from table_io.readers.opening import read_file, tables_in


@pytest.mark.parametrize(
    ("name", "settings", "rows", "column", "value"),
    [
        ("ar_crops.csv", {}, 15_999, "Sup. Sembrada", 30_000),
        ("ar_xls.xls", {"sheet": "unidades"}, 3_546, "cod_provincia", 2),
        ("ar_xls.xls", {"sheet": "tipos de municipios"}, 19, "sigla", "C1"),
        ("cz_strana.csv", {}, 267, "ZKRATKAP8", "KDU-ČSL"),
        ("de_kerg.csv", {}, 316, "Wähler Erststimmen Vorperiode", 163_329),
        ("jp_holidays.csv", {}, 992, "国民の祝日・休日名称", "元日"),
        ("uk_phw.xlsx", {"sheet": "Tests by specimen date"}, 7_464, "Cumulative cases", 3_297),
        ("us_shp.zip", {}, 52, "STUSPS", "MD"),
    ],
)
def test_it_is_read_and_watched_rightly(shared_data, name, settings, rows, column, value):
    path, format = shared_data / "field-cases/real" / name, Format(**settings)
    for table in (open_table(path, format=format), read_file(path, format=format).table):
        values = table.read([column])[column]
        assert (len(values), values[0].as_py()) == (rows, value)


def test_covers_and_notes_hold_no_table(shared_data):
    folder = shared_data / "field-cases/real"
    assert len(tables_in(folder / "ar_xls.xls")) == 3
    assert "Contents" not in tables_in(folder / "uk_phw.xlsx")
