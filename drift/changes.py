"""The differences between two snapshots, as values."""

from typing import Literal

from msgspec import Struct, field

ChangeClass = Literal["reshape", "rename", "type_change", "removal", "additive", "semantic"]
"""In order of precedence."""


class TypeChange(Struct, frozen=True):
    column: str
    before: str = field(name="from")
    after: str = field(name="to")


class Rename(Struct, frozen=True):
    before: str = field(name="from")
    after: str = field(name="to")
    similarity: float


class Ambiguity(Struct, frozen=True):
    before: str = field(name="from")
    candidates: tuple[str, ...]


class ValueShift(Struct, frozen=True, omit_defaults=True):
    column: str
    kind: Literal["unit", "rescaled", "recoded", "swapped", "emptied", "crs"]
    detail: str
    """The evidence, in words."""
    factor: float | None = None


class Diff(Struct, frozen=True):
    """A renamed column is neither added nor removed, and goes by its new name elsewhere."""

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    type_changed: tuple[TypeChange, ...] = ()
    renamed_candidates: tuple[Rename, ...] = ()
    ambiguous_renames: tuple[Ambiguity, ...] = ()
    value_shifts: tuple[ValueShift, ...] = ()
    unidentifiable: tuple[str, ...] = ()
    """The added and removed columns that G5 kept out of rename matching."""

    @property
    def is_empty(self) -> bool:
        return self == Diff()
