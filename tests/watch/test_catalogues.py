"""A CKAN site or a data.json, watched from one line."""

from collections import Counter
from datetime import date, timedelta
from itertools import chain
from types import SimpleNamespace

import pytest

from drift.watch import catalogues, targets
from drift.watch.distributions import Distribution, tables_among
from ridescore_core import Client
from tests.watch.portal_server import SEARCH
from tests.weekly.weeks import cleared, csv, found, noticed, prices, watch, zipped

NAMES = "abcdefg"
WITHOUT_FUEL = csv(prices().drop(columns="fuel"))


@pytest.fixture
def ckan(portal):
    for n, name in enumerate(NAMES):
        portal.table(name, csv(prices(n)))
    watch({"id": "p", "catalog": portal.url})
    return portal


def test_every_page_is_read_and_new_tables_join_and_old_ones_vanish(ckan, week):
    assert week()["captured"] == {"profiled": 7}
    ckan.table("a", WITHOUT_FUEL)
    ckan.table("new", csv(prices(20)))
    del ckan.packages["g"]
    report = week()
    assert report["captured"] == {"profiled": 2, "unchanged": 5}
    assert ("p/a/r0", "removal") in found(report)
    assert noticed(report) == {"p/g/r0": "vanished"}


def test_an_unchanged_week_downloads_no_table(ckan, week):
    members = {"x.csv": prices(8), "y.csv": prices(9)}
    ckan.dataset("z", {"url": ckan.file("/all.zip", zipped(members)), "format": "ZIP"})
    week()
    ckan.downloads.clear()
    report = week()
    assert (report["captured"], noticed(report), ckan.downloads) == ({"unchanged": 9}, {}, {})


def test_a_large_site_is_believed_about_its_uploads_but_each_is_asked_after_in_turn(
    ckan, week, monkeypatch
):
    def asked(weeks):
        today = SimpleNamespace(today=lambda: date(2020, 8, 3) + timedelta(weeks=weeks))
        monkeypatch.setattr(targets, "date", today)
        ckan.requests.clear()
        week()
        return {path[len("/files/")] for path, *_ in ckan.requests if path != SEARCH}

    monkeypatch.setattr(targets, "_ASKED_EACH_WEEK", 2)
    for name in "abcdef":
        ckan.table(name, csv(prices()), url_type="upload", last_modified="2020-06-01")
    ckan.table("g", csv(prices()), last_modified="2020-06-01")
    week()
    turns = [asked(weeks) for weeks in range(3)]
    assert Counter(chain(*turns)) == dict.fromkeys("abcdef", 1) | {"g": 3}

    ckan.faults["/files/b.csv"] = lambda _: (500, {}, b"")
    lock = next(weeks for weeks in range(3) if "b" in turns[weeks])
    assert "b" in asked(lock) & asked(lock + 1)
    for name in "abcdef":
        ckan.table(name, WITHOUT_FUEL, url_type="upload", last_modified="2020-07-01")
    assert asked(0) == set(NAMES)


@pytest.mark.parametrize("place", ["/", "/dataset/", "/api/3", SEARCH])
def test_a_query_narrows_it_whichever_of_its_addresses_is_given(place, ckan, week):
    watch({"id": "p", "catalog": ckan.url + place, "query": "c"})
    assert week()["captured"] == {"profiled": 1}


@pytest.mark.parametrize(
    ("page", "asked"),
    [
        ("/dataset/?q=c&sort=score+desc&page=2&_tags_limit=0", {"q": "c"}),
        ("/dataset?tags=a+%22b&res_format=CSV", {"fq": r'tags:"a \"b" res_format:"CSV"'}),
        (
            "/organization/roads?q=c&ext_bbox=1",
            {"q": "c", "ext_bbox": "1", "fq": 'organization:"roads"'},
        ),
        ("/dataset/c", {"fq": 'name:"c"'}),
        ("/?key=secret", {"key": "secret"}),
    ],
)
def test_a_pasted_page_is_searched_as_the_site_would(page, asked, ckan):
    queries = []
    ckan.faults[SEARCH] = queries.append
    assert list(catalogues.list_datasets(Client(ckan.url + page), None))
    assert queries[0] == asked | {"sort": "name asc", "rows": "500", "start": "0"}


