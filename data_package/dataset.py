"""A dataset in a package, with its shape, values and description in a canonical form.

Everything here feeds the digest, which published packages record and `verify` recomputes. The same
dataset must therefore give the same result in every later release.
"""

import hashlib
import json
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from data_package.canonical import canonical_rows
from data_package.limits import retried_with_more_memory
from data_package.sql import SqlRows
from data_package.staging import StagedTable, staged
from data_package.summaries import ColumnSummary, summarize
from descriptions import Column, Description
from drift import Counts
from table_io import Table, content_digest, crs_name

_EMPTY_COLUMN_TYPES = {
    "date": pa.date32(),
    "time": pa.time64("us"),
    "timestamp": pa.timestamp("us"),
    "decimal": pa.decimal128(1),
    "json": pa.json_(),
    "geometry": pa.binary(),
}

_CODE = re.compile(r"\w+:\w+")
_SQL_SPACE = re.compile(r"""('[^']*'|"[^"]*")|\s+""")
_ZONED = "times with a zone"

Fields = dict[str, Any]
"""The fields of a description that are filled in, independent of how the YAML is laid out."""


@dataclass(frozen=True)
class Dataset:
    description: Description
    table: Table
    recorded_digest: str | None = None
    """The `values_digest`, where it is known and need not be computed again."""

    @classmethod
    def of(cls, description: Description, table: Table) -> Self:
        """Pair a table's described columns, staged, with their description.

        An untyped, all-null column gets its declared type.
        """
        description = description.narrowed_to(table.schema.names)
        table = table.projected([n for n in table.schema.names if n in description.types])
        untyped = {
            column.name: _EMPTY_COLUMN_TYPES.get(column.type) or pa.type_for_alias(column.type)
            for column in description.expected_columns
            if table.schema.field(column.name).type == pa.null()
        }
        if untyped:
            typed = table.converted(
                lambda name, values: (
                    pa.nulls(len(values), untyped[name]) if name in untyped else values
                )
            )
            table = replace(typed, geometry=table.geometry)
        return cls(description, table if isinstance(table, StagedTable) else staged(table))

    @property
    def name(self) -> str:
        return self.description.dataset

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """The described columns, in the order in which the file carries them."""
        described = {column.name: column for column in self.description.expected_columns}
        return tuple(described[name] for name in self.table.schema.names if name in described)

    @cached_property
    def rows(self) -> Table:
        """The described columns, each streamed in the canonical Arrow type of its declared type."""
        return canonical_rows(self.table, self.columns)

    def in_stored_zone(self, column: str, values: pa.ChunkedArray) -> pa.ChunkedArray:
        """Return values from `rows`, with timestamps in the file's time zone if that is known."""
        if zone := getattr(self.table.schema.field(column).type, "tz", None):
            with suppress(pa.ArrowInvalid):
                pc.local_timestamp(pa.scalar(0, pa.timestamp("s", zone)))
                return values.cast(pa.timestamp(values.type.unit, zone))
        return values

    @cached_property
    def row_count(self) -> int:
        return self.table.count_rows()

    @cached_property
    def counts(self) -> Counts:
        """The number of rows, and of each column's values."""
        rows = self.row_count
        return Counts(rows, {name: rows - each.nulls for name, each in self.summaries.items()})

    @cached_property
    def summaries(self) -> dict[str, ColumnSummary]:
        """Each column's summary. Decimals count as floats, unless their `values` are listed."""
        inexact = {c.name for c in self.columns if c.type == "decimal" and not c.values}
        return summarize(self.rows.converted(lambda n, v: v.cast("float64") if n in inexact else v))

    @cached_property
    def sql(self) -> SqlRows:
        return SqlRows.of(self.table, self.rows)

    @cached_property
    @retried_with_more_memory
    def values_digest(self) -> str:
        """A hash of the values that ignores the order of rows and columns."""
        if self.recorded_digest:
            return self.recorded_digest
        names = sorted(self.rows.schema.names)
        batches = self.sql.sorted(names, by=self.description.key or names)
        schema = self.rows.projected(names).schema
        return content_digest(pa.RecordBatchReader.from_batches(schema, batches))

    @property
    def types(self) -> dict[str, str]:
        return {column.name: column.type for column in self.description.expected_columns}

    @property
    def geometry(self) -> Fields | None:
        """The name, geometry types and CRS of the main geometry column, if there is one."""
        return geometry_of(self.description)

    @cached_property
    def timezone_or_crs(self) -> dict[str, str]:
        """Whether each timestamp column has a time zone, and each extra geometry column's CRS.

        Only the data file records these. The description does not.
        """
        main = self.geometry and self.geometry["column"]
        found = {}
        for column in self.columns:
            if column.type == "geometry" and column.name != main:
                found[column.name] = _stable_crs_name(self.table.geometry.get(column.name))
            elif column.type == "timestamp" and any(
                batch[0].null_count < len(batch) for batch in self.table.batches([column.name])
            ):
                zone = self.rows.schema.field(column.name).type.tz
                found[column.name] = _ZONED if zone else "times with no zone"
        return found

    @property
    def documented_fields(self) -> Fields:
        """The fields that describe the dataset as a whole."""
        references = {
            (r.dataset, r.columns, r.to) if r.to else (r.dataset, r.columns)
            for r in self.description.references
        }
        rules = {
            f"rule {rule.name}": _without_nones(
                description=unwrapped(rule.description),
                sql=_SQL_SPACE.sub(lambda found: found[1] or " ", rule.sql.strip()),
                by=sorted(rule.by) or None,
                tolerate=rule.tolerate or None,
            )
            for rule in self.description.rules
        }
        geometry = self.description.geometry
        tolerant = [r for r in self.description.references if r.tolerate]
        return _without_nones(
            title=unwrapped(self.description.title),
            description=unwrapped(self.description.description),
            references=sorted(references) or None,
            rows=self.description.rows,
            bounds=geometry and geometry.bounds,
            tolerate={f"{', '.join(r.columns)} in {r.dataset}": r.tolerate for r in tolerant}
            or None,
            owner=unwrapped(self.description.owner),
            tags=sorted(set(self.description.tags)) or None,
            extra_columns="allow" if self.description.extra_columns == "allow" else None,
            refresh=self.description.refresh if self.description.refresh == "replace" else None,
            **rules,
        )

    @property
    def documented_columns(self) -> dict[str, Fields]:
        """The fields that describe each column, by column name."""
        return {
            column.name: documented_fields_of(column)
            for column in self.description.expected_columns
        }


