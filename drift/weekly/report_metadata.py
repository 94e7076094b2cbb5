"""A report as Dagster metadata. Its Markdown uses lists, since a table needs more room."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import dagster as dg

from drift.store.records import Finding
from drift.weekly import report_text as words
from drift.weekly.report import Report
from ridescore_core import markdown_list, markdown_text

Links = Mapping[str, str | None]
"""By the id of an open finding, the address of the page that resolves it."""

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
- **G7** The next version took the change back.

### Classes
- **reshape** Most columns are gone.
- **rename**, **removal**, **additive** A column was renamed, removed or added.
- **type_change** A column holds another type, or is written another way.
- **semantic** A column's values mean something else, as when miles become kilometres.
- **volume** Most rows were lost, or rows were duplicated.
- **unavailable** The table vanished, or could not be seen in two runs in a row.
- **unchecked** It differs, and there was no way to tell whose doing that is.

### Outcomes
- **upstream** The publisher changed it. **Precision** is the share of these.
- **ours** We changed it.
- **noise** Nothing of substance changed.
"""


def report_metadata(report: Report, how_to_resolve: str, links: Links) -> dict[str, Any]:
    numbers: dict[str, float] = {
        "open_findings": len(report.findings),
        "not_seen": len(report.not_seen),
    }
    for name, counts in report.summary.as_json().items():
        if name in _COUNTED:
            numbers |= {f"{_COUNTED[name]}/{each}": count for each, count in counts.items()}
        else:
            numbers[name] = counts
    numbers["taken_back_by_g7"] = len(report.taken_back)
    if report.precision is not None:
        numbers["precision"] = round(report.precision, 2)
    return {
        "summary": words.headline(report),
        "findings": findings_page(report, report.findings, links),
        **({"to_resolve": how_to_resolve} if report.findings else {}),
        "closed_findings": findings_page(report, report.closed, links),
        "notices": _page([markdown_list([*words.notice_lines(report), *report.unsent])]),
        "legend": dg.MetadataValue.md(_LEGEND),
        "source": report.source,
        **numbers,
    }


def findings_page(
    report: Report, findings: Sequence[Finding], links: Links
) -> dg.MetadataValue[str]:
    lines = []
    for finding in findings[: words.SHOWN]:
        address = links.get(finding.id)
        resolve = f" · [Resolve]({address})" if address else ""
        lines += [f"#### {markdown_text(words.heading(finding))}", ""]
        lines += [f"`{finding.id}` · {markdown_text(words.facts(report, finding))}{resolve}", ""]
        lines += [markdown_list(words.changes(report, finding)), ""]
    if others := findings[words.SHOWN :]:
        lines += [f"#### {len(others):,} more", ""]
        lines += [markdown_list(f"{each.id} {words.heading(each)}" for each in others)]
    return _page(lines)


def _page(lines: Iterable[str]) -> dg.MetadataValue[str]:
    return dg.MetadataValue.md("\n".join(lines) or "None.")
