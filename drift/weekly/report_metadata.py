"""A report as the metadata of a Dagster materialization."""

from typing import Any

import dagster as dg

from drift.weekly.report import Report
from drift.weekly.report_text import findings_table, headline, notices_table

_COUNTED = {
    "by_verdict": "verdict",
    "exonerated_by_gate": "exonerated",
    "not_evaluated_by_gate": "not_evaluated",
    "actionable_by_class": "class",
}


def report_metadata(report: Report) -> dict[str, Any]:
    numbers: dict[str, float] = {"open_findings": len(report.findings)}
    for name, counts in report.summary.as_json().items():
        if name in _COUNTED:
            numbers |= {f"{_COUNTED[name]}/{each}": count for each, count in counts.items()}
        else:
            numbers[name] = counts
    numbers["taken_back_by_g7"] = len(report.taken_back)
    if report.precision is not None:
        numbers["precision"] = report.precision
    return {
        "findings": dg.MetadataValue.md(findings_table(report)),
        "notices": dg.MetadataValue.md(notices_table(report)),
        "summary": headline(report),
        "source": report.source,
        **numbers,
    }
