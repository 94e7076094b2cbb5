"""Write descriptions as a properties file of dbt 1.10.5 or later, with their rules as tests."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from descriptions import rules
from descriptions.model import Column, Description
from descriptions.rules import Rule
from descriptions.standards.dbt import TEMPLATE
from descriptions.standards.seed import SQL_TYPES, Fields, stated
from ridescore_core import sql_name, sql_text

_PLAIN_NAME = re.compile(r"[a-z_][a-z0-9_]*")
_JINJA = re.compile(r"\{(?=[{%#])")


def dbt_properties(
    descriptions: Sequence[Description], keys: Mapping[str, Sequence[str]]
) -> tuple[Fields, list[tuple[str, Rule]]]:
    """Return the file's content, and each dataset's strict rules that no test can state."""
    models, left = [], []
    for description in descriptions:
        columns = {column.name: _column(column) for column in description.expected_columns}
        meta = stated(title=description.title, owner=description.owner)
        model = stated(
            name=description.dataset,
            description=_as_text(description.description),
            config=stated(tags=_as_text(list(description.tags)), meta=_as_text(meta)),
            columns=list(columns.values()),
        )
        for rule in rules.strict_rules(description):
            name, arguments = _test(rule, keys)
            if not name or TEMPLATE.search(str(arguments)):
                left.append((description.dataset, rule))
                continue
            own = next((each for each in description.rules if each.name == rule.check), None)
            about = {"name": own.name, "description": _as_text(own.description)} if own else {}
            if name == "relationships":
                arguments["to"] = f"ref('{arguments['to']}')"
            test = {name: stated(**about, arguments=arguments)} if arguments else name
            owner = columns[rule.columns[0]] if len(rule.columns) == 1 and not own else model
            if test not in owner.setdefault("data_tests", []):
                owner["data_tests"].append(test)
        models.append(model)
    return {"version": 2, "models": models}, left


def _column(column: Column) -> Fields:
    meanings = column.values if column.values and all(column.values.values()) else None
    meta = stated(label=column.label, unit=column.unit, source=column.source, values=meanings)
    return stated(
        name=_as_text(column.name),
        quote=None if _PLAIN_NAME.fullmatch(column.name) else True,
        data_type=SQL_TYPES.get(column.type, column.type),
        description=_as_text(column.description),
        config=stated(tags=_as_text(list(column.tags)), meta=_as_text(meta)),
    )


def _test(rule: Rule, keys: Mapping[str, Sequence[str]]) -> tuple[str | None, Fields]:
    """Return the name and arguments of the generic test that states a rule, if one does."""
    match rule.constraint:
        case rules.NotNull():
            return "not_null", {}
        case rules.Unique() if rule.columns[1:]:
            columns = {"combination_of_columns": list(rule.columns), "quote_columns": True}
            return "dbt_utils.unique_combination_of_columns", columns
        case rules.Unique():
            return "unique", {}
        case rules.InSet(values) if isinstance(values[0], str):
            return "accepted_values", {"values": [str(v).replace("'", "''") for v in values]}
        case rules.InSet(values):
            return "accepted_values", {"values": list(values), "quote": False}
        case rules.ForeignKey(dataset, to) if not rule.columns[1:]:
            return "relationships", {"to": dataset, "field": _identifier((to or keys[dataset])[0])}
        case rules.InRange(low, high):
            return "dbt_utils.accepted_range", stated(min_value=low, max_value=high)
        case rules.InPeriod(first, last):
            start, end = (each and sql_text(each) for each in (first, last))
            return "dbt_utils.accepted_range", stated(min_value=start, max_value=end)
        case rules.Expression(sql, aggregated=False):
            return "dbt_utils.expression_is_true", {"expression": sql}
        case rules.Length(fewest, most):
            ends = stated(min_value=fewest, max_value=most)
            return "dbt_expectations.expect_column_value_lengths_to_be_between", ends
        case rules.RowCount(fewest, most):
            ends = stated(min_value=fewest, max_value=most)
            return "dbt_expectations.expect_table_row_count_to_be_between", ends
        case rules.Matches(pattern) as matches if matches.is_portable:
            regex = f"^(?:{pattern})$".replace("'", "''")
            return "dbt_expectations.expect_column_values_to_match_regex", {"regex": regex}
    return None, {}


def _identifier(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else sql_name(name)


def _as_text(value: Any) -> Any:
    """Escape what dbt would otherwise run as Jinja."""
    if isinstance(value, dict):
        return {name: _as_text(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_as_text, value))
    return value and _JINJA.sub("{{ '{' }}", value)
