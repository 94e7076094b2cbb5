import csv
import io
from datetime import date
from pathlib import Path

import pytest

from ridescore_core.errors import DataError
from table_io.readers.opening import open_table, read_file

CLEAN = """\
id,name,code,price,rate,day
1,Café Zoë,0042,1.5,1.125,2024-01-15
2,"Smith, J",NA,1234.25,2.375,2024-02-03
3,Øre €,US,,3.625,2023-12-31
"""
COLUMNS = {
    "id": [1, 2, 3],
    "name": ["Café Zoë", "Smith, J", "Øre €"],
    "code": ["0042", "NA", "US"],
    "price": [1.5, 1234.25, None],
    "rate": [1.125, 2.375, 3.625],
    "day": [date(2024, 1, 15), date(2024, 2, 3), date(2023, 12, 31)],
}


def saved(content, encoding="utf-8"):
    path = Path("t.csv")
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def delimited(delimiter, **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **options).writerows(csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


RESAVED = {
    "clean": CLEAN,
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16 and tabs": delimited("\t").encode("utf-16"),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "UTF-32": CLEAN.encode("utf-32"),
    "no-break spaces": CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "a mark at the end, as in DOS": CLEAN.replace("\n", "\r\n") + "\x1a",
    "semicolons": delimited(";"),
    "decimal commas": delimited(";").replace(".", ","),
    "tabs and decimal commas": delimited("\t").replace(".", ","),
    "pipes": delimited("|"),
    "all quoted": delimited(",", quoting=csv.QUOTE_ALL),
    "spaces": CLEAN.replace(",", ", ").replace(",  J", ", J").replace("name", "name "),
    "blank rows": "\n" + CLEAN.replace("\n2", "\n\n  \n,,,,,\n2") + ",,,,,\n\n",
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
}
TITLES = [
    "Prices\n",
    "Prices,,,,,\n,,,,,\n",
    "Prices, by day, in euros\n",
    "Source:,DDOT\nExported:,2024-01-01\n\n",
    "# made; by; a, b, c, d, e, f, g\n" * 8,
    "sep=,\n",
    "What,,,How much,,\n",
]


class TestAsPeopleSaveIt:
    @pytest.mark.parametrize("content", RESAVED.values(), ids=RESAVED)
    def test_it_reads_as_the_clean_file_does(self, content):
        reading = read_file(saved(content))
        assert reading.table.read().to_pydict() == COLUMNS
        assert (reading.layout_profile, reading.header_quality) == ("plain", "good")
        assert open_table(saved(content)).read().to_pydict() == COLUMNS

    @pytest.mark.parametrize("title", TITLES)
    def test_a_title_is_skipped_and_that_is_recorded(self, title):
        reading = read_file(saved(title + CLEAN))
        assert reading.table.read().to_pydict() == COLUMNS
        assert reading.layout_profile == "title_skipped"

    @pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
    @pytest.mark.parametrize("word", ["São Paulo", "£", "25°C µg/m³", "“È”", "\x1b[1mé", "½ ¾ ±"])
    def test_one_accent_far_down_is_read_rightly(self, word, encoding):
        path = saved("id,name\n" + "1,plain\n" * 5000 + f"2,{word}\n", encoding)
        assert open_table(path).read()["name"][-1].as_py() == word

    @pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
    @pytest.mark.parametrize("word", ["\x1b[2J\a", "😀", "東京都渋谷区"])
    def test_a_short_file_is_text_whatever_it_holds(self, word, encoding):
        assert open_table(saved(f"a\n{word}\n", encoding)).read().to_pydict() == {"a": [word]}

    def test_a_lone_symbol_in_windows_1252_is_read(self):
        assert open_table(saved("a\n£\n", "cp1252")).read().to_pydict() == {"a": ["£"]}

    @pytest.mark.parametrize(
        ("content", "columns"),
        [
            ("a\nx y\nz;\nw\n", {"a": ["x y", "z;", "w"]}),
            ("a,b\n", {"a": [], "b": []}),
            ("a,b,c\n1\n2,x\n", {"a": [1, 2], "b": [None, "x"], "c": [None, None]}),
            (",a\n0,x\n", {"unnamed_1": [0], "a": ["x"]}),
            ("Sums\nland,2019,2020\nx,1,2\n", {"land": ["x"], "2019": [1], "2020": [2]}),
            ("# of cases,b\n1,x\n", {"# of cases": [1], "b": ["x"]}),
            ('a,b\n"x\r\ny",5" pipe\n', {"a": ["x\ny"], "b": ['5" pipe']}),
            ('a,b\n"Bo" Diddley,1\nx,2\n', {"a": ['"Bo" Diddley', "x"], "b": [1, 2]}),
            ("a;b, c\nx, y;1,5\nz, w;2,5\n", {"a": ["x, y", "z, w"], "b, c": [1.5, 2.5]}),
        ],
    )
    def test_an_odd_but_clear_layout_is_read(self, content, columns):
        assert open_table(saved(content)).read().to_pydict() == columns


class TestHeaderCase:
    @pytest.mark.parametrize(
        ("header", "declared", "names"),
        [
            ("STOP_ID,Name", ["stop_id", "name"], ["stop_id", "name"]),
            ("STOP_ID,Name", ["stop_id"], ["stop_id", "Name"]),
            ("a,A", ["a"], ["a", "A"]),
            ("AB,c", ["ab", "Ab"], ["AB", "c"]),
        ],
    )
    def test_a_name_is_spelt_as_declared_unless_case_tells_two_apart(self, header, declared, names):
        table = open_table(saved(f"{header}\n1,2\n"), dict.fromkeys(declared, "int16"))
        assert table.schema.names == names
        assert table.type_of(names[0]) == ("int16" if names[0] in declared else "int64")


class TestDoubtfulRows:
    @pytest.mark.parametrize(
        ("content", "why", "watched"),
        [
            ("a,b\n1,x\n\n2,y,z\n3,w\n", "row 4 has more fields", ["a", "b"]),
            ("a,b\n1,2,3\n4,5,6\n", "row 2 and 1 more have more fields", ["a", "b"]),
            pytest.param(
                "a,b\n" + "1,x\n\n" * 5000 + "2,y,z", "row 10002 has", ["a", "b"], id="far"
            ),
            ("a,b,a\n1,2,3\n", "names 'a' 2 times", ["a", "b", "a_3"]),
        ],
    )
    def test_they_are_watched_by_their_header_but_not_checked(self, content, why, watched):
        reading = read_file(saved(content))
        assert (reading.table.schema.names, reading.header_quality) == (watched, "good")
        with pytest.raises(DataError, match=why):
            open_table(saved(content))

    @pytest.mark.parametrize("rest", ["", "3,z\n", '3,"z"\n'])
    def test_an_open_quote_never_swallows_rows(self, rest):
        with pytest.raises(DataError, match="line 3 opens a quote"):
            read_file(saved(f'a,b\n1,x\n2,"y\n{rest}'))

    def test_values_in_place_of_a_header_make_it_poor(self):
        assert read_file(saved("1,2.5,x\n2,3.5,y\n")).header_quality == "poor"


def test_every_real_csv_is_read_with_its_own_header(shared_data):
    paths = sorted(shared_data.glob("drift-pairs/*/*.csv"))
    assert paths
    for path in paths:
        line = path.read_bytes().splitlines()[0].decode("utf-8-sig")
        [header] = csv.reader([line], delimiter=max(",;", key=line.count))
        reading = read_file(path)
        assert reading.table.schema.names == [name.strip() for name in header], path
        assert (reading.layout_profile, reading.header_quality) == ("plain", "good"), path


def test_a_long_cell_is_read_without_lifting_the_limit_of_the_hosts_csv_module(tmp_path):
    limit = csv.field_size_limit(1000)
    try:
        (tmp_path / "a.csv").write_text(f"id,note\n1,{'x' * 200_000}\n2\n")
        assert open_table(tmp_path / "a.csv").read()["note"].to_pylist() == ["x" * 200_000, None]
    finally:
        assert csv.field_size_limit(limit) == 1000
