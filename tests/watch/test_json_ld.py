"""DCAT-AP feeds, in each layout that JSON-LD allows."""

import json

import pytest

from drift.watch.catalogues import list_datasets
from ridescore_core import Client
from ridescore_core.http import hosts
from tests.weekly.weeks import csv, found, noticed, prices, watch

DCAT, DCT = "http://www.w3.org/ns/dcat#", "http://purl.org/dc/terms/"
HYDRA = "http://www.w3.org/ns/hydra/core#"
CSV = "http://publications.europa.eu/resource/authority/file-type/CSV"


def nested(site, name, url):
    link = {"dcat:accessUrl": url, "dct:format": {"@id": "ftype:CSV"}}
    dataset = {"dct:identifier": name, "dct:title": "Fuel", "dcat:distribution": [link]}
    return {"@context": f"{site}/context.jsonld", "dcat:dataset": [dataset]}


def graph(site, name, url):
    titles = [{"@language": "de", "@value": "Benzin"}, {"@language": "en", "@value": "Fuel"}]
    dataset = {"@id": f"{site}/set/{name}", "@type": "dcat:Dataset", "dct:title": titles}
    return {
        "@graph": [
            {"@type": "dcat:Catalog", "dcat:dataset": {"@id": dataset["@id"]}},
            dataset | {"dcat:distribution": {"@id": "_:b0"}, "adms:identifier": {"@id": "_:b2"}},
            {"@id": "_:b0", "dcat:accessURL": {"@id": url}, "dct:format": {"@id": "_:b1"}},
            {"@id": "_:b1", "@type": "dct:IMT", "rdfs:label": "CSV"},
        ]
    }


def expanded(site, name, url):
    return [
        {"@id": "_:b0", f"{DCAT}downloadURL": [{"@id": url}], f"{DCT}format": [{"@id": CSV}]},
        {
            "@type": [f"{DCAT}Dataset"],
            f"{DCT}identifier": [{"@value": name}],
            f"{DCT}title": [{"@value": "Fuel"}],
            f"{DCAT}distribution": [{"@id": "_:b0"}],
        },
    ]


def aliased(site, name, url):
    terms = {"iri": "@id", "nom": {"@id": "dct:title"}, "lien": f"{DCAT}accessURL"}
    terms |= {"fichiers": {"@id": "dcat:distribution", "@type": "@id"}}
    return {
        "@context": [f"{site}/context.jsonld", terms],
        "@graph": [
            {"iri": f"{site}/set/{name}", "nom": {"en": "Fuel"}, "fichiers": ["urn:file"]},
            {"iri": "urn:file", "lien": url, "mediaType": "text/csv"},
        ],
    }


@pytest.mark.parametrize("layout", [nested, graph, expanded, aliased])
def test_each_layout_gives_the_same_table_and_no_context_is_fetched(layout, portal):
    feed = portal.file("/dcat", json.dumps(layout(portal.url, "a", f"{portal.url}/file")))
    [dataset] = list_datasets(Client(feed), "fuel")
    assert (dataset.name, dataset.title) == ("a", "Fuel")
    assert [(link.id, link.url) for link in dataset.links] == [("csv", f"{portal.url}/file")]
    assert [path for path, *_ in portal.requests] == ["/dcat"]


def older_paging(following):
    link = {f"{HYDRA}nextPage": [{"@value": following}]} if following else {}
    return {"@type": f"{HYDRA}PagedCollection", f"{HYDRA}totalItems": [{"@value": 3}], **link}


def newer_paging(following):
    return {"hydra:totalItems": 3, "hydra:view": {"hydra:next": following}}


def serve(portal, paging):
    """Serve three pages of one dataset each, and return them."""
    pages = []
    for n in range(3):
        pages.append(graph(portal.url, f"t{n}", portal.file(f"/t{n}", csv(prices(n)))))
        pages[n]["@graph"].append(paging(f"/catalog.jsonld?page={n + 1}" if n < 2 else None))
    portal.faults["/catalog.jsonld"] = lambda query: pages[int(query.get("page", 0))]
    watch({"id": "p", "catalog": f"{portal.url}/catalog.jsonld"})
    return pages


@pytest.mark.parametrize("paging", [older_paging, newer_paging])
def test_every_page_is_read(paging, portal, week):
    serve(portal, paging)
    assert week()["captured"] == {"profiled": 3}
    portal.file("/t2", csv(prices(2).drop(columns="fuel")))
    assert found(week()) == [("p/t2/csv", "removal")]


@pytest.mark.parametrize("fault", ["fails", "is empty", "repeats", "is no feed"])
def test_nothing_has_vanished_when_a_later_page(fault, portal, week):
    pages = serve(portal, newer_paging)
    week()
    answers = {"fails": (500, {}, b""), "is empty": newer_paging(None), "repeats": pages[0]}
    pages[1] = answers.get(fault, {"hello": "world"})
    assert noticed(week()) == {"p": "unreachable"}


def test_a_public_feeds_next_page_is_never_private(portal, week, monkeypatch):
    pages = serve(portal, newer_paging)
    monkeypatch.setattr(hosts, "is_public", lambda _: not portal.requests)
    assert "private address" in week()["notices"][0]["detail"]
    assert len(portal.requests) == 1 < len(pages)
