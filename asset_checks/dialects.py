"""Write SQL in DuckDB's dialect, and translate it for other databases without changing its meaning.

What cannot be translated exactly raises `Untranslatable`, and is then evaluated in our own DuckDB.
sqlglot is imported only where it is needed, as that takes a tenth of a second.
"""

import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa

from ridescore_core import sql_text

_SAME_EVERYWHERE = """Column Identifier Boolean Null Paren And Or Not EQ NEQ GT GTE LT LTE
    Is NullSafeEQ NullSafeNEQ Between In Add Sub Mul Div Mod Neg Case If Coalesce Nullif Abs Sign
    Floor Ceil Length StartsWith Year Month Day Count CountIf Sum Avg Min Max LogicalAnd LogicalOr
    Star Distinct Filter Where DataType RegexpFullMatch Var"""
"""The nodes of sqlglot that give DuckDB's result in other databases, or else an error."""
_BY_BYTES = {
    "duckdb": '{} COLLATE "C"',
    "postgres": '{} COLLATE "C"',
    "mysql": "CONVERT({} USING utf8mb4) COLLATE utf8mb4_bin",
    "sqlite": "{} COLLATE BINARY",
    "tsql": "{} COLLATE Latin1_General_BIN2",
}
"""How to set aside a column's collation, in the databases where it often ignores case."""
_WITHOUT_NAN = ("mysql", "sqlite", "tsql")
_CLOCK_WORDS = ("now", "today", "tomorrow", "yesterday")
"""PostgreSQL reads these as dates, where DuckDB refuses them."""
_MAX_WILDCARDS = 3
"""Each `%` of a LIKE can multiply its time by the length of the text."""
_PUNCTUATION = r"\\[!-/:-@\[-`{-~]"
_PATTERN_PART = re.compile(
    rf"""\[\^?(?:\\[dwnrt]|{_PUNCTUATION}|(?!&&|--)[^\\\[\]])+\]  # a plain class
    | \\[dwsDWSnrt] | {_PUNCTUATION} | \((?:\?:|(?!\?)) | \{{\d+(?:,\d*)?\}} | [^\\\[\](){{}}] | \)
    """,
    re.VERBOSE,
)
_CLASSES = {"d": "0-9", "w": "0-9A-Za-z_", "s": r"\t\n\f\r "}
"""RE2's classes hold only ASCII, where those of other engines may not."""


class Untranslatable(Exception):
    """Another database could give this SQL another meaning."""


def literal(value: object) -> str:
    """Return a value as SQL. A float is read from text, so that it is never a decimal."""
    match value:
        case str():
            return sql_text(value).replace("\0", "' || chr(0) || '")
        case float():
            return f"CAST('{value!r}' AS DOUBLE PRECISION)"
        case Decimal():  # DuckDB counts a leading zero, and reads 39 digits as a float.
            return re.sub(r"^(-?)0\.", r"\1.", f"{value:f}")
        case datetime():
            return f"CAST('{value}' AS TIMESTAMP)"
        case date() | time():
            return f"CAST('{value}' AS {'DATE' if isinstance(value, date) else 'TIME'})"
    return str(value)


def literals(values: Iterable[object]) -> str:
    return f"({', '.join(map(literal, values))})"


def comparable_sql(column: str, kind: pa.DataType, dialect: str) -> str:
    """Return a database's column with NaN as null, and with text that compares by its bytes."""
    if kind in (pa.string(), pa.large_string()):
        return _BY_BYTES.get(dialect, "{}").format(column)
    has_nan = pa.types.is_floating(kind) or (pa.types.is_decimal(kind) and dialect == "postgres")
    if not has_nan or dialect in _WITHOUT_NAN:
        return column
    if dialect in ("duckdb", "postgres"):
        return f"NULLIF({column}, 'NaN')"
    from sqlglot import exp

    return f"CASE WHEN NOT {exp.IsNan(this=exp.Var(this=column)).sql(dialect)} THEN {column} END"


