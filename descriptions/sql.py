"""Parse the SQL of a rule, and allow only one expression over the dataset's own columns.

`verify` and `load` run a stranger's rules. So only listed syntax and functions are allowed, none of
which reads a table, a file, a setting or the clock. What runs is written out from the allowed
tree, and is never the author's own text.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache

import sqlglot
from sqlglot import exp

from descriptions.problems import did_you_mean
from ridescore_core import private_duckdb, sql_name
from table_io import DUCKDB_TYPES

MAX_LENGTH = 10_000
MAX_DEPTH = 120
"""How deeply an expression may nest. Each `and` or `+` of a chain counts as a level."""

_DIALECT = "duckdb"
_CAST_TYPES = """BOOLEAN TINYINT SMALLINT INT BIGINT INT128 FLOAT DOUBLE DECIMAL TEXT VARCHAR DATE
    TIME TIMESTAMP TIMESTAMPNTZ TIMESTAMPTZ INTERVAL UUID"""
_SYNTAX = """Column Identifier Literal Boolean Null Paren Tuple Var Interval DataType DataTypeParam
    And Or Not EQ NEQ GT GTE LT LTE Is NullSafeEQ NullSafeNEQ Between In Like ILike SimilarTo Escape
    Add Sub Mul Div IntDiv Mod Neg Pow DPipe BitwiseAnd BitwiseOr Case If Cast TryCast Extract
    CurrentDate Distinct Filter Where Star"""
"""The names of sqlglot's nodes for operators and the like."""
_AGGREGATES = """count count_if sum avg min max median stddev stddev_pop stddev_samp variance
    var_pop corr bool_and bool_or quantile_cont quantile_disc"""
_FUNCTIONS = """coalesce nullif greatest least abs sign round floor ceil trunc sqrt exp ln log10 pi
    sin cos tan asin acos atan atan2 radians degrees isfinite isinf isnan length lower upper trim
    ltrim rtrim left right substring concat concat_ws contains starts_with ends_with strpos
    split_part replace regexp_matches regexp_full_match regexp_extract year quarter month week day
    dayofweek isodow dayofyear hour minute second epoch date_part date_trunc date_diff last_day
    make_date strftime strptime try_strptime"""


@dataclass(frozen=True)
class Condition:
    """An allowed expression."""

    sql: str
    """The expression in DuckDB's dialect, with each column quoted in its own spelling."""
    columns: tuple[str, ...]
    aggregated: bool


def parse_condition(sql: str, types: Mapping[str, str], absent: Collection[str] = ()) -> Condition:
    """Parse an expression over columns of these types, or raise `ValueError` with the cause.

    The `absent` columns are replaced by nulls.
    """
    tree, columns = _allowed_tree(sql).copy(), []
    for column in list(tree.find_all(exp.Column, bfs=False)):
        name = _column_named(column, types)
        if name in absent:
            column.replace(exp.cast(exp.null(), DUCKDB_TYPES[types[name]], dialect=_DIALECT))
        else:
            column.replace(exp.column(name, quoted=True))
            columns.append(name)
    return Condition(
        tree.this.sql(_DIALECT, comments=False),
        tuple(dict.fromkeys(columns)),
        aggregated=tree.find(exp.AggFunc) is not None,
    )


def type_error(condition: Condition, by: Collection[str], types: Mapping[str, str]) -> str | None:
    """Return why DuckDB cannot use the expression as a condition, if it cannot. Nothing is run."""
    import duckdb

    names = dict.fromkeys([*condition.columns, *by])
    nulls = ", ".join(f"NULL::{DUCKDB_TYPES[types[name]]} AS {sql_name(name)}" for name in names)
    groups = f"GROUP BY {', '.join(map(sql_name, by))}" if by else ""
    try:
        with private_duckdb(memory_limit="100MB", threads=1) as database:
            database.execute("SET enable_external_access = false")
            query = f"SELECT {condition.sql} FROM (SELECT {nulls or 1}) {groups}"
            [kind] = database.sql(query).types
    except duckdb.Error as error:
        return str(error).splitlines()[0].split("Error: ", 1)[-1]
    return None if str(kind) == "BOOLEAN" else f"gives {kind}, and should give true or false"


