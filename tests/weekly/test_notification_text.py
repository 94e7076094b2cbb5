"""Notifications give names, counts and where to look, and no value from a cell."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

from drift.store import outbox
from tests.weekly.weeks import put, watch


@pytest.fixture
def sent(monkeypatch):
    bodies = []
    monkeypatch.setenv("RIDESCORE_NOTIFY", "json://127.0.0.1:1")
    monkeypatch.setattr(outbox, "send_notification", lambda _, *text: bodies.append(" ".join(text)))
    return bodies


def staff():
    rows = range(300)
    return pd.DataFrame(
        {
            "id": [f"E{n:04}" for n in rows],
            "salary": [187_000 + n * 3 for n in rows],
            "ward": [("Oncology", "Psychiatry", "Maternity")[n % 3] for n in rows],
        }
    )


def damaged():
    return staff().assign(salary=187_654, ward=staff()["ward"].str[:5].str.upper())


def cells_in(text):
    return re.findall(r"(?i)\b187,?\d{3}\b|\b1\.87|oncol|psych|mater|\bE\d{4}\b", text)


def test_a_finding_names_its_columns_and_quotes_no_cell(sent, week, ridescore):
    watch({"id": "staff", "path": "staff.csv"}, semantic="warn")
    put("staff.csv", staff())
    week()
    put("staff.csv", damaged())
    week()
    (message,) = sent
    assert ("changed 'salary'" in message, "changed 'ward'" in message) == (True, True)
    assert cells_in(message) == []
    assert cells_in(ridescore(*message.rpartition("run: ridescore")[2].split()).output)


def test_a_hold_names_its_columns_and_quotes_no_cell(sent, ridescore):
    types = {"id": "string", "salary": "int64", "ward": "string"}
    columns = [{"name": name, "type": kind, "description": "It."} for name, kind in types.items()]
    about = {"dataset": "staff", "title": "Staff", "description": "All.", "key": ["id"]}
    Path("files").mkdir()
    Path("staff.yaml").write_text(json.dumps({**about, "columns": columns}))
    Path("package.yaml").write_text("{name: pay, publisher: Us, licence: CC0-1.0}")
    for frame in (staff(), damaged()):
        frame.to_parquet("files/staff.parquet")
        result = ridescore("publish", "package.yaml", "--data", "files")
    assert (result.exit_code, bool(cells_in(result.output))) == (1, True)
    (message,) = sent
    assert all(word in message for word in ("pay is held", "salary", "ward", ".packages.held"))
    assert cells_in(message) == []
