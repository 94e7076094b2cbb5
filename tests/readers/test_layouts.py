"""Where a table starts and ends, in files laid out as statistical offices lay them out."""

import random
import re
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

import pytest

from table_io import DataError, open_table
from table_io.format import Format
from table_io.readers import delimited, type_inference
from table_io.readers.opening import read_file

RECORDS = "".join(f"Town {n},{n + 3},{n}.5\n" for n in range(12))
WORDS = "".join(f"E{n:03},{'abcdefghijkl'[n]}ton,{('North', 'South')[n % 2]}\n" for n in range(12))
DEFAULT_FORMAT = ["town", "people", "area"]


def saved(text, encoding="utf-8"):
    Path("t.csv").write_bytes(text.encode(encoding))
    return Path("t.csv")


def read(text, declared=None, **settings):
    return open_table(saved(text), declared, Format(**settings)).read()


HEADERS = {
    "hash": ("# of towns,people,area\n", ["# of towns", "people", "area"]),
    "commented": ("# made in May\n# town,people,area\n", ["# town", "people", "area"]),
    "colons": ("Town:,People:,Area:\n", ["Town:", "People:", "Area:"]),
    "preamble": ("Office,Census,North\nYear,2024,\n\ntown,people,area\n", DEFAULT_FORMAT),
    "quoted preamble": (
        '"Source","Bank",\n\n"Updated","2024-06-28",\n\ntown,people,area,\n',
        DEFAULT_FORMAT,
    ),
    "long remarks": ("# one, two\n" * 150 + "town,people,area\n", DEFAULT_FORMAT),
    "years": ("town,2019,2020\n", ["town", "2019", "2020"]),
    "a total among sizes": ("town,Total,50\n", ["town", "Total", "50"]),
    "days": ("town,1/22/20,1/23/20\n", ["town", "1/22/20", "1/23/20"]),
    "a gap below": ("town,people,area\n\n", DEFAULT_FORMAT),
    "groups above": ("Towns\ntown,Size,\n,people,area\n", ["town", "Size people", "Size area"]),
    "repeated groups": ("town,Size,Size\ntown,people,area\n", ["town", "Size people", "Size area"]),
    "groups of years": ("town,Size,\n,2019,2020\n", ["town", "Size 2019", "Size 2020"]),
}


@pytest.mark.parametrize(("top", "names"), HEADERS.values(), ids=HEADERS)
def test_the_header_is_found_and_no_record_is_lost(top, names):
    table = read(top + RECORDS)
    assert (table.column_names, len(table)) == (names, 12)
    reading = read_file(Path("t.csv"))
    assert (reading.table.read(), reading.unsure) == (table, ())


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("# of cats,home\nfew,here\n", {"# of cats": ["few"], "home": ["here"]}),
        ("Cat:,Home:\nTom,here\n", {"Cat:": ["Tom"], "Home:": ["here"]}),
        ("Cats\ncat,home\nTom,here\n", {"cat": ["Tom"], "home": ["here"]}),
        ("state\nsound\nrusty; paint\n", {"state": ["sound", "rusty; paint"]}),
        ("sex,0,1,2\nf,5,9,7\n", {"sex": ["f"], "0": [5], "1": [9], "2": [7]}),
        ('a;b\n1;"' + "x, y\n" * 60 + '"\n', {"a": [1], "b": ["x, y\n" * 59 + "x, y"]}),
        ('a,b\n1,"A \\"big\\" one"\n', {"a": [1], "b": ['"A \\"big\\" one"']}),
        ("a,b\n1,x\0\0\n", {"a": [1], "b": ["x\0\0"]}),
    ],
)
def test_a_short_or_wordy_table_is_read(text, columns):
    assert read(text).to_pydict() == columns


