"""A description as a Dagster asset's own description and column table."""

from pathlib import Path
from typing import Any

import dagster as dg

from descriptions import Column, Description, DescriptionError, read_description
from ridescore_core import markdown_list, markdown_text, span


def described(path: str | Path) -> dict[str, Any]:
    """The `description` and `metadata` arguments of an asset.

    A missing or malformed description does not stop the asset from loading: its checks fail.
    """
    try:
        description = read_description(path)
    except DescriptionError as error:
        return {"description": _prose(str(error)), "metadata": {}}
    # The catalog shows this as plain text, and the asset's page as Markdown.
    title = _prose(description.title or description.dataset).rstrip(".")
    rows = {"expected rows": expected} if (expected := span(description.rows)) else {}
    columns = dg.TableSchema([_column(c, description) for c in description.expected_columns])
    return {
        "description": f"{title}. {_prose(description.description or '')}",
        "metadata": {"dagster/column_schema": columns, **rows},
    }


def _column(column: Column, description: Description) -> dg.TableColumn:
    rules = ["key"] if column.name in description.key else []
    rules += [
        f"references {r.dataset}" + (f", but for {r.tolerate}" if r.tolerate else "")
        for r in description.references
        if column.name in r.columns
    ]
    if ends := span(column.bounds):
        rules.append(f"range: {ends}")
    if column.values:
        rules.append(f"one of: {', '.join(column.values)}")
    rules += [f"{claim}: tolerates {tolerance}" for claim, tolerance in column.tolerances.items()]
    geometry = description.geometry
    if geometry and geometry.column == column.name:
        rules.append(f"{' or '.join(geometry.type)} in {geometry.crs}")
        if geometry.bounds:
            rules.append(f"bounds: {', '.join(f'{end:.15g}' for end in geometry.bounds)}")

    paragraphs = [_prose(column.description or "")]
    if column.values:
        meanings = column.values.items()
        paragraphs.append(markdown_list(" ".join(f"{v}: {m}".split()) for v, m in meanings))
    if column.source:
        paragraphs.append(f"*Source:* {_prose(column.source)}")
    return dg.TableColumn(
        column.name,
        column.type,
        description="\n\n".join(paragraphs),
        constraints=dg.TableColumnConstraints(
            nullable=not description.is_required(column),
            unique=description.key == (column.name,),
            other=rules,
        ),
        tags={"unit": column.unit} if column.unit else None,
    )


def _prose(text: str) -> str:
    return markdown_text(" ".join(text.split()))
