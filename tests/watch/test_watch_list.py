"""watch.yaml is read as typed, and each mistake is reported with its line."""

from pathlib import Path

import pytest

from drift.watch.entries import Entry
from drift.watch.watch_list import read_watch_list
from table_io.format import Format

WHOLE = """\
resources:
  - {id: fuel-prices, url: "https://example.org/prices.csv"}
  - {id: exports, path: "exports/*.csv"}        # relative to this file
  - {id: 2024, database_env: WAREHOUSE_URL, tables: "raw.*"}
policy: {removal: fail, rename: warn}
"""


def read(content):
    Path("watch.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_watch_list(Path("watch.yaml"))


@pytest.mark.parametrize(
    "saved", [WHOLE, WHOLE.encode("utf-16"), WHOLE.replace("\n", "\r\n").encode("utf-8-sig")]
)
def test_each_kind_of_entry_and_the_policy_are_read(saved):
    watch_list = read(saved)
    assert watch_list.entries == (
        Entry("fuel-prices", url="https://example.org/prices.csv"),
        Entry("exports", path="exports/*.csv"),
        Entry("2024", database_env="WAREHOUSE_URL", tables="raw.*"),
    )
    assert watch_list.policy == {"removal": "fail", "rename": "warn"}
    assert not watch_list.mistakes


def test_an_entry_has_settings_and_a_policy_of_its_own():
    watch_list = read("""
resources:
  - {id: a, path: "*.csv", series: true, key: [x, y], owner: Ana, policy: {volume: report}}
  - {id: b, catalog: "https://example.org", key: x, format: {header_row: 3, delimiter: ;}}
policy: {volume: warn, unavailable: fail}
""")
    a, b = watch_list.entries
    assert (a.series, a.key, b.series, b.key) == (True, ("x", "y"), False, ("x",))
    assert b.format == Format(header_row=3, delimiter=";")
    assert watch_list.entry_of("a/may.csv").owner == "Ana"
    assert watch_list.policy_of("a/may.csv") == {"volume": "report", "unavailable": "fail"}
    assert watch_list.policy_of("b/c/d") == watch_list.policy


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "resources:\npolicy:\n"])
def test_an_empty_list_is_no_mistake(text):
    assert read(text).mistakes == read(text).entries == ()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("  - {id: b, pth: b.csv}", "did you mean 'path'?"),
        ("  - {path: b.csv}", "id: missing"),
        ("  - {id: a, path: b.csv}", "repeated id 'a'"),
        ("  - {id: b, path: b.csv, path: c.csv}", "repeated key 'path'"),
        ("  - {id: b/c, path: b.csv}", "id: expected"),
        ("  - {id: b}", "exactly one of"),
        ("  - {id: b, path: b.csv, url: 'http://example.org'}", "exactly one of"),
        ("  - {id: b, database_env: URL}", "go together"),
        ("  - {id: b, path: [b.csv]}", "one piece of text"),
        ("  - {id: b, url: 'file:///b.csv'}", "http:// or https://"),
        ("  - {id: b, path: b.csv, where: n > 1}", "where goes with arcgis"),
        ("  - {id: b, path: b.csv, series: maybe}", "true or false"),
        ("  - {id: b, path: b.csv, format: {shet: A}}", "did you mean 'sheet'?"),
        ("  - {id: b, path: b.csv, format: {header_row: top}}", "format: header_row"),
        ("  - {id: b, path: b.csv, policy: {volume: fial}}", "did you mean 'fail'?"),
        ("  - {id: b, catalog: data.example.org}", "http:// or https://"),
        ("  - b.csv", "expected `field: value`"),
        ("policy: {removed: fail}", "did you mean 'removal'?"),
        ("policy: {removal: fial}", "did you mean 'fail'?"),
        ("policies: {}", "did you mean 'policy'?"),
    ],
)
def test_a_mistake_names_its_line_and_spares_the_other_entries(line, message):
    watch_list = read(f"resources:\n  - {{id: a, path: a.csv}}\n{line}\n")
    (mistake,) = watch_list.mistakes
    assert mistake.startswith("watch.yaml:3:")
    assert message in mistake
    assert watch_list.entries == (Entry("a", path="a.csv"),)


@pytest.mark.parametrize(
    "entry",
    [
        "{id: a, url: 'https://me:hunter2@example.org/a.csv",
        "{id: a, url: 'https://me:hunter2@example.org:port/a.csv'}",
        "{id: a, url: https://example.org/a/b,token=hunter2}",
        "{id: a, path: 'https://example.org/a.csv?token=hunter2'}",
        "{id: a, database_env: 'postgresql://me:hunter2@db/x', tables: t}",
        "{id: 'https://me:hunter2@example.org/a.csv', path: a.csv}",
        "https://me:hunter2@example.org/a.csv",
        "{id: a, url: 'https://example.org', headers_env: {Authorization: Bearer hunter2}}",
    ],
)
def test_a_mistake_never_quotes_an_address(entry):
    watch_list = read(f"resources:\n  - {entry}\n")
    assert watch_list.mistakes
    assert "hunter2" not in repr(watch_list)


def test_a_list_that_was_asked_for_and_is_not_there_is_a_mistake():
    assert read_watch_list(Path("lost.yaml")).mistakes == ("lost.yaml: No such file or directory",)
