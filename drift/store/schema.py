"""The tables of the drift history."""

from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa

SCHEMA_VERSION = 3

metadata = sa.MetaData()


def time_ago(interval: timedelta) -> str:
    """Return the time that long ago, in the form of the `at` columns."""
    return (datetime.now(UTC) - interval).isoformat(timespec="seconds")


def _id() -> sa.Column[int]:
    return sa.Column("id", sa.Integer, primary_key=True)


def _text(name: str, nullable: bool = False) -> sa.Column[str]:
    return sa.Column(name, sa.Text, nullable=nullable)


def _at() -> sa.Column[str]:
    return sa.Column("at", sa.Text, nullable=False, default=lambda: time_ago(timedelta()))


def _link(name: str, target: str, nullable: bool = False, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, sa.ForeignKey(f"drift_{target}"), nullable=nullable, **options)


versions = sa.Table("drift_schema", metadata, sa.Column("version", sa.Integer, nullable=False))

resources = sa.Table(
    "drift_resources",
    metadata,
    _id(),
    _text("history"),
    _text("name"),
    sa.UniqueConstraint("history", "name"),
)

snapshots = sa.Table(
    "drift_snapshots", metadata, sa.Column("digest", sa.Text, primary_key=True), _text("body")
)

captures = sa.Table(
    "drift_captures",
    metadata,
    _id(),
    _link("resource_id", "resources.id"),
    _link("snapshot", "snapshots.digest"),
    sa.Column("is_truncated", sa.Boolean, nullable=False),
    _text("evidence"),
    _at(),
    _text("unsure", nullable=True),
    sa.Index("drift_captures_by_resource", "resource_id", "id"),
)

verdicts = sa.Table(
    "drift_verdicts",
    metadata,
    _id(),
    _link("capture_id", "captures.id"),
    _link("before", "snapshots.digest"),
    _link("after", "snapshots.digest"),
    _link("following", "snapshots.digest", nullable=True),
    _text("context"),
    _text("body"),
)

# One row for each classified capture. Its key is what stops a pair being classified twice.
baseline_states = sa.Table(
    "drift_standings",
    metadata,
    _link("resource_id", "resources.id", primary_key=True),
    _link("capture_id", "captures.id", primary_key=True),
    _text("body"),
)

findings = sa.Table(
    "drift_findings",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    _text("history"),
    _text("resource"),
    _text("kind"),
    _text("title"),
    _text("detail"),
    _link("verdict_id", "verdicts.id", nullable=True),
    _at(),
)

closures = sa.Table(
    "drift_closures",
    metadata,
    _link("finding_id", "findings.id", primary_key=True),
    # How often the finding had been reopened by then.
    sa.Column("number", sa.Integer, primary_key=True, default=0),
    _text("outcome"),
    _text("note", nullable=True),
    _at(),
)

# Each row undoes the closure that has the same key.
reopenings = sa.Table(
    "drift_reopenings",
    metadata,
    _link("finding_id", "findings.id", primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    _text("note", nullable=True),
    _at(),
)

# The end of the outage behind an `unavailable` finding, which a person may have closed before.
returns = sa.Table("drift_returns", metadata, _link("finding_id", "findings.id", primary_key=True))

# What each batch of verdicts adds to the summary, so that no report reads the verdicts again.
summary_counts = sa.Table("drift_tallies", metadata, _id(), _text("history"), _text("counts"))

runs = sa.Table("drift_rounds", metadata, _id(), _text("history"), _at())

# What the comparisons of each run came to, for the reports that are made until the next run.
run_results = sa.Table("drift_run_results", metadata, _id(), _text("history"), _text("body"))

notices = sa.Table(
    "drift_notices",
    metadata,
    _id(),
    _link("round_id", "rounds.id", index=True),
    _text("resource"),
    _text("kind"),
    _text("detail"),
    _link("last_capture", "captures.id", nullable=True, index=True),
)

# The path of the watch list, each time that it changes. None for a list with nothing in it.
watch_lists = sa.Table(
    "drift_watch_lists",
    metadata,
    _id(),
    _text("path", nullable=True),
    sa.Column("history", sa.Text, nullable=False, server_default="watched"),
)

messages = sa.Table("drift_messages", metadata, _id(), _text("title"), _text("body"))

subjects = sa.Table("drift_subjects", metadata, sa.Column("key", sa.Text, primary_key=True))

deliveries = sa.Table(
    "drift_deliveries",
    metadata,
    _link("message_id", "messages.id", primary_key=True),
    sa.Column("recipient", sa.Text, primary_key=True),
)
