"""Split a text that was typed in YAML into paragraphs."""

import re

_WRAPPED = range(40, 121)
"""The lengths of a line that its author broke only to fit the screen."""
_ITEM = re.compile(r"([-*•]|\d+[.)])\s")
_SENTENCE_END = re.compile(r"[.!?:…。][\"'”)]*$")


def paragraphs(text: str | None) -> list[str]:
    """Return the text's paragraphs, each on one line.

    In a literal block a blank line separates paragraphs. In a folded block or in quotes, YAML
    leaves only one line break, so the length and the end of each line decide.
    """
    lines = [" ".join(line.split()) for line in (text or "").strip().splitlines()]
    has_blank_lines = "" in lines
    found: list[str] = []
    for before, line in zip(["", *lines], lines, strict=False):
        wrapped = has_blank_lines or (len(before) in _WRAPPED and not _SENTENCE_END.search(before))
        if before and line and (wrapped or line[0].islower()) and not _ITEM.match(line):
            found[-1] += f" {line}"
        elif line:
            found.append(line)
    return found
