"""Tables to watch, and the fixtures that run the weekly job over them."""

import io
import json
import random
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from drift.weekly.capture import capture_everything
from drift.weekly.report import report_run
from drift.weekly.report_text import send_report
from drift.weekly.scope import Scope
from drift.weekly.update import update_baselines
from ridescore_assets.settings import Settings
from ridescore_core.http import client
from tests.watch.web_server import Publisher


def prices(seed=0, rows=60):
    """More rows add to the same first ones."""
    chance = random.Random(seed)
    return pd.DataFrame(
        {
            "station": f"station {n}",
            "fuel": chance.choice(["diesel", "petrol", "gas"]),
            "price": round(chance.uniform(1, 3), 3),
            "litres": chance.randrange(100, 90_000),
        }
        for n in range(rows)
    )


def csv(frame):
    return frame.to_csv(index=False)


def put(path, frame):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(csv(frame))


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, csv(content) if isinstance(content, pd.DataFrame) else content)
    return buffer.getvalue()


def watch(*entries, **policy):
    Path("watch.yaml").write_text(json.dumps({"resources": entries, "policy": policy}, indent=1))


def found(report):
    return [(each["resource"], each["change_class"]) for each in report["findings"]]


def noticed(report):
    return {each["resource"]: each["kind"] for each in report["notices"]}


def cleared(report):
    return {gate[:2]: n for gate, n in report["summary"]["exonerated_by_gate"].items() if n}


def capture():
    return capture_everything(_scope(), [], lambda _: None)


def classify():
    scope = _scope()
    return send_report(report_run(scope, update_baselines(scope))).as_json()


def _scope():
    return Scope(Settings.from_environment().watch)


@pytest.fixture
def week():
    """Run the three steps over the watch list, without the time that Dagster takes to start."""
    return lambda: {"captured": capture()} | classify()


@pytest.fixture
def report(ridescore):
    return lambda *args: json.loads(ridescore("drift", "report", "--json", *args).stdout)


@pytest.fixture
def publisher(monkeypatch):
    monkeypatch.setattr(client, "BACKOFF_SECONDS", 0)
    with Publisher() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def either_store(request, monkeypatch):
    if request.param == "postgresql":
        monkeypatch.setenv("RIDESCORE_DRIFT_DATABASE", request.getfixturevalue("postgres_url"))
