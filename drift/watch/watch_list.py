"""Read watch.yaml. A mistake is reported with its line, and costs only the entry that holds it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from drift.watch.entries import Entry, EntryReader

_FIELDS = (
    *("id", "url", "path", "catalog", "query", "arcgis", "where", "database_env", "tables"),
    *("series", "format", "key", "owner", "policy", "headers_env"),
)


@dataclass(frozen=True)
class WatchList:
    folder: Path = Path()
    entries: tuple[Entry, ...] = ()
    policy: Mapping[str, str] = field(default_factory=dict)
    mistakes: tuple[str, ...] = ()

    def entry_of(self, resource: str) -> Entry | None:
        return self._by_id.get(resource.partition("/")[0])

    def policy_of(self, resource: str) -> Mapping[str, str]:
        """The list's policy, but for the classes that the resource's own entry names."""
        entry = self.entry_of(resource)
        return {**self.policy, **(entry.policy if entry else {})}

    @cached_property
    def _by_id(self) -> dict[str, Entry]:
        return {entry.id: entry for entry in self.entries}


def read_watch_list(path: Path | None) -> WatchList:
    if path is None:
        return WatchList()
    reader = EntryReader(path)
    try:
        sections = reader.sections(("resources", "policy"))
    except OSError as error:
        return WatchList(mistakes=(f"{path}: {error.strerror}",))
    entries = reader.entries(sections.get("resources"), _FIELDS)
    policy = reader.policy(sections.get("policy"))
    return WatchList(path.parent, entries, policy, reader.mistakes)
