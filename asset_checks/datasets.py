"""A project's datasets by name: each one's description, its data and its violations.

Dagster's checks, the commands, the package's gate and the weekly job all read through this, and so
give one verdict on the same data.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from asset_checks.checker import as_declared, check_parts, count_violations
from asset_checks.hints import Hints
from asset_checks.violations import Violation
from descriptions import (
    Description,
    Document,
    Expression,
    Undescribed,
    description_in,
    description_path,
    open_described,
    read_document,
    rules_of,
)
from ridescore_core import DataError, Unavailable, first_few
from table_io import DatabaseTable, Table, concatenated

Partition = str | None
"""None stands for all of a dataset that has no partitions."""

_PARTITIONS_NAMED = 6


@dataclass(frozen=True)
class Datasets:
    """Opens datasets and descriptions by name, each only once, so a later edit is not seen."""

    descriptions: Path
    fetch: Callable[[str, Partition], object]
    """Returns a dataset's file or frame. It raises `Unavailable` where there is none."""
    hints: Callable[[str], Hints]
    partitions: Callable[[str], Sequence[Partition]] = lambda _: [None]
    keep: Callable[[Table, Description], Table] = lambda table, _: table
    """May copy each part of the data, so that what was checked is what is then used."""
    opened: Callable[[Table], None] = lambda _: None
    """Is called with each part of the data as it is opened."""
    recorded_rows: Callable[[str, Partition], int | None] = lambda *_: None
    """Returns a partition's number of rows, where that is known without reading it."""
    _documents: dict[str, Document] = field(default_factory=dict, init=False)
    _described: dict[str, Description] = field(default_factory=dict, init=False)
    _tables: dict[tuple[str, Partition], Table] = field(default_factory=dict, init=False)
    _wholes: dict[str, Table] = field(default_factory=dict, init=False)
    _locations: dict[str, str] = field(default_factory=dict, init=False)
    """Where each dataset that is a database table lies. That one table holds all its partitions."""

    def document(self, name: str) -> Document:
        """Return a dataset's description file, as it was written."""
        if name not in self._documents:
            try:
                self._documents[name] = read_document(description_path(self.descriptions, name))
            except Undescribed as error:
                error.next_step = self.hints(name).describe(name)
                raise
        return self._documents[name]

    def description(self, name: str) -> Description:
        """Return a dataset's parsed description."""
        if name not in self._described:
            self._described[name] = description_in(self.document(name))
        return self._described[name]

    def parts(
        self,
        name: str,
        description: Description | None = None,
        complete: bool = True,
        only: Sequence[Partition] | None = None,
    ) -> Mapping[Partition, Table]:
        """Return the table of each partition, or of `only` some.

        Unless `complete`, those with no data are left out.
        """
        description = description or self.description(name)
        parts, missing = {}, {}
        for partition in only or self.partitions(name):
            try:
                parts[partition] = self._open(description, partition)
            except Unavailable as error:
                missing[partition] = error
            if name in self._locations:
                return {None: parts[partition]}
        if missing and (complete or not parts):
            raise _missing(name, missing)
        if not parts:
            raise Unavailable(f"{name} has no partition yet")
        return parts

    def whole(self, name: str, description: Description | None = None) -> Table:
        """Return all partitions that have data, as one table."""
        if name not in self._wholes:
            parts = self.parts(name, description, complete=False)
            tables, description = list(parts.values()), description or self.description(name)
            if tables[1:] and description.extra_columns == "allow" and description.columns:
                # The partitions need not agree on the types of their other columns.
                known = description.types
                tables = [t.projected([n for n in t.schema.names if n in known]) for t in tables]
            try:
                self._wholes[name] = concatenated(tables)
            except DataError as error:
                raise DataError(f"{name} cannot be read: {error}") from None
        return self._wholes[name]

    def check(
        self, name: str, only: Sequence[Partition] | None = None, today: date | None = None
    ) -> list[Violation]:
        """Return the violations in some partitions, or in all. `rows` always counts them all."""
        description = self.description(name)
        parts = self.parts(name, only=only)
        is_whole = not only or None in parts or len(parts) == len(self.partitions(name))

        def referenced(other: str) -> tuple[Description, Table]:
            table = self.whole(other)
            return self.description(other), as_declared(table) if other == name else table

        def all_parts() -> Mapping[Partition, Table]:
            """Return the partitions to compare with: all, unless each would be loaded whole."""
            has_aggregates = any(
                isinstance(rule.constraint, Expression) and rule.constraint.aggregated
                for rule in rules_of(description)
            )
            is_columnar = all(table.file and table.exact_types for table in parts.values())
            return self.parts(name, complete=False) if has_aggregates or is_columnar else parts

        found = check_parts(
            description, parts, referenced, is_whole, today=today, all_parts=all_parts
        )
        if not is_whole and description.rows:
            counts = [self._rows(description, partition) for partition in self.partitions(name)]
            found += count_violations(description, sum(filter(None, counts)), None not in counts)
        return found

    def _rows(self, description: Description, partition: Partition) -> int | None:
        """Return a partition's number of rows, or None if it has no data."""
        name = description.dataset
        is_open = (name, partition) in self._tables
        if not is_open and (rows := self.recorded_rows(name, partition)) is not None:
            return rows
        try:
            return self._open(description, partition).count_rows()
        except Unavailable:
            return None

    def describe_source(self, name: str, only: Sequence[Partition] | None = None) -> str:
        """Return where the data that `check` read came from: its file and its partitions."""
        if name in self._locations:
            return self._locations[name]
        read = [partition for each, partition in self._tables if each == name]
        first, *others = only or read
        file = self._tables[name, first].file
        if others:
            return f"{name}, {len(others) + 1:,} partitions from {first} to {others[-1]}"
        where = str(file.absolute()) if file else f"the stored value of {name}"
        return f"{where}, partition {first}" if first else where

    def _open(self, description: Description, partition: Partition) -> Table:
        name = description.dataset
        partition = None if name in self._locations else partition
        if (name, partition) not in self._tables:
            data = self.fetch(name, partition)
            try:
                table = open_described(data, description)
            except DataError as error:
                if isinstance(data, str | Path):
                    raise
                raise DataError(f"{name} cannot be read: {error}") from None
            if isinstance(table, DatabaseTable):
                self._locations[name], partition = table.location, None
            self.opened(table)
            self._tables[name, partition] = self.keep(table, description)
        return self._tables[name, partition]


def _missing(name: str, errors: Mapping[Partition, Unavailable]) -> Unavailable:
    """Return one error for all of a dataset's missing partitions."""
    first, *others = errors
    if not others:
        return errors[first]
    listed = ", ".join(first_few([*map(str, errors)], _PARTITIONS_NAMED))
    message = f"{name} lacks the partitions {listed}\n{errors[first].message}"
    return Unavailable(message, next_step=errors[first].next_step)
