"""What the watch list asks for when a finding is open."""

from collections.abc import Iterable

from drift.store.records import Finding
from drift.watch.entries import ACTIONS
from drift.watch.watch_list import WatchList


def strictest(actions: Iterable[str]) -> str:
    return max(actions, key=ACTIONS.index, default=ACTIONS[0])


def actions_on(finding: Finding, watch_list: WatchList) -> dict[str, str]:
    """For each of its classes. What could not be seen or checked may hide a change of any class."""
    policy = watch_list.policy_of(finding.resource)
    default = ACTIONS[0] if finding.kind == "change" else strictest(policy.values())
    return {each: policy.get(each, default) for each in finding.classes}


def action_for(finding: Finding, watch_list: WatchList) -> str:
    return strictest(actions_on(finding, watch_list).values())


def owner_of(finding: Finding, watch_list: WatchList) -> str | None:
    entry = watch_list.entry_of(finding.resource)
    return entry.owner if entry else None
