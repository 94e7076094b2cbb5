import csv
import math
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ridescore_core.errors import DataError
from table_io.readers.opening import open_table, read_file

JANUARY_31 = date(2024, 1, 31)


def column(cells, delimiter=","):
    """A CSV file whose column `a` holds these cells."""
    with Path("t.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([("id", "a"), *enumerate(cells)])
    return Path("t.csv")


def typed(table):
    return table.type_of("a"), table.read()["a"].to_pylist()


class TestInferred:
    @pytest.mark.parametrize(
        ("cells", "kind", "values"),
        [
            (["1", "-2", "NA", ""], "int64", [1, -2, None, None]),
            (["1", "2.50", "1e3", "NaN", "-inf"], "float64", [1, 2.5, 1000, None, -math.inf]),
            (["0.1000000000000000055", "1234567890123.25"], "float64", [0.1, 1234567890123.25]),
            (["0.10", f"{10**16}.89"], "decimal", [Decimal("0.10"), Decimal(f"{10**16}.89")]),
            (["TRUE", "false"], "bool", [True, False]),
            (["2024-01-31"], "date", [JANUARY_31]),
            (["2024-01-31T07:30:00-05:00"], "timestamp", [datetime(2024, 1, 31, 12, 30)]),
            (["", "NA"], "string", [None, None]),
        ],
    )
    def test_a_column_takes_the_type_that_all_its_values_fit(self, cells, kind, values):
        assert typed(open_table(column(cells))) == (kind, values)
        assert typed(read_file(column(cells)).table) == (kind, values)

    @pytest.mark.parametrize(
        "cells",
        [
            ["7", "0042"],
            ["NA", "US"],
            ["07:30:00"],
            ["1", "9" * 40],
            ["1", "10²"],
            ["1", "0x1F"],
            ["1.339.843.823"],
            ["2024-01-31", "2024-02-30"],
            ["2024-01"],
            ["01/02/2024"],
        ],
    )
    def test_what_would_be_changed_or_guessed_stays_text(self, cells):
        assert typed(open_table(column(cells))) == ("string", cells)

    @pytest.mark.parametrize(
        ("cells", "delimiter", "values"),
        [
            (["1,234.5", "7"], ",", [1234.5, 7]),
            (["1,234"], ",", [1234]),
            (["\u22121,5", "\u22122,25"], ";", [-1.5, -2.25]),
            (["1,234", "1,234,567"], "\t", [1234, 1234567]),
            (["1.234,5", "1.000"], ";", [1234.5, 1000]),
            (["1 234,5", "1\u202f234,5"], ";", [1234.5, 1234.5]),
            (["31/01/2024", "01/02/2024"], ",", [JANUARY_31, date(2024, 2, 1)]),
            (["1/31/2024 7:30"], ",", [datetime(2024, 1, 31, 7, 30)]),
            (
                ["1/31/2024 12:05 AM", "1/31/2024 12:05 PM", "1/31/2024 07:30:00 pm"],
                ",",
                [datetime(2024, 1, 31, *time) for time in [(0, 5), (12, 5), (19, 30)]],
            ),
            (["31-Jan-2024"], ",", [JANUARY_31]),
            (["01.02.2024"], ";", [date(2024, 2, 1)]),
            (["31 Jan 2024"], ",", [JANUARY_31]),
        ],
    )
    def test_local_spellings_are_read_and_only_dates_are_watched_as_written(
        self, cells, delimiter, values
    ):
        path = column(cells, delimiter)
        assert typed(open_table(path))[1] == values
        watched = values if isinstance(values[0], int | float) else cells
        assert typed(read_file(path).table)[1] == watched


class TestDeclared:
    @pytest.mark.parametrize(
        ("kind", "cells", "values"),
        [
            ("string", ["0042", "1.10", "NA"], ["0042", "1.10", "NA"]),
            ("int16", ["25", "25.0", "1e3", "+1", "\u22121", "NA"], [25, 25, 1000, 1, -1, None]),
            ("int64", [str(2**63 - 1), "1.0"], [2**63 - 1, 1]),
            ("int16", ["", ""], [None, None]),
            ("int32", ["1\u00a0234"], [1234]),
            ("float32", ["25", "0.5"], [25, 0.5]),
            ("float64", ["09.88", "-00.5", "0.5", "-Inf"], [9.88, -0.5, 0.5, -math.inf]),
            ("bool", ["1", "No"], [True, False]),
            ("date", ["2024-01-31 00:00:00"], [JANUARY_31]),
            ("timestamp", ["2024-01-31"], [datetime(2024, 1, 31)]),
        ],
    )
    def test_values_that_fit_take_the_declared_type(self, kind, cells, values):
        assert typed(open_table(column(cells), {"a": kind})) == (kind, values)

    @pytest.mark.parametrize(
        ("kind", "good", "bad"),
        [
            *[("int16", "1", bad) for bad in ("2.7", "32768", "0042", "1e-1", "inf", "9" * 50)],
            ("int64", "1", str(2**63)),
            ("float32", "1", "1e39"),
            ("float64", "1.5", "$1.5"),
            ("float64", "1.5", "0042"),
            ("timestamp", "1/31/2024 7:30 PM", "1/31/2024 13:30 PM"),
            ("bool", "true", "2"),
            ("date", "2024-01-31", "2024-01-31 07:30"),
            ("date", "2024-01-31", "2023-02-29"),
            ("geometry", "POINT (0 0)", "here"),
        ],
    )
    def test_a_value_that_would_lose_anything_is_a_cast_failure(self, kind, good, bad):
        table = open_table(column([good, bad]), {"a": kind})
        assert table.cast_failures["a"] == bad
        assert table.type_of("a") != kind

    @given(st.lists(st.floats(allow_nan=False), min_size=1))
    def test_floats_come_back_exactly_with_either_decimal_mark(self, floats):
        for mark, delimiter in (".,", ",;"):
            path = column([repr(number).replace(".", mark) for number in [*floats, 0.5]], delimiter)
            assert typed(open_table(path, {"a": "float64"}))[1] == [*floats, 0.5]


class TestAmbiguous:
    @pytest.mark.parametrize("declared", [{}, {"a": "int32"}, {"a": "float64"}])
    @pytest.mark.parametrize(
        ("cell", "delimiter"), [("1.234", ";"), ("1,234", ";"), ("1,234", "\t")]
    )
    def test_a_number_is_refused_by_value_and_column(self, cell, delimiter, declared):
        with pytest.raises(DataError, match=f"'{cell}' in column 'a' may hold a decimal mark"):
            open_table(column(["7", cell], delimiter), declared)

    def test_another_column_can_settle_the_mark(self):
        Path("t.csv").write_text("a;b\n1.234;0,5\n")
        assert typed(open_table(Path("t.csv"))) == ("int64", [1234])

    def test_a_declared_date_is_refused_by_value_and_column(self):
        with pytest.raises(DataError, match="'01/02/2024' in column 'a' may have its day or"):
            open_table(column(["01/01/2024", "01/02/2024"]), {"a": "date"})
