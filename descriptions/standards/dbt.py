"""Read the documentation, tests and constraints in dbt's manifest."""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from descriptions.standards.seed import Fields, Seed, type_named, whole_match
from ridescore_core import sql_name

TEMPLATE = re.compile(r"\{[{%#]|\b(env_var|ref|var|source|doc)\s*\(")
"""What dbt evaluates in a test's argument."""

_TABLES = ("model", "seed", "snapshot", "source")
_USUAL_CONFIG = {"severity": "error", "error_if": "!= 0", "where": "none"}


def manifest_seeds(manifest: Fields, names: Mapping[str, str] | None = None) -> list[Seed]:
    """Return a seed for each node whose id `names` gives a dataset for.

    By default those are the project's own tables, with a model before a source of the same name.
    """
    nodes = manifest["nodes"] | manifest.get("sources", {})
    if names is None:
        project, ids = manifest["metadata"].get("project_name"), dict[str, str]()
        for unique_id, node in nodes.items():
            is_table = node["resource_type"] in _TABLES and project in (None, node["package_name"])
            is_latest = node.get("version") == node.get("latest_version")
            if is_table and is_latest and node.get("config", {}).get("materialized") != "ephemeral":
                ids.setdefault(node["name"], unique_id)
        names = {unique_id: name for name, unique_id in ids.items()}
    tests = defaultdict[str, list[Fields]](list)
    for node in nodes.values():
        if node["resource_type"] == "test":
            # A test names the node that it is written on last, and in newer manifests by itself.
            parents = node.get("depends_on", {}).get("nodes", [])
            tests[node.get("attached_node") or "".join(parents[-1:])].append(node)
    return [_seed(name, nodes[each], tests[each], names) for each, name in names.items()]


def _seed(dataset: str, node: Fields, tests: list[Fields], names: Mapping[str, str]) -> Seed:
    seed, meta = Seed(dataset), node.get("meta") or {}
    seed.set(
        title=meta.get("title"),
        description=node.get("description"),
        owner=meta.get("owner"),
        tags=node.get("tags"),
    )
    constraints = list(node.get("constraints", ()))
    for name, column in node.get("columns", {}).items():
        meta = column.get("meta") or {}
        seed.set(
            name,
            type=type_named(column.get("data_type")),
            description=column.get("description"),
            tags=column.get("tags"),
            **{field: meta.get(field) for field in ("label", "unit", "source")},
        )
        constraints += [each | {"columns": [name]} for each in column.get("constraints", ())]
    for constraint in constraints:
        _read_constraint(seed, constraint)
    for test in tests:
        with suppress(KeyError):  # A project's own test may have a known name and other arguments.
            if _read_test(seed, test, node["unique_id"], names):
                continue
        seed.skip(f"test {test['name']}")
    for name, column in seed.columns.items():
        meanings = (node["columns"].get(name, {}).get("meta") or {}).get("values")
        seed.set(name, values=meanings if isinstance(meanings, dict) else None)
        if column.get("unique") and column.get("nullable") is False:
            seed.fields.setdefault("key", [name])
    return seed


def _read_constraint(seed: Seed, constraint: Fields) -> None:
    columns = constraint.get("columns") or []
    match constraint["type"]:
        case "not_null":
            for name in columns:
                seed.set(name, nullable=False)
        case "primary_key":
            seed.set(key=columns)
        case "unique" if columns:
            seed.add_unique(columns)
        case "check" if sql := constraint.get("expression"):
            seed.add_rule(constraint.get("name") or f"check_{len(seed.rules) + 1}", sql, sql)
        case kind:
            seed.skip(f"constraint {kind}", ", ".join(columns) or None)


def _read_test(seed: Seed, test: Fields, own_id: str, names: Mapping[str, str]) -> bool:
    """Carry a generic test over, and return whether the grammar can state it."""
    metadata, config = test.get("test_metadata") or {}, test.get("config", {})
    given: dict[str, Any] = metadata.get("kwargs", {})
    column = (test.get("column_name") or given.get("column_name") or "").strip('"`')
    is_strict = all(str(config.get(k, v)).lower() == v for k, v in _USUAL_CONFIG.items())
    is_templated = any(TEMPLATE.search(str(given[k])) for k in given.keys() - {"model", "to"})
    is_partial = given.get("row_condition") or given.get("condition") or given.get("group_by")
    if not is_strict or is_templated or is_partial:
        return False
    ends = [given.get("min_value"), given.get("max_value")]
    is_exclusive = given.get("strictly") or given.get("inclusive") is False
    match metadata.get("name", "").removeprefix("expect_"):
        case "expression_is_true":
            sql = f"{sql_name(column)} {given['expression']}" if column else given["expression"]
            seed.add_rule(test["name"], test.get("description") or sql, sql)
        case "unique_combination_of_columns" | "compound_columns_to_be_unique":
            columns = given.get("combination_of_columns") or given["column_list"]
            if seed.fields.setdefault("key", columns) != columns:
                seed.add_unique(columns)
        case "table_row_count_to_be_between" if not is_exclusive:
            seed.set(rows=ends)
        case _ if not column or (column not in seed.columns and not column.isidentifier()):
            return False
        case "not_null" | "column_values_to_not_be_null":
            seed.set(column, nullable=False)
        case "unique" | "column_values_to_be_unique":
            seed.set(column, unique=True)
        case "accepted_values" | "column_values_to_be_in_set":
            values = given.get("values") or given["value_set"]
            seed.set(column, values=[_unquoted(v) for v in values])
        case "accepted_range" | "column_values_to_be_between":
            ends = [_unquoted(end) for end in ends]
            if not all(end is None or re.match(r"-?\.?\d", str(end)) for end in ends):
                return False  # An end is SQL, such as another column.
            seed.set(column, range=None if is_exclusive else ends)
            for is_low, end in zip((True, False), ends, strict=True):
                if is_exclusive and end is not None:
                    seed.add_exclusive_end(column, end, is_low)
        case "column_value_lengths_to_be_between" if not is_exclusive:
            seed.set(column, length=ends)
        case "column_values_to_match_regex" if not given.get("flags"):
            seed.set(column, pattern=whole_match(_unquoted(given["regex"])))
        case "relationships":
            parents = test["depends_on"]["nodes"]
            other = next((each for each in parents if each != own_id), own_id)
            if other not in names:
                return False
            to = [given["field"].strip('"`')]
            seed.references.append({"columns": [column], "dataset": names[other], "to": to})
        case _:
            return False
    return True


def _unquoted(value: Any) -> Any:
    """Return the text that a test's argument stands for, since dbt pastes it into SQL."""
    if not isinstance(value, str):
        return value
    return re.sub(r"^'((?:[^']|'')*)'$", r"\1", value).replace("''", "'")
