"""Packages that a release published verify, and their versions continue."""

import json
from pathlib import Path

import pytest

REAL, SAMPLE = Path("data/packages"), Path("data/sample/packages")
PUBLISHED = [REAL / "1.0.0", REAL / "1.1.0", REAL / "1.2.1", SAMPLE / "1.0.0", SAMPLE / "1.1.0"]

pytestmark = pytest.mark.usefixtures("home")


def descriptor(package):
    return json.loads((Path(package) / "datapackage.json").read_bytes())


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def published_files(folder):
    """Return the numbered packages and their archives, which must never change."""
    return {
        p: data for p, data in files(folder).items() if p.relative_to(folder).parts[0][0].isdigit()
    }


def test_every_package_verifies_with_its_digest(ridescore):
    for package in PUBLISHED:
        result = ridescore("verify", package)
        assert result.exit_code == 0, result.output
        assert descriptor(package)["ridescore:digest"] in result.output


def test_a_package_with_another_digest_does_not_verify(ridescore):
    package = REAL / "1.1.0"
    other = {"ridescore:digest": descriptor(REAL / "1.0.0")["ridescore:digest"]}
    (package / "datapackage.json").write_text(json.dumps(descriptor(package) | other))
    result = ridescore("verify", package)
    assert result.exit_code == 1
    assert "digest" in result.output


def test_the_built_datasets_pass_their_stored_descriptions(answer):
    for dataset in ("crashes", "road_segment", "ridescore_v1_scores"):
        assert answer("check", dataset)["passed"]


def test_real_data_keeps_its_version_until_a_refresh(home, answer, ridescore):
    before = published_files(REAL)
    assert answer("build")["version"] == "1.2.1"  # The source too is remembered.
    assert before.items() <= files(REAL).items()

    home.receive("refresh")
    assert answer("build")["version"] == "1.3.1"
    new = descriptor(REAL / "1.3.1")
    assert (new["name"], new["ridescore:previous"]) == ("ridescoredc", "1.2.1")
    assert ridescore("verify", REAL / "1.3.1").exit_code == 0
    assert before.items() < files(REAL).items()
    listed = json.loads((REAL / "versions.json").read_bytes())["versions"]
    assert [each["version"] for each in listed] == ["1.3.1", "1.2.1", "1.1.0", "1.0.0"]
    assert ridescore("verify", REAL / listed[-1]["archive"]).exit_code == 0


def test_the_sample_keeps_its_version_until_a_refresh(answer, monkeypatch):
    monkeypatch.setenv("RIDESCORE_DESCRIPTIONS", str((SAMPLE / "1.1.0/descriptions").resolve()))
    before = published_files(SAMPLE)
    assert answer("build", "--source", "sample", "--run-date", "2025-03-10")["version"] == "1.1.0"
    assert before.items() <= files(SAMPLE).items()

    assert answer("build", "--run-date", "2025-03-17")["version"] == "1.2.0"
    new = descriptor(SAMPLE / "1.2.0")
    assert (new["name"], new["ridescore:previous"]) == ("ridescoredc-sample", "1.1.0")


def test_the_shipped_descriptions_move_the_version_only_by_their_own_edits(answer, monkeypatch):
    monkeypatch.delenv("RIDESCORE_DESCRIPTIONS")
    built = answer("build", "--source", "sample", "--run-date", "2025-03-10")
    old, new = (
        set(files(package / "descriptions").values())
        for package in (SAMPLE / "1.1.0", Path(built["package"]))
    )
    assert built["version"] == ("1.1.0" if old == new else "1.1.1")
