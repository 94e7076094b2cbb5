"""Build Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from ridescore_core.formatting import printable

# Dagster shows a description as Markdown on some pages and raw on others, so what is both common
# and harmless gets no backslash: a range, and a sign that stands between spaces.
_HARMLESS = r"\[(?:[-+\d.e]+|null), (?:[-+\d.e]+|null)\](?![(:])|(?<= )[&<>](?= )"
_ACTIVE = r"[\\`*\[\]<>|~&#$!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]"
_EITHER = re.compile(f"({_HARMLESS})|{_ACTIVE}")


def markdown_text(text: object) -> str:
    """Escape whatever Markdown would take for emphasis, a link, HTML or a table's edge."""
    return _EITHER.sub(lambda found: found[1] or f"\\{found[0]}", printable(text))


def markdown_list(lines: Iterable[str]) -> str:
    """Return a bullet for each line that is not blank, nested as the lines are indented."""
    indented = ((len(line) - len(line.lstrip()), line.strip()) for line in lines)
    return "\n".join(f"{' ' * depth}- {markdown_text(text)}" for depth, text in indented if text)


def markdown_lines(lines: Sequence[str]) -> str:
    """Return one line as text, and several as a list, since Markdown would run them together."""
    return markdown_text(lines[0]) if len(lines) == 1 else markdown_list(lines)


def markdown_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """Return a table with every cell escaped. None is an empty cell."""

    def line(cells: Sequence[object]) -> str:
        return f"| {' | '.join('' if cell is None else markdown_text(cell) for cell in cells)} |"

    return "\n".join([line(header), "|" + " --- |" * len(header), *map(line, rows)])
