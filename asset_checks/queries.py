"""Count the offenders of conditions and fetch examples, by SQL that runs where the data is.

A table in a database is queried there. A file or a frame is streamed through our own DuckDB, and so
are the columns of any condition that a database cannot evaluate as DuckDB would.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

from asset_checks.conditions import Condition
from asset_checks.dialects import Untranslatable, needs_limits, translated
from asset_checks.inputs import ROW_NUMBER, Input, stream, value
from asset_checks.sandbox import QueryFailed, run_confined, run_here
from asset_checks.violations import MAX_EXAMPLES, Example, example
from descriptions import Expression, ForeignKey, Matches
from ridescore_core import CannotRun
from table_io import DatabaseTable, Table

RULE_SECONDS = 20.0
_RULE_SECONDS_PER_ROW = 1e-5
"""A query with SQL rules may take this much longer for each row: about 100 times what they need."""
_QUERIES_IN_ALL = 5
"""All of a table's SQL rules together get the time of so many queries."""

Sources = Mapping[str, tuple[Table, Sequence[Input]]]
"""What each name in a query stands for. `s0` is the table that is being checked."""


class Count(NamedTuple):
    """The number of a condition's offenders."""

    condition: Condition
    offenders: int
    judged: int
    """How many rows or groups there are."""
    in_database: bool = False
    error: str = ""
    """Why the condition could not be evaluated."""


@dataclass(frozen=True)
class Queries:
    """Runs queries on one table."""

    table: Table
    rows: int = 0
    """How many rows it has, where that is known. It sets the time that SQL rules may take."""
    _spent: list[float] = field(default_factory=list, init=False)

    def count(self, conditions: Iterable[Condition]) -> list[Count]:
        """Count each condition's offenders, in one scan for all that can share one."""
        scans = defaultdict[tuple[object, bool, bool], list[Condition]](list)
        for each in conditions:
            in_database = self._fits_database(each)
            scans[each.by, in_database, not in_database and _is_sql_rule(each)].append(each)
        return [count for scan, same in scans.items() for count in self._scan(same, scan[1])]

    def _scan(self, conditions: Sequence[Condition], in_database: bool) -> list[Count]:
        """Run one scan. If it fails, run each condition that may be the cause by itself."""
        flags = (f"CASE WHEN {c.fault} THEN 1 END AS f{n}" for n, c in enumerate(conditions))
        counts = (f"count(f{n}) AS n{n}" for n in range(len(conditions)))
        rows = f"SELECT {', '.join(flags)} {_from(conditions)} {self._group_by(conditions[0])}"
        sql = f"SELECT count(*) AS n, {', '.join(counts)} FROM ({rows}) AS flags"
        try:
            judged, *found = self._run(sql, conditions, in_database).to_pylist()[0].values()
            return [
                Count(c, n, judged, in_database) for c, n in zip(conditions, found, strict=True)
            ]
        except (QueryFailed, Untranslatable) as error:
            cause = str(error)
        suspects = [each for each in conditions if _may_fail(each, in_database)]
        if not suspects:
            raise CannotRun(cause)
        if len(conditions) == 1:
            failed = [Count(conditions[0], 0, 0, error=cause)]
            return self._scan(conditions, in_database=False) if in_database else failed
        scans = [[each for each in conditions if each not in suspects], *([c] for c in suspects)]
        return [count for scan in scans if scan for count in self._scan(scan, in_database)]

    def examples(self, count: Count, key: Sequence[str]) -> list[Example]:
        """Return the first offenders: by row, or by key among groups or in a database."""
        condition = count.condition
        key = key if condition.by is None else condition.by
        keys = [value(self.table, name) for name in key]
        is_numbered = condition.by is None and not count.in_database
        columns = [*(each.alias for each in keys), *condition.shown]
        order = [f"v{n}" for n in range(len(columns))]
        if is_numbered:  # Without a join, rows keep their order and the scan can stop early.
            is_repeat = any(lookup.only_repeated for lookup in condition.lookups)
            order = [*order[: len(keys) * is_repeat], ROW_NUMBER] if condition.lookups else []
        selected = [f"{column} AS v{n}" for n, column in enumerate(columns)]
        clause = "WHERE" if condition.by is None else f"{self._group_by(condition)} HAVING"
        sql = f"""SELECT {", ".join([*selected, ROW_NUMBER if is_numbered else "0 AS r"])}
            {_from([condition])} {clause} {condition.fault}
            {"ORDER BY " + ", ".join(order) if order else ""} LIMIT {MAX_EXAMPLES}"""
        with suppress(QueryFailed):  # The count stands, though an example cannot be shown.
            *found, rows = self._run(sql, [condition], count.in_database, keys).columns
            return [
                example(
                    row if is_numbered else None,
                    {name: column[n] for name, column in zip(key, found, strict=False)},
                    [column[n] for column in found[len(key) :]],
                )
                for n, row in enumerate(rows.to_pylist())
            ]
        return []

    def offenders(self, condition: Condition) -> list[int]:
        """Return the position of every row that offends, counted from 0."""
        sql = f"SELECT {ROW_NUMBER} {_from([condition])} WHERE {condition.fault} ORDER BY 1"
        return list(self._run(sql, [condition], in_database=False)[0].to_pylist())

    def _group_by(self, condition: Condition) -> str:
        groups = ", ".join(value(self.table, name).alias for name in condition.by or ())
        return f"GROUP BY {groups}" if groups else ""

    def _fits_database(self, condition: Condition) -> bool:
        if not isinstance(self.table, DatabaseTable):
            return False
        database, constraint = self.table.database, condition.rule.constraint
        if isinstance(constraint, Expression) and needs_limits(constraint.sql):
            return False  # It needs the limits of `run_confined`.
        return (condition.is_portable or database.dialect == "duckdb") and all(
            getattr(table, "database", None) == database and all(each.sql for each in inputs)
            for table, inputs in self._sources([condition]).values()
        )

    def _sources(self, conditions: Sequence[Condition], more: Sequence[Input] = ()) -> Sources:
        own = dict.fromkeys([*(each for c in conditions for each in c.inputs), *more])
        lookups = (lookup for each in conditions for lookup in each.lookups)
        return {"s0": (self.table, [*own])} | {f"{e.name}s": (e.table, e.theirs) for e in lookups}

    def _run(
        self,
        sql: str,
        conditions: Sequence[Condition],
        in_database: bool,
        more: Sequence[Input] = (),
    ) -> pa.Table:
        sources = self._sources(conditions, more)
        if in_database:
            try:
                return run_in_database(sql, sources)
            except CannotRun as error:
                raise QueryFailed(error.message) from None
        streams = {name: stream(*source) for name, source in sources.items()}
        if not any(map(_is_sql_rule, conditions)):
            return run_here(sql, streams)
        seconds, start = RULE_SECONDS + self.rows * _RULE_SECONDS_PER_ROW, time.monotonic()
        if sum(self._spent) > _QUERIES_IN_ALL * seconds:
            raise QueryFailed("the rules before it took all the time that is allowed")
        try:
            return run_confined(sql, streams["s0"], seconds)
        finally:
            self._spent.append(time.monotonic() - start)


