"""Profile a table, diff two profiles, try to explain the difference away, and do so weekly."""

from typing import TYPE_CHECKING

from table_io.exports import lazy_exports

if TYPE_CHECKING:
    from drift.cascade import classify_change as classify_change
    from drift.definitions import drift_definitions as drift_definitions
    from drift.profiling import take_snapshot as take_snapshot
    from drift.summary import summarize as summarize

__getattr__ = lazy_exports(
    __name__,
    drift_definitions="definitions",
    take_snapshot="profiling",
    classify_change="cascade",
    summarize="summary",
)
