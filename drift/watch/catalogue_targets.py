"""The tables of a catalogue as targets, each fetched in one of its formats."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial
from pathlib import Path

from drift.watch.archives import unpacked
from drift.watch.catalogues import list_datasets
from drift.watch.distributions import LAYER, UNKNOWN, Distribution, ListedDataset, tables_among
from drift.watch.downloads import (
    DownloadCache,
    address_of,
    download,
    download_layer,
    unchanged_by_date,
)
from drift.watch.entries import Entry
from drift.watch.entry_files import client_of
from drift.watch.resource import Failure, Found, Resource, Target, Unchanged, failure, resource_of
from ridescore_core import Client, Unreachable, is_web_address
from table_io import ArcGISLayer

_A_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*(<[!?a-z]|%PDF)", re.IGNORECASE)
_MAX_TITLE = 200
_ASKED_EACH_WEEK, _MAX_RECHECK_WEEKS = 100, 10
"""A site's word is taken that an upload is unchanged, but so many are asked after in turn, and
none waits more weeks than this: the store behind a sound listing can fail."""


def catalogue_targets(entry: Entry, cache: DownloadCache) -> list[Target | Failure]:
    """A listing that broke off gives what it held, and a failure, so that nothing vanishes."""
    client, datasets = client_of(entry), list[ListedDataset]()
    wanted: list[Target | Failure] = []
    try:
        datasets.extend(list_datasets(client, entry.query))
    except Unreachable as error:
        wanted.append(failure(entry.id, error))
    client = replace(client, from_public_host=client.saw_public_host)
    uploads = sum(
        distribution.is_upload for dataset in datasets for distribution in dataset.distributions
    )
    recheck_weeks = min(max(uploads // _ASKED_EACH_WEEK, 1), _MAX_RECHECK_WEEKS)
    for dataset in {dataset.name: dataset for dataset in datasets}.values():
        links = _DatasetFetcher(entry, dataset, client, cache, recheck_weeks)
        for distributions in tables_among(dataset.distributions):
            wanted.append(Target(links.name(distributions[0]), partial(links.fetch, distributions)))
    # An index that is being rebuilt lists nothing, too.
    return wanted or [Failure(entry.id, "unreachable", "the catalogue lists no table")]


@dataclass
class _DatasetFetcher:
    entry: Entry
    dataset: ListedDataset
    client: Client
    cache: DownloadCache
    recheck_weeks: int
    """The weeks in which every upload is asked after once."""

    def name(self, distribution: Distribution) -> str:
        return f"{self.entry.id}/{self.dataset.name}/{distribution.id}"

    def fetch(self, distributions: Sequence[Distribution], scratch: Path) -> Iterator[Found]:
        """The format that is watched already, or else the best one that leads to a table."""
        watched = [
            distribution
            for distribution in distributions
            if self.cache.last(self.name(distribution))
        ]
        for distribution in watched:
            yield from self._fetched(distribution, scratch, is_new=False)
        failures: list[Found] = []
        for distribution in () if watched else distributions:
            found = self._fetched(distribution, scratch, is_new=True)
            if not all(isinstance(each, Failure) for each in found):
                yield from found
                return
            failures = failures or found
        yield from failures

    def _fetched(self, distribution: Distribution, scratch: Path, is_new: bool) -> list[Found]:
        name = self.name(distribution)
        if is_new and not is_web_address(distribution.url):
            return [Failure(name, "skipped", "its link is no http:// or https:// address")]
        try:
            file = self._download(distribution, scratch)
            if not isinstance(file, Resource):
                return [file]
            if is_new and _is_a_page(file.path):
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

    def _download(self, distribution: Distribution, scratch: Path) -> Resource | Unchanged:
        file = self._file(distribution)
        if distribution.format == LAYER:
            return download_layer(
                file, ArcGISLayer(self.client, distribution.url), self.cache, scratch
            )
        is_due = (
            zlib.crc32(file.name.encode()) + date.today().toordinal() // 7
        ) % self.recheck_weeks == 0
        vouched = (
            distribution.is_upload
            and not is_due
            and unchanged_by_date(file, distribution.url, self.cache)
        )
        return vouched or download(file, self.client, distribution.url, self.cache, scratch)

    def _file(self, distribution: Distribution) -> Resource:
        last, address = self.cache.last(self.name(distribution)), address_of(distribution.url)
        title = ": ".join(dict.fromkeys(filter(None, [self.dataset.title, distribution.title])))
        return replace(
            resource_of(self.entry, self.name(distribution)),
            published=distribution.modified,
            title=self.client.redact(title)[:_MAX_TITLE],
            file_name=self.client.redact(distribution.file_name)[:_MAX_TITLE],
            is_tentative=not last and distribution.format in ("json", UNKNOWN),
            is_sibling=bool(last and last.address != address and address in self._addresses),
        )

    @cached_property
    def _addresses(self) -> set[str]:
        """Where the dataset's files lay when they were last captured."""
        lasts = (
            self.cache.last(self.name(distribution)) for distribution in self.dataset.distributions
        )
        return {last.address for last in lasts if last}


def _is_a_page(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_A_PAGE.match(file.read(1024)))
