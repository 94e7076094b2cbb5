"""A page in Dagster for each table, made of observations of its size, columns and findings."""

import json
import shlex
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import dagster as dg
import sqlalchemy as sa

from drift.store.captures import latest_captures, load_snapshot, recent_versions
from drift.store.findings import finding_states, findings_of
from drift.store.notices import departures
from drift.store.records import Capture, DamagedRow
from drift.watch.entries import parent_paths, short_hash
from drift.weekly.links import Links
from drift.weekly.report import Report
from drift.weekly.report_metadata import findings_page
from drift.weekly.scope import Scope
from ridescore_core import markdown_table

_VERSIONS = 10
"""The number of captures whose sizes an observation lists."""


def observe_tables(
    context: dg.OpExecutionContext, scope: Scope, report: Report, links: Links
) -> None:
    """Observe each table that differs from its last observation, so a quiet week costs little.

    Dagster keeps the hashes of what it was told, so a new instance is told of every table.
    """
    if context.instance.is_ephemeral:
        return
    cursors, cursor = context.instance.daemon_cursor_storage, f"ridescore:{scope.watched}"
    told = json.loads(cursors.get_cursor_values({cursor}).get(cursor, "{}"))
    has_page = set(context.instance.get_asset_keys())
    with scope.transaction() as db:
        for name, capture, states, status in _tables(db, scope, report):
            policy = sorted(report.watch_list.policy_of(name).items()) if states else None
            facts = capture and capture.id, states, status, states and (policy, links.location)
            key, version = links.table_key(name), short_hash(ascii(facts))
            if told.get(name) == version and key in has_page:
                continue
            told[name], findings = version, findings_of(db, states) if states else []
            still_open = sorted((each for each in findings if not each.closure), key=report.rank)
            closed = [each for each in findings if each.closure]
            options = f"--name {scope.name} " if scope.name else ""
            metadata = {
                "status": status,
                "findings": findings_page(report, still_open, links),
                "closed_findings": findings_page(report, closed, links),
                "open_findings": len(still_open),
                **(_shape(db, capture) if capture else {}),
                "whole_history": f"ridescore drift history {options}{shlex.quote(name)}",
            }
            title = capture and capture.metadata.title
            context.log_event(dg.AssetObservation(key, title or None, metadata))
    cursors.set_cursor_values({cursor: json.dumps(told)})


def _tables(
    db: sa.Connection, scope: Scope, report: Report
) -> Iterator[tuple[str, Capture | None, dict[str, int | None], str]]:
    """Yield each table's name, last capture, findings and status. An entry's findings count too."""
    notices, not_seen = defaultdict(list), set(report.not_seen)
    for _, notice in report.notices:
        notices[notice.resource].append(f"{notice.kind}: {notice.detail}")
    captures: dict[str, Capture] = {}
    findings: dict[str, dict[str, int | None]] = {}
    gone: dict[str, str] = {}
    for history in scope.histories:
        captures |= latest_captures(db, history)
        findings |= finding_states(db, history)
        gone |= {name: notice.kind for name, (notice, _) in departures(db, history).items()}
    gone |= dict.fromkeys(report.unwatched, "unwatched") | dict.fromkeys(not_seen, "not seen")
    for name in sorted({*captures, *findings, *not_seen}):
        paths = list(parent_paths(name))
        states = {f: state for path in paths for f, state in findings.get(path, {}).items()}
        news = [line for path in paths for line in notices.get(path, ())]
        yield name, captures.get(name), states, "; ".join([gone.get(name, "watched"), *news])


def _shape(db: sa.Connection, capture: Capture) -> dict[str, Any]:
    """Return the metadata of a table's rows and columns, unless a snapshot is damaged.

    The sizes are listed, since Dagster plots nothing for an asset that has no definition.
    """
    versions = recent_versions(db, capture.resource_id, _VERSIONS + 1)
    try:
        tables = [(day, load_snapshot(db, digest)) for day, digest in versions[:_VERSIONS]]
    except DamagedRow:
        return {}
    sizes = [(day, f"{table.rows:,}", len(table.columns)) for day, table in tables]
    rest = "\n\nFor earlier ones, see `whole_history`." if versions[_VERSIONS:] else ""
    _, latest = tables[0]
    columns = [dg.TableColumn(column.name, column.type) for column in latest.columns]
    return {
        "rows": latest.rows,
        "columns": len(columns),
        "over_time": dg.MetadataValue.md(markdown_table(["date", "rows", "columns"], sizes) + rest),
        "dagster/column_schema": dg.TableSchema(columns),
    }
