"""What was assumed in reading a file that is not plain, such as its encoding, is never silent."""

import sys

from ridescore_core import printable
from table_io import Table


def say_assumptions(table: Table) -> None:
    for sentence in table.assumed:
        print(printable(f"assumed of {table.file}: {sentence}"), file=sys.stderr)
