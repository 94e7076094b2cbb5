"""Read watch.yaml. A mistake is reported with its line, and costs only the entry that holds it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from drift.store.records import Finding
from drift.watch.entries import ACTIONS, Entry, EntryReader, entry_id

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
        return self._by_id.get(entry_id(resource))

    def policy_of(self, resource: str) -> Mapping[str, str]:
        """Return the list's policy, overridden by that of the resource's entry."""
        entry = self.entry_of(resource)
        return {**self.policy, **(entry.policy if entry else {})}

    def owner_of(self, resource: str) -> str | None:
        entry = self.entry_of(resource)
        return entry.owner if entry else None

    def actions_on(self, finding: Finding) -> dict[str, str]:
        """Return the action for each class of a finding.

        What was not seen or checked may hide any change, so its default is the strictest action.
        """
        policy = self.policy_of(finding.resource)
        default = ACTIONS[0] if finding.kind == "change" else strictest(policy.values())
        return {each: policy.get(each, default) for each in finding.classes}

    def action_for(self, finding: Finding) -> str:
        return strictest(self.actions_on(finding).values())

    @cached_property
    def _by_id(self) -> dict[str, Entry]:
        return {entry.id: entry for entry in self.entries}


def strictest(actions: Iterable[str]) -> str:
    return max(actions, key=ACTIONS.index, default=ACTIONS[0])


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
