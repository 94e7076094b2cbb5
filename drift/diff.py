"""Compute the diff of two snapshots."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from descriptions import Match
from drift.changes import Diff, TypeChange, ValueShift, VolumeChange
from drift.damage.pairing import paired_rows
from drift.damage.rows import Damage, PairedColumn, PairedRows
from drift.damage.signs import damage_in_rows, slow_losses
from drift.differences.alignment import Alignment, Counterparts, align, value_overlap
from drift.differences.column_pair import ColumnPair
from drift.differences.level_shifts import could_be_growth
from drift.differences.rename_candidates import candidate_pairs
from drift.differences.renames import RENAME_THRESHOLD, is_identifiable, match_renames
from drift.differences.shifts import swaps, type_change, value_shift
from drift.differences.signals import Signals, signals_of
from drift.differences.volume import volume_change
from drift.profiles.value_formats import is_date, is_numeric
from drift.snapshot import ColumnProfile, SchemaSnapshot
from drift.thresholds import Thresholds
from table_io import Table

_TURNED_OVER = 0.3
"""A column that keeps less than this share of its values counts as having all new ones."""
_JOINT_JUMPS = 2
"""If this many columns jump unevenly while others move too, that is taken for real growth."""


class WholeTables(NamedTuple):
    """The tables that two snapshots were taken of."""

    old: Table
    new: Table
    key: Sequence[str] = ()
    """The declared key. Without one, a key is inferred."""


def diff_snapshots(
    before: SchemaSnapshot,
    after: SchemaSnapshot,
    thresholds: Thresholds | None = None,
    tables: WholeTables | None = None,
) -> Diff:
    """Return the changes to whole columns, and any damage that the rows or the past counts show.

    The rows are those of `tables`, or else the few that the snapshots have sampled.
    """
    thresholds = thresholds or Thresholds()
    if before.digest == after.digest:
        return Diff()
    diff, kept, alignment = _diff_columns(before, after, thresholds)
    if not kept or before.provenance.is_truncated or after.provenance.is_truncated:
        return diff
    found: list[Damage] = []
    columns = after.by_name
    if before.rows and after.rows:
        if tables:
            rows = _whole_rows(tables, kept, max(before.rows, after.rows), thresholds.series)
        else:
            pairs = Alignment() if thresholds.series else alignment
            rows = PairedRows.of_snapshots(before, after, kept, pairs)
        # A row that stays may take another label, as its status changes.
        found += damage_in_rows(rows, thresholds, () if rows.is_replaced else columns)
    if len(thresholds.past) > 1 and not thresholds.series:
        found += slow_losses(after.counts, thresholds, once=True)
    volume, shifts = diff.volume, {shift.column: shift for shift in diff.value_shifts}
    for column, kind, _, detail, factor in found:
        if kind != "lost" and kind != "duplicated":
            # Only the rows tell by how much dates moved.
            if column not in shifts or (kind == "level" and is_date(columns[column].form)):
                shifts[column] = ValueShift(column, kind, detail, factor)
        elif not volume and column not in shifts:
            words = f"in {column!r}, {detail}" if column else detail
            volume = VolumeChange(kind, before.rows, after.rows, words)
    return replace(diff, value_shifts=tuple(shifts.values()), volume=volume)


def _whole_rows(tables: WholeTables, kept: Counterparts, size: int, series: bool) -> PairedRows:
    """Pair the rows. A diff is stored, so like a snapshot it quotes no e-mail address."""

    def discreet(column: PairedColumn) -> PairedColumn:
        def label(row: int, is_new: bool) -> str:
            return "one value" if "@" in (text := column.label(row, is_new)) else text

        return dataclasses.replace(column, label=label)

    old_names = {new.name: old.name for old, new in kept}
    rows = paired_rows(tables.old, tables.new, old_names, size, tables.key, series)
    return dataclasses.replace(rows, columns=list(map(discreet, rows.columns)))


def _diff_columns(
    before: SchemaSnapshot, after: SchemaSnapshot, thresholds: Thresholds
) -> tuple[Diff, Counterparts, Alignment]:
    old, new = before.by_name, after.by_name
    alignment, signals = rename_signals(before, after, thresholds.series)
    matching = match_renames(signals, before, after)
    renamed = {rename.before: rename.after for rename in matching.renamed_candidates}
    removed = [name for name in old if name not in new]
    added = [name for name in new if name not in old]
    excluded = [name for name in removed if not is_identifiable(old[name], before.rows)]
    excluded += [name for name in added if not is_identifiable(new[name], after.rows)]

    kept = [(old[name], new[name]) for name in old if name in new]
    kept += [(old[was], new[now]) for was, now in renamed.items()]
    retyped, shifts = _column_changes(before, after, kept, alignment, thresholds)
    same_rows = alignment.corroborated and not thresholds.series
    # A table that was turned from long to wide has fewer rows, and lost nothing.
    same_table = len(kept) + len(matching.rename_hints) > len(old) / 2 or not after.rows
    new_names = set(renamed.values())
    diff = replace(
        matching,
        added=tuple(name for name in added if name not in new_names),
        removed=tuple(name for name in removed if name not in renamed),
        type_changed=tuple(retyped),
        value_shifts=tuple(shifts),
        # With nothing on the other side, there was no matching to be kept out of.
        unidentifiable=tuple(excluded) if removed and added else (),
        volume=volume_change(before, after, same_rows, thresholds) if same_table else None,
    )
    return diff, kept if same_table else [], alignment


def rename_signals(
    before: SchemaSnapshot, after: SchemaSnapshot, series: bool = False
) -> tuple[Alignment, dict[Match, Signals]]:
    """Align the rows, and return the rename signals of each pair of removed and added columns."""
    old, new = before.by_name, after.by_name
    kept = [(column, new[name]) for name, column in old.items() if name in new]
    removed = [column for name, column in old.items() if name not in new]
    added = [column for name, column in new.items() if name not in old]
    likely_renames = _likely_renames(
        [column for column in removed if is_identifiable(column, before.rows)],
        [column for column in added if is_identifiable(column, after.rows)],
    )
    alignment = align(before, after, kept + likely_renames)
    if series and alignment.most_columns_changed:
        alignment = Alignment()  # The rows only look alike, as two runs of one service do.
    return alignment, signals_of(candidate_pairs(removed, added, alignment), before, after)


def _likely_renames(
    removed: list[ColumnProfile], added: list[ColumnProfile]
) -> list[tuple[ColumnProfile, ColumnProfile]]:
    """Pair each removed column with the added one that shares most values, to join rows on.

    A varied column keeps every such match, since its own copy a row later has the same values.
    """
    pairs = sorted(candidate_pairs(removed, added, Alignment()), key=lambda pair: pair.overlap)
    pairs = [pair for pair in pairs if pair.overlap >= RENAME_THRESHOLD]
    best = {pair.old.name: pair for pair in pairs}
    return [(p.old, p.new) for p in pairs if p is best[p.old.name] or not p.old.is_complete]


def _column_changes(
    before: SchemaSnapshot,
    after: SchemaSnapshot,
    kept: Counterparts,
    alignment: Alignment,
    thresholds: Thresholds,
) -> tuple[list[TypeChange], list[ValueShift]]:
    retyped, shifts, grown, moved = [], [], [], False
    turned_over = {
        old.name
        for old, new in kept
        if old.name in before.key and value_overlap(old, new) < _TURNED_OVER
    }
    pairs = [ColumnPair(old, new, alignment) for old, new in kept if before.rows and after.rows]
    swapped = swaps(pairs)
    for pair in pairs:
        old, new = pair.old, pair.new
        if old == new and before.rows == after.rows and np.array_equal(*pair.cells):
            continue  # As most columns are, and the rules below are slow.
        if old.name in alignment.on and old.packed_values != new.packed_values:
            # Rows that were joined on a column cannot show how that column changed.
            rows = align(before, after, kept, without=old.name)
            pair = ColumnPair(old, new, rows if rows.corroborated else Alignment())
        if change := type_change(pair, before.exact_types and after.exact_types):
            retyped.append(change)
        same_population = turned_over <= {old.name}
        sizes = before.rows, after.rows
        if shift := swapped.get(new.name) or value_shift(pair, sizes, same_population, thresholds):
            shifts.append(shift)
            if shift.kind == "level" and could_be_growth(pair, thresholds):
                grown.append(shift)
        elif is_numeric(old.form):
            moved |= pair.movement > 0 if len(pair.numbers[0]) else pair.overlap < _TURNED_OVER
    if moved and len(grown) >= _JOINT_JUMPS:
        shifts = [shift for shift in shifts if shift not in grown]
    return retyped, shifts
