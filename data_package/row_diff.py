"""The exact diff of two versions of a dataset: the rows that were added, removed and changed."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from data_package.dataset import Dataset
from data_package.descriptor import RowChanges, RowGroup
from data_package.limits import retried_with_more_memory
from data_package.sql import Connection, connect, parquet_scan, query_reader, unpadded_text
from table_io import Scratch, Table, write_parquet

CHANGE_KINDS = ("added", "removed", "changed")
_WINDOW_CELLS = 25_000_000
"""The join of this many cells of each version usually fits in memory."""


@dataclass(frozen=True)
class RowDiff:
    """The comparison of a dataset in the newest package with the same dataset in this build."""

    old: Dataset
    new: Dataset
    _scratch: Scratch = field(default_factory=Scratch, init=False)

    @contextmanager
    def database(self) -> Iterator[Connection]:
        """Yield a DuckDB database whose view `diff` has a row for each difference.

        Its `change` is `added`, `removed` or `changed`, and a `compared` column with the alias `c1`
        is there as `old_c1` and `new_c1`. With no key, a changed row counts as removed and added.
        """
        rows = self._rows
        with connect() as database:
            yield database.execute(f"CREATE VIEW diff AS {rows}")

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The name in SQL of each column of either version."""
        return {name: f"c{n}" for n, name in enumerate(self.new.types | self.old.types)}

    def differs(self, column: str) -> str:
        """Return the condition on `diff` that a compared column's old and new values differ."""
        return "{} IS DISTINCT FROM {}".format(*self._comparable(column))

    @property
    def has_same_values(self) -> bool:
        return self.old.values_digest == self.new.values_digest

    def timezone_or_crs_change(self, column: str) -> tuple[str, str] | None:
        """Return a column's old and new time zone or CRS, if both are known and they differ."""
        was, now = self.old.timezone_or_crs.get(column), self.new.timezone_or_crs.get(column)
        return (was, now) if was and now and was != now else None

    @cached_property
    def row_numbers(self) -> list[str]:
        """The columns outside the key that only number the rows, in both versions."""
        key = self.new.description.key
        whole = [
            n for n, kind in self._same_type.items() if kind.startswith("int") and n not in key
        ]
        was = _sequence_starts(self.old, whole)
        return [n for n, start in _sequence_starts(self.new, list(was)).items() if start == was[n]]

    @cached_property
    def compared(self) -> list[str]:
        """The columns that kept their type and their time zone, without row numbers."""
        return [
            name
            for name, kind in self._same_type.items()
            if name not in self.row_numbers
            and not (kind == "timestamp" and self.timezone_or_crs_change(name))
        ]

    @cached_property
    def key(self) -> list[str]:
        """The key's columns if both versions have the same key, and otherwise an empty list."""
        key = self.new.description.key
        is_kept = key == self.old.description.key and set(key) <= set(self.compared)
        return list(key) if is_kept else []

    @cached_property
    def row_changes(self) -> RowChanges:
        """How many rows were added, removed and changed, and how many changed in each column."""
        by_column = ", ".join(f"count_if({self.differs(name)})::BIGINT" for name in self.compared)
        with self.database() as database:
            counts = dict(database.sql("SELECT change, count(*) FROM diff GROUP BY ALL").fetchall())
            changed: dict[str, int] = {}
            if "changed" in counts:
                [row] = database.sql(
                    f"SELECT {by_column} FROM diff WHERE change = 'changed'"
                ).fetchall()
                changed = {name: n for name, n in zip(self.compared, row, strict=True) if n}
        groups = {each: RowGroup(count=counts.get(each, 0)) for each in CHANGE_KINDS}
        return RowChanges(**groups, changed_by_column=changed)

    @cached_property
    @retried_with_more_memory
    def _rows(self) -> str:
        """A query for the rows of `diff`, which are computed once.

        A refresh mostly keeps the order of its rows, and a join that need not spill is far faster.
        So large tables are compared window by window, and then the rows that found no partner.
        """
        query = self._by_key() if self.key else self._by_content()
        rows = max(self.old.row_count, self.new.row_count)
        windows = rows * len(self.aliases) // _WINDOW_CELLS + 1
        with connect() as database:
            database.execute("SET preserve_insertion_order = false")

            def window(n: int) -> pa.RecordBatchReader:
                self._create_views(database, n, windows)
                return query_reader(database, query)

            def is_in_order() -> bool:
                changes = (each["change"] for each in window(windows // 2))
                return sum(pc.not_equal(c, "changed").true_count for c in changes) < rows / windows

            if windows == 1 or not is_in_order():
                self._create_views(database)
                return self._saved("all", [query_reader(database, query)])
            near = self._saved("near", map(window, range(windows)))
            for view, change in ("old", "removed"), ("new", "added"):
                aliases = (self.aliases[name] for name in self.compared)
                columns = ", ".join(f"{view}_{alias} AS {alias}" for alias in aliases)
                unmatched = f"SELECT {columns} {near} WHERE change = '{change}'"
                database.execute(f"CREATE OR REPLACE VIEW {view} AS {unmatched}")
            far = self._saved("far", [query_reader(database, query)])
            return f"{near} WHERE change = 'changed' UNION ALL {far}"

    def _saved(self, name: str, results: Iterable[pa.RecordBatchReader]) -> str:
        """Write results to one file, and return a query for it.

        DuckDB's own writer takes five times as long while a join fills its memory.
        """
        first, path = next(rest := iter(results)), self._scratch.path(f"{name}.parquet")
        batches = chain(first, chain.from_iterable(rest))
        write_parquet(Table(first.schema, [lambda _: batches]), path)
        return f"FROM {parquet_scan(path)}"

    def _create_views(self, database: Connection, window: int = 0, windows: int = 1) -> None:
        """Make `old` and `new` the rows in one of so many equal parts of each version."""
        for view, side in (("old", self.old), ("new", self.new)):
            query = side.sql.select({name: self.aliases[name] for name in side.rows.schema.names})
            if windows > 1:
                start, end = (side.row_count * n // windows for n in (window, window + 1))
                query += f" WHERE file_row_number >= {start} AND file_row_number < {end}"
            database.execute(f"CREATE OR REPLACE VIEW {view} AS {query}")

    def _by_key(self) -> str:
        matches = ("{} = {}".format(*self._comparable(name)) for name in self.key)
        # A list, since a chain of ORs is nested too deeply for a table of a thousand columns.
        differences = ", ".join(map(self.differs, self.compared))
        return f"""
            SELECT CASE WHEN in_old IS NULL THEN 'added' WHEN in_new IS NULL THEN 'removed'
                ELSE 'changed' END AS change, * EXCLUDE (in_old, in_new)
            FROM ({self._side("old")}) FULL JOIN ({self._side("new")}) ON {" AND ".join(matches)}
            WHERE in_old IS NULL OR in_new IS NULL OR greatest({differences})"""

    def _by_content(self) -> str:
        """Return the query that counts the copies of each distinct row in both versions."""
        if not self.compared:
            return "SELECT 'removed' AS change FROM old UNION ALL SELECT 'added' FROM new"
        sides = zip(*map(self._comparable, self.compared), strict=True)
        old, new = (", ".join(each) for each in sides)
        aliases = [self.aliases[name] for name in self.compared]
        values = ", ".join(
            f"CASE WHEN {condition} THEN {self._restored(name, side)} END AS {view}_{alias}"
            for view, side, condition in (
                ("old", self.old, "surplus < 0"),
                ("new", self.new, "surplus > 0"),
            )
            for name, alias in zip(self.compared, aliases, strict=True)
        )
        return f"""
            SELECT CASE WHEN surplus > 0 THEN 'added' ELSE 'removed' END AS change, {values}
            FROM (
                SELECT *, unnest(range(abs(surplus))) FROM (
                    SELECT * EXCLUDE (sign), sum(sign)::BIGINT AS surplus
                    FROM (SELECT -1, {old} FROM ({self._side("old")})
                        UNION ALL SELECT 1, {new} FROM ({self._side("new")})
                    ) AS sides(sign, {", ".join(aliases)})
                    GROUP BY ALL HAVING surplus <> 0))"""

    def _side(self, view: str) -> str:
        aliases = (self.aliases[name] for name in self.compared)
        columns = ", ".join(f"{alias} AS {view}_{alias}" for alias in aliases)
        return f"SELECT true AS in_{view}, {columns} FROM {view}"

    def _comparable(self, column: str) -> tuple[str, str]:
        """Return SQL for a column's old and new value, as text if their precisions differ."""
        old, new = f"old_{self.aliases[column]}", f"new_{self.aliases[column]}"
        was, now = _type(self.old, column), _type(self.new, column)
        return (old, new) if was == now else (unpadded_text(old, was), unpadded_text(new, now))

    def _restored(self, column: str, side: Dataset) -> str:
        """Return SQL that undoes `_comparable` for one side of a grouped column."""
        alias = self.aliases[column]
        if _type(self.old, column) == _type(self.new, column):
            return alias
        view = "old" if side is self.old else "new"
        return f"cast_to_type({alias}, (SELECT {alias} FROM {view} LIMIT 0))"

    @cached_property
    def _same_type(self) -> dict[str, str]:
        was = self.old.types
        return {name: kind for name, kind in self.new.types.items() if was.get(name) == kind}


def row_diffs_between(
    before: Mapping[str, Dataset], after: Mapping[str, Dataset]
) -> dict[str, RowDiff]:
    """Return a diff for each dataset that both packages have."""
    return {name: RowDiff(before[name], new) for name, new in after.items() if name in before}


def _type(dataset: Dataset, column: str) -> pa.DataType:
    return dataset.rows.schema.field(column).type


def _sequence_starts(dataset: Dataset, columns: list[str]) -> dict[str, int]:
    """Return the first value of each of these columns that counts up by one from 0 or 1."""
    starts, seen = [(name, start) for name in columns for start in (0, 1)], 0
    for batch in dataset.rows.batches(columns) if columns else ():
        rows = np.arange(seen, seen := seen + len(batch))
        starts = [
            (name, start)
            for name, start in starts
            if np.array_equal(batch[name].to_numpy(zero_copy_only=False), rows + start)
        ]
        if not starts:
            break
    return dict(starts) if seen > 1 else {}