def test_a_text_upload_is_watched_if_it_holds_a_table_and_noticed_if_not(portal, week):
    as_text = {"format": "TXT", "mimetype": "text/plain"}
    portal.dataset("a", {"url": portal.file("/a.txt", csv(prices())), **as_text})
    portal.dataset("b", {"url": portal.file("/b", "These are notes.\n" * 20), **as_text})
    watch({"id": "p", "catalog": portal.url})
    report = week()
    assert (report["captured"]["profiled"], noticed(report)) == (1, {"p/b/r0": "skipped"})


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((500, {}, b""), "HTTP 500"),
        ((400, {}, b'{"error": {"message": "Query is invalid"}}'), "HTTP 400: Query is invalid"),
        ((409, {}, b'{"error": {"rows": ["Too many"]}}'), "HTTP 409: rows: Too many"),
        ((400, {}, b"<html>"), "HTTP 400"),
        ((404, {}, b""), "expected a CKAN site"),
        ((200, {}, b"<html>Maintenance"), "not JSON"),
        ({"success": False, "error": {"message": "Solr is down"}}, "Solr is down"),
        ({"success": True, "result": {"count": 7, "results": []}}, "3 of 7"),
        ({"success": True, "result": {"count": 0, "results": []}}, "broke off"),
        ({"hello": "world"}, "not a catalogue's"),
    ],
)
def test_a_listing_that_broke_off_proves_nothing_and_is_still_used(answer, said, ckan, week):
    week()
    ckan.faults[SEARCH] = lambda query: query["start"] != "0" and answer
    ckan.table("a", WITHOUT_FUEL)
    report = week()
    assert noticed(report) == {"p": "unreachable"}
    assert said in report["notices"][0]["detail"]
    assert found(report) == [("p/a/r0", "removal")]


def test_a_dataset_that_goes_between_two_pages_hides_no_other(ckan, week):
    week()
    ckan.faults[SEARCH] = lambda query: query["start"] == "3" and ckan.packages.pop("a", 0) and None
    report = week()
    assert (report["captured"], noticed(report)) == ({"unchanged": 7}, {})


def test_a_catalogue_that_lists_nothing_or_too_much_has_lost_nothing(ckan, week, monkeypatch):
    week()
    monkeypatch.setattr(catalogues, "MAX_DATASETS", 6)
    assert "more than 6 datasets" in week()["notices"][0]["detail"]
    ckan.packages.clear()
    assert noticed(week()) == {"p": "unreachable"}


def test_only_tables_are_watched_however_their_format_is_put(portal, week):
    page = portal.file("/about", "<!DOCTYPE html><p>About")
    formats = [" csv ", ".CSV", "text/csv", "CSV / Excel", "Comma Separated Values", "", None]
    portal.dataset(
        "a",
        *(
            {"url": portal.file(f"/t{n}", csv(prices(n))), "format": f}
            for n, f in enumerate(formats)
        ),
        {"url": portal.file("/guide.pdf", "%PDF"), "format": "CSV"},
        {"url": portal.file("/site", "<html>"), "format": "HTML"},
        {"url": page, "format": "CSV", "id": "landing"},
        {"url": "file:///tables/a.csv", "format": "CSV", "id": "local"},
        {"url": portal.file("/p.zip", zipped({"a.png": "x"})), "name": "Photos", "id": "photos"},
        {"url": portal.file("/api.json", '{"version": 3'), "name": "Meta", "id": "meta"},
        {"url": None, "name": {"en": "Nothing"}, "format": ["PDF"]},
    )
    portal.file("/datastore/dump/r0", csv(prices(9)))
    portal.dataset("stored", {"url": "", "format": "data", "datastore_active": True})
    portal.dataset("bare", resources=None)
    watch({"id": "p", "catalog": portal.url})
    week()
    report = week()
    assert report["captured"] == {"unchanged": 8, "skipped": 4}
    assert not report["findings"]
    assert not {"/guide.pdf", "/site"} & {path for path, *_ in portal.requests}


def test_a_table_that_turns_into_a_page_is_not_skipped(ckan, week):
    week()
    ckan.table("a", "<html>Sorry")
    assert noticed(week()) == {"p/a/r0": "unreadable"}


def test_a_table_stays_with_the_format_in_which_it_was_first_read(portal, week):
    tsv = {"url": portal.file("/a.tsv", prices().to_csv(sep="\t")), "id": "tsv"}
    portal.dataset("a", {"url": portal.file("/a.csv", "<html>"), "id": "csv"}, tsv)
    watch({"id": "p", "catalog": portal.url})
    assert week()["captured"] == {"profiled": 1}
    portal.file("/a.csv", csv(prices()))
    report = week()
    assert (report["captured"], noticed(report)) == ({"unchanged": 1}, {})


@pytest.mark.parametrize(
    ("links", "watched"),
    [
        (["|rows.csv|text/csv", "|rows.json|application/json", "|rows.rdf|"], ["rows.csv"]),
        (["|x-1?format=GeoJSON|", "|rows.csv|", "|x-1?format=Shapefile|"], ["rows.csv"]),
        (["Shapefile|a.zip|ZIP", "CSV|a.csv|CSV", "ArcGIS GeoService|MapServer/3|JSON"], ["a.csv"]),
        (["GeoJSON|geojson?layers=0|GeoJSON", "CSV|csv?layers=0|CSV"], ["csv?layers=0"]),
        (
            ["GeoService|FeatureServer/0|", "Service|FeatureServer|application/json"],
            ["FeatureServer/0"],
        ),
        (["Prices (XLSX)|1.xlsx|", "Prices - CSV|2.csv|"], ["2.csv"]),
        (["For people|prices.xlsx|Excel", "For machines|prices.csv|"], ["prices.csv"]),
        (["Prices|a.csv|", "Prices|b.csv|", "Again|a.csv|"], ["a.csv", "b.csv"]),
        (["Prices|2023/p.xlsx|", "Prices|2024/p.csv|"], ["2023/p.xlsx", "2024/p.csv"]),
        (["|2023/data.xlsx|", "|2024/data.csv|"], ["2023/data.xlsx", "2024/data.csv"]),
        (["Q1|a/p.xlsx|", "Q2|b/p.csv|"], ["a/p.xlsx", "b/p.csv"]),
        (["|rows.csv|", "Dictionary|d.xlsx|"], ["d.xlsx", "rows.csv"]),
        (["|north.csv|", "|south.xlsx|"], ["north.csv", "south.xlsx"]),
    ],
)
def test_formats_of_one_table_are_told_from_other_tables(links, watched):
    site, parts = "https://example.org/", (link.split("|") for link in links)
    distributions = [Distribution(url, site + url, title, (said,)) for title, url, said in parts]
    assert sorted(table[0].id for table in tables_among(distributions)) == watched


