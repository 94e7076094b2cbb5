"""Read a source's fields by name, in any letter case. A missing or malformed one is an error."""

import numpy as np
import pandas as pd

from ridescore_core import DataError, NextStep

# Not `project.DRIFT_RUN`: whatever a stage imports is part of its code version.
_SEE_CHANGES = NextStep(
    "ridescore drift run", "launch the job weekly_drift", "to see what changed in it"
)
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
    """Return the field as trimmed text, null where blank. A whole number has no decimals."""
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
    _reject_invalid(source, name, values.notna() & ~np.isfinite(numbers), "a number")
    return numbers


def whole_number(source: pd.DataFrame, name: str) -> pd.Series:
    numbers = number(source, name)
    invalid = (numbers % 1 > 0) | (numbers.abs() > _LARGEST_COUNT)
    _reject_invalid(source, name, invalid, f"a whole number up to {_LARGEST_COUNT}")
    return numbers.astype("Int16")


def timestamp(source: pd.DataFrame, name: str) -> pd.Series:
    """Parse epoch milliseconds or ISO text. Text with no time zone is in UTC, as Esri writes it."""
    values = text(source, name)
    epoch = pd.to_numeric(values, errors="coerce").astype("float64")
    from_epoch = epoch.where(epoch.abs() < _LARGEST_EPOCH_MS).to_numpy().astype("datetime64[ms]")
    from_text = _iso_timestamps(values.where(epoch.isna()))
    timestamps: pd.Series = from_text.where(epoch.isna(), from_epoch).dt.tz_localize("UTC")
    _reject_invalid(
        source, name, values.notna() & timestamps.isna(), "epoch milliseconds or an ISO date"
    )
    return timestamps


def _iso_timestamps(values: pd.Series) -> pd.Series:
    """Parse ISO text of any year, shifted by 400-year cycles into the range that pandas 2 reads."""
    years = values.str.extract(r"^(\d{4})", expand=False).astype("float64").fillna(_CYCLE_START)
    cycles, year_in_cycle = divmod(years.astype("int64") - _CYCLE_START, _CYCLE_YEARS)
    shifted = (year_in_cycle + _CYCLE_START).astype(TEXT) + values.str[4:]
    dated = values.str.match(r"\d{4}", na=False)
    read = pd.to_datetime(shifted.where(dated), format="ISO8601", utc=True, errors="coerce")
    timestamps = read.dt.tz_localize(None).dt.as_unit("ms").to_numpy()
    return pd.Series(timestamps + cycles.to_numpy() * _CYCLE, values.index)


def _field(source: pd.DataFrame, name: str) -> pd.Series:
    matches = [column for column in source.columns if column.casefold() == name.casefold()]
    if len(matches) == 1:
        return source[matches[0]]
    if matches:
        raise _error(source, f"has the field {name} more than once, as {' and '.join(matches)}")
    if len(source) == 0:  # A file with no features names no fields.
        return pd.Series([], dtype="float64")
    raise _error(source, f"has no field {name}", _SEE_CHANGES)


def _reject_invalid(source: pd.DataFrame, name: str, invalid: pd.Series, expected: str) -> None:
    if invalid.any():
        row = int(invalid.to_numpy().argmax())
        raise _error(
            source,
            f"has {text(source, name).iloc[row][:80]!r} in the field {name} of feature {row + 1},"
            f" which is not {expected} ({invalid.sum():,} such in all)",
        )


def _error(source: pd.DataFrame, problem: str, next_step: NextStep | None = None) -> DataError:
    return DataError(f"{source.attrs.get('file', 'the source')} {problem}", next_step=next_step)
