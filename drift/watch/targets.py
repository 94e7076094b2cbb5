"""Turn an entry of the watch list into the files, downloads or tables to fetch."""

import glob
import os
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path

from drift.watch.archives import unpacked
from drift.watch.catalogues import list_datasets
from drift.watch.database_source import dump_table, matching_tables
from drift.watch.distributions import LAYER, UNKNOWN, Distribution, ListedDataset, tables_among
from drift.watch.downloads import (
    DownloadCache,
    address_of,
    download,
    download_layer,
    unchanged_by_date,
)
from drift.watch.entries import Entry, short_hash
from drift.watch.entry_files import client_of, layer_of
from drift.watch.resource import (
    Failure,
    Found,
    Resource,
    Target,
    Unchanged,
    check_size,
    failure,
    resource_of,
)
from ridescore_core import Client, DataError, Unreachable, expand_home, is_web_address
from table_io import ArcGISLayer, is_documentation

_A_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*(<[!?a-z]|%PDF)", re.IGNORECASE)
_MAX_TITLE = 200
_START_BYTES = 1 << 16
_ASKED_EACH_WEEK, _MAX_RECHECK_WEEKS = 100, 10
"""An upload with an unchanged date is skipped. Since a file store can fail behind a good listing,
this many uploads are still requested each week, and none waits more weeks than this."""


def targets_of(entry: Entry, folder: Path, cache: DownloadCache) -> list[Target | Failure]:
    """Return an entry's targets, or its failure. Paths are relative to `folder`."""
    try:
        if entry.catalog:
            return _catalogue_targets(entry, cache)
        if entry.address:
            return [Target(entry.id, partial(_download, entry, cache))]
        if entry.database_env and entry.tables:
            found = list[Target | Failure](_tables(entry, entry.database_env, entry.tables))
        else:
            found = list(_files(entry, folder))
    except Exception as error:
        return [failure(entry.id, error)]
    return found or [Failure(entry.id, "vanished", f"nothing matches {entry.path or entry.tables}")]


def _download(entry: Entry, cache: DownloadCache, scratch: Path) -> Iterator[Found]:
    if entry.url:
        file = download(resource_of(entry, entry.id), client_of(entry), entry.url, cache, scratch)
    else:
        file = download_layer(resource_of(entry, entry.id), layer_of(entry), cache, scratch)
    yield from unpacked(file, scratch) if isinstance(file, Resource) else [file]


def _tables(entry: Entry, variable: str, pattern: str) -> Iterator[Target]:
    def fetch(name: str, table: tuple[str, str], scratch: Path) -> Iterator[Resource]:
        path, key = dump_table(variable, table, scratch)
        yield resource_of(replace(entry, key=entry.key or key), name, path, "table")

    for table in matching_tables(variable, pattern):
        name = f"{entry.id}/{'.'.join(table)}"
        yield Target(name, partial(fetch, name, table))


def _files(entry: Entry, folder: Path) -> Iterator[Target]:
    def fetch(name: str, path: Path, scratch: Path) -> Iterator[Resource | Failure]:
        check_size(path.stat().st_size)
        return unpacked(resource_of(entry, name, path), scratch)

    typed = expand_home(entry.path or "")
    if (whole := folder / typed).is_dir():
        raise DataError(f"{entry.path} is a folder: name its files, as {typed / '*.csv'}")
    if whole.is_file():
        yield Target(entry.id, partial(fetch, entry.id, whole))
        return
    fixed = list(takewhile(lambda part: glob.escape(part) == part, typed.parts[:-1]))
    base, pattern = folder.joinpath(*fixed), str(Path(*typed.parts[len(fixed) :]))
    # A folder that is not mounted, or not ours to list, says nothing of the files in it.
    if not os.access(base, os.R_OK | os.X_OK):
        raise Unreachable(f"the folder {base} is not there, or may not be read")
    # Unlike pathlib's, this glob passes over hidden files.
    for match in sorted(glob.glob(pattern, root_dir=base, recursive=True)):  # noqa: PTH207
        if (path := base / match).is_file() and not path.name.startswith("~$"):
            name = f"{entry.id}/{Path(match).as_posix()}"
            yield Target(name, partial(fetch, name, path))