def digest_of(package_name: str, datasets: Mapping[str, Dataset], grammar: int) -> str:
    """Return a hash that two packages share exactly when their data would move no version part.

    Grammar 1 left out `timezone_or_crs`. Zoned timestamps, the usual case, are still left out, so
    that most digests stay the same.
    """
    content = {}
    for name, d in datasets.items():
        parts = [
            d.types,
            d.description.key,
            d.geometry,
            d.values_digest,
            d.documented_fields,
            d.documented_columns,
        ]
        unusual = {column: each for column, each in d.timezone_or_crs.items() if each != _ZONED}
        content[name] = [*parts, unusual] if unusual and grammar > 1 else parts
    text = json.dumps([package_name, content], sort_keys=True)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def geometry_of(description: Description) -> Fields | None:
    """Return the name, geometry types and CRS of the main geometry column, if there is one."""
    geometry = description.geometry
    if geometry is None:
        return None
    name = crs_name(geometry.crs) or ""
    # A CRS with no code stays as written, since each release of PROJ words its WKT anew.
    crs = name if _CODE.fullmatch(name) else unwrapped(geometry.crs)
    return {"column": geometry.column, "types": sorted(set(geometry.type)), "crs": crs}


def documented_fields_of(column: Column) -> Fields:
    """Return the fields that describe a column, other than its name and type."""
    values = {value: unwrapped(text) for value, text in (column.values or {}).items()}
    bounds = column.bounds and [
        int(end) if isinstance(end, float) and end.is_integer() else end for end in column.bounds
    ]
    return _without_nones(
        nullable=column.nullable,
        label=unwrapped(column.label),
        unit=unwrapped(column.unit),
        description=unwrapped(column.description),
        source=unwrapped(column.source),
        values=values or None,
        range=bounds or (column.period and [end and end.isoformat() for end in column.period]),
        pattern=column.pattern,
        length=column.length,
        unique=column.unique or None,
        optional=column.optional or None,
        tags=sorted(set(column.tags)) or None,
        tolerate=column.tolerances or None,
    )


def unwrapped(text: str | None) -> str | None:
    """Return the text on one line with single spaces, or None if it is blank."""
    return " ".join((text or "").split()) or None


def _stable_crs_name(crs: str | None) -> str:
    """Return a CRS's code, or else its PROJ parameters, which are more stable than its WKT."""
    if crs is None or _CODE.fullmatch(crs):
        return crs or "an unknown CRS"
    import pyproj

    with warnings.catch_warnings(action="ignore"), suppress(pyproj.exceptions.CRSError):
        return pyproj.CRS(crs).to_proj4()
    return pyproj.CRS(crs).name


def _without_nones(**fields: object) -> Fields:
    return {name: value for name, value in fields.items() if value is not None}
