"""Other people's text, made to stay text in Markdown."""

import re
from collections.abc import Iterable, Sequence

from table_io.printable import printable

_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&#$!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]")


def markdown_text(text: object) -> str:
    """With nothing left that Markdown takes for emphasis, a link, HTML or a table's edge."""
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))


def markdown_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """A table in which every cell is text. None is an empty cell."""

    def line(cells: Sequence[object]) -> str:
        return f"| {' | '.join('' if cell is None else markdown_text(cell) for cell in cells)} |"

    return "\n".join([line(header), "|" + " --- |" * len(header), *map(line, rows)])
