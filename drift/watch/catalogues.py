"""List the datasets of a CKAN site or a DCAT data.json. A field may be missing, or of any type."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

import requests
from msgspec import Struct, ValidationError

from descriptions import name_words
from drift.watch.distributions import Distribution, ListedDataset
from drift.watch.entries import short_hash
from ridescore_core import Client, TransientError, Unreachable, is_web_address, json_of

PAGE_SIZE = 500
"""Datasets asked for at once. A site may give fewer."""
MAX_DATASETS = 100_000

_DCAT = re.compile(r"\.json(ld)?/?$|/dcat", re.IGNORECASE)
_WITHIN_CKAN = re.compile(r"(/api(/3)?(/action(/package_search)?)?|/dataset)?/*$")
_MAX_NAME = 100
_NO_CATALOGUE = "expected a CKAN site, or the address of a DCAT data.json"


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


class _Record(Struct):
    identifier: Any = None
    title: Any = None
    keyword: Any = None
    modified: Any = None
    distribution: Any = None


class _Feed(Struct):
    dataset: list[_Record | None]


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
        reply: _Reply = json_of(response, _Reply)
        if not reply.success:
            text = reply.error.get("message") if isinstance(reply.error, dict) else reply.error
            raise TransientError(f"it answered with an error: {_text(text) or 'none is named'}")
        if reply.result is None:
            raise ValidationError
        return reply.result

    home = urlsplit(client.home)
    site = _WITHIN_CKAN.sub("", home.path, count=1)
    search = home._replace(path=f"{site}/api/3/action/package_search")
    # The usual order is by last change, in which one edit shifts every page.
    asked = [pair for pair in parse_qsl(home.query) if pair[0] not in ("sort", "rows", "start")]
    asked += [("sort", "name asc"), ("rows", str(PAGE_SIZE)), *([("q", query)] if query else [])]
    given: set[str] = set()
    for _ in range(2):  # A dataset that comes or goes between two pages can hide another.
        seen, counts, start = set[str](), set[int](), 0
        while True:
            url = search._replace(query=urlencode([*asked, ("start", start)])).geturl()
            page = client.get(url, read)
            _check_size(max(page.count, start))
            names = {_name(_text(each.name) or _text(each.id)): each for each in page.results}
            yield from (_package(n, names[n], url, site) for n in names if n not in given)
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


def _package(name: str, package: _Package, base: str, site: str) -> ListedDataset:
    links = []
    for each in _objects(package.resources):
        url, own_id = _absolute_url(each.get("url"), base), _text(each.get("id"))
        formats = _texts(each, "format", "mimetype")
        is_stored = each.get("datastore_active") is True
        if is_stored and (each.get("url_type") == "datastore" or not is_web_address(url)):
            url = url if is_web_address(url) else urljoin(base, f"{site}/datastore/dump/{own_id}")
            formats = ("csv",)
        modified = _utc_time(each.get("last_modified"))
        title, is_upload = _text(each.get("name")), each.get("url_type") == "upload"
        links.append(Distribution(_name(own_id), url, title, formats, modified, is_upload))
    return ListedDataset(name, _text(package.title), _with_ids(links))


def _dcat(client: Client, query: str | None) -> Iterator[ListedDataset]:
    def read(response: requests.Response) -> list[_Record | None]:
        feed = json_of(response, _Feed | list[_Record | None])  # Version 1.0 is a bare list.
        return feed if isinstance(feed, list) else list(feed.dataset)

    records = list(filter(None, client.get(client.home, read)))
    _check_size(len(records))
    identifiers = [_text(record.identifier) or _text(record.title) for record in records]
    names = _disambiguated(list(map(_short, identifiers)), identifiers)
    names = _disambiguated(names, [_text(record.title) for record in records])
    for name, record in zip(names, records, strict=True):
        if query and not {*name_words(query)} <= {*name_words(f"{record.title} {record.keyword}")}:
            continue
        links = []
        for each in _objects(record.distribution):
            formats = _texts(each, "format", "mediaType")
            url = _absolute_url(each.get("downloadURL") or each.get("accessURL"), client.home)
            modified = _utc_time(each.get("modified") or record.modified)
            if not formats and "downloadURL" not in each:
                formats = ("web page",)  # as an `accessURL` is, unless its ending says otherwise
            links.append(Distribution("", url, _text(each.get("title")), formats, modified))
        yield ListedDataset(name, _text(record.title), _with_ids(links))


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


def _objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in (value if isinstance(value, list) else [value]) if type(each) is dict]


def _text(value: Any) -> str:
    """Return a JSON value as text, taking the first of several languages."""
    if isinstance(value, dict | list):
        return next(filter(None, map(_text, value.values() if type(value) is dict else value)), "")
    return "" if value is None else str(value).strip()


def _texts(fields: dict[str, Any], *names: str) -> tuple[str, ...]:
    return tuple(filter(None, (_text(fields.get(name)) for name in names)))


def _absolute_url(value: Any, base: str) -> str:
    with suppress(ValueError):
        if (url := _text(value)).startswith("/"):
            return urljoin(base, url)
    return url


def _utc_time(value: Any) -> datetime | None:
    """Parse a time, taken as UTC if it names no zone. Return None for a period such as R/P1D."""
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(_text(value))
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    return None
