"""A package's pages and files still make sense when they are printed, unzipped or sent on."""

import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

import duckdb
import pytest
from markdown_it import MarkdownIt

from tests.package.conftest import served as served
from tests.package.town import column

SHOWN_LINKS = "[...document.links].filter(link => link.checkVisibility()).map(link => link.href)"


@pytest.fixture
def notes(town):
    """A town with one table, and no shapes."""
    town.data, town.descriptions = {}, {}
    town.add_dataset("_notes_.Łódź-1", {"n": [1, 2]}, column("n", "int64"))
    return town


def assert_both_open_it(pandas, sql, folder, monkeypatch):
    monkeypatch.chdir(folder)
    names = {}
    exec(pandas, names)
    assert names["data"]["n"].tolist() == [1, 2]
    if sql:
        assert duckdb.connect().execute(sql).fetchall() == [(1,), (2,)]


def test_the_lines_in_the_readme_open_the_data(notes, monkeypatch):
    package = notes.publish().path
    tokens = MarkdownIt().parse((package / "README.md").read_text("utf-8"))
    _, pandas, sql, r = (token.content for token in tokens if token.type == "code_block")
    assert_both_open_it(pandas, sql, package, monkeypatch)
    assert r == 'library(arrow)\ndata <- read_parquet("data/_notes_.Łódź-1.parquet")\n'


def test_the_lines_on_the_page_open_the_data(notes, visit, monkeypatch):
    package = notes.publish().path
    pandas, sql, _ = visit(package / "index.html").locator("#download pre").all_inner_texts()
    assert_both_open_it(pandas, sql, package, monkeypatch)


def test_the_lines_on_a_published_page_name_its_address(notes, visit, served, monkeypatch):
    notes.packages = notes.folder / "o'hare\";"
    notes.manifest["url"] = f"{served(notes.folder)}/{notes.packages.name}"
    page = visit(notes.publish().path / "index.html")
    pandas, sql, _ = page.locator("#download pre").all_inner_texts()
    assert_both_open_it(pandas, None, notes.folder, monkeypatch)
    assert len(duckdb.extract_statements(sql)) == 2 and "/o%27hare%22%3B/1.0.0/" in sql


def test_only_a_package_with_shapes_speaks_of_them(town, request):
    def words(package):
        text = "".join((package / name).read_text("utf-8") for name in ("README.md", "index.html"))
        return [word for word in ("PostGIS", "GeoParquet", "each shape") if word in text]

    assert len(words(town.publish().path)) == 3
    assert words(request.getfixturevalue("notes").publish().path) == []


@pytest.mark.parametrize("url", [None, "https://example.org/town"])
def test_an_unzipped_package_shows_no_dead_link(named, browser, tmp_path, url):
    named.manifest["url"] = url
    named.publish()
    named.keep_rows(0, 1)
    package = named.publish().path
    copy = tmp_path / "downloads" / package.name
    shutil.unpack_archive(f"{package}.zip", copy)
    page = browser.new_page()
    for name in (path.name for path in package.glob("*.html")):
        page.goto((copy / name).as_uri())
        links = list(map(urlsplit, page.evaluate(SHOWN_LINKS)))
        assert all(Path(unquote(link.path)).is_file() for link in links if link.scheme == "file")
    page.goto((copy / "index.html").as_uri())
    assert (f"{url}/index.html" in page.evaluate(SHOWN_LINKS)) == bool(url)
    page.goto((package / "index.html").as_uri())
    beside = {(named.packages / name).as_uri() for name in ("latest.html", f"{package.name}.zip")}
    assert beside <= set(page.evaluate(SHOWN_LINKS))


def test_made_up_data_is_marked_wherever_it_goes(town, visit):
    town.publish()
    town.manifest["made_up"] = True
    package = town.publish().path
    title = "The town (made-up data)"
    readme = (package / "README.md").read_text("utf-8")
    assert readme.startswith(f"# {title}") and f"{title}, version 1.0.1" in readme
    feed = (town.packages / "feed.xml").read_text("utf-8")
    assert f"{title} 1.0.1" in feed and "The town 1.0.0" in feed
    assert title in (town.packages / "data.json").read_text("utf-8")
    assert (package / "csv/streets-1.0.1-made-up.csv").is_file()
    page = visit(package / "index.html")
    assert title in page.title() and title in page.locator(".citation").inner_text()


def test_a_draft_is_marked_in_file_names_and_on_every_printed_sheet(town, visit):
    town.manifest |= {"made_up": True, "identifier": "10.5281/zenodo.123"}
    town.entry("streets", "width")["description"] = "TODO"
    package = town.publish().path
    assert all(path.name.endswith("-draft-made-up.csv") for path in (package / "csv").iterdir())
    assert "zenodo" not in (package / "README.md").read_text("utf-8")
    for path in package.glob("*.html"):
        page = visit(path)
        stamp = page.locator(".stamp")
        assert not stamp.is_visible()
        page.emulate_media(media="print")
        assert stamp.inner_text() == "Draft: not for publication. Made-up data."
        assert stamp.is_visible() and stamp.evaluate("e => getComputedStyle(e).position") == "fixed"