def bound_expression(
    sql: str, columns: Mapping[str, tuple[str, pa.DataType]], today: date
) -> tuple[str, list[str], bool]:
    """Bind a rule's SQL to each column's alias and type, and to a date.

    Return the SQL, the aggregates in it, and whether other databases give it the same meaning.
    """
    from sqlglot import exp, parse_one

    tree = exp.Paren(this=parse_one(sql, "duckdb"))
    is_portable = all(map(_is_portable, tree.walk()))
    for column in list(tree.find_all(exp.Column)):
        alias, kind = columns[column.name]
        if pa.types.is_integer(kind):  # so that a product does not overflow
            alias = f"CAST({alias} AS BIGINT)"
        elif kind == pa.float32():  # so that 0.1 is 0.1
            alias = f"CAST(CAST({alias} AS TEXT) AS DOUBLE)"
        column.replace(parse_one(alias, "duckdb"))
    for node in list(tree.find_all(exp.CurrentDate)):
        sum_, day = node.parent, today  # Not every database adds a number to a date.
        if isinstance(sum_, exp.Add | exp.Sub) and re.fullmatch(r"\d{1,5}", sum_.right.sql()):
            days = timedelta(int(sum_.right.name))
            node, day = sum_, today + days if isinstance(sum_, exp.Add) else today - days  # type: ignore[assignment]
        node.replace(parse_one(literal(day), "duckdb"))
    for count in list(tree.find_all(exp.CountIf)):  # Of no rows or only nulls, some give null.
        count.replace(exp.Count(this=exp.case().when(count.this, "1")))
    calls = (
        each.parent if isinstance(each.parent, exp.Filter) else each
        for each in tree.find_all(exp.AggFunc, bfs=False)
    )
    return tree.sql("duckdb"), list(dict.fromkeys(e.sql("duckdb") for e in calls)), is_portable


def needs_limits(sql: str) -> bool:
    """Return whether a rule could take far more time or memory than its values are long."""
    from sqlglot import exp, parse_one

    tree, multiplying = parse_one(sql, "duckdb"), (exp.Replace, exp.ConcatWs)
    patterns = (like.expression for like in tree.find_all(exp.Like, exp.ILike))
    return any(each.find_ancestor(*multiplying) for each in tree.find_all(*multiplying)) or any(
        not pattern.is_string or pattern.name.count("%") > _MAX_WILDCARDS for pattern in patterns
    )


def _is_portable(node: object) -> bool:
    from sqlglot import exp

    if isinstance(node, exp.Like):  # In PostgreSQL a backslash escapes.
        return node.expression.is_string and "\\" not in node.expression.name
    if isinstance(node, exp.Literal):
        return node.name.strip().lower() not in _CLOCK_WORDS
    if isinstance(node, exp.Interval):
        return isinstance(node.this, exp.Literal) and node.name.isdigit()
    if isinstance(node, exp.Cast):
        return node.this.is_string and node.to.is_type("date", "time", "timestamp", "timestampntz")
    return isinstance(node, exp.CurrentDate) or type(node).__name__ in _SAME_EVERYWHERE.split()


def translated(sql: str, sources: Mapping[str, str], dialect: str) -> str:
    """Return a query in a dialect, reading each named source from a query in that dialect."""
    if dialect != "duckdb":
        from sqlglot import ErrorLevel, UnsupportedError, exp, parse_one

        tree = parse_one(sql, "duckdb")
        for division in list(tree.find_all(exp.Div)):  # DuckDB divides as floats.
            division.set("this", exp.cast(division.this, "double", copy=False))
            division.set("safe", False)  # Dividing by zero must fail, where it would give null.
        for match in list(tree.find_all(exp.RegexpFullMatch)):
            if not match.expression.is_string or match.args.get("options"):
                raise Untranslatable
            pattern = exp.Literal.string(_whole_pattern(match.expression.name, dialect))
            match.replace(exp.paren(exp.RegexpLike(this=match.this, expression=pattern)))
        try:
            sql = tree.sql(dialect, unsupported_level=ErrorLevel.RAISE)
        except UnsupportedError:
            raise Untranslatable from None
    return f"WITH {', '.join(f'{name} AS ({query})' for name, query in sources.items())} {sql}"


def _whole_pattern(pattern: str, dialect: str) -> str:
    """Rewrite an RE2 pattern, if it uses only what all engines have, to match a whole value."""
    parts = _PATTERN_PART.findall(pattern)
    if "".join(parts) != pattern:
        raise Untranslatable
    end = r"\Z" if dialect == "postgres" else r"\z"
    words = {".": r"[^\n]", "$": end}
    words |= {f"\\{letter}": f"[{members}]" for letter, members in _CLASSES.items()}
    words |= {f"\\{letter.upper()}": f"[^{members}]" for letter, members in _CLASSES.items()}
    parts = [
        re.sub(r"\\(.)", lambda escape: _CLASSES.get(escape[1], escape[0]), part)
        if part.startswith("[")
        else words.get(part, part)
        for part in parts
    ]
    return f"^(?:{''.join(parts)}){end}"
