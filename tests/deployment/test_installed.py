"""An installed copy, in an environment of its own and far from the repository."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.checkout import ROOT, Checkout, replace_in

UV = Path(sys.executable).with_name("uv")


def run(*command, status=0):
    result = subprocess.run([str(part) for part in command], capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return result


def wheel(source):
    run(UV, "build", "--system-certs", "--wheel", source, "--out-dir", "dist")
    return next(Path("dist").glob("*.whl"))


def git_url(source):
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], ["commit", "--message", "All of it"]):
        run(*git, *step)
    return f"ridescore @ git+{source.as_uri()}"


def files_in(folder):
    found = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path: path.stat().st_mtime_ns for path in found if path.is_file()}


@pytest.mark.parametrize("distribution", [wheel, git_url])
def test_an_installed_copy_works_and_is_not_written_to(distribution, tmp_path, monkeypatch):
    source, venv, work = tmp_path / "source", tmp_path / "venv", tmp_path / "work"
    Checkout(source)
    run(UV, "venv", "--python", sys.executable, venv)
    pinned = ["--constraint", ROOT / "requirements.txt"]
    run(UV, "pip", "install", "--system-certs", "--python", venv, *pinned, distribution(source))
    shutil.rmtree(source)
    installed = files_in(venv)

    work.mkdir()
    shutil.copy(ROOT / "dagster.yaml", work)
    monkeypatch.chdir(work)
    monkeypatch.delenv("RIDESCORE_DATA")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    ridescore = venv / "bin/ridescore"
    built = json.loads(run(ridescore, "build", "--json").stdout)
    assert built["package"] == str(work / "data/sample/packages/1.0.0")
    run(
        venv / "bin/dagster",
        "asset",
        "materialize",
        "-m",
        "ridescore_assets.definitions",
        "--select",
        "*",
    )

    Path("before.csv").write_text("id,name\n1,a\n2,b\n")
    Path("after.csv").write_text("id\n1\n2\n")
    compared = run(ridescore, "drift", "compare", "before.csv", "after.csv", "--json", status=1)
    assert json.loads(compared.stdout)["change_class"] == "removal"
    run(ridescore, "describe", "things", "--data", "before.csv")
    assert Path("descriptions/things.yaml").is_file()
    refused = run(ridescore, "describe", "crashes", status=2)
    assert "RIDESCORE_DESCRIPTIONS" in refused.stderr
    if distribution is wheel:
        monkeypatch.chdir(shutil.copytree(ROOT / "examples/street_trees", tmp_path / "parks"))
        monkeypatch.setenv("DAGSTER_HOME", str(Path.cwd()))
        the_example_publishes_withholds_and_finds_drift(venv / "bin")
    assert files_in(venv) == installed


def the_example_publishes_withholds_and_finds_drift(programs):
    def materialize(*selection, status=0):
        command = ["asset", "materialize", "-m", "definitions", "--select", *selection]
        return run(programs / "dagster", *command, status=status).stderr

    materialize("sites,inspections", "--partition", "2026-01")
    materialize("*", "--partition", "2026-02")
    run(programs / "ridescore", "verify", "packages/1.0.0")

    replace_in(Path("survey/sites.csv"), "12.5", "900.5")
    assert "The package was withheld" in materialize("sites,data_package", status=1)
    assert not Path("packages/1.1.0").exists()

    replace_in(Path("survey/sites.csv"), "name", "title")
    report = json.loads(run(programs / "ridescore", "drift", "run", "--json").stdout)
    [finding] = report["findings"]
    assert (finding["resource"], finding["change_class"]) == ("survey/sites.csv", "rename")