DOUBTS = {
    "no header": (RECORDS, "row 1 .*header_rows: 0", {"header_rows": 0}, 12),
    "units": (
        f"town,people,area\n,heads,km2\n{RECORDS}",
        "row 2, .*rows: 2",
        {"header_rows": 2},
        12,
    ),
    "no units": (f"town,people,area\n,some,\n{RECORDS}", "header_rows: 1", {"header_rows": 1}, 13),
    "totals": (
        f"town,people,area\n{RECORDS}Total,9,9\n",
        "row 14, .*rows: 1",
        {"footer_rows": 1},
        12,
    ),
    "no totals": (
        f"town,people,area\n{RECORDS}Sum,9,9\n",
        "footer_rows: 0",
        {"footer_rows": 0},
        13,
    ),
    "notes": (
        f"town,people,area\n{RECORDS}\nSymbols\nSee a, b, c, d\n\nSource: us\n",
        "footer_rows",
        {"footer_rows": 3},
        12,
    ),
    "two tables": (f"a,b,c\nx,1,2\n\ntown,people,area\n{RECORDS}", "row: 4", {"header_row": 4}, 12),
    "no gap": (
        f"By,us,here\nOn,5,May\ntown,people,area\n{RECORDS}",
        "row: 3",
        {"header_row": 3},
        12,
    ),
    "wider rows": (
        "a,b\nc,d\n" + "e,f,g\n" + "h,i,j\n" * 9,
        "row 3 has more",
        {"header_row": 3},
        9,
    ),
    "commas in prose": (
        "state\nold, rusty\nnew\nbent, torn\nwet, cold\n",
        "row",
        {"delimiter": "|"},
        4,
    ),
    "labels below codes": (
        f"G,P1,A1\nPlace,People,Area\n{RECORDS}",
        "'Place'",
        {"header_row": 2},
        12,
    ),
    "facts about a series": (
        "Title,Prices\nId,L5\nScale,1\nNext,3 May\n"
        + "".join(f"2020 M{n},{n}.5\n" for n in range(12)),
        "row 4, .*header_rows: 4",
        {"header_rows": 4},
        12,
    ),
    "numbered columns": (f"town,people,area\n1,2,3\n{RECORDS}", "row 2", {"header_rows": 2}, 12),
    "words with no header": (WORDS, "row 1 .*header_rows: 0", {"header_rows": 0}, 12),
    "words below a preamble": (
        f"By,us,here\n\ncode,town,side\n{WORDS}",
        "row: 3",
        {"header_row": 3},
        12,
    ),
    "words below a wide title": (
        f"Towns,,Draft\ncode,town,side\n{WORDS}",
        "row: 2",
        {"header_row": 2},
        12,
    ),
    "named totals": (
        f"town,people,area\n{RECORDS}Shire total,9,9\n",
        "row 14",
        {"footer_rows": 1},
        12,
    ),
    "totals of a long table": (
        f'town,people,area\n{RECORDS * 20}Total nacional,"2,040",1440\n',
        "row 242",
        {"footer_rows": 1},
        240,
    ),
    "bare totals of a long table": (
        f"town,people,area\n{RECORDS * 20},2040,1440\n",
        "row 242",
        {"footer_rows": 1},
        240,
    ),
    "no header, and an error": (f"Ton,#REF!,2.5\n{RECORDS}", "row 1 ", {"header_rows": 0}, 13),
    "no header, and a stray word": (
        "Elm,Whole,1998,471,235\n" + "".join(f"Elm,{n},1998,{n}1,{n}2\n" for n in range(1, 9)),
        "row 1 ",
        {"header_rows": 0},
        9,
    ),
    "totals under a name": (
        f"town,people,area\n{RECORDS}Shire,102,72\n",
        "row 14",
        {"footer_rows": 1},
        12,
    ),
    "a note with no gap": (
        f"town,people,area\n{RECORDS}Figures may yet be revised,,\n",
        "row 14",
        {"footer_rows": 1},
        12,
    ),
    "a footnote": (f"town,people,area\n{RECORDS}1) Revised\n", "row 14", {"footer_rows": 1}, 12),
    "all together": (
        f"town,people,area\n{RECORDS}All towns,102,72\n",
        "row 14",
        {"footer_rows": 1},
        12,
    ),
    "labels above marks": (
        "id,E1,M1\nArea,Estimate,Margin\n" + "A1,100,***\nA2,(X),***\n" * 6,
        "row 2, .*header_rows: 2",
        {"header_rows": 2},
        12,
    ),
    "codes below a legend": (
        "Table:,2\n\n-,no figure\n\n,,/sex,000,001\n" + "2022,01,Elm,5,6\n" * 12,
        "header_row: 5",
        {"header_row": 5, "header_rows": 1},
        12,
    ),
    "aligned columns": (
        "year   mean\n" + "1990   61.8\n" * 3,
        "2 columns.*delimiter: 'space'",
        {"delimiter": "space"},
        3,
    ),
    "tildes": ("a~b\nx~1\ny~2\n", "delimiter: '~'", {"delimiter": "~"}, 2),
    "thousands with no zero": (
        "a\tb\nw\t700\nx\t11.885\ny\t12.102\nz\t9.317\n",
        "decimal: ','",
        {"decimal": ","},
        4,
    ),
    "wrapped records": (
        '{"series": [{"id": "C", "data": [{"n": 1}, {"n": 2}]}]}',
        "layer: 'series.data'",
        {"layer": "series.data"},
        2,
    ),
    "a count of rows": (
        f"town,people,area\n{RECORDS}(12 rows)\n",
        "row 14",
        {"footer_rows": 1},
        12,
    ),
    "bare totals": (f"town,people,area\n{RECORDS},102,72\n", "row 14", {"footer_rows": 1}, 12),
    "totals of money": (
        "town,cost\n" + "".join(f"Town {n},${n}.50\n" for n in range(12)) + ",$72.00\n",
        "row 14",
        {"footer_rows": 1},
        12,
    ),
    "legend": (
        f"town,people,area\n{RECORDS}\nFlags\np,provisional\n",
        "row 15",
        {"footer_rows": 2},
        12,
    ),
    "a table far below": (
        f"town,people,area\n{RECORDS * 9}\nTable 2\nshire,cars,vans\n{RECORDS * 9}",
        "row 112 .* another table",
        {"footer_rows": 0},
        218,
    ),
    "cut short": (f"town,people,area\n{RECORDS}Tow", "line 14 .*cut short", {"footer_rows": 1}, 12),
    "cut early": ("id,name,v\n1,a,10\n2,b,20\n3,c,30\n4,d", "line 5", {"footer_rows": 0}, 4),
    "no header, and a gap": (f"Ton,masked,2.5\n{RECORDS}", "row 1 ", {"header_rows": 0}, 13),
    "thousands among tabs": ("a\tb\nx\t30.000\ny\t750\n", "decimal: ','", {"decimal": ","}, 2),
    "decimal": ("a;b\nx;1.250\n", "decimal: ','", {"decimal": ","}, 1),
}


