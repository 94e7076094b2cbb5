"""What another tool says of one dataset, as plain description fields."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from descriptions.yaml_io.fields import as_bool
from ridescore_core import first_few, sql_name, sql_text

Fields = dict[str, Any]

_PLACES_NAMED = 4
_TYPE_NAMES = {
    "string": "varchar text string char character nvarchar nchar varchar2 uuid",
    "bool": "boolean bool",
    "int16": "smallint tinyint int2",
    "int32": "integer int int4",
    "int64": "bigint int8 int64 long",
    "float32": "real float4",
    "float64": "double float float8 float64",
    "decimal": "decimal numeric number bignumeric",
    "date": "date",
    "time": "time",
    "timestamp": "timestamp timestamptz timestamp_ntz timestamp_tz timestamp_ltz datetime",
    "json": "json jsonb array struct map variant",
}
SQL_TYPES = {kind: names.split()[0] for kind, names in _TYPE_NAMES.items()}
"""The usual name in SQL of each type but geometry."""


@dataclass
class Seed:
    """The fields that an importer found, which are not validated yet, and what it passed over."""

    dataset: str
    fields: Fields = field(default_factory=dict)
    """The dataset's own fields, apart from the three below."""
    columns: dict[str, Fields] = field(default_factory=dict)
    references: list[Fields] = field(default_factory=list)
    rules: list[Fields] = field(default_factory=list)
    skipped: dict[str, list[str]] = field(default_factory=dict)
    """Each thing that was not carried over, with the columns that had it."""

    def set(self, column: str | None = None, /, **fields: Any) -> None:
        """Set those fields of a column, or of the dataset, that say something."""
        target = self.fields if column is None else self.columns.setdefault(column, {})
        for name in fields.keys() & {"title", "label", "description", "source"}:
            fields[name] = " ".join(str(fields[name] or "").split())
        for name in stated(**fields).keys() & target.keys() & {"rows", "range", "length"}:
            ends = zip(fields[name], target[name], strict=True)  # Two rules may give an end each.
            fields[name] = [old if new is None else new for new, old in ends]
        target |= stated(**fields)

    def skip(self, what: str, column: str | None = None) -> None:
        self.skipped.setdefault(what, []).extend([] if column is None else [column])

    def skip_rest(self, unread: Mapping[str, Any], column: str | None = None) -> None:
        """Record the keys that an importer has not taken from a mapping, unless they are empty."""
        for name, value in unread.items():
            if value not in (None, "", [], {}) and as_bool(value) is not False:
                self.skip(name, column)

    def skipped_lines(self) -> list[str]:
        return [
            f"{', '.join(first_few(columns, _PLACES_NAMED))}: {what}" if columns else what
            for what, columns in self.skipped.items()
        ]

    def add_rule(self, name: str, description: str, sql: str, by: Iterable[str] = ()) -> None:
        name = re.sub(r"\W+|^(?=\d)", "_", name, flags=re.ASCII)[:100]
        rule = {"name": name, "description": description, "sql": sql}
        self.rules.append(rule | ({"by": list(by)} if by else {}))

    def add_unique(self, columns: list[str]) -> None:
        """Say that no two rows have the same values in the columns, nulls aside."""
        if columns[1:]:
            sql = " or ".join(["count(*) = 1", *(f"{sql_name(c)} is null" for c in columns)])
            about = f"No two rows have the same {' and '.join(columns)}."
            self.add_rule(f"unique_{'_'.join(columns)}", about, sql, columns)
        else:
            self.set(columns[0], unique=True)

    def add_exclusive_end(self, column: str, end: object, is_low: bool) -> None:
        """Say that a column's values lie strictly beyond an end, which `range` cannot say."""
        word, operator = ("above", ">") if is_low else ("below", "<")
        literal = end if re.fullmatch(r"-?[\d.]+", str(end)) else sql_text(end)
        sql = f"{sql_name(column)} {operator} {literal}"
        self.add_rule(f"{column}_{word}", f"{column} is {word} {end}.", sql)

    def take_constraints(self, column: str, given: Fields) -> None:
        """Take out of `given` the constraints that are named as in JSON Schema."""
        self.set(
            column,
            range=[given.pop("minimum", None), given.pop("maximum", None)],
            length=[given.pop("minLength", None), given.pop("maxLength", None)],
        )
        for name, side in (("exclusiveMinimum", 0), ("exclusiveMaximum", 1)):
            end = given.pop(name, None)
            if str(end).lower() in ("true", "false"):  # which qualifies the inclusive end
                ends = self.columns[column].get("range", [None, None])
                end = ends[side] if as_bool(end) else None
            if end is not None:
                self.add_exclusive_end(column, end, is_low=not side)

    def spelled_as(self, names: Collection[str]) -> Self:
        """Return the seed with its columns in the case that these names have."""
        by_case = {name.lower(): name for name in names} | {name: name for name in names}

        def spelled(columns: Iterable[str]) -> list[str]:
            return [
                by_case.get(name) or by_case.get(name.lower(), name) for name in map(str, columns)
            ]

        key = {"key": spelled(self.fields["key"])} if "key" in self.fields else {}
        return replace(
            self,
            fields=self.fields | key,
            columns=dict(zip(spelled(self.columns), self.columns.values(), strict=True)),
            references=[r | {"columns": spelled(r["columns"])} for r in self.references],
        )


def settle_references(seeds: Collection[Seed]) -> None:
    """Drop each `to` that is the other seed's key, and each reference to what may repeat."""
    by_name = {seed.dataset: seed for seed in seeds}
    for seed in seeds:
        for reference in list(seed.references):
            if not (other := by_name.get(reference["dataset"])):
                continue
            to, key = reference["to"], other.fields.get("key")
            is_unique = any(other.columns.get(name, {}).get("unique") for name in to)
            if to == key:
                del reference["to"]
            elif not (is_unique or (key and set(key) <= set(to))):
                seed.references.remove(reference)
                what = f"reference to {', '.join(to)}, which is not unique in {other.dataset}"
                seed.skip(what, ", ".join(reference["columns"]))


def type_named(sql_type: str | None) -> str | None:
    """Return the grammar's type for a database's, such as `VARCHAR(36)`, if it has one."""
    text = (sql_type or "").strip().lower()
    word = "array" if text.endswith("]") else re.split(r"\W", text)[0]
    return next((kind for kind, names in _TYPE_NAMES.items() if word in names.split()), None)


def whole_match(pattern: str) -> str:
    """Return a pattern that matches the whole of each text in which `pattern` is found."""
    if pattern.startswith("^(?:") and pattern.endswith(")$") and "(" not in pattern[4:]:
        return pattern[4:-2]
    if "|" in pattern:
        return f"(?s:.*)(?:{pattern})(?s:.*)"
    is_ended = pattern.endswith("$") and not pattern.endswith(r"\$")
    return "(?s:.*)" * (not pattern.startswith("^")) + pattern + "(?s:.*)" * (not is_ended)


def stated(**fields: Any) -> Fields:
    """Return the fields that are not empty."""
    return {name: v for name, v in fields.items() if v not in (None, "", [], {}, [None, None])}


def listed(value: Any) -> list[Any]:
    """Return a list, for which a single value may stand."""
    return value if isinstance(value, list) else [] if value is None else [value]
