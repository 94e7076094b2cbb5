"""Take a source's fields by name, in any letter case. Nothing missing or malformed is guessed."""

import numpy as np
import pandas as pd

from ridescore_core import DataError

_LARGEST_COUNT = np.iinfo(np.int16).max
_LARGEST_EPOCH_MS = 253_402_300_800_000  # the end of the year 9999
_CYCLE_START, _CYCLE_YEARS = 1800, 400  # the calendar repeats, leap days and all, in 400 years
_CYCLE = np.timedelta64(146_097, "D")

# What pandas 3 calls "str". In pandas 2 that name turns a null into the word "None" or "nan".
TEXT = (
    pd.api.types.pandas_dtype("string[pyarrow_numpy]")
    if pd.__version__.startswith("2.2.")
    else pd.StringDtype("pyarrow", na_value=np.nan)
)


def text(source: pd.DataFrame, name: str) -> pd.Series:
    """Trimmed text, null where blank. A whole number has no decimals, however it was written."""
    values = _field(source, name)
    if pd.api.types.is_float_dtype(values):
        return values.astype(TEXT).str.removesuffix(".0")
    trimmed = values.astype(TEXT).str.strip()
    return trimmed.mask(trimmed == "")


def number(source: pd.DataFrame, name: str) -> pd.Series:
    values = _field(source, name)
    if not pd.api.types.is_numeric_dtype(values):
        values = text(source, name)
    numbers = pd.to_numeric(values, errors="coerce").astype("float64")
    _refuse(source, name, values.notna() & ~np.isfinite(numbers), "a number")
    return numbers


def whole_number(source: pd.DataFrame, name: str) -> pd.Series:
    numbers = number(source, name)
    unfit = (numbers % 1 > 0) | (numbers.abs() > _LARGEST_COUNT)
    _refuse(source, name, unfit, f"a whole number up to {_LARGEST_COUNT}")
    return numbers.astype("Int16")


def moment(source: pd.DataFrame, name: str) -> pd.Series:
    """Epoch milliseconds or ISO text, in UTC: which is also Esri's zone where text names none."""
    values = text(source, name)
    epoch = pd.to_numeric(values, errors="coerce").astype("float64")
    counted = epoch.where(epoch.abs() < _LARGEST_EPOCH_MS).to_numpy().astype("datetime64[ms]")
    written = _iso_moments(values.where(epoch.isna()))
    moments: pd.Series = written.where(epoch.isna(), counted).dt.tz_localize("UTC")
    _refuse(source, name, values.notna() & moments.isna(), "epoch milliseconds or an ISO date")
    return moments


def _iso_moments(values: pd.Series) -> pd.Series:
    """pandas 2 reads only 1677 to 2262, so a year is read as its twin in one calendar cycle."""
    years = values.str.extract(r"^(\d{4})", expand=False).astype("float64").fillna(_CYCLE_START)
    cycles, year_in_cycle = divmod(years.astype("int64") - _CYCLE_START, _CYCLE_YEARS)
    twins = (year_in_cycle + _CYCLE_START).astype(TEXT) + values.str[4:]
    dated = values.str.match(r"\d{4}", na=False)
    read = pd.to_datetime(twins.where(dated), format="ISO8601", utc=True, errors="coerce")
    moments = read.dt.tz_localize(None).dt.as_unit("ms").to_numpy()
    return pd.Series(moments + cycles.to_numpy() * _CYCLE, values.index)


def _field(source: pd.DataFrame, name: str) -> pd.Series:
    matches = [column for column in source.columns if column.casefold() == name.casefold()]
    if len(matches) == 1:
        return source[matches[0]]
    if matches:
        raise _error(source, f"has the field {name} more than once, as {' and '.join(matches)}")
    if len(source) == 0:  # A file with no features names no fields.
        return pd.Series([], dtype="float64")
    raise _error(
        source, f"has no field {name}\nto see what changed in it, run: ridescore drift run"
    )


def _refuse(source: pd.DataFrame, name: str, unfit: pd.Series, expected: str) -> None:
    if unfit.any():
        row = int(unfit.to_numpy().argmax())
        raise _error(
            source,
            f"has {text(source, name).iloc[row][:80]!r} in the field {name} of feature {row + 1},"
            f" which is not {expected} ({unfit.sum():,} such in all)",
        )


def _error(source: pd.DataFrame, problem: str) -> DataError:
    return DataError(f"{source.attrs.get('file', 'the source')} {problem}")
