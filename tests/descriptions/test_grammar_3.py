"""The fields of grammar 3: how they are read, validated, merged and exported."""

import json
from datetime import UTC, date, datetime, time

import dagster as dg
import jsonschema
import pandas as pd
import pandera.errors
import pytest
import yaml

from asset_checks import described, pandera_schema
from descriptions import Matches, checks_of, grammar_of, read_description, rules_of, validate
from descriptions.schema import schema_text
from descriptions.sql import parse_condition

HEAD = """\
dataset: roads
title: Roads
description: One row per road.
key: [id]
columns:
  - {name: id, type: int64, description: Its number., nullable: false, range: [1, null]}
"""
TYPES = {"a": "int32", "Name": "string", "day": "date"}


def with_column(fields, more=""):
    return f"{HEAD}  - {{name: x, description: Its x., {fields}}}\n{more}"


def rule(fields, name="fine"):
    return f"rules:\n  - {{name: {name}, description: It holds., {fields}}}\n"


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (with_column("type: string, pattern: '(?=a)b'"), 7, "x.pattern: not a pattern in RE2"),
        (with_column("type: string, pattern: 'a)(b'"), 7, "not a pattern in RE2"),
        (with_column("type: int16, pattern: a"), 7, "only a string column has a pattern"),
        (with_column("type: string, length: [-1, 2]"), 7, "whole numbers of characters"),
        (with_column("type: json, unique: true"), 7, "cannot be unique"),
        (with_column("type: date, range: [1, 2]"), 7, "'1' is not a date"),
        (with_column("type: date, range: [2001-02-30, null]"), 7, "is not a date"),
        (with_column("type: time, range: ['09:00', '08:00']"), 7, "is reversed"),
        (with_column("type: int16, values: [1, 01]"), 7, "repeats the value '1'"),
        (with_column("like: roads.nope"), 7, "'nope' names no column of roads"),
        (with_column("like: road.id"), 7, "names no described dataset; did you mean 'roads'"),
        (with_column("like: ../roads.id"), 7, "names no described dataset"),
        (with_column("like: roads.x"), 7, "circle: roads.x -> roads.x"),
        (HEAD.replace("nullable: false", "optional: true"), 6, "key cannot be optional"),
        (HEAD + rule("sql: id > 0", "range"), 8, "is a built-in check"),
        (HEAD + rule("sql: id > 0", "a b"), 8, "letters, digits"),
        (HEAD + rule("sql: idd > 0"), 8, "fine.sql: 'idd' names no column; did you mean 'id'"),
        (HEAD + rule("sql: id + 1"), 8, "should give true or false"),
        (HEAD + rule("sql: sum(id) > id"), 8, "must appear in the GROUP BY"),
        (HEAD + rule("sql: id > 0, by: id"), 8, "needs an aggregate"),
        (HEAD + rule("sql: count(*) > 0, by: y"), 8, "'y' names no column"),
        (HEAD + "rules:\n  - {name: a, sql: id > 0}\n", 8, "a.description: missing prose"),
        (
            with_column("type: int64", "references: [{columns: id, dataset: roads, to: x}]"),
            8,
            "is not unique in roads",
        ),
    ],
)
def test_a_mistake_is_reported_at_its_line(write, text, line, message):
    [problem] = validate([write(text)])
    assert problem.line == line
    assert message in problem.message


@pytest.mark.parametrize(
    "text",
    [
        with_column("type: string, pattern: '[A-Z]\\d', length: [2, null], tolerate: 1%"),
        with_column("type: string, values: [open, closed]"),
        with_column("type: date, range: ['2000-01-01', null]"),
        with_column("type: string, optional: true, tags: [pii], meta: {a: [b]}"),
        with_column(
            "type: int64, unique: true", "references: [{columns: id, dataset: roads, to: x}]"
        ),
        with_column("like: roads.id", "extra_columns: allow"),
        HEAD + rule("sql: count(*) < 9, by: [id], tolerate: 1"),
        HEAD + "owner: data@example.org",
    ],
)
def test_what_is_new_is_valid_for_us_and_for_editors_and_is_grammar_3(write, text):
    path = write(text)
    assert validate([path]) == []
    jsonschema.validate(yaml.safe_load(text), json.loads(schema_text()))
    assert grammar_of(read_description(path)) == 3


@pytest.mark.parametrize(
    "sql",
    [
        "a in (select 1)",
        "exists (from 'file.csv')",
        "a in other",
        "read_text('file') = ''",
        "getenv('HOME') = ''",
        "current_setting('threads') = 1",
        "a > 0; select 1",
        "a > 0) or (true",
        "other.a > 0",
        "random() > 0",
        "day < now()",
        "length(repeat(name, 1000000000)) > 0",
        "sum(a) over () > 0",
        "columns(*) > 0",
        "a > $1",
        "name::inet is null",
        "name collate de = ''",
        "set threads = 1",
        "(" * 500 + "a" + ")" * 500,
        " + ".join("a" * 2000),
        "'unclosed",
        "",
    ],
    ids=lambda sql: sql[:30],
)
def test_sql_beyond_one_expression_over_own_columns_is_refused(sql):
    with pytest.raises(ValueError, match=r"not allowed|query|one expression|table|valid SQL|limit"):
        parse_condition(sql, TYPES)


