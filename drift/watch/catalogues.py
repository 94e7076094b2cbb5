"""List the datasets of a CKAN site or a DCAT feed. A field may be missing, or of any type."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any
from urllib.parse import parse_qsl, urljoin, urlsplit

import requests
from msgspec import Raw, Struct, ValidationError

from descriptions import name_words
from drift.watch.ckan_search import search_of
from drift.watch.distributions import Distribution, ListedDataset
from drift.watch.entries import short_hash
from drift.watch.json_ld import FeedPage, Node, objects_in, read_page, text_of
from drift.watch.platforms import mark_shared_exports, with_platform_tables
from ridescore_core import Client, TransientError, Unreachable, is_web_address, json_of

PAGE_SIZE = 500
"""Datasets asked for at once. A site may give fewer."""
MAX_DATASETS = 100_000

_DCAT = re.compile(r"\.json(ld)?/?$|/dcat", re.IGNORECASE)
_ACCEPT = {"Accept": "application/ld+json, application/json, */*;q=0.1"}
_VOCABULARY = re.compile(r"^.*(/file-type/|/media-types/|\bftype:)")
"""What DCAT-AP puts before the name of a format."""
_EXPLAINED = (400, 403, 409)
"""The statuses with which CKAN refuses a search, and says why."""
_MAX_NAME = 100
_NO_CATALOGUE = "expected a CKAN site, or the address of a DCAT data.json or JSON-LD feed"


# Only these fields are decoded, since descriptions and the like are most of a catalogue.
class _Package(Struct):
    id: Any = None
    name: Any = None
    title: Any = None
    resources: Any = None


class _Page(Struct):
    count: int
    results: list[_Package]


class _Reply(Struct):
    success: bool = True
    result: _Page | None = None
    error: Any = None


def list_datasets(client: Client, query: str | None) -> Iterator[ListedDataset]:
    """Yield a catalogue's datasets, then raise `Unreachable` if some may be missing."""
    try:
        yield from (_dcat if _DCAT.search(urlsplit(client.home).path) else _ckan)(client, query)
    except ValidationError:
        raise Unreachable(f"its answer is not a catalogue's: {_NO_CATALOGUE}") from None
    except Unreachable as error:
        raise Unreachable(f"{error}; {_NO_CATALOGUE}" if error.gone else str(error)) from None


def _ckan(client: Client, query: str | None) -> Iterator[ListedDataset]:
    def read(response: requests.Response) -> _Page:
        if response.status_code in _EXPLAINED:
            problem = f"HTTP {response.status_code}"
            with suppress(TransientError):  # A proxy's refusal is no JSON.
                problem += f": {_explanation(json_of(response))}"
            raise Unreachable(client.redact(problem))
        reply: _Reply = json_of(response, _Reply)
        if not reply.success:
            raise TransientError(f"it answered with an error: {_explanation(reply.error)}")
        if reply.result is None:
            raise ValidationError
        return reply.result

    search = search_of(client.home, query)
    given: set[str] = set()
    for _ in range(2):  # A dataset that comes or goes between two pages can hide another.
        seen, counts, start = set[str](), set[int](), 0
        while True:
            page = client.get(search.url(start, PAGE_SIZE), read, statuses=_EXPLAINED)
            _check_size(max(page.count, start))
            names = {_name(text_of(each.name) or text_of(each.id)): each for each in page.results}
            yield from (_package(n, names[n], search.site) for n in names if n not in given)
            is_stuck = names.keys() <= seen
            given.update(names)
            seen.update(names)
            counts.add(page.count)
            start += len(page.results)
            if is_stuck or start >= page.count:
                break
        if len(counts) == 1 and len(seen) >= page.count:
            return
    raise Unreachable(f"its listing broke off, with {len(seen):,} of {page.count:,} datasets")


def _explanation(error: Any) -> str:
    """Return CKAN's message, or what it says of each parameter that it refuses."""
    if not isinstance(error, dict):
        return text_of(error) or "none is named"
    if inner := error.get("error") or error.get("message"):
        return _explanation(inner)
    return "; ".join(f"{key}: {text_of(why)}" for key, why in error.items() if key != "__type")


def _package(name: str, package: _Package, site: str) -> ListedDataset:
    links = []
    for each in objects_in(package.resources):
        url, own_id = _absolute_url(each.get("url"), site), text_of(each.get("id"))
        formats = _texts(each, "format", "mimetype")
        is_stored = each.get("datastore_active") is True
        if is_stored and (each.get("url_type") == "datastore" or not is_web_address(url)):
            url = url if is_web_address(url) else f"{site}/datastore/dump/{own_id}"
            formats = ("csv",)
        modified = _utc_time(each.get("last_modified"))
        title, is_upload = text_of(each.get("name")), each.get("url_type") == "upload"
        links.append(Distribution(_name(own_id), url, title, formats, modified, is_upload))
    return ListedDataset(name, text_of(package.title), with_platform_tables(_with_ids(links)))


