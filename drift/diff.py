"""What differs between two snapshots, judged from the two alone."""

from collections.abc import Iterator

from drift.changes import Diff, TypeChange, ValueShift
from drift.differences.alignment import Alignment, Counterparts, align, value_overlap
from drift.differences.column_pair import ColumnPair
from drift.differences.renames import RENAME_THRESHOLD, is_identifiable, match_renames
from drift.differences.shifts import swaps, type_change, value_shift
from drift.differences.shortlist import shortlist
from drift.snapshot import ColumnProfile, SchemaSnapshot


def diff_snapshots(before: SchemaSnapshot, after: SchemaSnapshot) -> Diff:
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
    changes = list(_changes_within(before, after, kept, alignment))
    renamed = {name for rename in renames for name in (rename.before, rename.after)}
    identifiable = {column.name for column in sources + targets}
    return Diff(
        added=tuple(name for name in added if name not in renamed),
        removed=tuple(name for name in removed if name not in renamed),
        type_changed=tuple(change for change in changes if isinstance(change, TypeChange)),
        renamed_candidates=tuple(renames),
        ambiguous_renames=tuple(ambiguities),
        value_shifts=tuple(change for change in changes if isinstance(change, ValueShift)),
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
    before: SchemaSnapshot, after: SchemaSnapshot, kept: Counterparts, alignment: Alignment
) -> Iterator[TypeChange | ValueShift | None]:
    turned_over = {
        old.name for old, new in kept if old.name in before.key and value_overlap(old, new) < 0.3
    }
    pairs = [ColumnPair(old, new, alignment) for old, new in kept]
    swapped = swaps(pairs)
    for pair in pairs:
        old, new = pair.old, pair.new
        if old.name in alignment.on and old.packed_values != new.packed_values:
            # Rows that were joined on a column cannot show how that column changed.
            rows = align(before, after, kept, without=old.name)
            pair = ColumnPair(old, new, rows if rows.corroborated else Alignment())
        same_population = turned_over <= {old.name}
        yield type_change(pair, before.exact_types and after.exact_types)
        yield swapped.get(new.name) or value_shift(pair, (before.rows, after.rows), same_population)
