"""A reader who follows a page of the manual to the letter."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.checkout import ROOT

STEP = re.compile(r"^#+ (.*?)$|^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def pattern(text):
    """A page writes `...` for the part of a line that varies."""
    return ".*".join(map(re.escape, text.split("...")))


class Reader:
    """`stand_ins` maps words of the page, such as a server's address, to what is typed instead."""

    def __init__(self, folder, stand_ins=()):
        self.folder, self.stand_ins = folder, dict(stand_ins)
        self.exports, self.id = [], None
        self.environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": f"{folder}{os.pathsep}{ROOT}",
        }

    def follow(self, page, meanwhile=()):
        """`meanwhile` maps a heading to what happens in the world when the reader gets there."""
        text = (ROOT / "docs" / page).read_text(encoding="utf-8")
        for shown, typed in self.stand_ins.items():
            text = text.replace(shown, typed)
        for heading, language, block in STEP.findall(text):
            if heading in meanwhile:
                meanwhile[heading]()
            elif language == "console":
                for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
                    self.run(*step.splitlines())
            elif language == "diff":
                self.edit(block)
            elif block.startswith("# "):
                self.create(block)

    def run(self, command, *shown):
        """`ID` in a command is the id that stood in its place in the last output."""
        if command.startswith("cd "):
            self.folder /= command.removeprefix("cd ")
        elif command.startswith("export "):
            self.exports.append(command)
        else:
            done = subprocess.run(
                "\n".join([*self.exports, re.sub(r"\bID\b", str(self.id), command)]),
                shell=True,
                cwd=self.folder,
                env=self.environment,
                capture_output=True,
                text=True,
            )
            output = f"$ {command}\n{done.stdout}{done.stderr}"
            print(output)
            assert done.returncode == command.endswith("# exits with 1")
            for line in shown:
                expected = re.sub(r"\bID\b", r"(?P<id>\\w+)", pattern(line))
                found = re.search(f"^{expected}$", output, re.MULTILINE)
                assert found, line
                self.id = found.groupdict().get("id", self.id)

    def edit(self, block):
        header, *lines = block.splitlines(keepends=True)
        file = self.folder / header.removeprefix("--- ").strip()
        old, new = ("".join(line[1:] for line in lines if line[0] != other) for other in "+-")
        text, edits = re.subn(pattern(old), lambda _: new, file.read_text(encoding="utf-8"))
        assert edits == 1, block
        file.write_text(text, encoding="utf-8")

    def create(self, block):
        header, _, content = block.partition("\n")
        file = self.folder / header.removeprefix("# ")
        file.parent.mkdir(exist_ok=True)
        file.write_text(content, encoding="utf-8")
