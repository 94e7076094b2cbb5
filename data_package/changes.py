"""What changed from one package to the next, and so which parts of the version move."""

from collections.abc import Iterator, Mapping
from typing import get_args

from data_package.dataset import Dataset, Said
from data_package.descriptor import Change, RowChanges
from data_package.row_changes import row_changes
from data_package.version import VersionPart
from table_io.plurals import counted


def changes_between(
    before: Mapping[str, Dataset], after: Mapping[str, Dataset]
) -> tuple[Change, ...]:
    """Every change, the weightiest part first. There is none only where the digests are equal."""
    changes = []
    for name in {**after, **before}:
        if name in before and name in after:
            old, new = before[name], after[name]
            changes += [*_shape(old, new), *_values(old, new), *_description(old, new)]
        else:
            summary = "dataset added" if name in after else "dataset removed"
            changes.append(Change(part="shape", dataset=name, summary=summary))
    return tuple(sorted(changes, key=lambda change: get_args(VersionPart).index(change.part)))


def _shape(old: Dataset, new: Dataset) -> Iterator[Change]:
    def change(summary: str, column: str | None = None) -> Change:
        return Change(part="shape", dataset=new.name, column=column, summary=summary)

    was, now = old.types, new.types
    for name in now | was:
        if name not in was:
            yield change(f"column {name} added ({now[name]})", name)
        elif name not in now:
            yield change(f"column {name} removed", name)
        elif was[name] != now[name]:
            yield change(f"column {name} retyped from {was[name]} to {now[name]}", name)
    if old.description.key != new.description.key:
        keys = [", ".join(dataset.description.key) or "none" for dataset in (old, new)]
        yield change(f"key changed from {keys[0]} to {keys[1]}")
    if old.geometry != new.geometry:
        yield change(f"geometry changed from {_geometry(old)} to {_geometry(new)}")


def _geometry(dataset: Dataset) -> str:
    said = dataset.geometry
    return f"{said['column']} ({' or '.join(said['types'])}, {said['crs']})" if said else "none"


def _values(old: Dataset, new: Dataset) -> Iterator[Change]:
    if old.values_digest == new.values_digest:
        return
    rows = row_changes(old, new)
    if rows.added.count or rows.removed.count or rows.changed.count:
        yield Change(part="values", dataset=new.name, summary=_row_summary(rows), rows=rows)
    elif old.types == new.types and old.description.key == new.description.key:
        # Matching skips a column of timestamps whose zone or grain is no longer the same.
        yield Change(part="values", dataset=new.name, summary="timestamps changed")


def _row_summary(rows: RowChanges) -> str:
    summary = (
        f"{counted(rows.added.count, 'row')} added, "
        f"{rows.removed.count:,} removed, {rows.changed.count:,} changed"
    )
    columns = ", ".join(f"{name} in {count:,}" for name, count in rows.changed_by_column.items())
    return f"{summary} ({columns})" if columns else summary


def _description(old: Dataset, new: Dataset) -> Iterator[Change]:
    if fields := _edited(old.said, new.said):
        yield Change(part="description", dataset=new.name, summary=f"{fields} edited")
    was = old.said_of_columns
    for name, said in new.said_of_columns.items():
        if name in was and (fields := _edited(was[name], said)):
            summary = f"{fields} of column {name} edited"
            yield Change(part="description", dataset=new.name, column=name, summary=summary)


def _edited(old: Said, new: Said) -> str:
    return ", ".join(field for field in new | old if old.get(field) != new.get(field))
