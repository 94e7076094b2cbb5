import shutil
from datetime import date, datetime
from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

import pytest

from data_package.refusals import Held
from tests.package.town import column, files_of
from tests.site.conftest import MARKUP

ATOM = {"": "http://www.w3.org/2005/Atom"}


@pytest.fixture
def two_versions(named):
    named.publish()
    named.day = date(2026, 8, 12)
    named.set("scores", "ridescore_v1", [50.0, 85.5, 10.0])
    named.publish()
    return named


def feed_of(packages):
    return ElementTree.parse(packages / "feed.xml").getroot()


def listed(page):
    return [" ".join(text.split()) for text in page.locator(".changes > li").all_inner_texts()]


class TestFront:
    def test_it_lists_each_version_with_its_date_and_reasons(self, two_versions, visit):
        newest, first = listed(visit(two_versions.packages / "index.html"))
        assert newest.startswith("1.1.0 Data as of 2026-08-12")
        assert "1 changed" in newest
        assert first.startswith("1.0.0 Data as of 2026-08-05")

    def test_a_reader_gets_from_any_version_to_any_other(self, two_versions, visit):
        page = visit(two_versions.packages / "latest.html")
        page.get_by_text("Version before: 1.0.0").tap()
        page.wait_for_url("**/1.0.0/index.html")
        page.get_by_text("All versions").tap()
        page.get_by_text("Search the map").tap()
        page.wait_for_url("**/1.1.0/map.html")

    def test_every_link_leads_somewhere(self, two_versions, visit):
        two_versions.data["scores"] = two_versions.data["scores"][:1]
        with pytest.raises(Held) as held:
            two_versions.attempt()
        for path in (*two_versions.packages.glob("**/*.html"), *held.value.path.glob("*.html")):
            if path.name == "latest.html":
                continue
            links = visit(path).evaluate("[...document.links].map(link => link.href)")
            assert links
            for link in map(urlsplit, links):
                target = Path(unquote(link.path))
                assert target.is_file(), link
                if link.fragment and not link.fragment.startswith("row="):
                    assert f'id="{link.fragment}"' in target.read_text("utf-8")

    def test_a_new_version_leaves_the_older_ones_as_they_were(self, two_versions):
        before = files_of(two_versions.packages / "1.1.0")
        two_versions.manifest["title"] = "The city"
        two_versions.publish()
        assert files_of(two_versions.packages / "1.1.0") == before
        assert "<h1>The city</h1>" in (two_versions.packages / "index.html").read_text("utf-8")

    def test_an_empty_machine_keeps_the_older_versions(self, two_versions, tmp_path, visit):
        town, host = two_versions, tmp_path / "host"
        shutil.move(town.packages, host)
        before = [each.text for each in feed_of(host).iterfind(".//id", ATOM)]
        town.previous = host
        town.entry("streets", "width")["unit"] = "ft"
        town.publish()
        shutil.copytree(town.packages, host, dirs_exist_ok=True)
        after = [each.text for each in feed_of(host).iterfind(".//id", ATOM)]
        assert [after[0], *after[2:]] == before
        assert [row[:5] for row in listed(visit(host / "index.html"))] == [
            "1.1.1",
            "1.1.0",
            "1.0.0",
        ]

    def test_text_stays_text(self, marked_up, visit):
        page = visit(marked_up.parent / "index.html")
        assert page.locator("h1").inner_text() == MARKUP
        assert page.locator("script, img, b").count() == 0
        assert feed_of(marked_up.parent).findtext("title", None, ATOM) == MARKUP


@pytest.mark.parametrize("url", [None, "https://example.org/town"])
def test_the_feed_has_all_that_atom_requires(two_versions, url):
    two_versions.manifest.update(url=url, title="The\x08 town")
    two_versions.publish()
    feed = feed_of(two_versions.packages)
    entries = feed.findall("entry", ATOM)
    assert feed.findtext("author/name", None, ATOM) == "The town hall"
    assert len({each.findtext("id", None, ATOM) for each in (feed, *entries)}) == 4
    for each in (feed, *entries):
        assert each.findtext("title", None, ATOM)
        assert datetime.fromisoformat(each.findtext("updated", None, ATOM)).tzinfo
    assert (
        entries[1].find("link", ATOM).get("href") == f"{url + '/' if url else ''}1.1.0/index.html"
    )
    assert "1 changed" in entries[1].findtext("summary", None, ATOM)


class TestWhatChanged:
    def test_a_row_is_shown_by_its_label_with_both_values(self, two_versions, visit):
        page = visit(two_versions.packages / "1.1.0/index.html")
        page.get_by_text("The rows that changed").tap()
        row = " ".join(page.locator(".rows li").inner_text().split())
        assert row == "RUE DE L'ÉGLISE b Score: 90 → 85.5 points"

    def test_an_edit_shows_both_sides(self, town, visit):
        town.publish()
        town.entry("streets", "width").update(unit="ft", range=[0, 99])
        [change] = listed(visit(town.publish().path / "index.html"))
        assert "Unit: m → ft Range: [0, null] → [0, 99]" in change

    def test_a_change_of_method_is_told_from_a_change_of_data(self, two_versions, visit):
        town = two_versions
        assert b"The method changed" not in (town.packages / "1.1.0/index.html").read_bytes()
        town.facts["scores"]["crash_count_p95"] = 3
        town.set("scores", "ridescore_v1", [50.0, 85.5, 11.0])
        page = visit(town.publish().path / "index.html")
        assert page.get_by_text("The method changed").is_visible()
        assert "Crashes at the 95th percentile: 2 → 3" in listed(page)[0]

    def test_an_accepted_hold_is_shown_with_its_reasons(self, town, visit):
        town.add_dataset("notes", {"n": range(1000)}, column("n", "int64"))
        town.publish()
        town.data["notes"] = town.data["notes"][:100]
        caution = visit(town.publish().path / "index.html").locator(".caution").inner_text()
        assert "the publisher accepted it" in caution
        assert "1,000 rows became 100" in caution
