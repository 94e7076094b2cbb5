"""ArcGIS Hub and Socrata, where the platform says which links are one table."""

import re
from collections import Counter
from pathlib import Path

import pytest

from drift.watch import catalogues
from drift.watch.downloads import DownloadCache
from drift.watch.entries import Entry
from drift.watch.targets import targets_of
from ridescore_core.http import client
from tests.watch.listings import RealListing, hub_item, hub_layer, socrata_map
from tests.weekly.weeks import csv, found, noticed, prices, watch

PENDING = 202, {}, b'{"status": "Pending"}'


def targets(address):
    return targets_of(Entry("p", catalog=address), Path(), DownloadCache({}, set(), set()))


def names(portal):
    return sorted(target.name for target in targets(f"{portal.url}/data.json"))


@pytest.fixture
def site(portal):
    watch({"id": "p", "catalog": f"{portal.url}/data.json"})
    return portal


@pytest.mark.parametrize(
    ("listing", "formats"),
    [
        ("dc-hub-2020", {"csv": 1162}),
        (
            "indianapolis-hub-2022",
            {"csv": 278, "layer": 196, "zip": 35, "xls": 18, "xlsx": 4, "json": 3},
        ),
        ("chicago-socrata-2020", {"csv": 652, "zip": 102, "data": 1}),
        ("evian-hub", {"csv": 5}),
        ("glasgow-dcat-ap", {"csv": 47}),
    ],
)
def test_a_real_listing_gives_each_table_once(listing, formats, shared_data):
    with RealListing(shared_data / f"catalogues/{listing}.json.gz") as server:
        listed = [target.name for target in targets(server.feed)]
    assert len(listed) == len(set(listed))
    assert Counter(re.split("[/-]", name.split("/")[2])[0] for name in listed) == formats


def test_a_real_listing_with_several_tables_to_a_dataset_keeps_them(shared_data):
    with RealListing(shared_data / "catalogues/philadelphia.json.gz") as server:
        assert len({target.name for target in targets(server.feed)}) == 778


def test_a_hub_dataset_is_one_table_and_a_web_app_is_none(site, week):
    site.records += [hub_layer(site, "fuel"), hub_item(site, "app", f"{site.url}/apps/viewer")]
    report = week()
    assert (report["captured"], noticed(report)) == ({"profiled": 1}, {})
    assert [path for path, *_ in site.requests] == ["/data.json", "/datasets/fuel.csv"]


def test_files_that_a_publisher_adds_to_a_hub_are_tables_of_their_own(site):
    site.records += [hub_layer(site, "fuel"), hub_item(site, "sheet", f"{site.url}/budget.xlsx")]
    site.records[0]["distribution"] += [{"title": "Codes", "accessURL": f"{site.url}/codes.csv"}]
    assert names(site) == ["p/fuel/codes.csv", "p/fuel/csv", "p/sheet/xlsx"]


def test_a_socrata_map_is_watched_once_for_each_layer(site):
    site.records += [socrata_map(site, "aaaa-0001", "view-0001"), socrata_map(site, "aaaa-0002")]
    site.records += [socrata_map(site, "aaaa-0003", "view-0002", "view-0003")]
    datasets = Counter(name.split("/")[1] for name in names(site))
    assert datasets == {"aaaa-0001": 1, "aaaa-0002": 1, "aaaa-0003": 2}


def test_layers_with_one_identifier_title_and_export_are_each_read_from_their_service(site, week):
    site.records += [hub_layer(site, "fuel", seed) for seed in (1, 2, 2)]
    for export in site.records[0]["distribution"][2:]:
        export["accessURL"] += "?outSR=2965"
    assert week()["captured"] == {"profiled": 2}
    assert "/datasets/fuel.csv" not in site.downloads
    site.records.reverse()
    site.layer("/rest/Prices_2018/MapServer/1", prices(1, 12).assign(n=1).to_dict("records"))
    report = week()
    assert ([change for _, change in found(report)], noticed(report)) == (["additive"], {})


def test_a_dataset_keeps_its_name_when_another_takes_its_identifier_and_title(site, week):
    site.records += [hub_layer(site, "fuel", 1), hub_layer(site, "fuel", 1)]
    week()
    site.records += [hub_layer(site, "fuel", 2, export="other")] * 2
    report = week()
    assert (report["captured"], noticed(report)) == ({"unchanged": 1, "profiled": 1}, {})
    del site.records[:2]
    report = week()
    assert (report["captured"], [*noticed(report).values()]) == ({"unchanged": 1}, ["vanished"])
    del site.records[1]  # Its identifier is unique again, so its name loses its hashes.
    assert noticed(week())["p/fuel/csv"] == "rekeyed"


def test_duplicates_in_an_earlier_history_end_without_a_finding(site, week, monkeypatch):
    site.records += [hub_layer(site, "fuel"), socrata_map(site, "aaaa-0001", "view-0001")]
    site.records += [hub_layer(site, name, n, export="shared") for n, name in enumerate("ab", 1)]
    with monkeypatch.context() as earlier:  # Release 988eb35 only guessed.
        earlier.setattr(catalogues, "with_platform_tables", list)
        assert week()["captured"] == {"profiled": 10}
    site.file("/datasets/fuel.csv", csv(prices(0, 12).drop(columns="fuel")))
    for _ in range(2):
        report = week()
        assert found(report) == [("p/fuel/csv", "removal")]
        assert Counter(noticed(report).values()) == {"duplicate": 6}
    assert report["captured"] == {"unchanged": 4}


class TestADownloadThatIsBeingPrepared:
    def test_is_asked_for_again_after_the_others(self, site, week, monkeypatch):
        """Each export takes 45 seconds from its first request, on a clock that only sleep moves."""
        slept = []
        monkeypatch.setattr(client, "BACKOFF_SECONDS", 1)
        monkeypatch.setattr(client.time, "sleep", slept.append)
        for n in range(20):
            site.records.append(hub_layer(site, f"t{n}", n))
            site.faults[f"/datasets/t{n}.csv"] = lambda _: sum(slept) < 45 and PENDING
        report = week()
        assert (report["captured"], noticed(report), sum(slept)) == ({"profiled": 20}, {}, 45)
        assert all(path.endswith((".csv", "data.json")) for path, *_ in site.requests)

    def test_for_ever_gives_way_to_the_layer_if_it_is_new(self, site, week):
        site.records += [hub_layer(site, "old")]
        week()
        site.records += [hub_layer(site, "new", 1)]
        site.faults = dict.fromkeys(["/datasets/old.csv", "/datasets/new.csv"], lambda _: PENDING)
        report = week()
        assert report["captured"] == {"profiled": 1, "failed": 1}
        assert noticed(report) == {"p/old/csv": "unreachable"}

    def test_is_waited_for_at_a_plain_address_too(self, portal, week):
        answers = [PENDING] * 8
        portal.faults["/a.csv"] = lambda _: answers and answers.pop()
        watch({"id": "a", "url": portal.file("/a.csv", csv(prices()))})
        assert week()["captured"] == {"profiled": 1}
