"""Many weeks that mix publishers' changes with upgrades, stale copies, outages and empty files.

Every change that stays ends in a finding, and nothing of our own does.
"""

import json
import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from random import Random

import pandas as pd
import pyarrow as pa
import pytest

from drift import code_version
from drift.weekly import kept_copies
from table_io.table import Table
from tests.weekly.weeks import csv, watch

WEEKS, CALM_WEEKS, TABLES, COLUMNS = 20, 3, 5, 12
MISHAPS = ["stale", "down", "empty", "few rows", "blank", "-999"]


class Feed:
    """One publisher's table. Each change takes a column of its own, and stays."""

    def __init__(self, name, chance):
        self.name, self.chance = name, chance
        self.columns = [f"{word}_{name}" for word in "abcdefghijkl"[:COLUMNS]]
        self.changes, self.versions, self.rows = {}, [], 60
        self.date = datetime(2020, 1, 1, tzinfo=UTC)

    def table(self):
        draws = {column: Random(column) for column in self.columns}
        table = pd.DataFrame({"code": [f"site {n}" for n in range(self.rows)]})
        for column, draw in draws.items():
            values = [round(draw.uniform(10, 90), 2) for _ in range(self.rows)]
            change = self.changes.get(column)
            if change != "drop":
                name = f"{column}_renamed" if change == "rename" else column
                table[name] = pd.Series(values) * (1000 if change == "unit" else 1)
        return table

    def next_week(self, is_calm):
        """The body, status and date that it serves."""
        chance = self.chance
        untouched = [column for column in self.columns if column not in self.changes]
        if not is_calm and len(self.changes) < 5 and chance.random() < 0.3:
            self.changes[chance.choice(untouched)] = chance.choice(["drop", "rename", "unit"])
        if not is_calm and chance.random() < 0.1:  # A new server, whose clock is behind.
            self.date -= timedelta(weeks=50)
        table = self.table()
        if not self.versions or not table.equals(self.versions[-1][0]) or chance.random() < 0.5:
            self.rows, self.date = self.rows + 1, self.date + timedelta(weeks=1)
            self.versions.append((self.table(), self.date))
        table, date = self.versions[-1]
        mishap = None if is_calm or chance.random() < 0.55 else chance.choice(MISHAPS)
        if mishap == "stale":
            table, date = chance.choice(self.versions[-4:])
        elif mishap in ("empty", "few rows"):
            table = table[: 0 if mishap == "empty" else 2]
        elif mishap in ("blank", "-999"):
            blank = None if mishap == "blank" else -999
            table = table.assign(**dict.fromkeys(chance.sample(list(table)[1:], 3), blank))
        return csv(table), 503 if mishap == "down" else 200, format_datetime(date, usegmt=True)


def upgrade(monkeypatch, read_file, release):
    """A reader that adds a column of its own."""

    def read(*args):
        reading = read_file(*args)
        rows = reading.table.read()
        rows = rows.append_column(f"ours_{release}", pa.array(range(len(rows)), pa.int64()))
        return replace(reading, table=Table.of(rows, exact_types=False))

    read.__module__ = read_file.__module__
    monkeypatch.setattr(kept_copies, "read_file", read)
    monkeypatch.setattr(code_version, "_library_version", lambda _: str(release))


def shows(finding, column, change):
    diff = finding["diff"]
    if change == "unit":
        return any(s["column"] == column and s.get("factor") for s in diff["value_shifts"])
    return column in diff["removed"] + [rename["from"] for rename in diff["renamed_candidates"]]


@pytest.mark.parametrize("seed", [2, 4, 7])
def test_no_change_is_buried_and_none_of_ours_is_reported(
    seed, publisher, week, ridescore, monkeypatch
):
    chance, read_file, loses_copies = Random(seed), kept_copies.read_file, seed % 3 == 2
    feeds = [Feed(f"t{n}", Random(f"{seed} {n}")) for n in range(TABLES)]
    watch(*({"id": feed.name, "url": f"{publisher.url}/{feed.name}.csv"} for feed in feeds))
    resolved = []
    for number in range(WEEKS + CALM_WEEKS):
        is_calm = not 0 < number < WEEKS
        if not is_calm and chance.random() < 0.25:
            upgrade(monkeypatch, read_file, number)
        if not is_calm and loses_copies and chance.random() < 0.25:
            shutil.rmtree("data/drift/kept")
        for feed in feeds:
            body, status, date = feed.next_week(is_calm)
            publisher.serve(f"/{feed.name}.csv", body, status, Last_Modified=date)
        report = week()
        for finding in report["findings"]:
            if not is_calm and chance.random() < 0.1:
                ridescore("drift", "resolve", finding["id"], "--as", "upstream")
                resolved.append(finding)

    told = report["findings"] + resolved
    assert sum(len(feed.changes) for feed in feeds) > 2 * TABLES
    for feed in feeds:
        its = [finding for finding in told if finding["resource"] == feed.name]
        is_unchecked = any(finding["change_class"] == "unchecked" for finding in its)
        assert loses_copies or not is_unchecked
        for column, change in feed.changes.items():
            assert is_unchecked or any(shows(f, column, change) for f in its), (column, change)
    assert "ours_" not in json.dumps([f["diff"] for f in told if f["change_class"] != "unchecked"])
    assert not [f for f in report["findings"] if f["change_class"] == "unavailable"]
