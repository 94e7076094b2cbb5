"""The manual names what the product has."""

import re

import click
import pytest

from ridescore_assets.cli import main
from tests.checkout import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def commands(group, words):
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{words} {name}")
        else:
            options = (each for each in command.params if isinstance(each, click.Option))
            yield f"{words} {name}", {option.opts[0] for option in options}


def test_every_command_and_option_is_listed_and_no_other():
    page, listed = (ROOT / "docs/commands.md").read_text(), {}
    for words, rest in re.findall(r"^\| `(ridescore(?: [a-z]+)+)(.*?)` \|", page, re.MULTILINE):
        listed.setdefault(words, set()).update(re.findall(r"--[\w-]+", rest))
    assert listed == dict(commands(main, "ridescore"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