@pytest.mark.parametrize(("text", "named", "settings", "rows"), DOUBTS.values(), ids=DOUBTS)
def test_a_doubt_is_refused_or_noted_until_a_setting_settles_it(text, named, settings, rows):
    with pytest.raises(DataError, match=named):
        read(text)
    assert re.search(named, " ".join(read_file(Path("t.csv")).unsure))
    assert len(read(text, **settings)) == rows
    assert read_file(Path("t.csv"), format=Format(**settings)).unsure == ()


@pytest.mark.parametrize("first", ["Ton,unknown,n.d.", "Ton,..,..", "Ton,<5,[c]", "Ton,many,2.5"])
def test_a_first_record_may_lack_its_numbers(first):
    assert len(read(f"town,people,area\n{first}\n{RECORDS}")) == 13


def test_rising_numbers_beside_a_word_name_classes():
    assert read("sex,Whole,0,1,5,15\n" + "f,9,4,3,1,1\n" * 9).column_names[1:3] == ["Whole", "0"]


@pytest.mark.parametrize(
    "last", ["Total Wine,5,2.5", "Town 12,,", "All Saints,5,2.5", ",15,12.5", "Shire,90,80"]
)
def test_an_odd_last_record_is_kept(last):
    assert len(read(f"town,people,area\n{RECORDS}{last}\n")) == 13


def test_a_described_header_leaves_an_odd_first_row_to_the_checks():
    path = saved(f"town,people,area\nTon,many,vast\n{RECORDS}")
    assert open_table(path, {"people": "int16"}).cast_failures == {"people": "many"}


def test_a_blank_row_among_words_is_no_preamble():
    assert len(read("code,town,side\n" + WORDS.replace("\n", "\n\n", 2))) == 12


def test_a_note_that_stands_apart_is_skipped_and_said():
    table = open_table(saved(f"town,people,area\n{RECORDS}\nSource: the census\nMay 2024\n"))
    assert (len(table.read()), table.assumed) == (12, ("the notes from row 15 on are skipped",))