def _catalogue_targets(entry: Entry, cache: DownloadCache) -> list[Target | Failure]:
    """Return a target for each table listed, and a failure too if the listing broke off."""
    client, datasets = client_of(entry), list[ListedDataset]()
    wanted: list[Target | Failure] = []
    try:
        datasets.extend(list_datasets(client, entry.query))
    except Unreachable as error:
        wanted.append(failure(entry.id, error))
    client = replace(client, from_public_host=client.saw_public_host)
    uploads = sum(link.is_upload for dataset in datasets for link in dataset.links)
    recheck_weeks = min(max(uploads // _ASKED_EACH_WEEK, 1), _MAX_RECHECK_WEEKS)
    namesakes: defaultdict[str, list[_DatasetFetcher]] = defaultdict(list)
    for dataset in datasets:
        namesakes[dataset.name].append(
            _DatasetFetcher(entry, dataset, client, cache, recheck_weeks)
        )
    for fetchers in namesakes.values():
        wanted += _namesake_targets(fetchers)
    # An index that is being rebuilt lists nothing, too.
    return wanted or [Failure(entry.id, "unreachable", "the catalogue lists no table")]


def _namesake_targets(fetchers: Sequence["_DatasetFetcher"]) -> Iterator[Target | Failure]:
    """Yield the targets of the datasets that have one name, each under a name of its own.

    A dataset keeps the name under which it was captured, with or without its fingerprint.
    """
    distinct = {f"{each.dataset.name}-{each.fingerprint}": each for each in fetchers}
    plain = [o for name, o in distinct.items() if not o.cache.last(f"{o.entry.id}/{name}")]
    heir = next((each for each in plain if len(distinct) == 1 or each.was_captured), None)
    for name, fetcher in distinct.items():
        renamed = replace(fetcher, dataset=replace(fetcher.dataset, name=name))
        yield from (fetcher if fetcher is heir else renamed).targets()
        if not heir:
            yield from fetcher.duplicates(link for link in fetcher.dataset.links if link.is_shared)


@dataclass
class _DatasetFetcher:
    """Fetches the tables of one dataset in a catalogue."""

    entry: Entry
    dataset: ListedDataset
    client: Client
    cache: DownloadCache
    recheck_weeks: int
    """Every upload is requested once in this many weeks."""

    def name(self, link: Distribution) -> str:
        return f"{self.entry.id}/{self.dataset.name}/{link.id}"

    @property
    def fingerprint(self) -> str:
        """Return a hash that tells the dataset from another with its identifier and title."""
        tables = self.dataset.layers or sorted(o.url for o in self.dataset.links if o.format)
        return short_hash(*tables)[:8]

    @property
    def was_captured(self) -> bool:
        """Return whether the history holds one of the dataset's own links under its name."""
        urls = (link.url for link in self.dataset.links if link.format and not link.is_shared)
        return not self._addresses.isdisjoint(map(address_of, filter(is_web_address, urls)))

    def targets(self) -> Iterator[Target | Failure]:
        """Yield a target for each table, and a notice for each duplicate in the history."""
        yield from self.duplicates(link for link in self.dataset.links if link.is_shared)
        usable = [
            link
            for link in self.dataset.links
            if not link.is_shared and (not link.is_web_app or self._watched([link]))
        ]
        for links in tables_among(usable):
            name = self.name(links[0])  # It decides the shard, so the history must not change it.
            # Where the grouping is only a guess, all that is watched stays so.
            if links[0].table and (watched := self._watched(links)):
                yield from self.duplicates(watched[1:])
                links = watched[:1]
            layers = [] if self._watched(links) else [o for o in links if o.format == LAYER]
            instead = partial(self.fetch, layers) if layers else None
            yield Target(name, partial(self.fetch, links), instead)

    def duplicates(self, links: Iterable[Distribution]) -> Iterator[Failure]:
        for link in self._watched(links):
            yield Failure(self.name(link), "duplicate", "its table is watched under another name")

    def _watched(self, links: Iterable[Distribution]) -> list[Distribution]:
        return [link for link in links if self.cache.last(self.name(link))]

    def fetch(self, links: Sequence[Distribution], scratch: Path) -> Iterator[Found]:
        """Fetch the format that is watched already, or else the best that leads to a table."""
        watched = self._watched(links)
        for link in watched:
            yield from self._fetched(link, scratch, is_new=False)
        failures: list[Found] = []
        for link in () if watched else links:
            found = self._fetched(link, scratch, is_new=True)
            if not all(isinstance(each, Failure) and each.retry_after is None for each in found):
                yield from found
                return
            failures = failures or found
        yield from failures

    def _fetched(self, link: Distribution, scratch: Path, is_new: bool) -> list[Found]:
        name = self.name(link)
        if is_new and not is_web_address(link.url):
            return [Failure(name, "skipped", "its link is no http:// or https:// address")]
        try:
            file = self._download(link, scratch)
            if not isinstance(file, Resource):
                return [file]
            if is_new and _is_a_page(file.path, link):
                return [Failure(name, "skipped", "its link leads to a page or a document")]
            found = list[Found](unpacked(file, scratch))
        except Exception as error:
            return [failure(name, error)]
        return [
            replace(each, kind="skipped")
            if is_new and isinstance(each, Failure) and each.kind == "vanished"
            else each
            for each in found
        ]

    def _download(self, link: Distribution, scratch: Path) -> Resource | Unchanged:
        file = self._file(link)
        if link.format == LAYER:
            return download_layer(file, ArcGISLayer(self.client, link.url), self.cache, scratch)
        week = date.today().toordinal() // 7
        is_due = (zlib.crc32(file.name.encode()) + week) % self.recheck_weeks == 0
        unchanged = link.is_upload and not is_due and unchanged_by_date(file, link.url, self.cache)
        return unchanged or download(file, self.client, link.url, self.cache, scratch)

    def _file(self, link: Distribution) -> Resource:
        last, address = self.cache.last(self.name(link)), address_of(link.url)
        title = ": ".join(dict.fromkeys(filter(None, [self.dataset.title, link.title])))
        return replace(
            resource_of(self.entry, self.name(link)),
            published=link.modified,
            title=self.client.redact(title)[:_MAX_TITLE],
            file_name=self.client.redact(link.file_name)[:_MAX_TITLE],
            is_tentative=not last and link.format in ("json", UNKNOWN),
            is_sibling=bool(last and last.address != address and address in self._addresses),
        )

    @cached_property
    def _addresses(self) -> set[str]:
        """Return the addresses of the dataset's files at their last capture."""
        lasts = (self.cache.last(self.name(link)) for link in self.dataset.links)
        return {last.address for last in lasts if last}


def _is_a_page(path: Path, link: Distribution) -> bool:
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
    is_text = link.format == UNKNOWN and (path.suffix == ".txt" or link.is_plain_text)
    return bool(_A_PAGE.match(start)) or (is_text and is_documentation("link.txt", start))
