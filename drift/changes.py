"""The data types of a diff, and the classes and resolutions of a change."""

from typing import Literal, get_args

from msgspec import Struct, field

ChangeClass = Literal[
    "reshape", "rename", "type_change", "removal", "additive", "semantic", "volume"
]
"""The classes of a change, in order of precedence."""

FINDING_CLASSES = (*get_args(ChangeClass), "unavailable", "unchecked")
"""The classes that a policy or a selection can name."""

Resolution = Literal["upstream", "ours", "noise"]
RESOLUTION_HELP = "The publisher changed it; we did; or nothing of substance changed."

ShiftKind = Literal[
    "unit", "rescaled", "level", "sign", "recoded", "swapped", "shuffled", "emptied", "flooded",
    "crs", "moved",
]  # fmt: skip


class TypeChange(Struct, frozen=True):
    column: str
    before: str = field(name="from")
    after: str = field(name="to")


class Rename(Struct, frozen=True):
    before: str = field(name="from")
    after: str = field(name="to")
    similarity: float


class RenameHint(Struct, frozen=True):
    """A likely rename that the values do not prove. Its columns stay removed and added."""

    before: str = field(name="from")
    after: str = field(name="to")
    why: str


class Ambiguity(Struct, frozen=True):
    before: str = field(name="from")
    candidates: tuple[str, ...]


class ValueShift(Struct, frozen=True, omit_defaults=True):
    column: str
    kind: ShiftKind
    detail: str
    """The evidence, in words."""
    factor: float | None = None


class VolumeChange(Struct, frozen=True):
    kind: Literal["lost", "duplicated"]
    before: int = field(name="from")
    after: int = field(name="to")
    detail: str


class Diff(Struct, frozen=True):
    """What changed. A renamed column is neither added nor removed, and goes by its new name."""

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    type_changed: tuple[TypeChange, ...] = ()
    renamed_candidates: tuple[Rename, ...] = ()
    ambiguous_renames: tuple[Ambiguity, ...] = ()
    value_shifts: tuple[ValueShift, ...] = ()
    unidentifiable: tuple[str, ...] = ()
    """The added and removed columns that G5 kept out of rename matching."""
    rename_hints: tuple[RenameHint, ...] = ()
    volume: VolumeChange | None = None

    @property
    def is_empty(self) -> bool:
        return self == Diff()

    @property
    def subjects(self) -> set[str | None]:
        """The names of the columns that changed, and None if rows were lost or duplicated."""
        changed = [each.column for each in self.type_changed]
        changed += [each.column for each in self.value_shifts]
        renamed = (each.after for each in self.renamed_candidates)
        return {*self.added, *self.removed, *changed, *renamed, *([None] if self.volume else [])}
