"""The counts of rows and nulls in recent versions, against which the hold sees a slow loss.

Each descriptor carries them forward, so the newest package is all that a machine needs.
"""

from collections.abc import Iterator, Mapping, Sequence

from data_package.dataset import Dataset
from data_package.descriptor import Descriptor, PastCounts
from data_package.inventory import descriptor_in
from data_package.package import Package
from data_package.stores.base import Store
from drift import Counts

MAX_VERSIONS = 26
"""Half a year of weekly versions."""


def past_counts(store: Store, newest: Package | None) -> dict[str, list[Counts]]:
    """Return each dataset's counts since a hold was last accepted, ending with the newest's."""
    if newest is None:
        return {}
    if carried := newest.descriptor.past:
        return {name: [Counts(c.rows, c.filled) for c in each] for name, each in carried.items()}
    earlier = list(_earlier(store, newest.descriptor))
    found = {}
    for name, dataset in newest.datasets.items():
        # An earlier release recorded rows and no nulls, so its columns count as never filled.
        rows = [each.rows for d in reversed(earlier) for each in d.resources if each.name == name]
        found[name] = [*(Counts(count, {}) for count in rows), dataset.counts]
    return found


def to_carry(
    past: Mapping[str, Sequence[Counts]], datasets: Mapping[str, Dataset]
) -> dict[str, tuple[PastCounts, ...]]:
    """Return the counts that a new version's descriptor records, which end with its own."""
    return {
        name: tuple(
            PastCounts(rows=each.rows, filled=each.filled)
            for each in [*past.get(name, ()), dataset.counts][-MAX_VERSIONS:]
        )
        for name, dataset in datasets.items()
    }


def _earlier(store: Store, descriptor: Descriptor) -> Iterator[Descriptor]:
    """Yield the descriptors before this one, back to the last that was accepted or is at hand."""
    for _ in range(MAX_VERSIONS - 1):
        if descriptor.accepted or not descriptor.previous:
            return
        if not (found := descriptor_in(store, descriptor.previous)):
            return
        yield (descriptor := found)
