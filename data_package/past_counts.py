"""The counts of rows and nulls in recent versions, against which the hold sees a slow loss.

Each descriptor carries them forward, so the newest package is all that a machine needs.
"""

from collections.abc import Iterator, Mapping, Sequence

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
    carried = newest.descriptor.past
    earlier = list(_earlier(store, newest.descriptor)) if carried is None else []
    found = {}
    for name, dataset in newest.datasets.items():
        # An earlier release recorded rows and no nulls, so its columns count as never filled.
        rows = [each.rows for d in reversed(earlier) for each in d.resources if each.name == name]
        found[name] = [
            *(Counts(count, {}) for count in rows),
            *(Counts(each.rows, each.filled) for each in (carried or {}).get(name, ())),
            dataset.counts,
        ]
    return found


def to_carry(past: Mapping[str, Sequence[Counts]]) -> dict[str, tuple[PastCounts, ...]]:
    """Return the counts as the next version's descriptor records them."""
    return {
        name: tuple(PastCounts(rows=c.rows, filled=c.filled) for c in counts[1 - MAX_VERSIONS :])
        for name, counts in past.items()
    }


def _earlier(store: Store, descriptor: Descriptor) -> Iterator[Descriptor]:
    """Yield the descriptors before this one, back to the last that was accepted or is at hand."""
    for _ in range(MAX_VERSIONS - 1):
        if descriptor.accepted or not descriptor.previous:
            return
        if not (found := descriptor_in(store, descriptor.previous)):
            return
        yield (descriptor := found)