def run_in_database(sql: str, sources: Sources) -> pa.Table:
    """Run a query in DuckDB's dialect inside the database that holds all of its sources."""
    selects = {}
    for name, (table, inputs) in sources.items():
        assert isinstance(table, DatabaseTable)
        columns = ", ".join(f"{each.sql} AS {each.alias}" for each in dict.fromkeys(inputs))
        selects[name] = f"SELECT {columns or '1 AS one'} FROM {table.quoted_name}"
        database = table.database
    return database.query(translated(sql, selects, database.dialect))


def _from(conditions: Sequence[Condition]) -> str:
    """Return the FROM clause. A lookup's `k0` is null in each row for which it has no match."""
    clause = "FROM s0"
    for lookup in (each for condition in conditions for each in condition.lookups):
        name, theirs = lookup.name, [each.alias for each in lookup.theirs]
        columns = ", ".join(f"{alias} AS k{n}" for n, alias in enumerate(theirs))
        having = "HAVING count(*) > 1" if lookup.only_repeated else ""
        distinct = f"SELECT {columns} FROM {name}s GROUP BY {', '.join(theirs)} {having}"
        on = " AND ".join(f"{each.alias} = {name}.k{n}" for n, each in enumerate(lookup.ours))
        clause += f" LEFT JOIN ({distinct}) AS {name} ON {on}"
    return clause


def _is_sql_rule(condition: Condition) -> bool:
    """Return whether the description's author wrote the code, so that it needs limits."""
    return isinstance(condition.rule.constraint, Expression)


def _may_fail(condition: Condition, in_database: bool) -> bool:
    """Return whether a failed query may be this condition's fault, and not the table's."""
    kinds = (Expression, ForeignKey, Matches) if in_database else (Expression, ForeignKey)
    return isinstance(condition.rule.constraint, kinds)
