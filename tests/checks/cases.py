"""Cases that every engine must judge alike.

`run(case, store)` checks one, where `store(name, arrow_table)` returns the rows as a `Table`.
"""

import math
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import NamedTuple

import pyarrow as pa

from asset_checks import check_table
from descriptions.model import Description
from table_io import Table

TODAY = date(2024, 3, 10)


class Case(NamedTuple):
    name: str
    data: dict
    expected: list
    """Each finding as its check and its number of offenders."""
    columns: dict = {}  # noqa: RUF012
    fields: dict = {}  # noqa: RUF012
    other: dict | None = None
    """The rows of the dataset `other`."""
    in_database: bool = True
    """Whether PostgreSQL needs to send no rows for it."""


def describe(name, data, columns, **fields):
    table = Table.of(pa.table(data))
    entries = [{"name": n, "type": table.type_of(n), **columns.get(n, {})} for n in data]
    return Description(dataset=name, columns=entries, **fields)


def findings(case, store):
    def referenced(name):
        return describe(name, case.other, {}), other

    other = case.other and store("other", pa.table(case.other))
    description = describe("t", case.data, case.columns, **case.fields)
    return check_table(description, store("t", pa.table(case.data)), referenced, today=TODAY)


def run(case, store):
    found = findings(case, store)
    assert [(each.check, each.rows) for each in found] == case.expected, found
    assert all(0 < len(each.examples) <= min(each.rows, 5) for each in found)


def column(name, values, offenders, in_database=True, **rule):
    check = {"nullable": "nulls"}.get(field := next(iter(rule)), field.removesuffix("_"))
    columns = {"a": {key.removesuffix("_"): each for key, each in rule.items()}}
    expected = [(check, offenders)] * bool(offenders)
    return Case(name, {"a": values}, expected, columns, in_database=in_database)


def sql(name, data, offenders, text, by=(), in_database=True):
    rules = [{"name": "holds", "sql": text, "by": by}]
    expected = [("holds", offenders)] * bool(offenders)
    return Case(name, data, expected, fields={"rules": rules}, in_database=in_database)


def reference(name, data, other, offenders):
    references = [{"columns": list(data), "dataset": "other", "to": list(other)}]
    return Case(name, data, [("references", offenders)], {}, {"references": references}, other)


def days(*numbers):
    return [number and date(2024, 3, number) for number in numbers]


