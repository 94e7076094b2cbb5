"""The manual's examples run, and it names what the product has."""

import inspect
import pkgutil
import re
import shutil
from datetime import date

import click
import pytest

from descriptions.files import read_description
from descriptions.model import Column, Description
from drift.watch.watch_list import read_watch_list
from ridescore.cli import main
from ridescore_assets.sources.sample import write_sample
from tests.checkout import PACKAGES, ROOT, Checkout
from tests.sources.arcgis_server import ArcGis
from tests.walkthrough import Reader
from tests.watch.portal_server import Portal

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
TESTED_APART = {"README.md", "running.md", "portal.md", "own-project.md"}
WITH_COMMANDS = {page.name for page in PAGES if "```console" in page.read_text(encoding="utf-8")}


def text_of(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def first_example(page):
    return text_of(page).split("```")[1].removeprefix("yaml")


@pytest.fixture
def clone(tmp_path, monkeypatch):
    monkeypatch.delenv("RIDESCORE_DATA")
    root = Checkout(tmp_path / "clone").root
    shutil.copytree(ROOT / "examples", root / "examples")
    shutil.copy(ROOT / "dagster.yaml", root)
    return root


@pytest.mark.parametrize("page", sorted(WITH_COMMANDS - TESTED_APART))
def test_a_pages_commands_give_what_it_shows(page, clone):
    Reader(clone).follow(page)


def test_the_readmes_example_runs_in_an_empty_folder(tmp_path):
    Reader(tmp_path).follow("../README.md")


def test_a_reader_runs_ridescore(clone, postgis_url, tmp_path, monkeypatch):
    with ArcGis(write_sample(tmp_path / "city", date.today(), blocks=60).folder) as district:
        monkeypatch.setenv("RIDESCORE_ARCGIS_URL", district.url)
        Reader(clone, {"postgresql://localhost/ridescore": postgis_url}).follow("running.md")


def test_a_reader_watches_a_portal(tmp_path):
    def publish(name, header, row, rows=40):
        portal.table(name, "\n".join([header, *map(row, range(1, rows))]))

    def a_week_later():
        publish("stops", "stop,routes", lambda n: f"S{n},{n % 7}", rows=45)
        publish("trails", "trail,length", lambda n: f"T{n},{n * 1.609344}")

    with Portal() as portal:
        publish("stops", "stop,routes", lambda n: f"S{n},{n % 7}")
        publish("trails", "trail,length,surface", lambda n: f"T{n},{n}.0,gravel")
        reader = Reader(tmp_path, {"https://data.example.org": portal.url})
        reader.follow("portal.md", {"A week later": a_week_later})


def test_the_examples_wiring_is_shown_as_it_is():
    wiring = (ROOT / "examples/shop/src/shop/definitions.py").read_text()
    assert wiring in text_of("own-project.md")


def test_the_python_reference_gives_each_call_its_real_signature():
    page = text_of("python.md")
    shown = dict(re.findall(r"^    (\w+\.[\w.]+)(\(.*?\))$", page, re.MULTILINE | re.DOTALL))
    for name, arguments in shown.items():
        real = inspect.signature(pkgutil.resolve_name(name)).parameters.values()
        bare = inspect.Signature([each.replace(annotation=each.empty) for each in real])
        assert " ".join(arguments.replace('"', "'").split()) == str(bare), name


def test_the_grammars_example_is_complete_and_every_field_is_explained(tmp_path):
    page, file = text_of("grammar.md"), tmp_path / "trails.yaml"
    file.write_text(first_example("grammar.md"), encoding="utf-8")
    shutil.copy(ROOT / "descriptions/datasets/road_segment.yaml", tmp_path)
    assert read_description(file).unwritten() == []
    explained = re.findall(r"^\| `(\w+)` \|", page.partition("## Types")[0], re.MULTILINE)
    assert set(explained) == {*Description.model_fields, *Column.model_fields}


def test_the_watch_lists_example_has_no_mistake(tmp_path):
    file = tmp_path / "watch.yaml"
    file.write_text(first_example("watch-list.md"), encoding="utf-8")
    watch_list = read_watch_list(file)
    assert watch_list.entries and not watch_list.mistakes


def test_every_variable_is_listed_and_no_other():
    files = [ROOT / "Makefile", *(f for each in PACKAGES for f in (ROOT / each).rglob("*.py"))]
    variable = re.compile(r"RIDESCORE_[A-Z_]+")
    read = {name for file in files for name in variable.findall(file.read_text(encoding="utf-8"))}
    assert set(variable.findall(text_of("commands.md"))) == read


def commands(group, words):
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{words} {name}")
        else:
            options = (each for each in command.params if isinstance(each, click.Option))
            yield f"{words} {name}", {option.opts[0] for option in options}


def test_every_command_and_option_is_listed_and_no_other():
    page, listed = text_of("commands.md"), {}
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
