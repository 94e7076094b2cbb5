"""Read a description, update it from data and a seed, and save it."""

import shutil
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from descriptions.consistency import contradictions
from descriptions.document import Document
from descriptions.editor import edit_document
from descriptions.field_errors import field_problems
from descriptions.filling import fill_description
from descriptions.likes import ResolvedDocument, resolve_likes
from descriptions.markers import todo_lines
from descriptions.merge import MergeResult, in_order, merge_description, new_description
from descriptions.model import Column, Description
from descriptions.problems import Malformed
from descriptions.schema import editor_comment
from descriptions.standards.seed import Seed, stated
from descriptions.yaml_io.renderer import as_read_back
from ridescore_core import CannotRun, atomic_file
from table_io import Format, Table


@dataclass
class Draft:
    """The updated fields of one description, which are not saved yet."""

    before: ResolvedDocument
    result: MergeResult
    seed: Seed
    table: Table | None

    @classmethod
    def of(
        cls,
        path: Path,
        format: Format,
        read: Callable[[Description], Table] | None,
        seed: Seed | None = None,
        restore_absent: bool = True,
    ) -> Self:
        """Update the description at `path` from the data that `read` opens, and from a seed."""
        before, seed = resolve_likes(_current(path)), seed or Seed(path.stem)
        if before.fields and (problems := list(field_problems(before))):
            raise Malformed(*problems)
        fields = deepcopy(before.fields) or new_description(path.stem)
        if format.settings:
            fields["format"] = {**(fields.get("format") or {}), **format.settings}
        result, table = MergeResult(fields), None
        if read:
            # The file is opened with the seed's types, tags and format, unless they are described.
            typed = {
                name: stated(type=column["type"], tags=column.get("tags"))
                for name, column in seed.columns.items()
                if "type" in column
            }
            settings = {"format": seed.fields["format"]} if "format" in seed.fields else {}
            opening = MergeResult(deepcopy(fields))
            fill_description(opening, before.fields, Seed(path.stem, settings, typed))
            table = read(Description.model_validate(as_read_back(opening.fields)))
            seed = seed.spelled_as(table.schema.names)
            key = seed.fields.get("key", [])
            if not before.fields and key and set(key) <= set(table.schema.names):
                fields["key"] = key
            result = merge_description(fields, table)
        else:
            seed = seed.spelled_as([column["name"] for column in fields.get("columns", ())])
        fill_description(result, before.fields, seed, restore_absent)
        return cls(before, result, seed, table)

    @property
    def path(self) -> Path:
        return self.before.path

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def new_columns(self) -> list[str]:
        old = {column["name"] for column in self.before.fields.get("columns", ())}
        return [c["name"] for c in self.result.fields.get("columns", ()) if c["name"] not in old]

    def save(self) -> Document:
        """Write the changes into the file, if there are any, and return what it then holds."""
        before, fields = self.before.source, in_order(self.result.fields)
        if "columns" in fields:
            fields["columns"] = [in_order(column, Column) for column in fields["columns"]]
        after = edit_document(before, self.before.without_inherited(fields))
        if after.text == before.text:
            return after
        if _current(before.path) != before:
            raise CannotRun(
                f"{before.path} was edited while its data was being read; run this again"
            )
        target = before.path.resolve()  # so that a link is written through, not replaced
        with atomic_file(target) as partial:
            partial.write_bytes(after.to_bytes())
            if target.exists():
                shutil.copymode(target, partial)
        return after

    def concerns(self, saved: Document) -> list[str]:
        """Return what is left for a person, once every draft that it is `like` is saved too."""
        after = resolve_likes(saved)
        others = dict.fromkeys(reference["dataset"] for reference in self.seed.references)
        missing = [name for name in others if not (self.path.parent / f"{name}.yaml").exists()]
        return [
            *self.result.concerns,
            *(f"it references {name}, which has no description yet" for name in missing),
            *map(str, contradictions(after)),
            *todo_lines(after.fields, after.inherited),
        ]


def _current(path: Path) -> Document:
    """Return the description on disk, or an empty one."""
    return Document.read(path) if path.exists() else Document(path, editor_comment(path.parent))