AWKWARD = ['a "b"', "select", "50%", "x:y", "c0", "r", "{shape}"]
CASES = [
    column("NaN is null", [1.0, math.nan, None], 2, nullable=False),
    column("NaN is in range", [1.0, math.nan, math.inf, -0.5], 2, range=[0, 1]),
    column("an open end", [math.inf, -math.inf], 1, range=[0, None]),
    column("float32 ends", pa.array([0.1, -0.1, 0.11], pa.float32()), 1, range=[-0.1, 0.1]),
    column("float32 values", pa.array([0.1, 0.2, -0.0], pa.float32()), 1, values_=[0.1, 0]),
    column("large integers", [2**60, 2**60 + 1, -(2**63)], 1, range=[None, 2**60]),
    column("ends beyond the type", pa.array([0, 1], pa.int16()), 1, range=[0.5, 1e30]),
    column("decimals", [Decimal("0.10"), Decimal("9.99")], 1, range=[0.101, 9.99]),
    column("decimal values", [Decimal("1.50"), Decimal("1.51")], 1, values_=["1.5", "1.505"]),
    column("booleans", [True, False, None], 1, values_=[True]),
    column("text values", ["it's", "IT'S", "a\\b", "5%", "5% "], 2, values_=["it's", "a\\b", "5%"]),
    column("dates", days(1, 2, 3, None), 1, range=["2024-03-02", None]),
    column("times", [time(7), time(8, 0, 1)], 1, range=["07:00:00", "08:00:00"]),
    column(
        "timestamps",
        [datetime(2024, 1, 1, hour, tzinfo=UTC) for hour in (4, 5, 6)],
        1,
        range=["2024-01-01T00:00:00-05:00", None],
    ),
    column("length in characters", ["é😀", "ab", "abc", "", None], 2, length=[2, 2]),
    column("a whole value", ["AB12", "AB12\n", "xAB12", "AB1٢", None], 3, pattern=r"[A-Z]{2}\d\d"),
    column("alternatives", ["a", "b", "ab"], 1, pattern="a|b"),
    column("a dot and a new line", ["a.b", "a\nb", "a😀b"], 1, pattern="^a.b$"),
    column("ASCII classes", ["a_1 -", "é_1 -", "a_1\v-"], 2, pattern=r"[\w.]+\s\-"),
    column("RE2's own syntax", ["É", "é", "1"], 1, in_database=False, pattern=r"(?i)\p{L}"),
    column("a word boundary", ["a b", "ab"], 1, in_database=False, pattern=r"a\b.*"),
    column("many repeats", ["a" * 300, "a"], 1, in_database=False, pattern="a{300}"),
    column("unique", ["a", "A", "a ", "b", "b", None, None], 2, unique=True),
    column("minus zero repeats", [0.0, -0.0, math.nan, math.nan], 2, unique=True),
    column("no rows", pa.array([], pa.int64()), 0, range=[0, 1]),
    Case("a key", {"a": [1, 1, 2], "b": list("xyx")}, [], fields={"key": ["a", "b"]}),
    Case("a null key", {"a": [1, None, None]}, [("key", 2)], fields={"key": ["a"]}),
    Case(
        "awkward names",
        {name: [1, 9] for name in AWKWARD},
        [("range", 1)] * len(AWKWARD) + [("holds", 1)],
        {name: {"range": [0, 5]} for name in AWKWARD},
        {"key": AWKWARD[:2], "rules": [{"name": "holds", "sql": '"a ""b""" + "50%" < 5'}]},
    ),
    reference("integers", {"a": pa.array([1, 7, 7, None], pa.int32())}, {"n": [1, 2**40]}, 2),
    reference("case", {"a": ["x", "X"]}, {"n": ["x", None]}, 1),
    reference("two columns", {"a": [1, 1, 1], "b": ["x", "y", None]}, {"n": [1], "s": ["x"]}, 1),
    sql("nulls pass", {"a": days(1, 3, None), "b": days(2, 2, 2)}, 1, "b >= a"),
    sql("division", {"a": [1, 2], "b": [2, 2]}, 1, "a / b = 0.5"),
    sql("division by zero", {"a": [1, 1], "b": [0, 2]}, 1, "a / b < 1", in_database=False),
    sql("whole division", {"a": [7, 9]}, 1, "a // 2 = 3", in_database=False),
    sql("no overflow", {"a": pa.array([300, 1], pa.int16())}, 1, "a * a > 5"),
    sql("float32", {"a": pa.array([0.1, 0.2], pa.float32())}, 1, "a <= 0.1"),
    sql("NaN passes", {"a": [math.nan, 2.0]}, 1, "a < 1"),
    sql("order of text", {"a": ["B", "b"]}, 1, "a < 'a'"),
    sql("like", {"a": ["ab", "Ab"]}, 1, "a like 'a%'"),
    sql("case of letters", {"a": ["É", "é"]}, 1, "a = upper(a)", in_database=False),
    sql("rounding", {"a": [2.5, 2.4]}, 1, "round(a) = 3", in_database=False),
    sql(
        "a condition", {"a": ["x", "x", "y"], "b": [1, None, None]}, 1, "a <> 'x' or b is not null"
    ),
    sql(
        "groups", {"y": [1, 1, 2, 3], "s": [0.5, 0.5, 0.9, 2]}, 2, "abs(sum(s) - 1) < 0.001", ["y"]
    ),
    sql("fresh", {"a": days(1, 3)}, 0, "max(a) >= current_date - 7"),
    sql("stale", {"a": days(1, 2)}, 1, "max(a) >= current_date - 7"),
    sql("an interval", {"a": days(2, 3)}, 1, "a >= current_date - interval 7 day"),
    sql("a count of nulls", {"a": pa.array([None], pa.int64())}, 1, "count_if(a > 1) > 0"),
    sql("a count", {"a": [1, 2]}, 1, "count(*) > 2"),
    sql("a filter", {"a": [1, 2, 3]}, 1, "count(*) filter (where a > 1) / count(*) < 0.5"),
]
