"""The error that the publishing gate raises, with its reasons as data."""

from collections.abc import Sequence
from dataclasses import dataclass

from asset_checks import Hints, Violation, format_report
from ridescore_core import DataError, UserError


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
