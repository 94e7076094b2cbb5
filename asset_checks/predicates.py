"""Tests of Arrow values, each with a summary: the few values that decide it for a whole array.

If the summary passes, so does every value. pandera judges the summaries, and is given whole columns
only to find the rows behind a failure.
"""

import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from descriptions import Bound, Value

Number = float | Decimal


@dataclass(frozen=True)
class IsValid:
    def summary(self, values: pa.Array) -> list[object]:
        return [None] if values.null_count else []


@dataclass(frozen=True)
class IsNull:
    def summary(self, values: pa.Array) -> list[object]:
        return [True] if values.null_count < len(values) else []


@dataclass(frozen=True)
class IsIn:
    permitted: tuple[Value, ...]

    def summary(self, values: pa.Array) -> list[object]:
        """Return distinct values, stopping at one more than are permitted, as one must fail."""
        distinct = pc.unique(values).drop_null()[: len(self.permitted) + 1]
        if pa.types.is_string(distinct.type) or pa.types.is_large_string(distinct.type):
            texts = distinct.cast(pa.large_binary()).to_pylist()
            return [text.decode(errors="replace") for text in texts]
        return list(distinct.to_pylist())


@dataclass(frozen=True)
class IsBetween:
    low: Number
    high: Number

    @classmethod
    def for_type(cls, kind: pa.DataType, low: Bound, high: Bound) -> Self:
        """Round both ends to the column's type, so that a float32 0.1 is not above 0.1."""
        if pa.types.is_floating(kind):
            ends = (-math.inf if low is None else low, math.inf if high is None else high)
            with np.errstate(over="ignore"):
                stored = np.array(ends, float).astype(f"f{kind.byte_width}").tolist()
            pairs = zip(stored, ends, strict=True)
            return cls(*(near if math.isfinite(near) else float(end) for near, end in pairs))
        is_decimal = pa.types.is_decimal(kind)
        scale, top = (kind.scale, 10**kind.precision - 1) if is_decimal else (0, 2**63 - 1)
        bottom, steps = -top - (not is_decimal), Fraction(10) ** scale
        least = bottom if low is None else max(math.ceil(Fraction(str(low)) * steps), bottom)
        most = top if high is None else min(math.floor(Fraction(str(high)) * steps), top)
        whole = (least, most) if least <= most else (1, 0)  # The column can hold no such number.
        return cls(*(Decimal(f"{end}e{-scale}") if is_decimal else end for end in whole))

    def summary(self, values: pa.Array) -> list[object]:
        return [end for end in pc.min_max(values).as_py().values() if end is not None]


Predicate = IsValid | IsNull | IsIn | IsBetween


def preload_pandera() -> None:
    """Import the parts of pandera that it would otherwise load during the first check."""
    offenders(IsValid(), pa.array([True]))


def offenders(predicate: Predicate, values: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Return the indices of the values that pandera rejects.

    The check is called by itself. Within a schema, pandera would also copy out every failure case,
    and a PANDERA_ variable in the environment could turn it off.
    """
    # Only now, so that a table can be read while these load.
    import narwhals.stable.v1 as nw
    from pandera.pyarrow import Check

    if isinstance(predicate, IsIn):
        check = Check.isin(predicate.permitted)
    elif isinstance(predicate, IsBetween):
        check = Check(
            lambda each: each.is_between(predicate.low, predicate.high, "both"), native=False
        )
    else:
        values = values.is_valid()  # so that a value of any type will do
        check = Check(lambda valid: valid == isinstance(predicate, IsValid), native=False)
    frame = pa.table({"subject": values})
    accepted = check(frame, "subject").check_output
    [rejected] = nw.from_native(frame).select(~accepted).to_native().columns
    return pc.indices_nonzero(rejected)
