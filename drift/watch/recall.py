"""What earlier runs captured of each download, so that an unchanged one need not come again."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Set

from drift.store.evidence import NO_VALIDATORS, Evidence, Validators
from drift.store.records import Capture
from drift.watch.resource import Unchanged


class Recall:
    def __init__(
        self, known: Mapping[str, Capture], failed: Set[str], is_current: Callable[[Capture], bool]
    ) -> None:
        """`is_current` says whether a capture would do as it is, were its bytes the same."""
        self.failed, self._is_current = failed, is_current
        self._held: defaultdict[str, list[Capture]] = defaultdict(list)
        for capture in sorted(known.values(), key=lambda capture: capture.id):
            name = capture.resource
            while name:
                self._held[name].append(capture)
                name = name.rpartition("/")[0]

    def last(self, name: str) -> Evidence | None:
        """Of the file of this name, or of the newest table within it."""
        return self._held[name][-1].evidence if name in self._held else None

    def standing(self, name: str, terms: str) -> tuple[Validators, Unchanged | None]:
        """The validators to ask with, and the tables that stand if the server says they hold."""
        if (last := self.last(name)) and last.validators.terms == terms:
            tables = [c for c in self._held[name] if c.evidence.validators == last.validators]
            if all(map(self._is_current, tables)):
                return last.validators, Unchanged(tuple(c.resource for c in tables))
        return NO_VALIDATORS, None
