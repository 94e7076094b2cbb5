"""Tell apart the ways in which a resource can be absent from a round."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import accumulate

from drift.store.records import Capture, Notice
from drift.watch.resource import Failure
from table_io.printable import printable


def presence_notices(
    known: Mapping[str, Capture],
    departed: Collection[str],
    found: Collection[str],
    failures: Sequence[Failure],
    locations: Mapping[str, str] | None,
) -> list[Notice]:
    """Each failure, and each resource that has newly gone.

    One whose entry, archive or database failed is not gone: nothing is known of it. Nor is one
    whose entry may be among the mistakes of a watch list, for which `locations` is None.
    """
    failed = {printable(each.name): each for each in failures}
    blocked = {name for name, each in failed.items() if each.kind != "vanished"}
    ever_held = {holder for name in known for holder in holders(name)}
    news = []
    for name, each in sorted(failed.items()):
        if name in blocked:
            gone = each.gone and name in known and name not in departed
            news.append(Notice(name, each.kind, each.detail, known[name].id if gone else None))
        elif name not in ever_held:
            news.append(Notice(name, "unreachable", each.detail))
    if locations is None:
        return news
    split = {holder for name in found for holder in holders(name)}
    for name, capture in sorted(known.items()):
        if name in found or name in departed or not blocked.isdisjoint(holders(name)):
            continue
        if name in split:
            news.append(Notice(name, "split", "it now holds several tables", capture.id))
        elif locations.get(name.partition("/")[0]) == capture.evidence.location:
            news.append(Notice(name, "vanished", "it is no longer there", capture.id))
        else:
            news.append(Notice(name, "unwatched", "the watch list no longer names it", capture.id))
    return news


def holders(name: str) -> Iterator[str]:
    """`a`, `a/b.zip` and `a/b.zip/c.csv`, for the last of these."""
    return accumulate(name.split("/"), lambda outer, inner: f"{outer}/{inner}")
