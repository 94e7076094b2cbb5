"""Round the ends of a declared range to values that a column's type can hold."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pyarrow as pa

Number = float | Decimal


def stored_bounds(
    kind: pa.DataType, low: Number | None, high: Number | None
) -> tuple[Number, Number]:
    """Round both ends to the column's type, so that a float32 0.1 is not above 0.1."""
    if pa.types.is_floating(kind):
        ends = (-math.inf if low is None else low, math.inf if high is None else high)
        with np.errstate(over="ignore"):
            stored = np.array(ends, float).astype(f"f{kind.byte_width}").tolist()
        pairs = zip(stored, ends, strict=True)
        first, last = (near if math.isfinite(near) else float(end) for near, end in pairs)
        return first, last
    is_decimal = pa.types.is_decimal(kind)
    scale, top = (kind.scale, 10**kind.precision - 1) if is_decimal else (0, 2**63 - 1)
    bottom, steps = -top - (not is_decimal), Fraction(10) ** scale
    least = bottom if low is None else max(math.ceil(Fraction(str(low)) * steps), bottom)
    most = top if high is None else min(math.floor(Fraction(str(high)) * steps), top)
    if least > most:  # The column can hold no such number.
        least, most = 1, 0
    if is_decimal:
        return Decimal(f"{least}e{-scale}"), Decimal(f"{most}e{-scale}")
    return least, most
