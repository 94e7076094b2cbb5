"""The date of a package's data, which is also the `current_date` of its rules."""

from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from asset_checks import Datasets
from data_package.bundle import Plan
from data_package.manifest import Manifest
from descriptions import Malformed, did_you_mean
from ridescore_core import DataError
from table_io import decoded


def as_of(plan: Plan, project: Datasets) -> date:
    """Return the manifest's date, the latest day in the column that it names, or else the plan's.

    The column is `dataset.column`, or a name alone for that column of every dataset.
    """
    named = plan.manifest.dated_by
    if not isinstance(named, str):
        return named or plan.as_of
    dated = {
        f"{name}.{column}": (name, column)
        for name in plan.datasets
        for column, kind in project.description(name).types.items()
        if kind in ("date", "timestamp")
    }
    columns = [pair for full_name, pair in dated.items() if named in (full_name, pair[1])]
    days = [day for name, column in columns for day in first_and_last_days(project, name, column)]
    if days:
        return max(days)
    why = "holds no date" if columns else f"names no column of dates{did_you_mean(named, dated)}"
    raise Malformed(plan.manifest.problem(("as_of",), f"{named!r} {why}"))


def date_source(manifest: Manifest) -> str | None:
    """Return the column or file that dates the package, or None if its run does."""
    return "package.yaml" if isinstance(manifest.dated_by, date) else manifest.dated_by


def first_and_last_days(project: Datasets, name: str, column: str) -> list[date]:
    """Return the first and the last day, in UTC, of each batch of a column of dates or timestamps.

    A day that the package's readers could not hold raises `DataError`.
    """
    table = project.whole(name)
    if column not in table.schema.names or table.type_of(column) not in ("date", "timestamp"):
        return []
    ends = (e for batch in table.batches([column]) for e in pc.min_max(decoded(batch[0])).values())
    seconds = [end.cast(pa.timestamp("s"), safe=False) for end in ends if end.is_valid]
    try:
        return [each.as_py().date() for each in seconds]
    except (OverflowError, ValueError):
        raise DataError(
            f"{name}.{column} holds infinity or another date outside the years 1 to 9999, which"
            " a package's readers cannot hold: replace it with null or a date"
        ) from None
