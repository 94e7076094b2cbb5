"""A scratch copy of the project, for tests that edit its code as an author would."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = (
    "ridescore_core",
    "table_io",
    "descriptions",
    "asset_checks",
    "drift",
    "data_package",
    "ridescore",
    "ridescore_assets",
)


def replace_in(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


class Checkout:
    def __init__(self, root):
        self.root = root
        for package in PACKAGES:
            shutil.copytree(ROOT / package, root / package, ignore=lambda *_: ["__pycache__"])
        for file in ("pyproject.toml", "README.md", ".gitignore"):
            shutil.copy(ROOT / file, root)

    def edit(self, file, old, new):
        replace_in(self.root / file, old, new)

    def run(self, program, *args):
        """Run `ridescore`, `dagster` or `python` on the copy's code."""
        command = [Path(sys.executable).with_name(program), *map(str, args)]
        env = os.environ | {"PYTHONPATH": str(self.root)}
        return subprocess.run(command, env=env, capture_output=True, text=True)
