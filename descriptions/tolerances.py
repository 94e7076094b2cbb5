"""How many offending rows a description lets pass: a count, or a share such as `0.5%`."""

import re
from decimal import Context, Decimal
from fractions import Fraction
from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator

Tolerable = Literal["nulls", "range", "values", "pattern", "length", "unique"]
TOLERABLE: tuple[Tolerable, ...] = get_args(Tolerable)
"""The checks of a column that can have a tolerance."""

_LISTED = f"{', '.join(TOLERABLE[:-1])} and {TOLERABLE[-1]}"
_COUNT = re.compile(r"[0-9]{1,18}")
_SHARE = re.compile(r"([0-9]{1,3}(\.[0-9]{0,18})?|\.[0-9]{1,18}) ?%")


def _tolerance(value: object) -> int | str:
    text = str(value).strip()
    if _COUNT.fullmatch(text):
        return int(text)
    if (share := _SHARE.fullmatch(text)) and float(share[1]) <= 100:
        # Without needless zeros, a share has one spelling in a package's digest.
        return f"{Decimal(share[1]).normalize(Context(prec=21)):f}%" if float(share[1]) else 0
    raise ValueError(f"{text!r} is neither a count of rows, such as 20, nor a share, such as 0.5%")


def _tolerance_by_check(value: object) -> object:
    if value is None or isinstance(value, dict):
        if unknown := [check for check in value or () if check not in TOLERABLE]:
            raise ValueError(f"{unknown[0]!r} tolerates nothing; only {_LISTED} do")
        return value and {check: _tolerance(each) for check, each in value.items()}
    return _tolerance(value)


Tolerance = Annotated[int | str, BeforeValidator(_tolerance)]
ColumnTolerance = Annotated[
    int | str | dict[Tolerable, int | str] | None, BeforeValidator(_tolerance_by_check)
]


def allowance(tolerance: Tolerance | None, rows: int) -> int:
    """Return how many rows may offend in a dataset of that size."""
    if isinstance(tolerance, str):
        return int(Fraction(tolerance.removesuffix("%")) * rows / 100)
    return tolerance or 0
