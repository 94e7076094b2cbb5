"""Download a watched file or layer, unless its server says that it is unchanged."""

from collections import defaultdict
from collections.abc import Mapping, Set
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from email.message import Message
from pathlib import Path
from urllib.parse import urlsplit

import requests

from drift.store.records import NO_VALIDATORS, Capture, CaptureMetadata, Validators
from drift.watch.entries import parent_paths, short_hash
from drift.watch.resource import CHUNK, Resource, Unchanged, check_size, known_suffix, save
from ridescore_core import Client, Unreachable, body_chunks, http_date, public_url
from table_io import ArcGISLayer


class DownloadCache:
    """What earlier runs captured of each download, so that an unchanged one is not fetched."""

    def __init__(self, known: Mapping[str, Capture], failed: Set[str], reusable: Set[str]) -> None:
        """`reusable` names the resources whose last capture will do if their bytes are the same."""
        self.failed, self._reusable = failed, reusable
        self._captures_under: defaultdict[str, list[Capture]] = defaultdict(list)
        for capture in sorted(known.values(), key=lambda capture: capture.id):
            for name in parent_paths(capture.resource):
                self._captures_under[name].append(capture)

    def last(self, name: str) -> CaptureMetadata | None:
        """Return the last metadata of this file, or of the newest table within it."""
        return self._captures_under[name][-1].metadata if name in self._captures_under else None

    def lookup(self, name: str, cache_key: str) -> tuple[Validators, Unchanged | None]:
        """Return the validators to ask with, and the result if the server reports no change."""
        if (last := self.last(name)) and last.validators.cache_key == cache_key:
            tables = [
                c for c in self._captures_under[name] if c.metadata.validators == last.validators
            ]
            if all(table.resource in self._reusable for table in tables):
                return last.validators, Unchanged(tuple(c.resource for c in tables))
        return NO_VALIDATORS, None


def download(
    file: Resource, client: Client, url: str, cache: DownloadCache, folder: Path
) -> Resource | Unchanged:
    """Download `file` unless it is unchanged. A date that it has outranks `Last-Modified`."""
    cache_key = _cache_key(file, url)
    last, unchanged = cache.lookup(file.name, cache_key)

    def read(response: requests.Response) -> Resource | str:
        """Save the response. On 304, return its `Last-Modified` instead."""
        etag, modified = (response.headers.get(name, "") for name in ("ETag", "Last-Modified"))
        if response.status_code == 304:
            response.raw.drain_conn()
            return modified
        length = response.headers.get("Content-Length", "")
        check_size(int(length) if length.isdecimal() else 0)
        path = save(body_chunks(response), folder, known_suffix(urlsplit(url).path))
        return replace(
            file,
            path=path,
            format=file.format.with_settings(
                encoding=file.format.encoding or _charset(response, path)
            ),
            published=_no_later_than_now(file.published or http_date(modified)),
            address=address_of(url),
            validators=Validators(etag, modified, cache_key),
        )

    condition = {"If-None-Match": last.etag} if last.etag else {}
    if last.modified and not last.etag:
        condition = {"If-Modified-Since": last.modified}
    while isinstance(
        answer := client.get_if_ready(url, read, condition, [304] if condition else []), str
    ):
        # A server also says "not modified since" of a file that was replaced by an older one.
        date = last.modified if last.etag else answer or _date_at(client, url) or last.modified
        if unchanged and http_date(date) == http_date(last.modified):
            return unchanged
        condition = {}
    return answer


def download_layer(
    file: Resource, layer: ArcGISLayer, cache: DownloadCache, folder: Path
) -> Resource | Unchanged:
    cache_key, edited = _cache_key(file, layer.url), layer.edited
    last, unchanged = cache.lookup(file.name, cache_key)
    validators = Validators("", edited.isoformat() if edited else "", cache_key)
    if unchanged and edited and last == validators:
        return unchanged
    path = save([], folder, ".json")
    layer.write(path, lambda *_: check_size(path.stat().st_size))
    published = _no_later_than_now(edited or file.published)
    address = address_of(layer.url)
    return replace(file, path=path, published=published, address=address, validators=validators)


def unchanged_by_date(file: Resource, url: str, cache: DownloadCache) -> Unchanged | None:
    """Return the file's last tables if its catalogue still gives the same date for it."""
    last = cache.last(file.name)
    is_same = last and file.published and last.published == file.published
    if not is_same or file.name in cache.failed:
        return None
    return cache.lookup(file.name, _cache_key(file, url))[1]


def address_of(url: str) -> str:
    return short_hash(public_url(url), urlsplit(url).query)


def _cache_key(file: Resource, url: str) -> str:
    settings = file.location, file.key, file.series, file.format.settings
    return short_hash(address_of(url), ascii(settings))


def _date_at(client: Client, url: str) -> str:
    with suppress(Unreachable):  # Not every server knows HEAD.
        return client.get_if_ready(url, lambda r: r.headers.get("Last-Modified", ""), method="HEAD")
    return ""


def _no_later_than_now(moment: datetime | None) -> datetime | None:
    """Cap a date at now, since a future one would make every later version look stale."""
    return moment and min(moment, datetime.now(UTC))


def _charset(response: requests.Response, path: Path) -> str | None:
    """Return the charset that is served, if the bytes are not UTF-8 and do decode in it."""
    header = Message()
    header["Content-Type"] = response.headers.get("Content-Type", "")
    charset = header.get_content_charset()
    is_text = header.get_content_maintype() == "text" or "csv" in header.get_content_subtype()
    if charset and is_text and not _decodes(path, "utf-8") and _decodes(path, charset):
        return charset
    return None


def _decodes(path: Path, encoding: str) -> bool:
    with suppress(LookupError, ValueError), path.open(encoding=encoding) as text:
        while text.read(CHUNK):
            pass
        return True
    return False
