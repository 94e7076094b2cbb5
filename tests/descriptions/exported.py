"""Descriptions with every kind of rule, for the tests of `export`."""

TOWNS = """
dataset: towns
title: Towns
description: One row for each part of a town.
key: [id, part]
columns:
  - {name: id, type: int32, nullable: false, description: Its number.}
  - {name: part, type: string, nullable: false, description: "Its part, as in {{ 1 + 1 }} or {%."}
"""
ROADS = """
dataset: roads
title: Roads
description: One row for each road.
key: [code]
rows: [1, 900]
references: [{columns: [town, part], dataset: towns}]
columns:
  - {name: code, type: string, nullable: false, description: A, pattern: '[A-Z]\\d', length: [2, 3]}
  - {name: town, like: towns.id}
  - {name: part, like: towns.part}
  - {name: kind, type: string, description: B., values: {"it's": One., lane: Two.}, tags: [pii]}
  - {name: width, type: float32, label: Width, unit: m, description: C., range: [0.5, 30]}
  - {name: opened, type: date, description: D., source: Survey, range: [2000-01-01, null]}
rules:
  - {name: narrow, description: A lane is narrow., sql: kind <> 'lane' or width < 4}
  - {name: short, description: A town has little road., sql: sum(width) < 100, by: [town]}
"""


def meaning(description):
    """Return a description's prose, types and key."""
    fields = {"name", "type", "label", "unit", "description", "source", "values", "tags"}
    columns = [column.model_dump(include=fields) for column in description.columns]
    return description.title, description.description, description.key, columns