@pytest.mark.parametrize(
    "text",
    [
        '{"columns": ["a", "b"], "data": [["x", "y"], ["z", "w"]]}',
        '{"meta": {"view": {"columns": [{"id": 7, "name": "a"}, {"name": "b"}]}},'
        ' "data": [["x", "y"], ["z", "w"]]}',
        '{"result": {"fields": [{"id": "a"}], "records": [{"a":"x","b":"y"}, {"a":"z","b":"w"}]}}',
        '[{"page": 1}, [{"a": "x", "b": "y"}, {"a": "z", "b": "w"}]]',
    ],
)
def test_what_an_api_says_about_its_records_is_not_taken_for_them(text):
    assert read(text).to_pydict() == {"a": ["x", "z"], "b": ["y", "w"]}


@pytest.mark.parametrize(
    "page",
    [
        '{"result": {"records": [{"a": 1}, {"a": 2}], "total": TOTAL, "limit": 2}}',
        '[{"page": 1, "total": TOTAL}, [{"a": 1}, {"a": 2}]]',
    ],
)
def test_one_page_of_an_apis_records_is_not_taken_for_all(page):
    assert len(read(page.replace("TOTAL", "2"))) == 2
    with pytest.raises(DataError, match="2 of 5,000 records"):
        read(page.replace("TOTAL", "5000"))
    assert read_file(Path("t.csv")).is_truncated


def test_names_with_spaces_are_one_column():
    assert read("full name\nAna Ruiz\nBo Li\nCy Twombly\n").column_names == ["full name"]


def test_the_mark_before_a_commented_header_names_no_column():
    text = "# year  mean\n" + "1990  61.8\n" * 3
    assert read(text, delimiter="space", header_row=1).column_names == ["year", "mean"]


def test_a_column_may_be_named_with_that_mark():
    assert read("#,town,note\n" + "1,Elm,\n" * 9).column_names == ["#", "town", "note"]


def test_facts_below_a_header_are_no_part_of_its_names():
    text = "Title,Prices\nId,L5\nScale,1\nNext,3 May\n2020,1.5\n"
    assert read(text, header_rows=4).to_pydict() == {"Title": [2020], "Prices": [1.5]}


def test_a_stray_that_makes_numbers_text_is_said():
    table = open_table(saved(f"town,people,area\n{RECORDS}Ton,<5,1.5\n"))
    assert table.assumed == ("the numbers in column 'people' are text, since it holds '<5'",)
    assert open_table(saved("town,zip\nElm,20001\nOak,02131\n")).assumed == ()


def test_the_annotations_of_json_stat_are_no_table():
    with pytest.raises(DataError, match="JSON-stat"):
        read('{"value": [1], "dimension": {}, "extension": {"annotation": [{"type": "x"}]}}')


def test_any_grid_is_read_or_refused_in_words():
    chance, cells = random.Random(0), ["", "", "1", "2.5", "2020", "ab", "Total", "..", "Note: x"]
    for _ in range(150):
        model = chance.choices(cells, k=chance.randint(1, 7))
        odd = [chance.choices(cells, k=chance.randint(0, 7)) for _ in range(6)]
        rows = [*odd[:3], *[model] * chance.choice([0, 2, 12]), *odd[3:]]
        path = saved("\n".join(map(",".join, rows)))
        for table in (open_table, lambda path: read_file(path).table):
            with suppress(DataError):
                assert len(table(path).read()) <= len(rows)


def test_drift_is_told_how_many_numbers_are_formatted():
    schema = read_file(saved('a,b\n"1,200",1.5\n7,2\n')).table.schema
    assert [field.metadata for field in schema] == [{b"formatted": b"0.50"}, None]


def test_a_description_names_the_columns_of_a_file_with_no_header():
    declared = {"town": "string", "people": "int16", "area": "float32"}
    assert read(RECORDS, declared, header_rows=0).column_names == DEFAULT_FORMAT
    assert (
        read(f"town,people,area\n,heads,km2\n{RECORDS}", declared, header_rows=2).column_names
        == DEFAULT_FORMAT
    )


