"""The manual's workflow for GitHub Pages is valid, and deploys the site itself."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.checkout import ROOT

WORKFLOW = (ROOT / "docs/site.md").read_text().rpartition("```yaml\n")[2].partition("```")[0]


def lint(workflow):
    program = shutil.which("actionlint", path=Path(sys.executable).parent)
    if not (program := program or shutil.which("actionlint")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs actionlint: see .ci/run")
    return subprocess.run([program, "-"], input=workflow, capture_output=True, text=True)


def test_actionlint_passes_it_and_fails_a_mistake():
    result = lint(WORKFLOW)
    assert (result.returncode, result.stdout) == (0, "")
    assert "not defined" in lint(WORKFLOW.replace("id: deployment", "id: other")).stdout


def test_it_deploys_what_it_uploaded_with_the_permissions_that_github_requires():
    jobs = yaml.safe_load(WORKFLOW)["jobs"]
    deploy = jobs["deploy"]
    assert jobs[deploy["needs"]]["steps"][-1]["uses"].startswith("actions/upload-pages-artifact@")
    assert deploy["steps"][-1]["uses"].startswith("actions/deploy-pages@")
    assert deploy["permissions"] == {"pages": "write", "id-token": "write"}
    assert deploy["environment"]["name"] == "github-pages"
