"""Other people's text, made to stay text in a terminal or in Markdown."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&#$!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]")
_ACTING = ("Cc", "Cf", "Cs", "Zl", "Zp")
_JOINERS = "\u200c\u200d"  # part of the spelling in Persian and in emoji


def plain(text: object) -> str:
    """On one line, with every control character spelled out, so that none can act."""
    return "".join(
        ascii(c)[1:-1] if unicodedata.category(c) in _ACTING and c not in _JOINERS else c
        for c in str(text)
    )


def markdown_text(text: object) -> str:
    """With nothing left that Markdown takes for emphasis, a link, HTML or a table's edge."""
    return _MARKDOWN.sub(r"\\\g<0>", plain(text))


def markdown_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """A table in which every cell is text. None is an empty cell."""

    def line(cells: Sequence[object]) -> str:
        return f"| {' | '.join('' if cell is None else markdown_text(cell) for cell in cells)} |"

    return "\n".join([line(header), "|" + " --- |" * len(header), *map(line, rows)])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
