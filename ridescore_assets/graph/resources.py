"""What every step of a run shares: its source, its date, and its lock on the data folder."""

from collections.abc import Iterator
from datetime import date

import dagster as dg
from pydantic import Field

from asset_checks import plain_failures
from ridescore_assets.project import Project, data_lock
from ridescore_assets.settings import Settings
from ridescore_core import CannotRun


class ProjectResource(dg.ConfigurableResource[None]):
    """The options of a build, as the launchpad shows them."""

    # The launchpad leaves out a field whose default is None.
    source: str | None = Field(
        default="",
        description="`sample`, `live` or a folder of dated snapshots. If empty, RIDESCORE_SOURCE,"
        " or else the source last built in this data folder.",
    )
    run_date: str | None = Field(
        default="", description="Use the newest snapshot on or before this date, as YYYY-MM-DD."
    )
    force: bool = Field(default=False, description="Compute every stage, even if it is current.")

    def open(self) -> Project:
        """Return the data folder for the chosen source."""
        return Project.open(Settings.from_environment(self.source))

    def day(self) -> date | None:
        """Return the run date, or None if none was given."""
        try:
            return date.fromisoformat(self.run_date) if self.run_date else None
        except ValueError:
            raise CannotRun(f"the run date {self.run_date} is not a date as YYYY-MM-DD") from None


@dg.resource(description="Makes a second build wait, so that their steps do not interleave.")
def build_lock() -> Iterator[None]:
    with plain_failures():
        lock = data_lock(Settings.from_environment().data).acquire()
    with lock:
        yield
