"""The error for a fault in the data, which callers know as `table_io.DataError`."""

from ridescore_core import DataError as DataError
