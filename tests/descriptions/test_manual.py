"""The pages on descriptions, followed to the letter."""

import os
import re
import subprocess
import sys
from pathlib import Path

from descriptions.files import read_description
from descriptions.model import Column, Description
from tests.checkout import ROOT, Checkout


def blocks(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def pattern(text):
    """The page writes `...` for the part of a line that varies."""
    return ".*".join(map(re.escape, text.split("...")))


def run(block, project):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(project)}
    for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, *shown = step.splitlines()
        done = subprocess.run(
            command, shell=True, cwd=project, env=environment, capture_output=True, text=True
        )
        output = done.stdout + done.stderr
        assert done.returncode == command.endswith("# exits with 1"), output
        for line in shown:
            assert re.search(f"^{pattern(line)}$", output, re.MULTILINE), output


def edit(block, project):
    header, *lines = block.splitlines(keepends=True)
    file = project / header.removeprefix("--- ").strip()
    old, new = ("".join(line[1:] for line in lines if line[0] != other) for other in "+-")
    text, edits = re.subn(pattern(old), lambda _: new, file.read_text(encoding="utf-8"))
    assert edits == 1, block
    file.write_text(text, encoding="utf-8")


def create(block, project):
    header, _, content = block.partition("\n")
    (project / header.removeprefix("# ")).write_text(content, encoding="utf-8")


def test_the_walkthrough_works_on_a_copy_of_the_project(tmp_path):
    project = Checkout(tmp_path / "project").root
    for language, block in blocks("adding-data.md"):
        {"console": run, "diff": edit}.get(language, create)(block, project)
    assert read_description(project / "ours" / "counts.yaml").key == ("station", "day")


def test_the_grammars_example_is_complete_and_every_field_is_explained(write):
    assert read_description(write(blocks("grammar.md")[0][1], name="trails")).unwritten() == []
    page = (ROOT / "docs" / "grammar.md").read_text(encoding="utf-8")
    explained = re.findall(r"^\| `(\w+)` \|", page.partition("## Types")[0], re.MULTILINE)
    assert set(explained) == {*Description.model_fields, *Column.model_fields}