def test_sql_is_written_out_with_exact_names_and_no_comment():
    condition = parse_condition("name <> 'it''s' -- why", TYPES)
    assert (condition.sql, condition.columns) == ("\"Name\" <> 'it''s'", ("Name",))
    assert not condition.aggregated
    assert parse_condition("max(day) >= current_date - 7", TYPES).aggregated


def test_a_timestamp_range_is_in_utc_and_includes_its_last_day(write):
    text = with_column("type: timestamp, range: ['2000-01-01T01:00+01:00', 2000-12-31]")
    period = read_description(write(text)).columns[1].period
    assert period == (datetime(2000, 1, 1), datetime.combine(date(2000, 12, 31), time.max))


def test_an_absent_optional_column_is_null_in_sql(write):
    text = with_column("type: int16, optional: true, nullable: false", rule("sql: x < id"))
    description = read_description(write(text))
    narrowed = rules_of(description.narrowed_to(["id"]))
    assert not any("x" in each.columns for each in narrowed)
    assert narrowed[-1].constraint.sql == 'CAST(NULL AS SMALLINT) < "id"'
    assert checks_of(description)["fine"] == "It holds."


@pytest.mark.parametrize(
    ("pattern", "portable"),
    [(r"[A-Z]{2}\d{4}|x\.y", True), (r"\pL+", False), ("(?i)a", False), (r"[^\w]", False)],
)
def test_only_a_common_pattern_is_handed_to_other_tools(pattern, portable):
    assert Matches(pattern).is_portable == portable


def test_like_brings_all_but_what_is_stated_and_the_columns_own_claims(write):
    write(with_column("like: roads.id, unit: m, unique: true, optional: true"))
    path = write("dataset: signs\ncolumns: [{name: on, like: roads.x, label: Road}]", "signs")
    [column] = read_description(path).columns
    assert (column.type, column.bounds, column.unit) == ("int64", (1, None), "m")
    assert (column.description, column.label) == ("Its x.", "Road")
    assert (column.nullable, column.unique, column.optional) == (True, False, False)


def test_describe_keeps_and_respects_what_is_new(write, describe):
    more = "  - {name: state, type: string, description: Its state., values: [open]}\n"
    more += "  - {name: note, type: string, description: A note., optional: true}\n"
    text = with_column("like: roads.id", more + "extra_columns: allow\n" + rule("sql: x > 0"))
    path = write(text)
    data = {"id": [1, 2], "x": [1, 1], "state": ["open", "open"], "blob": [b"a", b"b"]}
    describe(data)
    assert path.read_text() == text
    describe(data | {"state": ["open", "shut"]})
    assert path.read_text() == text.replace("[open]", "[open, shut]")


@pytest.mark.parametrize(
    ("fields", "more", "good", "bad"),
    [
        ("type: string, pattern: 'a|b'", "", ["a", None], ["ab", "b"]),
        ("type: string, pattern: a, tolerate: 1", "", ["a", "b"], ["b", "b"]),
        ("type: string, length: [1, 2]", "", ["éé", None], ["", "a"]),
        ("type: int64", rule("sql: x > id"), [2, 3], [2, 2]),
        ("type: int64", rule("sql: count(*) = 1, by: x"), [2, 3], [2, 2]),
        ("type: int64", rule("sql: x > id, tolerate: 1"), [2, 2], [1, 2]),
        ("type: string, unique: true", "", [None, None], ["a", "a"]),
        (
            "type: date, range: [2000-01-01, null]",
            "",
            [date(2000, 1, 1), None],
            [date(1999, 12, 31), None],
        ),
        (
            "type: timestamp, range: [null, 2000-01-01]",
            "",
            [datetime(2000, 1, 1, 23, tzinfo=UTC), None],
            [datetime(2000, 1, 2, tzinfo=UTC), None],
        ),
    ],
)
def test_the_pandera_schema_holds_the_rule(write, fields, more, good, bad):
    schema = pandera_schema(write(with_column(fields, more)))
    schema.validate(pd.DataFrame({"id": [1, 2], "x": good}))
    with pytest.raises(pandera.errors.SchemaError):
        schema.validate(pd.DataFrame({"id": [1, 2], "x": bad}))


def test_the_pandera_schema_allows_absent_and_extra_columns(write):
    schema = pandera_schema(
        write(with_column("type: bool, optional: true", "extra_columns: allow"))
    )
    assert list(schema.validate(pd.DataFrame({"id": [1], "y": [2]}))) == ["id", "y"]


@pytest.mark.parametrize(
    ("owner", "shown"),
    [("Ann <ann@example.org>", "ann@example.org"), ("Open data", "team:Open_data")],
)
def test_the_owner_and_tags_reach_dagster(write, owner, shown):
    text = with_column("type: string, tags: pii", f"owner: {owner}\ntags: [public works]")
    spec = dg.AssetSpec("roads", **described(write(text)))
    assert (list(spec.owners), spec.tags) == ([shown], {"public_works": ""})
    assert spec.metadata["dagster/column_schema"].columns[1].tags == {"pii": ""}
