"""Notifications give names, counts and where to look, and no value from a cell."""

import re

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
