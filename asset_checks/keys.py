"""Find the rows that share a key, and bind the references to other datasets."""

from bisect import bisect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import accumulate

import pyarrow as pa
import pyarrow.compute as pc

from asset_checks.conditions import Condition, Lookup, require_comparable
from asset_checks.inputs import Input, exact_number, is_wide, stored_type, value
from asset_checks.queries import Count, Queries, run_in_database
from asset_checks.violations import MAX_EXAMPLES, Violation, example
from descriptions import Description, ForeignKey, Rule
from ridescore_core import Unavailable, counted, format_value
from table_io import NUMERIC_TYPES, DatabaseTable, Hashes, Table, concatenated, duplicate_keys

Referenced = Callable[[str], tuple[Description, Table]]
"""Opens a whole dataset by name. It raises `UserError` if it cannot."""


def duplicate_violations(
    rule: Rule, table: Table, hashes: list[Hashes] | None = None
) -> Iterator[Violation]:
    """Yield the violation of a `Unique` rule, if any. `hashes` are as for `duplicate_keys`."""
    if isinstance(table, DatabaseTable):
        first = _database_duplicates(rule, table)
        if not first.num_rows:
            return
        rows, keys, last = int(first["n"][0].as_py()), first["k"][0].as_py(), [None] * len(first)
    else:
        duplicates = duplicate_keys(table, rule.columns, hashes)
        if not duplicates.num_rows:
            return
        first = duplicates.take(pc.bottom_k_unstable(duplicates["last"], MAX_EXAMPLES))
        rows, keys = pc.sum(duplicates["count"]).as_py(), len(duplicates)
        last = first["last"].to_pylist()
    examples = []
    for i, row in enumerate(last):
        key = {name: first[position][i] for position, name in enumerate(rule.columns)}
        examples.append(example(row, key, [*key.values()]))
    shared = counted(keys, "duplicate key" if rule.check == "key" else "repeated value")
    yield Violation.of(rule, f"{counted(rows, 'row')} share {shared}", rows, examples)


def _database_duplicates(rule: Rule, table: DatabaseTable) -> pa.Table:
    """Return the first repeated keys, with the totals of their rows, `n`, and of keys, `k`."""
    parts = [value(table, name) for name in rule.columns]
    key, sources = ", ".join(part.alias for part in parts), {"s0": (table, parts)}
    rows = "FROM s0 WHERE " + " AND ".join(f"{part.alias} IS NOT NULL" for part in parts)
    if table.database.dialect == "duckdb":  # Hashes are compared in less time and memory than keys.
        repeats = f"SELECT count(*) - count(DISTINCT hash({key})) {rows}"
        if not run_in_database(repeats, sources)[0][0].as_py():
            return pa.table({})
    sql = f"""SELECT {key}, CAST(sum(count(*)) OVER () AS BIGINT) AS n, count(*) OVER () AS k
        {rows} GROUP BY {key} HAVING count(*) > 1 ORDER BY {key} LIMIT {MAX_EXAMPLES}"""
    return run_in_database(sql, sources)


def duplicates_across(rule: Rule, parts: Mapping[str | None, Table]) -> Iterator[Violation]:
    """Yield the violation of a `Unique` rule by all partitions, naming each with its own row."""
    tables = [narrowed(table, rule.columns) for table in parts.values()]
    table = concatenated(tables)
    for found in duplicate_violations(rule, table):
        starts, names = list(accumulate((t.count_rows() for t in tables), initial=0)), list(parts)
        count, examples = Count(repeat_condition(rule, table, 0), found.rows, 0), []
        for each in Queries(table).examples(count, rule.columns):
            n = bisect(starts, each["row"] - 1) - 1
            examples.append(each | {"row": each["row"] - starts[n], "partition": names[n]})
        yield replace(found.with_suffix(" across partitions"), examples=examples)


def narrowed(table: Table, columns: tuple[str, ...]) -> Table:
    """Return a table of only those of the columns that it has, or else of its first."""
    names = [name for name in columns if name in table.schema.names] or table.schema.names[:1]
    return table.projected(names)


def repeat_condition(rule: Rule, table: Table, number: int) -> Condition:
    """Return what is true of each row that breaks a `Unique` rule. `number` tells rules apart."""
    key = tuple(value(table, name) for name in rule.columns)
    lookup = Lookup(f"j{number}", table, key, key, only_repeated=True)
    shown = tuple(each.alias for each in key)
    return Condition(rule, f"{lookup.name}.k0 IS NOT NULL", key, shown, lookups=(lookup,))


def reference_condition(rule: Rule, table: Table, referenced: Referenced, number: int) -> Condition:
    """Bind a foreign key, or raise `UserError` with the reason that it cannot be checked."""
    assert isinstance(rule.constraint, ForeignKey)
    description, target = referenced(rule.constraint.dataset)
    to = rule.constraint.to or description.key
    if len(to) != len(rule.columns):
        raise Unavailable(f"the key there is {format_value(description.key)}")
    require_comparable(table, rule.columns, "the data here")
    require_comparable(target, to, "the data there")
    pairs = zip(rule.columns, to, strict=True)
    ours, theirs = zip(
        *(_matchable(table, own, target, other) for own, other in pairs), strict=True
    )
    shown = tuple(each.alias for each in ours)
    is_complete = " AND ".join(f"{alias} IS NOT NULL" for alias in shown)
    sides = ((table, rule.columns), (target, to))
    types = [[stored_type(side, name) for name in names] for side, names in sides]
    if pa.null() in (*types[0], *types[1]):
        return Condition(rule, is_complete, ours, shown)
    kinds = [[str(side.type_of(name)) for name in names] for side, names in sides]
    if any(a != b and not {a, b} <= set(NUMERIC_TYPES) for a, b in zip(*kinds, strict=True)):
        here, there = map(", ".join, kinds)
        raise Unavailable(f"{here} cannot be compared with its key's {there}")
    lookup = Lookup(f"j{number}", target, theirs, ours)
    fault = f"{is_complete} AND {lookup.name}.k0 IS NULL"
    return Condition(rule, fault, ours, shown, lookups=(lookup,))


def _matchable(table: Table, own: str, target: Table, other: str) -> tuple[Input, Input]:
    """Return two tables' columns in forms that are equal only where their values are."""
    are_numbers = {table.type_of(own), target.type_of(other)} <= set(NUMERIC_TYPES)
    if are_numbers and (is_wide(table, own) or is_wide(target, other)):
        return exact_number(table, own), exact_number(target, other)
    return value(table, own), value(target, other)
