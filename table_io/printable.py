"""Other people's text, made safe for a terminal."""

import unicodedata

_ACTING = ("Cc", "Cf", "Cs", "Zl", "Zp")
_JOINERS = "\u200c\u200d"  # part of the spelling in Persian and in emoji


def printable(text: object) -> str:
    """On one line, with every control character spelled out, so that none can act."""
    return "".join(
        ascii(c)[1:-1] if unicodedata.category(c) in _ACTING and c not in _JOINERS else c
        for c in str(text)
    )
