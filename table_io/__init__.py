"""A file, frame, URL, ArcGIS layer or database table as a `Table`."""

from typing import TYPE_CHECKING

from table_io.exports import lazy_exports

if TYPE_CHECKING:
    from table_io.errors import DataError as DataError
    from table_io.readers.formats import open_table as open_table
    from table_io.table import Table as Table

__getattr__ = lazy_exports(
    __name__, Table="table", open_table="readers.formats", DataError="errors"
)
