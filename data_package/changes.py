"""List the changes from one package to the next, and the version part that each one moves."""

from collections.abc import Iterator, Mapping
from typing import get_args

from data_package.bundle import CheckedData, Plan
from data_package.dataset import Dataset, Fields
from data_package.descriptor import Change, Descriptor, Edit, RowChanges
from data_package.package import Package
from data_package.package_metadata import edited_metadata, manifest_fields
from data_package.row_diff import RowDiff
from data_package.version import VersionPart
from ridescore_core import counted

_TOO_LONG_FOR_A_LINE = ("description", "source", "values", "rule ")


def changes_since(
    newest: Package, checked: CheckedData, diffs: Mapping[str, RowDiff]
) -> tuple[Change, ...]:
    """Return all changes by version part, with changes of method before those of values."""
    changes: list[Change] = []
    for name in {**checked.datasets, **newest.datasets}:
        if diff := diffs.get(name):
            if values := _value_change(diff):
                changes += _with_causes(values, newest.descriptor, checked.plan)
            changes += [*_shape_changes(diff), *_description_changes(diff.old, diff.new)]
        else:
            summary = "dataset added" if name in checked.datasets else "dataset removed"
            changes.append(Change(part="shape", dataset=name, summary=summary))
    changes += _metadata_changes(newest.descriptor, checked.plan)
    return tuple(
        sorted(changes, key=lambda each: (get_args(VersionPart).index(each.part), not each.method))
    )


def _shape_changes(diff: RowDiff) -> Iterator[Change]:
    old, new = diff.old, diff.new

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
        elif sides := diff.timezone_or_crs_change(name):
            yield change(f"column {name} changed from {sides[0]} to {sides[1]}", name)
    if old.description.key != new.description.key:
        keys = [", ".join(dataset.description.key) or "none" for dataset in (old, new)]
        yield change(f"key changed from {keys[0]} to {keys[1]}")
    if old.geometry != new.geometry:
        yield change(f"geometry changed from {_geometry_text(old)} to {_geometry_text(new)}")


def _geometry_text(dataset: Dataset) -> str:
    main = dataset.geometry
    return f"{main['column']} ({' or '.join(main['types'])}, {main['crs']})" if main else "none"


def _value_change(diff: RowDiff) -> Change | None:
    if diff.has_same_values:
        return None
    name, rows = diff.new.name, diff.row_changes
    if rows.added.count or rows.removed.count or rows.changed.count:
        return Change(part="values", dataset=name, summary=_row_summary(rows), rows=rows)
    if any(_shape_changes(diff)):
        return None
    # All that the pairing leaves out is then the row numbers.
    summary = f"the same rows, numbered in another order ({', '.join(diff.row_numbers)})"
    return Change(part="values", dataset=name, summary=summary)


def _row_summary(rows: RowChanges) -> str:
    summary = (
        f"{counted(rows.added.count, 'row')} added, "
        f"{rows.removed.count:,} removed, {rows.changed.count:,} changed"
    )
    columns = ", ".join(f"{name} in {count:,}" for name, count in rows.changed_by_column.items())
    return f"{summary} ({columns})" if columns else summary


def _with_causes(values: Change, before: Descriptor, plan: Plan) -> list[Change]:
    """Return a change of values with the facts that changed, or after a change of method.

    The method changed if the code did, or if facts changed while the input did not.
    """
    name = values.dataset
    old = next(each for each in before.resources if each.name == name)
    new_code = bool(old.code and plan.code.get(name) and old.code != plan.code[name])
    edits = _edits(old.facts, plan.facts.get(name, {}))
    hashes = {source.hash for source in before.sources or () if source.hash}
    same_files = hashes == {f"sha256:{file.sha256}" for file in plan.raw_files}
    same_input = same_files and (not hashes or before.as_of == plan.as_of)
    if new_code or (edits and same_input):
        causes = ["its code changed"] * new_code + [
            f"{e.field} {_before_and_after(e)}" for e in edits
        ]
        summary = f"a change of method: {'; '.join(causes)}"
        method = Change(part="values", dataset=name, summary=summary, edits=edits, method=True)
        return [method, values]
    return [values.model_copy(update={"edits": edits})]


def _metadata_changes(before: Descriptor, plan: Plan) -> Iterator[Change]:
    fields = edited_metadata(before, plan)
    if "licenses" in fields:
        sides = before.licenses[0], manifest_fields(plan.manifest)["licenses"][0]
        is_renamed = sides[0].name != sides[1].name
        old, new = (
            each.name if is_renamed else ", ".join(each.model_dump(exclude_none=True).values())
            for each in sides
        )
        edit = Edit(field="licence", old=old, new=new)
        summary = f"licence edited: {_before_and_after(edit)}"
        yield Change(part="description", dataset=before.name, summary=summary, edits=(edit,))
    if others := [each for each in fields if each != "licenses"]:
        yield Change(part="description", dataset=before.name, summary=f"{', '.join(others)} edited")


def _description_changes(old: Dataset, new: Dataset) -> Iterator[Change]:
    was, now = old.documented_columns, new.documented_columns
    pairs: dict[str | None, tuple[Fields, Fields]] = {
        None: (old.documented_fields, new.documented_fields)
    }
    pairs |= {name: (was[name], fields) for name, fields in now.items() if name in was}
    for column, pair in pairs.items():
        if edits := _edits(*pair):
            summary = ", ".join(edit.field for edit in edits)
            summary += f" of column {column} edited" if column else " edited"
            if short := [edit for edit in edits if not edit.field.startswith(_TOO_LONG_FOR_A_LINE)]:
                named = (f"{e.field} " * (len(edits) > 1) + _before_and_after(e) for e in short)
                summary += f": {'; '.join(named)}"
            yield Change(
                part="description", dataset=new.name, column=column, summary=summary, edits=edits
            )


def _edits(old: Mapping[str, object], new: Mapping[str, object]) -> tuple[Edit, ...]:
    return tuple(
        _edit(field, old.get(field), new.get(field))
        for field in {**new, **old}
        if old.get(field) != new.get(field)
    )


def _edit(field: str, old: object, new: object) -> Edit:
    """Return an edit with both its sides. Permitted values are data, so old ones are counted."""
    if field == "values" and isinstance(old, dict):
        return Edit(field=field, old=counted(len(old), "value"), new=_text(new))
    return Edit(field=field, old=_text(old), new=_text(new))


def _before_and_after(edit: Edit) -> str:
    return f"was {edit.old or 'not given'}, is now {edit.new or 'not given'}"


def _text(value: object) -> str | None:
    """Format a field's value much as a description spells it."""
    match value:
        case None:
            return None
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.12g}"
        case dict():
            return "; ".join(f"{name}: {_text(each) or ''}" for name, each in value.items())
        case list() | tuple():
            return f"[{', '.join(_text(each) or 'null' for each in value)}]"
    return str(value)