def _dcat(client: Client, query: str | None) -> Iterator[ListedDataset]:
    records, broke_off = list[Node](), None
    try:
        records.extend(_feed_records(client))
    except Unreachable as error:
        broke_off = error
    identifiers = list(map(_identifier, records))
    titles = [text_of(record.get("title")) for record in records]
    names = _disambiguated(_disambiguated(list(map(_short, identifiers)), identifiers), titles)
    datasets = [
        ListedDataset(
            name, title, with_platform_tables(_with_ids(_feed_links(record, client.home)))
        )
        for name, title, record in zip(names, titles, records, strict=True)
    ]
    wanted = {*name_words(query or "")}
    for dataset, record in zip(mark_shared_exports(datasets), records, strict=True):
        keywords = record.get("keyword")
        words = map(text_of, keywords) if isinstance(keywords, list) else [keywords]
        if not wanted or wanted <= {*name_words(f"{record.get('title')} {[*words]}")}:
            yield dataset
    if broke_off:
        raise broke_off


def _feed_records(client: Client) -> Iterator[Node]:
    """Yield the datasets of each page, but for those that an earlier page had."""

    def read(response: requests.Response) -> FeedPage:
        return read_page(json_of(response, Raw))

    url, asked, seen, count, total = client.home, set[str](), set[str](), 0, 0
    while url not in asked:
        asked.add(url)
        page = client.get(url, read, _ACCEPT)
        client.from_public_host = client.saw_public_host  # The next page's address is a link too.
        marks = [
            short_hash(_identifier(r), *sorted(map(_link_of, r["distribution"])))
            for r in page.datasets
        ]
        new = [
            record for record, mark in zip(page.datasets, marks, strict=True) if mark not in seen
        ]
        if page.datasets and not new:
            raise Unreachable(f"its listing broke off, repeating itself after {count:,} datasets")
        seen.update(marks)
        count, total = count + len(new), page.total or total
        _check_size(max(count, total))
        yield from new
        if new and page.next_page:
            url = page.next_page if is_web_address(page.next_page) else urljoin(url, page.next_page)
    if count < total:
        raise Unreachable(f"its listing broke off, with {count:,} of {total:,} datasets")


def _identifier(record: Node) -> str:
    address = text_of(record.get("@id"))
    is_lasting = not address.startswith("_:")  # A blank node's id is made up for each answer.
    return text_of([record.get("identifier"), address * is_lasting, record.get("title")])


def _link_of(distribution: Node) -> str:
    return text_of([distribution.get("downloadurl"), distribution.get("accessurl")])


def _feed_links(record: Node, base: str) -> list[Distribution]:
    links = []
    for each in record["distribution"]:
        formats = tuple(_VOCABULARY.sub("", text) for text in _texts(each, "format", "mediatype"))
        if not formats and "downloadurl" not in each:
            formats = ("web page",)  # as an `accessURL` is, unless its ending says otherwise
        modified = _utc_time(each.get("modified") or record.get("modified"))
        url = _absolute_url(_link_of(each), base)
        links.append(Distribution("", url, text_of(each.get("title")), formats, modified))
    return links


def _with_ids(links: list[Distribution]) -> list[Distribution]:
    """Give each link without an id one from its title and format, which outlast its address."""
    links = list({link.url: link for link in reversed(links)}.values())
    ids = [o.id or _name(f"{'-'.join(o.subject)}.{o.format}".lstrip(".")) for o in links]
    ids = _disambiguated(ids, [link.path for link in links])
    ids = _disambiguated(ids, [link.url for link in links])
    return [replace(link, id=name) for link, name in zip(links, ids, strict=True)]


def _disambiguated(names: list[str], marks: list[str]) -> list[str]:
    """Add a hash of its mark to each repeated name. A catalogue's order is not stable."""
    times = Counter(names)
    return [
        name if name and times[name] == 1 else f"{name}-{short_hash(mark)[:8]}"
        for name, mark in zip(names, marks, strict=True)
    ]


def _short(identifier: str) -> str:
    """Return the id in an identifier: the end of Socrata's address, or ArcGIS Hub's query."""
    if is_web_address(identifier):
        parts = urlsplit(identifier)
        in_query = [value for key, value in parse_qsl(parts.query) if key in ("id", "sublayer")]
        identifier = "_".join(in_query) or parts.path.rstrip("/").rpartition("/")[2]
    return _name(identifier)


def _name(text: str) -> str:
    """Return the text in a form that can be one segment of a resource's name."""
    name = re.sub(r"[^\w.-]+", "-", text)
    return name if len(name) <= _MAX_NAME else f"{name[:_MAX_NAME]}-{short_hash(text)[:8]}"


def _check_size(datasets: int) -> None:
    if datasets > MAX_DATASETS:
        raise Unreachable(f"refused: it lists more than {MAX_DATASETS:,} datasets; add a `query`")


def _texts(fields: dict[str, Any], *names: str) -> tuple[str, ...]:
    return tuple(filter(None, (text_of(fields.get(name)) for name in names)))


def _absolute_url(value: Any, base: str) -> str:
    with suppress(ValueError):
        if (url := text_of(value)).startswith(("/", "./", "../")):
            return urljoin(base, url)
    return url


def _utc_time(value: Any) -> datetime | None:
    """Parse a time, taken as UTC if it names no zone. Return None for a period such as R/P1D."""
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text_of(value))
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    return None
