"""The two ways in which a package is not published: it is withheld, or it is held."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from asset_checks import Hints, Violation, format_report
from data_package.descriptor import Hold
from data_package.stores.base import CHANGES
from ridescore_core import DataError, UserError, printable


@dataclass(frozen=True)
class FailedDataset:
    """A dataset that disagrees with its description."""

    name: str
    violations: Sequence[Violation]
    hints: Hints


Reason = FailedDataset | UserError | str


class Withheld(DataError):
    """The package may not be published until the data or its description is corrected."""

    def __init__(self, reasons: Sequence[Reason]) -> None:
        super().__init__("The package was withheld.")
        self.reasons = reasons

    def render(self, in_ui: bool = False) -> str:
        reports = (reason_text(reason, in_ui) for reason in self.reasons)
        return "\n\n".join([*reports, super().render(in_ui)])


def reason_text(reason: Reason, in_ui: bool) -> str:
    """Return a reason in full, with its next step."""
    if isinstance(reason, FailedDataset):
        return format_report(reason.name, reason.violations, reason.hints)
    return reason if isinstance(reason, str) else reason.render(in_ui)


class Held(DataError):
    """The package passed its checks but looks damaged, and waits for a person to accept it."""

    def __init__(
        self,
        name: str,
        previous: str | None,
        hold: Hold,
        details: Sequence[str],
        rows: Sequence[str],
        path: Path,
        accept: str | None,
    ) -> None:
        self.hold, self.path, self.changes = hold, path, path.parent / CHANGES / path.name
        self.details = details
        """The reasons with the values that show them, which are never published or sent."""
        self.rows = rows
        """Some of the rows that were lost or changed, which are never published or sent either."""
        self.wrong_id = (
            accept and f"{printable(accept)} was accepted, but this content is not that."
        )
        since = f" Since {previous}:" if previous else ""
        heading = f"{name} is held as {hold.id}, and took no version.{since}"
        steps = [f"Look at it in {path}"]
        if previous:
            steps.append(f"Its changed rows are in {self.changes}")
        if self.wrong_id:
            steps.append(self.wrong_id)
        steps.append(f"If it is right, accept {hold.id} to release exactly this content.")
        self.notification = [heading, *(f"  {printable(each)}" for each in hold.reasons), *steps]
        """The message without any value from the data."""
        shown = (f"  {printable(each)}" for each in details)
        super().__init__("\n".join([heading, *shown, *steps]))
