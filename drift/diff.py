"""What differs between two snapshots, judged from the two alone."""

from drift.changes import Diff, TypeChange, ValueShift
from drift.differences.alignment import Alignment, Counterparts, align, value_overlap
from drift.differences.column_pair import ColumnPair
from drift.differences.renames import RENAME_THRESHOLD, is_identifiable, match_renames
from drift.differences.shifts import swaps, type_change, value_shift
from drift.differences.shortlist import shortlist
from drift.differences.volume import volume_change
from drift.profiles.forms import is_numeric
from drift.snapshot import ColumnProfile, SchemaSnapshot
from drift.yardstick import Yardstick

_TURNED_OVER = 0.3
"""A key that keeps less than this share of its values belongs to other rows."""


def diff_snapshots(
    before: SchemaSnapshot, after: SchemaSnapshot, yardstick: Yardstick | None = None
) -> Diff:
    yardstick = yardstick or Yardstick()
    if before.digest == after.digest:
        return Diff()
    old, new = before.by_name, after.by_name
    kept = [(column, new[name]) for name, column in old.items() if name in new]
    removed = [name for name in old if name not in new]
    added = [name for name in new if name not in old]

    sources = [old[name] for name in removed if is_identifiable(old[name], before.rows)]
    targets = [new[name] for name in added if is_identifiable(new[name], after.rows)]
    alignment = align(before, after, kept + _lookalikes(sources, targets))
    renames, ambiguities = match_renames(
        shortlist(sources, targets, alignment), stayed=[column for _, column in kept]
    )

    kept += [(old[rename.before], new[rename.after]) for rename in renames]
    retyped, shifts = _changes_within(before, after, kept, alignment, yardstick)
    same_rows = alignment.corroborated and not yardstick.series
    # A table that was turned from long to wide has fewer rows, and lost nothing.
    same_table = len(kept) > len(old) / 2 or not after.rows
    renamed = {name for rename in renames for name in (rename.before, rename.after)}
    identifiable = {column.name for column in sources + targets}
    return Diff(
        added=tuple(name for name in added if name not in renamed),
        removed=tuple(name for name in removed if name not in renamed),
        type_changed=tuple(retyped),
        renamed_candidates=tuple(renames),
        ambiguous_renames=tuple(ambiguities),
        value_shifts=tuple(shifts),
        volume=volume_change(before, after, same_rows, yardstick) if same_table else None,
        # With nothing on the other side, there was no matching to be kept out of.
        unidentifiable=tuple(
            name for name in removed + added if removed and added and name not in identifiable
        ),
    )


def _lookalikes(
    removed: list[ColumnProfile], added: list[ColumnProfile]
) -> list[tuple[ColumnProfile, ColumnProfile]]:
    """Each removed column with the added one that shares most values: rows can be joined on it.

    A varied column keeps every such match, since its own copy a row later has the same values.
    """
    pairs = sorted(shortlist(removed, added, Alignment()), key=lambda pair: pair.overlap)
    pairs = [pair for pair in pairs if pair.overlap >= RENAME_THRESHOLD]
    best = {pair.old.name: pair for pair in pairs}
    return [(p.old, p.new) for p in pairs if p is best[p.old.name] or not p.old.is_complete]


def _changes_within(
    before: SchemaSnapshot,
    after: SchemaSnapshot,
    kept: Counterparts,
    alignment: Alignment,
    yardstick: Yardstick,
) -> tuple[list[TypeChange], list[ValueShift]]:
    retyped, shifts, moved = [], [], False
    turned_over = {
        old.name
        for old, new in kept
        if old.name in before.key and value_overlap(old, new) < _TURNED_OVER
    }
    pairs = [ColumnPair(old, new, alignment) for old, new in kept if before.rows and after.rows]
    swapped = swaps(pairs)
    for pair in pairs:
        old, new = pair.old, pair.new
        if old.name in alignment.on and old.packed_values != new.packed_values:
            # Rows that were joined on a column cannot show how that column changed.
            rows = align(before, after, kept, without=old.name)
            pair = ColumnPair(old, new, rows if rows.corroborated else Alignment())
        if change := type_change(pair, before.exact_types and after.exact_types):
            retyped.append(change)
        same_population = turned_over <= {old.name}
        sizes = before.rows, after.rows
        if shift := swapped.get(new.name) or value_shift(pair, sizes, same_population, yardstick):
            shifts.append(shift)
        else:
            moved |= is_numeric(old.form) and pair.movement > 0
    if moved and sum(shift.kind == "level" for shift in shifts) >= yardstick.together:
        shifts = [shift for shift in shifts if shift.kind != "level"]
    return retyped, shifts
