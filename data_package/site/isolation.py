"""Isolate right-to-left text, which would otherwise reorder the words and numbers around it."""

import re

_START, _END = "\u2068", "\u2069"  # Unicode's first-strong isolate, and the end of an isolate
_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")
_RIGHT_TO_LEFT = re.compile(
    "[\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
)
_PLACES = re.compile(
    rf"(?P<plain><(title|text|script)\b.*?</\2>)|(?P<tag><[^>]*>)|[{_START}{_END}]", re.DOTALL
)


def isolated(text: str) -> str:
    """Return text without controls of direction, between isolating marks if it needs them."""
    text = _CONTROLS.sub("", text)
    return f"{_START}{text}{_END}" if _RIGHT_TO_LEFT.search(text) else text


def marks_as_markup(page: str, is_html: bool) -> str:
    """Drop the marks from attributes, and in HTML turn them into `<bdi>`, which is not copied."""

    def replace(found: re.Match[str]) -> str:
        if found["tag"]:
            return _CONTROLS.sub("", found[0])
        if found["plain"] or not is_html:
            return found[0]
        return "<bdi>" if found[0] == _START else "</bdi>"

    return _PLACES.sub(replace, page) if _START in page else page
