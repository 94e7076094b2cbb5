"""`Rule`: one way in which the values of some rows changed."""

from typing import NamedTuple

from drift.changes import ShiftKind
from drift.damage.rows import Mask

MOST = 0.5
"""A rule must explain this share of the changes that are like it, or it fits them by chance."""


class Rule(NamedTuple):
    kind: ShiftKind
    rows: Mask
    among: Mask
    """The rows on which the rule would show."""
    share: float | None
    """The share of those that is damage in itself. With None, the rows must fill a group."""
    words: str
    values: str = ""
    """What follows the words where values may be shown."""
    factor: float | None = None
    is_loose: bool = False
    """Whether the rule fits so much that it says nothing of a group, or of an unrelated column."""
