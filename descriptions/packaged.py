"""Write a description for a package, with no `like` and in the oldest grammar that fits."""

from pathlib import Path

import yaml

from descriptions.document import Document
from descriptions.files import description_in, read_document
from descriptions.model import Description
from descriptions.problems import Malformed
from descriptions.yaml_io.fields import entries

_NEW_IN_3 = {
    *("asset", "owner", "tags", "meta", "extra_columns", "rules", "to", "missing", "quote"),
    *("like", "optional", "unique", "pattern", "length", "refresh"),
}
"""The names of the fields that grammar 2 lacks, at any level."""


def grammar_of(description: Description) -> int:
    """Return the grammar that a reader needs for the packaged description, which is 2 or 3."""
    packaged = _packaged(description)
    fields = packaged.model_dump(exclude_defaults=True)
    parts = [fields, fields.get("format", {}), *fields.get("references", ())]
    parts += fields.get("columns", ())
    parts += [c.tolerate for c in packaged.columns if isinstance(c.tolerate, dict)]
    has_new_field = any(_NEW_IN_3.intersection(part) for part in parts)
    has_new_form = any(c.period or None in (c.values or {}).values() for c in packaged.columns)
    return 3 if has_new_field or has_new_form else 2


def packaged_text(description: Description, document: Document) -> bytes:
    """Return the author's own file, unless a `like`, a removed column or the grammar forbids."""
    packaged = _packaged(description)
    # A new field that only restates its default would still stop a reader of grammar 2.
    keys = {
        key.text
        for node in (document.root.walk() if document.root else ())
        if node.is_mapping
        for key, _ in node.pairs
    }
    is_readable = grammar_of(description) == 3 or _NEW_IN_3.isdisjoint(keys)
    if is_readable and packaged.columns == description.stated.columns:
        return document.to_bytes()
    fields = packaged.model_dump(mode="json", exclude_defaults=True)
    for _, column in entries(fields, "columns"):
        if None in column.get("values", {}).values():
            column["values"] = list(column["values"])
    return yaml.safe_dump(fields, sort_keys=False, encoding="utf-8", width=100)


def read_packaged(path: Path) -> Description:
    """Return a package's description, which may not lead to any other file."""
    document = read_document(path)
    for loc, column in entries(document.fields, "columns"):
        if "like" in column:
            raise Malformed(document.problem((*loc, "like"), "must be written out in a package"))
    return description_in(document)


def _packaged(description: Description) -> Description:
    stated = description.stated
    live = tuple(c.model_copy(update={"like": None}) for c in stated.columns if not c.removed)
    return stated.model_copy(update={"columns": live})
