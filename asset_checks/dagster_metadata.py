"""A description as a Dagster asset's own description and column table."""

import re
from pathlib import Path
from typing import Any

import dagster as dg

from descriptions import (
    Column,
    DescriptionError,
    Rule,
    Unique,
    is_required,
    read_description,
    rules_by_column,
    rules_of,
)
from ridescore_core import markdown_list, markdown_text, span


def described(path: str | Path) -> dict[str, Any]:
    """Return the `description` and `metadata` arguments of an asset, and any `owners` and `tags`.

    A missing or malformed description does not stop the asset from loading: its checks fail.
    """
    try:
        description = read_description(path)
    except DescriptionError as error:
        return {"description": _markdown(str(error)), "metadata": {}}
    # The catalog shows this as plain text, and the asset's page as Markdown.
    title = _markdown(description.title or description.dataset).rstrip(".")
    rows = {"expected rows": expected} if (expected := span(description.rows)) else {}
    rules = rules_by_column(rules_of(description))
    columns = dg.TableSchema([_column(c, rules[c.name]) for c in description.expected_columns])
    return {
        "description": f"{title}. {_markdown(description.description or '')}",
        "metadata": {"dagster/column_schema": columns, **rows},
        **({"owners": [_owner(description.owner)]} if description.owner else {}),
        **({"tags": dict.fromkeys(map(_tag, description.tags), "")} if description.tags else {}),
    }


def _owner(owner: str) -> str:
    """Return an owner as Dagster takes one: an email address, or else a team."""
    if address := re.search(r"[A-Za-z0-9._%+-]+@[A-Za-z0-9.-]+\.[A-Za-z]{2,7}\b", owner):
        return address[0]
    return "team:" + re.sub(r"\W+", "_", owner.strip().removeprefix("team:") or "_", flags=re.ASCII)


def _tag(tag: str) -> str:
    """Return a tag in the characters, and within the length, that Dagster allows."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", tag)[:63] or "_"


def _column(column: Column, rules: list[Rule]) -> dg.TableColumn:
    is_unique = any(
        r.constraint == Unique() and r.columns == (column.name,) and not r.tolerance for r in rules
    )
    # Dagster labels a unique column itself.
    labels = [r.label for r in rules if r.label and not (is_unique and r.label == "unique")]
    labels += ["optional"] * column.optional
    labels += [
        f"{rule.check}: tolerates {rule.tolerance}"
        for rule in rules
        if rule.tolerance and rule.check != "references"  # whose label says it
    ]
    paragraphs = [_markdown(column.description or "")]
    if column.values and any(column.values.values()):
        meanings = column.values.items()
        paragraphs.append(markdown_list(" ".join(f"{v}: {m}".split()) for v, m in meanings))
    if column.source:
        paragraphs.append(f"*Source:* {_markdown(column.source)}")
    return dg.TableColumn(
        column.name,
        column.type,
        description="\n\n".join(paragraphs),
        constraints=dg.TableColumnConstraints(
            nullable=not is_required(rules),
            unique=is_unique,
            other=labels,
        ),
        tags=dict.fromkeys(column.tags, "") | ({"unit": column.unit} if column.unit else {}),
    )


def _markdown(text: str) -> str:
    return markdown_text(" ".join(text.split()))