@lru_cache(maxsize=1000)
def _allowed_tree(sql: str) -> exp.Paren:
    """Return the expression's tree, in parentheses so that each of its nodes can be replaced."""
    if len(sql) > MAX_LENGTH:
        raise ValueError(f"longer than the limit of {MAX_LENGTH:,} characters")
    too_deep = f"nested more deeply than the limit of {MAX_DEPTH} levels"
    try:
        parsed = sqlglot.parse(sql, _DIALECT)
    except RecursionError:
        raise ValueError(too_deep) from None
    except sqlglot.ParseError as error:
        near = error.errors[0]["highlight"] if error.errors else sql[:40]
        raise ValueError(f"not valid SQL near {near!r}") from None
    except (sqlglot.TokenError, LookupError, AttributeError, TypeError):
        raise ValueError("not valid SQL; check its quotes and its functions' arguments") from None
    if len(parsed) != 1 or parsed[0] is None:
        raise ValueError("expected one expression, such as `ends >= starts`")
    tree = exp.Paren(this=parsed[0])
    if tree.find(exp.Query, exp.Table):
        raise ValueError("a rule is one expression over its own dataset, and holds no query")
    for node in tree.walk():
        if node.depth > MAX_DEPTH:
            raise ValueError(too_deep)
        if not _is_allowed(node):
            text = node.sql(_DIALECT)[:60]
            is_unknown = isinstance(node, exp.Anonymous)
            hint = did_you_mean(node.name, _function_names()) if is_unknown else ""
            if text in ("NOW()", "CURRENT_TIMESTAMP"):
                hint = "; use current_date, which a package fixes at its as_of"
            raise ValueError(f"{text} is not allowed in a rule{hint}")
    return tree


def _is_allowed(node: object) -> bool:
    if isinstance(node, exp.Anonymous):
        return node.name.lower() in _function_names()
    if isinstance(node, exp.DataType):
        return getattr(node.this, "name", "") in _CAST_TYPES.split()
    if isinstance(node, exp.Var):  # a unit such as `day`, which is written out with no quotes
        return node.name.isascii() and node.name.isalpha()
    if isinstance(node, exp.Star):
        return isinstance(node.parent, exp.Count) and not any(node.args.values())
    if isinstance(node, exp.In) and not node.expressions:
        return False
    return type(node).__name__ in _allowed_nodes()


def _function_names() -> list[str]:
    return f"{_AGGREGATES} {_FUNCTIONS}".split()


@lru_cache
def _allowed_nodes() -> frozenset[str]:
    """Return the names of the nodes that sqlglot makes of the allowed syntax and functions."""
    nodes = set(_SYNTAX.split())
    for name in _function_names():
        for arguments in ("", "x", "'day', x", "'day', x, x"):
            try:
                call = sqlglot.parse_one(f"{name}({arguments})", _DIALECT)
            except (sqlglot.ParseError, LookupError, AttributeError, TypeError):
                continue  # The function takes another number of arguments.
            nodes |= {type(node).__name__ for node in call.walk()}
    return frozenset(nodes)


def _column_named(column: exp.Column, types: Mapping[str, str]) -> str:
    """Return the described column that is meant. As in DuckDB, case does not matter."""
    name = column.name
    if column.table:
        raise ValueError(f"{column.sql(_DIALECT)} names a table; a rule reads only its own columns")
    alike = [name] if name in types else [each for each in types if each.lower() == name.lower()]
    if len(alike) != 1:
        quoted = "; text goes in single quotes" if column.this.args.get("quoted") else ""
        raise ValueError(f"{name!r} names no column{did_you_mean(name, types) or quoted}")
    return alike[0]
