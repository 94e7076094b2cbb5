"""What a description claims of each row, as pandera checks."""

import math
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import narwhals.stable.v1 as nw
import pandera.pyarrow as pandera
import pyarrow as pa
import pyarrow.compute as pc
from pandera.config import ValidationDepth, config_context

from asset_checks.disagreements import Check
from descriptions.model import TODO, Bound, Column, Description
from table_io.arrow_types import comparable
from table_io.table import Table, misfits_of
from table_io.types import NUMERIC_TYPES
from table_io.wkb import geometry_types

_NULL = pa.scalar(None, pa.bool_())
_each = partial(pandera.Check, native=False, n_failure_cases=1)
_among = partial(pandera.Check.isin, n_failure_cases=1)


@dataclass(frozen=True)
class Rule:
    check: Check
    column: str
    fault: str
    """What an offending row has, such as `a value outside the range [0, 100]`."""
    subject: Callable[[pa.RecordBatch], pa.Array]
    """What pandera judges in a batch, and what an example shows."""
    claim: pandera.Check

    def offenders(self, subject: pa.ChunkedArray) -> pa.Array:
        """The indices that pandera rejects.

        One column at a time, and not lazily: otherwise pandera copies every column for each broken
        rule, and lists the failure cases in Python.
        """
        frame = pa.table({"subject": subject})
        schema = pandera.Column(checks=self.claim, nullable=True, coerce=False, name="subject")
        try:
            # No PANDERA_ variable in the environment may turn the check off.
            with config_context(True, ValidationDepth.DATA_ONLY):
                schema.validate(frame)
        except pandera.errors.SchemaError as error:
            if not isinstance(error.check_output, nw.Expr):
                raise  # the check itself broke, which says nothing about the data
            [rejected] = nw.from_native(frame).select(~error.check_output).to_native().columns
            return pc.indices_nonzero(rejected)
        return pa.array([], pa.uint64())


def rules_for(description: Description, table: Table) -> list[Rule]:
    """Every rule that the table's columns can be held to, even where their type is not as said."""
    return [
        rule
        for column in description.expected_columns
        if column.name in table.schema.names
        for rule in _column_rules(description, column, table)
    ]


def _column_rules(description: Description, column: Column, table: Table) -> Iterator[Rule]:
    name = column.name
    yield from _presence_rules(column, name in description.key, name in table.partial_fits)

    geometry = description.geometry
    is_wkb = name in table.geometry or name in table.partial_fits
    if geometry and geometry.column == name and is_wkb and TODO not in geometry.type:
        fault = f"a shape that is not a {' or '.join(geometry.type)}"
        claim = _among(geometry.type)
        yield Rule("geometry", name, fault, lambda batch: geometry_types(batch[name]), claim)

    stored = comparable(pa.nulls(0, table.schema.field(name).type)).type
    is_number = table.type_of(name) in NUMERIC_TYPES
    if column.bounds and is_number:
        ends = ", ".join("null" if end is None else str(end) for end in column.bounds)
        fault = f"a value outside the range [{ends}]"
        low, high = _bounds_in(stored, *column.bounds)
        claim = _each(lambda values: values.is_between(low, high, closed="both"))
        yield Rule("range", name, fault, _values(name), claim)

    alike = table.type_of(name) == column.type or (is_number and column.type in NUMERIC_TYPES)
    if column.values and (permitted := column.permitted) and alike and stored != pa.null():
        listed = textwrap.shorten(", ".join(column.values), 120, placeholder=" ...")
        if stored == pa.float32():
            permitted = tuple(pa.array(permitted, stored).to_pylist())
        fault = f"a value that is not declared ({listed})"
        yield Rule("values", name, fault, _values(name), _among(permitted))


def _presence_rules(column: Column, in_key: bool, has_misfits: bool) -> Iterator[Rule]:
    name, misfits = column.name, misfits_of(column.name)

    def given(batch: pa.RecordBatch) -> pa.Array:
        """True, or null where there is no value. One that does not fit is still a value."""
        valid = comparable(batch[name]).is_valid()
        if has_misfits:
            valid = pc.or_(valid, batch[misfits].is_valid())
        return pc.or_kleene(valid, _NULL)

    if has_misfits:
        fault = f"a value that does not fit {column.type}"
        yield Rule("types", name, fault, _values(misfits), _each(nw.Expr.is_null))
    present = _each(lambda values: ~values.is_null())
    if in_key:
        yield Rule("key", name, "no value in the key", given, present)
    if not column.nullable:
        yield Rule("nulls", name, "no value, though it is not nullable", given, present)


def _values(name: str) -> Callable[[pa.RecordBatch], pa.Array]:
    return lambda batch: comparable(batch[name])


def _bounds_in(kind: pa.DataType, low: Bound, high: Bound) -> tuple[float, float]:
    """Both ends as the column holds numbers, so that a float32 0.1 is not above 0.1."""
    ends = (-math.inf if low is None else low, math.inf if high is None else high)
    if pa.types.is_floating(kind):
        held = pa.array(map(float, ends), kind).to_pylist()
        least, most = (
            near if math.isfinite(near) else float(end)
            for near, end in zip(held, ends, strict=True)
        )
        return least, most
    least, most = (min(max(end, -(2**63)), 2**63 - 1) for end in ends)
    return math.ceil(least), math.floor(most)
