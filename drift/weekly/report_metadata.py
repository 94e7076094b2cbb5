"""A report as Dagster metadata. Its Markdown uses lists, since a table needs more room."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import dagster as dg

from drift.store.records import Finding
from drift.weekly import report_text as words
from drift.weekly.links import Links
from drift.weekly.names import COVERAGE_CHECK, POLICY_CHECK
from drift.weekly.report import Report
from ridescore_core import counted, markdown_lines, markdown_list, markdown_text

_COUNTED = {
    "by_verdict": "verdict",
    "exonerated_by_gate": "exonerated",
    "not_evaluated_by_gate": "not_evaluated",
    "actionable_by_class": "class",
}
_LEGEND = """\
Each new version of a table is compared with the one before. A **gate** is a test that can explain \
a difference away, which **exonerates** it. A gate that lacks its evidence is **not evaluated**. \
What no gate explains is **unexplained**, and stays an open **finding** until it is resolved.

### Gates
- **G0** It is another table.
- **G1** Our own code changed.
- **G2** It is another file of the same bundle.
- **G3** Our reader took another path through the file.
- **G4** It is a stale copy, older than the last.
- **G5** and **G6** keep a column out of rename matching: too few values, or several matches.
- **G7** The next version took the change back. It clears a pair that an earlier run compared.

### Classes
- **reshape** Most columns are gone.
- **rename**, **removal**, **additive** A column was renamed, removed or added.
- **type_change** A column holds another type, or is written another way.
- **semantic** A column's values mean something else, as when miles become kilometres.
- **volume** Many rows, or a whole category or period, were lost or duplicated.
- **unavailable** The table vanished, or could not be seen in two runs in a row.
- **unchecked** It differs, and there was no way to tell whose doing that is.

### Outcomes
- **upstream** The publisher changed it. **Precision** is the share of these.
- **ours** We changed it.
- **noise** Nothing of substance changed.
"""


def report_metadata(report: Report, links: Links) -> dict[str, Any]:
    """Return the page of a report. Only a run's first report has numbers that Dagster plots."""
    numbers: dict[str, float] = {
        "open_findings": len(report.findings),
        "not_seen": len(report.not_seen),
    }
    for name, counts in report.summary.as_json().items():
        if name in _COUNTED:
            numbers |= {f"{_COUNTED[name]}/{each}": count for each, count in counts.items()}
        else:
            numbers[name] = counts
    if report.precision is not None:
        numbers["precision"] = round(report.precision, 2)
    run, worst = report.last_run, sorted(report.findings, key=report.rank)
    return {
        "summary": words.headline(report),
        **({"worst_finding": words.heading(worst[0])} if worst else {}),
        "findings": findings_page(report, worst, links),
        **({"to_resolve": links.how_to_resolve} if worst else {}),
        "closed_findings": findings_page(report, report.closed, links, report.closed_left_out),
        "exonerated_tables": _lists(run.exonerated if run else {}, links),
        "tables_not_seen": _lists(words.coverage_gaps(report), links),
        "notices": _page([markdown_list([*words.notice_lines(report), *report.unsent])]),
        "every_table": dg.MetadataValue.url(links.all_tables),
        "legend": dg.MetadataValue.md(_LEGEND),
        "source": report.source,
        "counts_are_of": f"the run of {run.date}" if run else "no run yet",
        **{name: n if report.is_new_run else str(n) for name, n in numbers.items()},
    }


def check_results(report: Report, links: Links) -> list[dg.AssetCheckResult]:
    """Return the results of the coverage check and of the policy's check, in that order."""
    severity = dg.AssetCheckSeverity
    gaps = words.coverage_lines(report, "all are listed under 'tables'")
    if report.watch_list.mistakes:
        gaps += ["The watch list has mistakes, which may hide tables.", *report.watch_list.mistakes]
    if not (report.last_run or report.has_compared or gaps):
        gaps = ["No run has looked at the tables yet."]

    def number(count: int) -> int | str:
        return count if report.is_new_run else str(count)

    coverage = dg.AssetCheckResult(
        check_name=COVERAGE_CHECK,
        passed=not gaps,
        severity=severity.WARN,
        description=markdown_lines(gaps) or "Every resource was seen.",
        metadata={
            "tables": _lists(words.coverage_gaps(report), links),
            "not_seen": number(len(report.not_seen)),
        },
    )
    policy = dg.AssetCheckResult(
        check_name=POLICY_CHECK,
        passed=report.action == "report",
        severity=severity.ERROR if report.action == "fail" else severity.WARN,
        description=markdown_lines(words.policy_lines(report, with_changes=True)),
        metadata={
            "findings": findings_page(report, sorted(report.violations, key=report.rank), links),
            "breaking_the_policy": number(len(report.violations)),
        },
    )
    return [coverage, policy]


def findings_page(
    report: Report, findings: Sequence[Finding], links: Links, left_out: int = 0
) -> dg.MetadataValue[str]:
    """Return the first findings in full, a line for each other, and where those left out are."""
    lines = []
    for finding in findings[: words.SHOWN]:
        facts = markdown_text(words.facts(report, finding))
        lines += [f"#### {markdown_text(words.heading(finding))}", ""]
        lines += [" · ".join([f"`{finding.id}`", facts, *links.of_finding(finding)]), ""]
        lines += [markdown_list(words.changes(report, finding)), ""]
    if others := findings[words.SHOWN :]:
        lines += [f"#### {len(others):,} more, each in full on the page of its table", ""]
        lines += [f"- `{f.id}` {links.to_table(f.resource, words.heading(f))}" for f in others]
    # Dagster opens a long page at its end, so that is where these are seen.
    if findings[1:] and not (worst := findings[0]).closure:
        lines += ["", f"**The worst is at the top:** {markdown_text(words.heading(worst))}"]
    if left_out:
        lines += [
            f"\nNot shown: {counted(left_out, 'earlier finding')}. Each is on the page of"
            f" [its table]({links.all_tables}), and in `ridescore drift report --resolved`."
        ]
    return _page(lines)


def _lists(tables: Mapping[str, Sequence[str]], links: Links) -> dg.MetadataValue[str]:
    """Return each heading with a link to each of its tables."""
    return _page(
        line
        for heading, names in tables.items()
        for line in (
            f"#### {markdown_text(heading)}",
            *(f"- {links.to_table(n, n)}" for n in names),
        )
    )


def _page(lines: Iterable[str]) -> dg.MetadataValue[str]:
    return dg.MetadataValue.md("\n".join(lines) or "None.")
