"""Tell the user what a reader had to assume about a file, such as its encoding."""

import sys

from ridescore_core import printable
from table_io.table import Table


def print_assumptions(table: Table) -> None:
    """Print each assumption on standard error."""
    for sentence in table.assumed:
        print(printable(f"assumed of {table.file}: {sentence}"), file=sys.stderr)
