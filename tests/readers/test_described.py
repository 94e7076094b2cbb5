"""A described file is read as it is described, and nothing is lost or guessed in silence."""

import json
import random
import re
import zipfile
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from descriptions import Description, open_described
from table_io import DataError, open_table, read_file, tables_in
from table_io.format import Format
from table_io.readers import delimited, type_inference
from tests.readers.workbooks import workbook

FARMS = {"farm": "string", "cows": "int32"}
HERDS = "farm,cows\nHill,31\nDale,47\nMoor,12\nFen,58\n"
WHERE = ("t", "--data", "t.csv", "--descriptions", ".")


def saved(text, name="t.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return Path(name)


def read(text, declared=None, **settings):
    return open_table(saved(text), declared, Format(**settings)).read().to_pydict()


class TestHeaderAndDelimiter:
    @pytest.mark.parametrize("top", ["", "Yields\n", "By,us,here\nOn,5,May\n", "crop\n\n"])
    @pytest.mark.parametrize("delimiter", ",;\t|~")
    def test_the_row_that_spells_the_names_is_the_header(self, top, delimiter):
        text = f"{top}CROP,2001,2002\nrye,1999,2010\noats,2020,1987\n".replace(",", delimiter)
        table = read(text, {"crop": "string", "2001": "int16", "2002": "int16"})
        assert table == {"crop": ["rye", "oats"], "2001": [1999, 2020], "2002": [2010, 1987]}

    def test_several_rows_may_spell_them(self):
        declared = dict.fromkeys(["farm", "Kept in", "Kept out"], "string")
        assert read("farm,Kept,\n,in,out\nHill,a,b\n", declared)["Kept out"] == ["b"]

    @pytest.mark.parametrize("mark", ",;|\t")
    def test_one_described_column_is_never_split(self, mark):
        cells = [f"x{mark}y", f"z{mark}w", f"u{mark}v"]
        assert read("\n".join(["pair", *cells]), {"pair": "string"}) == {"pair": cells}

    def test_a_record_above_the_header_is_not_dropped(self):
        with pytest.raises(DataError, match="row 1 fits the description, but is above"):
            read(f"Acre,9\n{HERDS}", FARMS)

    def test_the_sheet_that_spells_the_names_is_read(self):
        workbook("t.xlsx", a=[["barn", "m2"], ["x", 5]], b=[["farm", "cows"], ["Hill", 31]])
        assert open_table("t.xlsx", FARMS).read().to_pydict() == {"farm": ["Hill"], "cows": [31]}

    def test_a_file_with_no_header_keeps_its_short_rows_and_late_columns(self):
        assert read("7,a\n8,b\n9,c,d\n", header_rows=0)["unnamed_1"] == [7, 8, 9]
        assert read("1,a,\n" * 200 + "2,b,c\n", header_rows=0)["unnamed_3"][-1] == "c"

    def test_a_file_with_no_header_keeps_an_odd_first_record(self):
        assert read("Ley:,5\nHill,7\nFen,3\n", FARMS, header_rows=0)["cows"] == [5, 7, 3]
        with pytest.raises(DataError, match="row 1 may be a record or a title"):
            read("Ley\nHill,7\nFen,3\n", header_rows=0)
        assert len(read("Ley\nHill,7\nFen,3\n", FARMS, header_rows=0, header_row=1)["cows"]) == 3

    def test_a_first_row_of_words_that_recur_is_no_header(self):
        with pytest.raises(DataError, match="header_rows: 0"):
            read("Hill,dairy\nFen,dairy\nLey,beef\n")
        assert read("name,type\nid,number\nname,text\n")["name"] == ["id", "name"]

    @pytest.mark.parametrize("first", ["Hill,Ann", "Hill,NA", "Farms\n\nHill,Ann"])
    def test_a_row_with_none_of_the_described_names_may_be_a_record(self, first):
        text, declared = f"{first}\nFen,Bo\nLey,Cy\n", dict.fromkeys(["farm", "kept_by"], "string")
        with pytest.raises(
            DataError, match=r"none of the described names.*header_rows: 0"
        ) as error:
            read(text, declared)
        assert "Hill" not in str(error.value)
        assert read(text, declared, header_rows=0)["farm"] == ["Hill", "Fen", "Ley"]

    def test_other_names_are_a_header_if_the_values_or_a_setting_say_so(self):
        assert list(read("holding,herd\nHill,31\nFen,5\n", FARMS)) == ["holding", "herd"]
        assert list(read("a,b\nHill,Ann\n", FARMS, header_row=1)) == ["a", "b"]
        assert list(read("Kept by,b\nAnn,Hill\n", {"kept_by": "string"})) == ["Kept by", "b"]

    @pytest.mark.parametrize(
        "cells",
        ["ann@a.org bo.li@b.org", "https://a.org/x https://b.org/y", "AB123 XYZ4567", "1st 22nd"],
    )
    def test_an_address_or_a_code_like_those_below_is_no_name(self, cells):
        rows = "Hill,{}\nFen,{}\n".format(*cells.split())
        with pytest.raises(DataError, match="row 1 looks like a record"):
            read(rows)
        assert read(f"farm,iso3\n{rows}")["farm"] == ["Hill", "Fen"]

    def test_a_header_that_nothing_bears_out_is_said(self):
        [said] = open_table(saved("Hill,Ann\nFen,Bo\n")).assumed
        assert said.startswith("row 1 is the header")

    def test_another_version_shows_that_the_header_is_gone(self, ridescore):
        rows = "Hill,Ann\nFen,Bo\nLey,Cy\n"
        files = saved(f"farm,keeper\n{rows}", "old.csv"), saved(rows)
        output = ridescore("drift", "compare", *files).output
        assert "t.csv: it is read as having no header" in output
        assert "Hill" not in output
        renamed = ridescore("drift", "compare", files[0], saved(f"holding,owner\n{rows}")).output
        assert "holding" in renamed
        assert "no header" not in renamed


class TestLastRow:
    @pytest.mark.parametrize(
        "last", ["All Hallows,900", "Total Farm,900", "Grange Total,9", ",900", "Croft,", "*Ley,3"]
    )
    def test_one_that_fits_is_a_record(self, last):
        assert len(read(f"{HERDS}{last}\n", FARMS)["cows"]) == 5

    @pytest.mark.parametrize("last", ["Wessex,148", ",148", "Total,1", "Grand total:,", "Summe,7"])
    def test_one_that_adds_up_or_is_called_total_is_refused(self, last):
        with pytest.raises(DataError, match=r"row 6.*footer_rows: 1"):
            read(f"{HERDS}{last}\n", FARMS)

    @pytest.mark.parametrize(
        "cows",
        ["1 2 3", "0 0 0 0", "1 1 1 3", "1 2 3 6", "4 -4 2 -2 0", "50 50 100", "200 400 600"],
    )
    def test_small_or_round_numbers_add_up_by_chance(self, cows):
        rows = "".join(f"Hill,{n}\n" for n in cows.split())
        assert len(read(f"farm,cows\n{rows}", FARMS)["cows"]) == len(cows.split())

    def test_a_day_is_no_label_of_a_total(self):
        rows = "".join(f"2024-05-0{day},{n}\n" for day, n in enumerate([11, 23, 30, 64], 1))
        assert len(read(f"day,cows\n{rows}")["cows"]) == 4

    @pytest.mark.parametrize(
        "rows",
        [
            "Hill,6,1,2\nFen,7,3,9\nWessex,13,4,11",
            "a,41,1.5,2\nb,72,3.5,9\nc,33,3,8\nWessex,146,2.7,6",
        ],
    )
    def test_several_small_sums_or_one_large_sum_show_a_total(self, rows):
        with pytest.raises(DataError, match="'Wessex', looks like totals"):
            read(f"farm,cows,hens,pigs\n{rows}\n")

    def test_sums_span_every_block(self, monkeypatch):
        monkeypatch.setattr(delimited, "_BLOCK_BYTES", 2000)
        rows = "farm;cows\n" + "Hill;1.500,5\n" * 1000
        with pytest.raises(DataError, match="row 1002"):
            read(f"{rows}Wessex;1.500.500\n")
        assert len(read(f"{rows}Wessex;1.400.000\n")["cows"]) == 1001

    def test_total_may_be_one_of_a_columns_values(self):
        assert len(read("farm,cows\n" + "Hill,1\nTotal,5\n" * 3, FARMS)["cows"]) == 6

    def test_one_that_lacks_a_required_value_may_be_a_note(self):
        path = saved(f"{HERDS}\nCounted by hand\n")
        with pytest.raises(DataError, match="footer_rows: 1"):
            open_table(path, FARMS, required=["cows"])

    def test_a_remark_among_numbers_is_skipped_and_said(self):
        table = open_table(saved("n,farm\n1,Hill\n# sold, in May\n2,Dale\n3,Fen\n"))
        assert table.read()["n"].to_pylist() == [1, 2, 3]
        assert table.assumed == ("remarks such as row 3 are skipped",)
        assert read("farm,cows\nHill,1\n# sold\nDale,2\n", FARMS)["cows"] == [1, 2]


def untidy_file(chance):
    """Return the text of a table with some faults, and the first cell of each record."""
    width, count = chance.randint(2, 5), chance.choice([3, 5, 12, 30])
    names = ["farm", "cows", "hens", "pigs", "goats"][:width]
    keys = [f"Farm {n}" for n in range(count)]
    rows = [[key, *(str(chance.randint(1, 900)) for _ in names[1:])] for key in keys]
    faults = chance.sample(
        ["twice", "headless", "units", "title", "total", "note", "quote", "marks", "cut", "lone"], 2
    )
    sums = [str(sum(int(row[at]) for row in rows)) for at in range(1, width)]
    if "twice" in faults:
        names[-1] = chance.choice(names[:-1])
    if "quote" in faults:
        at = chance.randrange(count)
        rows[at][0] = keys[at] = f'"{keys[at]}'
    if "marks" in faults:
        rows[0][1:] = [chance.choice(["**", "-", ":", "n.p."])] * (width - 1)
    if "lone" in faults:
        rows.append(["Farm (new)"])
        keys.append("Farm (new)")
    if "cut" in faults:
        rows[-1] = rows[-1][:-1] or rows[-1]
    top = [names, *[["", *["head"] * (width - 1)]] * ("units" in faults)]
    if "headless" in faults and "marks" not in faults:
        top = []
    top = [["Livestock"], []] * ("title" in faults) + top
    end = [["Total", *sums]] * ("total" in faults) + [[], ["Counted by hand"]] * ("note" in faults)
    return "\n".join(map(chance.choice(",;\t").join, [*top, *rows, *end])), keys


def test_following_each_first_advice_reads_the_file_with_no_record_lost():
    chance, followed = random.Random(0), set()
    for _ in range(300):
        (text, keys), settings = untidy_file(chance), {}
        for _ in range(4):
            try:
                table = read(text, **settings)
                break
            except DataError as error:
                refusal = str(error)
            advice = re.search(r"format: (\{.*?\})", refusal)
            assert advice, (text, refusal)
            settings |= yaml.safe_load(advice[1])
        else:
            pytest.fail(f"{settings} does not settle {refusal}:\n{text}")
        assert set(keys) <= set(next(iter(table.values()))), (text, settings)
        followed |= settings.keys()
    assert followed >= {"header_rows", "footer_rows", "quote"}


class TestOrdinaryFiles:
    @pytest.mark.parametrize("code", ["012", "12"])
    def test_lists_of_codes_are_text(self, code):
        table = read(f'land,codes,n\na,{code},2\nb,"124,036","2,3"\nc,250,2\nd,276,0\n')
        assert (table["codes"][1], table["n"][1]) == ("124,036", "2,3")

    def test_marks_may_fill_the_first_rows(self):
        assert len(read("farm,a,b\nx,*,*\ny,*,*\n" + "z,1,2.5\n" * 9)["a"]) == 11

    def test_a_first_record_may_count_up(self):
        assert read("p,q,r\n1,2,3\n7,8,z\n")["p"] == [1, 7]

    def test_a_header_with_gaps_is_named(self):
        text = "farm,kind,Herd,\n\n,,then,now\nHill,dairy,big,small\n"
        with pytest.raises(DataError, match="header_rows: 3"):
            read(text)
        assert read(text, header_rows=3)["Herd now"] == ["small"]

    @pytest.mark.parametrize("rest", ["", "3\n"], ids=["regular", "ragged"])
    def test_quoting_can_be_turned_off(self, rest):
        assert read(f'n,a\n1,"x\n2,"y"\n{rest}', quote="none")["a"][:2] == ['"x', '"y"']

    def test_missing_marks_are_null_in_any_column(self):
        assert read("farm,cows\nNA,-\nHill,3\n", FARMS, missing=["-", "NA"]) == {
            "farm": [None, "Hill"],
            "cows": [None, 3],
        }
        path = saved('[{"cows": -9}, {"cows": 3}]', "t.json")
        table = open_table(path, format=Format(missing=-9))
        assert table.read()["cows"].to_pylist() == [None, 3]

    def test_describe_suggests_missing_marks_and_writes_them_down(self, ridescore):
        saved("farm,cows\nHill,:\nDale,-\nFen,3\n")
        assert "format: {missing: [':', '-']}" in ridescore("describe", *WHERE).output
        Path("t.yaml").unlink()
        ridescore("describe", *WHERE, "--format", "missing=:", "--format", "missing=-")
        assert yaml.safe_load(Path("t.yaml").read_text())["columns"][1]["type"] == "int64"
        assert ridescore("check", *WHERE).exit_code == 0

    def test_binary_parquet_that_is_utf8_is_text(self):
        pq.write_table(pa.table({"a": ["Zoë".encode()], "b": [b"\xff"]}), "t.parquet")
        table = open_described("t.parquet", Description(dataset="t"))
        assert table.read().to_pydict() == {"a": ["Zoë"], "b": [b"\xff"]}

    @pytest.mark.parametrize("name", ["datapackage.json", "t.csv-metadata.json"])
    def test_a_descriptor_in_an_archive_is_no_table(self, name):
        with zipfile.ZipFile("t.zip", "w") as archive:
            archive.writestr("herds.csv", HERDS)
            archive.writestr(name, json.dumps({"resources": [{"path": "herds.csv"}]}))
            archive.writestr("about.json", '{"by": "us"}')
        assert list(tables_in(Path("t.zip"))) == ["herds.csv"]


class TestNothingChangesInSilence:
    @pytest.mark.parametrize(
        ("kind", "cell", "fits"),
        [
            ("float64", "9007199254740993", False),
            ("float64", "-9007199254740993.0", False),
            ("float64", "1e-400", False),
            ("float32", "16777217", False),
            ("float32", "1e-50", False),
            ("int64", "1e-400", False),
            ("int64", "1.0e-400", False),
            ("float64", "9007199254740994", True),
            ("float64", "9.9999999999999992e+22", True),
            ("float64", "0.000e-400", True),
            ("float32", "6.02214e23", True),
        ],
    )
    def test_a_number_fits_only_if_it_stays_the_same(self, kind, cell, fits):
        for path in (saved(f"a\n1\n{cell}\n"), saved(f'[{{"a": 1.0}}, {{"a": {cell}}}]', "t.json")):
            assert (not open_table(path, {"a": kind}).cast_failures) == fits, path

    @pytest.mark.parametrize(
        ("delimiter", "usual", "stray"),
        [
            (",", "1.250", "1,5"),
            (";", "1.250", "1,5"),
            (",", "1,250", "1,5"),
            (";", "1,250", "0.5"),
        ],
    )
    @pytest.mark.parametrize("count", [1, 3, 19, 50])
    def test_a_stray_number_does_not_rescale_its_column(self, delimiter, usual, stray, count):
        rows = "".join(f'Hill{delimiter}"{cell}"\n' for cell in [usual] * count + [stray])
        path = saved(f"farm{delimiter}milk\n{rows}")
        if delimiter == ",":
            assert open_table(path, {"milk": "float64"}).cast_failures == {"milk": stray}
        else:
            with pytest.raises(DataError, match="give the decimal mark"):
                open_table(path, {"milk": "float64"})

    @pytest.mark.parametrize("cells", ["1,234 2,345 1,5", "1,250 2,500 1,5 2,5", "1.250 3.125 1.5"])
    def test_a_few_short_fractions_settle_nothing(self, cells):
        rows = "".join(f"Hill;{cell}\n" for cell in cells.split())
        with pytest.raises(DataError, match="give the decimal mark"):
            read(f"farm;milk\n{rows}")

    @pytest.mark.parametrize(
        ("delimiter", "cells"),
        [(";", "1,125 2,375 1,5 2,25"), (";", "1,250 0,125 1,5"), (",", "1.250 3.125 1.5 7")],
    )
    def test_fractions_of_several_lengths_are_read(self, delimiter, cells):
        rows = "".join(f"Hill{delimiter}{cell}\n" for cell in cells.split())
        numbers = [float(cell.replace(",", ".")) for cell in cells.split()]
        assert read(f"farm{delimiter}milk\n{rows}")["milk"] == numbers

    @pytest.mark.parametrize(
        ("text", "kind"),
        [("n\n1,250\n", "float64"), ('[{"n": "1,250"}]', "float64"), ("a,n\nx,2.000\n", "int32")],
    )
    def test_a_number_that_nothing_settles_is_refused(self, text, kind):
        with pytest.raises(DataError, match="give the decimal mark"):
            read(text, {"n": kind})

    def test_a_large_integer_survives_a_fraction_in_another_block(self, monkeypatch):
        monkeypatch.setattr(delimited, "_BLOCK_BYTES", 1000)
        monkeypatch.setattr(type_inference, "MAX_CACHED_BYTES", 0)
        for gap in (1, 2000):
            table = read("a\n9007199254740993\n" + "1\n" * gap + "0.5\n" * 200)
            assert table["a"][0] == Decimal(9007199254740993)

    def test_every_table_in_a_folder_is_read_or_named(self):
        Path("t").mkdir()
        saved(HERDS, "t/1.csv")
        saved("These are the herds.", "t/README.txt")
        workbook("t/2.xlsx", herds=[["farm", "cows"], ["Ley", 5]])
        assert open_table("t").read()["cows"].to_pylist() == [31, 47, 12, 58, 5]
        for name, text in {"3.json": '[{"farm": "x", "cows": 1}]', "3.feather": "ARROW1"}.items():
            other = saved(text, f"t/{name}")
            with pytest.raises(DataError, match=name):
                open_table("t")
            other.unlink()

    def test_one_part_does_not_settle_the_decimal_mark_of_another_kind(self):
        Path("t").mkdir()
        saved("farm;milk\nHill;1,5\nFen;2,25\n", "t/1.csv")
        workbook("t/2.xlsx", herds=[["farm", "milk"], ["Ley", 1.125]])
        with pytest.raises(DataError, match="give the decimal mark"):
            open_table("t")
        table = open_table("t", format=Format(decimal=","))
        assert table.read()["milk"].to_pylist() == [1.5, 2.25, 1.125]

    def test_an_int96_timestamp_that_overflows_is_refused(self, shared_data):
        path = shared_data / "formats/parquet-testing/data/int96_from_spark.parquet"
        with pytest.raises(DataError, match="'a' has an INT96 timestamp"):
            open_table(path).read()


class TestGuessedEncoding:
    NAMES = "name,n\nAnn,1\nZoë,2\nRenée,3\n"

    @pytest.mark.parametrize("encoding", ["cp1252", "mac_roman"])
    def test_describe_offers_readings_until_one_is_confirmed(self, ridescore, encoding):
        saved(self.NAMES, encoding=encoding)
        assert "line 3 of t.csv is not UTF-8" in ridescore("describe", *WHERE).output
        assert re.search(f"encoding: TODO .*{encoding} gives 'Zoë'", Path("t.yaml").read_text())
        assert "unchanged" in ridescore("describe", *WHERE).output
        assert ridescore("check", *WHERE).exit_code == 0
        assert (
            "UTF-8" not in ridescore("describe", *WHERE, "--format", f"encoding={encoding}").output
        )

    def test_the_todo_goes_once_the_file_is_utf8(self, ridescore):
        saved(self.NAMES, encoding="cp1252")
        ridescore("describe", *WHERE)
        saved(self.NAMES)
        ridescore("describe", *WHERE)
        assert "format" not in Path("t.yaml").read_text()

    @pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
    def test_utf8_and_a_byte_order_mark_are_no_guess(self, encoding):
        assert open_table(saved(self.NAMES, encoding=encoding)).encoding_guess is None

    def test_a_confirmed_encoding_does_not_garble_a_file_that_became_utf8(self):
        with pytest.raises(DataError, match=r"it is UTF-8.*encoding: 'utf-8'"):
            read(self.NAMES, encoding="cp1252")
        watched = read_file(Path("t.csv"), format=Format(encoding="cp1252"))
        assert watched.table.read()["name"][1].as_py() == "Zoë"
        assert read(HERDS, encoding="cp1252") == read(HERDS)

    def test_a_stray_byte_is_named_and_utf8_is_offered(self):
        Path("t.csv").write_bytes(self.NAMES.encode() + b"Jos\xe9,4\n")
        guess = read_file(Path("t.csv")).table.encoding_guess
        assert (guess.line, guess.readings().split()[0]) == (5, "utf-8")


@pytest.mark.parametrize("command", ["check", "describe"])
@pytest.mark.parametrize(
    ("entry", "rows", "secret", "said"),
    [
        ({"type": "string"}, "Ann;1\nRenée;2", "Ren", "gives 'é'"),
        ({"type": "string", "format": {"encoding": "utf-8"}}, "Renée;2", "Ren", "gives 'é'"),
        ({"type": "string"}, "a;31\nb;47\nc;58\nRenate;136", "Ren", "looks like totals"),
        ({"type": "date"}, "01/02/1980;1", "1980", "its month first"),
        ({"type": "float64"}, "7;1\n45.250;2", "250", "decimal mark"),
        ({"type": "int64"}, "7;1\nRenate;2\n8;3\n9;5", "Ren", "int64"),
        ({"type": "int64", "range": [0, 9]}, "7;1\n4525;2", "4525", "outside"),
        ({"type": "string", "values": ["Ann"]}, "Ann;1\nRenate;2", "Ren", "value"),
    ],
)
def test_no_message_quotes_a_private_column(ridescore, command, entry, rows, secret, said):
    own = {"name": "who", "tags": ["pii"], **entry}
    fields = {"dataset": "t", "format": own.pop("format", {})}
    saved(json.dumps(fields | {"columns": [own, {"name": "n", "type": "int64"}]}), "t.yaml")
    saved(f"who;n\n{rows}\n", encoding="cp1252")
    result = ridescore(command, *WHERE)
    output = result.stdout + result.stderr
    assert said in output
    assert secret not in output + Path("t.yaml").read_text()
