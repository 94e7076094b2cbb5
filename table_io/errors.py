"""The error that a reader raises for a fault in the data."""

from ridescore_core import DataError as DataError
