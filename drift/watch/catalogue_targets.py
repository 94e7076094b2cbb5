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
from drift.watch.distributions import LAYER, UNKNOWN, ListedDataset, Offer, tables_among
from drift.watch.downloads import Recall, address_of, download, download_layer, vouched_for
from drift.watch.entries import Entry
from drift.watch.entry_files import client_of
from drift.watch.resource import Failure, Found, Resource, Target, Unchanged, failure, resource_of
from ridescore_core import Client, Unreachable, is_web_address
from table_io import ArcGISLayer

_A_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*(<[!?a-z]|%PDF)", re.IGNORECASE)
_LONGEST_TITLE = 200
_ASKED_EACH_WEEK, _LONGEST_ROTA = 100, 10
"""A site's word is taken that an upload is unchanged, but so many are asked after in turn, and
none waits more weeks than this: the store behind a sound listing can fail."""


def catalogue_targets(entry: Entry, recall: Recall) -> list[Target | Failure]:
    """A listing that broke off gives what it held, and a failure, so that nothing vanishes."""
    client, datasets = client_of(entry), list[ListedDataset]()
    wanted: list[Target | Failure] = []
    try:
        datasets.extend(list_datasets(client, entry.query))
    except Unreachable as error:
        wanted.append(failure(entry.id, error))
    client = replace(client, from_public_host=client.saw_public_host)
    uploads = sum(offer.is_upload for dataset in datasets for offer in dataset.offers)
    rota = min(max(uploads // _ASKED_EACH_WEEK, 1), _LONGEST_ROTA)
    for dataset in {dataset.name: dataset for dataset in datasets}.values():
        links = _Links(entry, dataset, client, recall, rota)
        for offers in tables_among(dataset.offers):
            wanted.append(Target(links.name(offers[0]), partial(links.fetch, offers)))
    # An index that is being rebuilt lists nothing, too.
    return wanted or [Failure(entry.id, "unreachable", "the catalogue lists no table")]


@dataclass
class _Links:
    entry: Entry
    dataset: ListedDataset
    client: Client
    recall: Recall
    rota: int
    """The weeks in which every upload is asked after once."""

    def name(self, offer: Offer) -> str:
        return f"{self.entry.id}/{self.dataset.name}/{offer.id}"

    def fetch(self, offers: Sequence[Offer], scratch: Path) -> Iterator[Found]:
        """The format that is watched already, or else the best one that leads to a table."""
        watched = [offer for offer in offers if self.recall.last(self.name(offer))]
        for offer in watched:
            yield from self._fetched(offer, scratch, is_new=False)
        failures: list[Found] = []
        for offer in () if watched else offers:
            found = self._fetched(offer, scratch, is_new=True)
            if not all(isinstance(each, Failure) for each in found):
                yield from found
                return
            failures = failures or found
        yield from failures

    def _fetched(self, offer: Offer, scratch: Path, is_new: bool) -> list[Found]:
        name = self.name(offer)
        if is_new and not is_web_address(offer.url):
            return [Failure(name, "skipped", "its link is no http:// or https:// address")]
        try:
            file = self._download(offer, scratch)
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

    def _download(self, offer: Offer, scratch: Path) -> Resource | Unchanged:
        file = self._file(offer)
        if offer.format == LAYER:
            return download_layer(file, ArcGISLayer(self.client, offer.url), self.recall, scratch)
        is_due = (zlib.crc32(file.name.encode()) + date.today().toordinal() // 7) % self.rota == 0
        vouched = offer.is_upload and not is_due and vouched_for(file, offer.url, self.recall)
        return vouched or download(file, self.client, offer.url, self.recall, scratch)

    def _file(self, offer: Offer) -> Resource:
        last, address = self.recall.last(self.name(offer)), address_of(offer.url)
        title = ": ".join(dict.fromkeys(filter(None, [self.dataset.title, offer.title])))
        return replace(
            resource_of(self.entry, self.name(offer)),
            published=offer.modified,
            title=self.client.redact(title)[:_LONGEST_TITLE],
            file_name=self.client.redact(offer.file_name)[:_LONGEST_TITLE],
            is_tentative=not last and offer.format in ("json", UNKNOWN),
            is_sibling=bool(last and last.address != address and address in self._addresses),
        )

    @cached_property
    def _addresses(self) -> set[str]:
        """Where the dataset's files lay when they were last captured."""
        lasts = (self.recall.last(self.name(offer)) for offer in self.dataset.offers)
        return {last.address for last in lasts if last}


def _is_a_page(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_A_PAGE.match(file.read(1024)))
