"""Write descriptions as one contract in the Open Data Contract Standard."""

import re
from collections.abc import Mapping, Sequence

from descriptions import rules
from descriptions.model import Column, Description
from descriptions.rules import Rule
from descriptions.standards.odcs import LOGICAL_TYPES
from descriptions.standards.seed import SQL_TYPES, Fields, stated
from ridescore_core import sql_name

_REFERABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
"""The names that a relationship can hold."""


def odcs_contract(
    descriptions: Sequence[Description], keys: Mapping[str, Sequence[str]]
) -> tuple[Fields, list[tuple[str, Rule]]]:
    """Return the contract, and each dataset's strict rules that it cannot state."""
    objects, left = [], []
    for description in descriptions:
        properties = {c.name: _property(c, description.key) for c in description.expected_columns}
        table = stated(
            name=description.dataset,
            logicalType="object",
            physicalType="table",
            businessName=description.title,
            description=description.description,
            tags=list(description.tags),
            properties=list(properties.values()),
        )
        for rule in rules.strict_rules(description):
            if not _add_rule(rule, description, table, properties, keys):
                left.append((description.dataset, rule))
        objects.append(table)
    owners = sorted({each.owner for each in descriptions if each.owner})
    members = [{"username": owner, "role": "owner"} for owner in owners]
    contract = stated(
        apiVersion="v3.1.0",
        kind="DataContract",
        id="-".join(description.dataset for description in descriptions),
        version="1.0.0",
        status="draft",
        team=stated(members=members),
        schema=objects,
    )
    return contract, left


def _property(column: Column, key: Sequence[str]) -> Fields:
    listed = zip(column.permitted or (), (column.values or {}).values(), strict=True)
    meanings = [{"value": value, "meaning": meaning} for value, meaning in listed if meaning]
    custom = stated(unit=column.unit, valueMeanings=meanings)
    kinds = (name for name, types in LOGICAL_TYPES.items() if column.type in types)
    return stated(
        name=column.name,
        logicalType=next(kinds, "object"),
        physicalType=SQL_TYPES.get(column.type, column.type),
        businessName=column.label,
        description=column.description,
        transformDescription=column.source,
        primaryKey=column.name in key or None,
        primaryKeyPosition=key.index(column.name) + 1 if column.name in key else None,
        tags=list(column.tags),
        customProperties=[{"property": name, "value": value} for name, value in custom.items()],
    )


def _add_rule(
    rule: Rule,
    description: Description,
    table: Fields,
    properties: Mapping[str, Fields],
    keys: Mapping[str, Sequence[str]],
) -> bool:
    column, options = properties[rule.columns[0]] if rule.columns else {}, {}
    match rule.constraint:
        case rules.NotNull():
            column["required"] = True
        case rules.Unique():
            column |= {} if rule.columns[1:] else {"unique": True}
        case rules.InRange(low, high):
            options = stated(minimum=low, maximum=high)
        case rules.InPeriod(first, last):
            options = stated(minimum=first and first.isoformat(), maximum=last and last.isoformat())
        case rules.Length(fewest, most):
            options = stated(minLength=fewest, maxLength=most)
        case rules.Matches(pattern) as matches if matches.is_portable:
            options = {"pattern": f"^(?:{pattern})$"}
        case rules.InSet(values):
            arguments = {"validValues": list(values)}
            column["quality"] = [{"metric": "invalidValues", "arguments": arguments, "mustBe": 0}]
        case rules.RowCount(fewest, most):
            ends = stated(mustBeGreaterOrEqualTo=fewest, mustBeLessOrEqualTo=most)
            table["quality"] = [{"metric": "rowCount", name: end} for name, end in ends.items()]
        case rules.ForeignKey(dataset, to):
            to = to or tuple(keys[dataset])
            if not all(map(_REFERABLE.fullmatch, (table["name"], dataset, *rule.columns, *to))):
                return False
            ours = [f"{table['name']}.{name}" for name in rule.columns]
            theirs = [f"{dataset}.{name}" for name in to]
            table.setdefault("relationships", []).append({"from": ours, "to": theirs})
        case rules.Expression(sql, by, aggregated):
            own = next(each for each in description.rules if each.name == rule.check)
            groups = f" GROUP BY {', '.join(map(sql_name, by))}" if by else ""
            counted = "count(*)" if aggregated else "1"
            clause = f"{groups} HAVING" if aggregated else " WHERE"
            offenders = f"SELECT {counted} FROM {{object}}{clause} NOT ({sql})"
            source = own.model_dump(mode="json", exclude_defaults=True)
            quality = stated(
                name=own.name,
                description=own.description,
                type="sql",
                query=f"SELECT count(*) FROM ({offenders}) AS offenders",
                mustBe=0,
                customProperties=[{"property": "ridescoreRule", "value": source}],
            )
            table.setdefault("quality", []).append(quality)
        case _:
            return False
    if options:
        column.setdefault("logicalTypeOptions", {}).update(options)
    return True