class TestDcat:
    @pytest.fixture
    def feed(self, portal):
        def socrata(body):
            csv_url = portal.file("/api/views/ab12-cd34/rows.csv", body) + "?accessType=DOWNLOAD"
            return [
                {"downloadURL": csv_url, "mediaType": "text/csv"},
                {"downloadURL": csv_url.replace(".csv", ".json"), "mediaType": "application/json"},
            ]

        layer = portal.layer("/rest/Roads/FeatureServer/2", prices(1, 7).to_dict("records"))
        hub = [
            {"title": "ArcGIS Hub Dataset", "format": "Web Page", "accessURL": portal.url},
            {"title": "ArcGIS GeoService", "mediaType": "application/json", "accessURL": layer},
        ]
        portal.records += [
            {
                "identifier": f"{portal.url}/api/views/ab12-cd34",
                "title": "Fuel prices",
                "modified": "R/P1D",
                "distribution": socrata(csv(prices())),
            },
            {
                "identifier": "https://example.org/home/item.html?id=9f3a&sublayer=2",
                "title": "Roads",
                "distribution": hub,
            },
            {"identifier": "site", "distribution": [{"accessURL": portal.url + "/home"}]},
            {"title": "No distribution"},
            None,
        ]
        watch({"id": "p", "catalog": f"{portal.url}/data.json"})
        return portal

    def test_socrata_and_hub_tables_are_each_watched_once(self, feed, week):
        assert week()["captured"] == {"profiled": 2}
        feed.records[0]["distribution"][0]["downloadURL"] = feed.file("/v2.csv", WITHOUT_FUEL)
        del feed.records[0]["distribution"][1]
        feed.layer("/rest/Roads/FeatureServer/2", prices(1, 7).assign(n=1).to_dict("records"))
        feed.records.reverse()
        assert sorted(found(week())) == [
            ("p/9f3a_2/layer", "additive"),
            ("p/ab12-cd34/csv", "removal"),
        ]

    def test_a_query_picks_by_title(self, feed, week):
        watch({"id": "p", "catalog": f"{feed.url}/data.json", "query": "FUEL"})
        assert week()["captured"] == {"profiled": 1}

    def test_one_cut_short_has_lost_nothing(self, feed, week):
        week()
        feed.faults["/data.json"] = lambda _: (200, {}, b'{"dataset": [{"title": "a"}')
        assert noticed(week()) == {"p": "unreachable"}


class TestWhatTheGatesAreTold:
    def test_an_id_is_one_resource_wherever_it_points(self, ckan, week):
        week()
        other = ckan.file("/elsewhere.csv", csv(prices(30).add_prefix("other_")))
        ckan.dataset("a", {"url": other})
        report = week()
        assert ([name for name, _ in found(report)], cleared(report)) == (["p/a/r0"], {})

    def test_an_older_date_is_a_stale_copy(self, ckan, week):
        ckan.table("a", csv(prices()), last_modified="2020-07-01T06:00:00.123456")
        week()
        ckan.table("a", WITHOUT_FUEL, last_modified="2020-06-01T06:00:00")
        assert cleared(week()) == {"G4": 1}

    def test_two_ids_that_swap_files_are_siblings(self, portal, week):
        links = [{"url": portal.file("/a.csv", csv(prices()))}]
        links += [{"url": portal.file("/b.csv", WITHOUT_FUEL)}]
        portal.dataset("a", *links)
        watch({"id": "p", "catalog": portal.url})
        week()
        portal.dataset("a", *reversed(links))
        assert [each["exonerated_by"] for each in week()["findings"]] == ["G2_sibling"] * 2

    def test_a_table_under_a_new_id_is_known_by_its_title(self, ckan, week):
        week()
        del ckan.packages["a"]
        refreshed = ckan.file("/new/export.csv", csv(prices(40).drop(columns="fuel")))
        ckan.dataset("moved", {"url": refreshed}, title="A")
        report = week()
        assert noticed(report) == {"p/moved/r0": "rekeyed"}
        assert found(report) == [("p/moved/r0", "removal")]