@pytest.mark.parametrize(
    ("cell", "dates", "value"),
    [
        ("01/02/2024", "day-first", date(2024, 2, 1)),
        ("01/02/2024", "month-first", date(2024, 1, 2)),
        ("01.02.24", "DD.MM.YY", date(2024, 2, 1)),
        ("20240201", "%Y%m%d", date(2024, 2, 1)),
        ("01/02/24 7:30", "%d/%m/%y %H:%M", datetime(2024, 2, 1, 7, 30)),
    ],
)
def test_the_dates_setting_is_followed(cell, dates, value):
    assert read(f"a,b\nx,{cell}\n", dates=dates)["b"].to_pylist() == [value]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1250", "Kraków Łódź Gdańsk Poznań Wrocław"),
        ("cp1251", "Казань Москва Самара"),
        ("cp1254", "İzmir Muğla Eskişehir Diyarbakır Çorum"),  # noqa: RUF001
        ("cp932", "東京都 大阪府"),
        ("cp1252", "Genève Besançon Orléans"),
        ("cp1252", "België Curaçao São Tomé Åland Réunion España"),
    ],
)
def test_a_legacy_encoding_is_found_far_down_and_said(encoding, words):
    numbers, named = "1,2,3\n" * 400_000, f"{words},1,1\n" * 20
    table = open_table(saved(f"town,people,area\nElm,1,1\n{numbers}{named}", encoding))
    assert table.read()["town"][-1].as_py() == words
    assert table.assumed[0].startswith(
        f"the encoding is {encoding}, which gives {words.split()[0]!r}"
    )


def test_a_declared_encoding_comes_first_and_a_stray_byte_is_named():
    path = saved("a,b\nx,Győr\n", "cp1250")
    assert open_table(path, format=Format(encoding="cp1250")).read()["b"].to_pylist() == ["Győr"]
    with pytest.raises(DataError, match="line 2 is not text in utf-8"):
        open_table(path, format=Format(encoding="UTF-8"))


class TestStreamed:
    @pytest.fixture(autouse=True, params=[0, 1 << 20], ids=["read again", "held"])
    def small_blocks(self, request, monkeypatch):
        monkeypatch.setattr(delimited, "_BLOCK_BYTES", 4000)
        monkeypatch.setattr(type_inference, "MAX_CACHED_BYTES", request.param)

    def test_regular_and_ragged_blocks_give_the_same_rows_wherever_they_are_cut(self):
        cells = {
            "x": "x",
            '"a,b"': "a,b",
            '"l\r\nm"': "l\nm",
            '"q""q"': 'q"q',
            " é ": "é",
            "": None,
        }
        rare = {
            '5" pipe': '5" pipe',
            '"Bo" D': '"Bo" D',
            '"' + "n\n" * 150 + 'n"': "n\n" * 150 + "n",
        }
        chance, lines, expected = random.Random(0), ["id,text,n"], []
        for n in range(6000):
            cell, value = chance.choice(list((rare if chance.random() < 0.002 else cells).items()))
            is_short = chance.random() < 0.001
            lines += [f"{n},{cell}" + ",7" * (not is_short), *[""] * (chance.random() < 0.01)]
            expected.append({"id": n, "text": value, "n": None if is_short else 7})
        assert read("\r\n".join(lines)).to_pylist() == expected

    @pytest.mark.parametrize(
        ("early", "late", "first"),
        [
            ("7", "7.5", 7.0),
            ("7", "007", "7"),
            ("NA", "7", None),
            ("30.000", "1.204.500\nx;7", 30000),
            ("01/02/2024", "31/01/2024", date(2024, 2, 1)),
            ("2024-02-01", "2024-02-01 07:30", datetime(2024, 2, 1)),
        ],
    )
    def test_a_late_value_decides_for_the_whole_column(self, early, late, first):
        value = read("a;b\n" + f"x;{early}\n" * 5000 + f"x;{late}\n")["b"][0].as_py()
        assert (value, type(value)) == (first, type(first))

    def test_a_late_cast_failure_is_found_and_the_rest_still_fit(self):
        table = open_table(saved("a,b\n" + "x,1\n" * 5000 + "x,oops\nx,2\n"), {"b": "int16"})
        assert (table.cast_failures, table.type_of("b")) == ({"b": "oops"}, "string")
        assert table.as_declared.read()["b"].to_pylist() == [1] * 5000 + [None, 2]

    def test_a_footer_is_left_out_wherever_the_last_block_ends(self):
        for rows in range(1995, 2005):
            assert len(read("a,b\n" + "x,1\n" * rows + "Total,9\nby us\n", footer_rows=2)) == rows

    def test_a_late_fault_is_named_by_its_place(self):
        with pytest.raises(DataError, match="line 5002 opens a quote"):
            read("a,b\n" + "x,1\n" * 5000 + 'x,"1\nx,2\n')
