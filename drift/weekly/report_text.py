"""A report in words, for a terminal and for Dagster's pages. Long lists are cut; JSON is whole."""

from collections.abc import Iterator, Mapping, Sequence

from asset_checks.markdown import markdown_table
from drift.diff_text import diff_in_brief, diff_lines
from drift.weekly.report import Report, action_for
from table_io.plurals import counted
from table_io.printable import printable

SHOWN = 50
_CHANGES_SHOWN = 20
_LONGEST_CELL = 400
_ALL = "`ridescore drift report --json` lists them all"


def headline(report: Report) -> str:
    summary = report.summary
    if not report.has_compared:
        return "Nothing is comparable yet: a resource is compared once it has a second version."
    if not summary.evaluated:
        return "No resource has a new version to compare."
    return f"{counted(summary.evaluated, 'pair')} compared: {_counts(summary.by_verdict)}."


def policy_line(report: Report) -> str:
    if mistakes := report.watch_list.mistakes:
        return "\n".join([f"The watch list has {counted(len(mistakes), 'mistake')}:", *mistakes])
    at_stake = [f.id for f in report.findings if action_for(f, report.watch_list) == report.action]
    if report.action == "report":
        return f"{counted(len(at_stake), 'open finding')}; the policy is only to report."
    ids = ", ".join(at_stake[:5]) + " and more" * (len(at_stake) > 5)
    return f"The policy is to {report.action} on {counted(len(at_stake), 'open finding')}: {ids}."


def as_text(report: Report) -> str:
    blocks = [_findings(report), _notices(report), _summary(report)]
    if report.action != "report":
        blocks.append(iter(policy_line(report).splitlines()))
    return "\n\n".join(filter(None, ("\n".join(map(printable, block)) for block in blocks)))


def findings_table(report: Report) -> str:
    rows = [
        (
            f.id,
            f.resource,
            ", ".join(f.verdict.change_classes),
            diff_in_brief(f.verdict.diff),
            f.opened,
        )
        for f in report.findings[:SHOWN]
    ]
    return _table(("Id", "Resource", "Class", "Change", "Opened"), rows, len(report.findings))


def notices_table(report: Report) -> str:
    rows = [(each.resource, each.kind, each.detail, day) for day, each in report.notices[:SHOWN]]
    return _table(("Resource", "Notice", "Detail", "Date"), rows, len(report.notices))


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], total: int) -> str:
    if not rows:
        return "None."
    cut = [[cell[:_LONGEST_CELL] for cell in row] for row in rows]
    return "\n\n".join([markdown_table(header, cut), *_more(total, SHOWN)])


def _findings(report: Report) -> Iterator[str]:
    yield (
        f"{counted(len(report.findings), 'open finding')}"
        if report.findings
        else "No open finding."
    )
    for finding in report.findings[:SHOWN]:
        classes = ", ".join(finding.verdict.change_classes)
        yield ""
        yield f"{finding.id}  {finding.resource}: {classes} (opened {finding.opened})"
        lines = diff_lines(finding.verdict.diff)
        for line in (*lines[:_CHANGES_SHOWN], *_more(len(lines), _CHANGES_SHOWN)):
            yield f"  {line}"
    yield from _more(len(report.findings), SHOWN)
    if report.findings:
        yield ""
        yield "To close one: ridescore drift resolve ID --as upstream|ours|noise"


def _notices(report: Report) -> Iterator[str]:
    for day, notice in report.notices[:SHOWN]:
        yield f"{notice.kind}: {notice.resource}: {notice.detail} ({day})"
    yield from _more(len(report.notices), SHOWN)


def _summary(report: Report) -> Iterator[str]:
    summary = report.summary
    yield f"Source: {report.source}"
    yield headline(report)
    if summary.evaluated:
        yield f"  unexplained, by class: {_counts(summary.actionable_by_class)}"
        yield f"  exonerated, by gate: {_counts(summary.exonerated_by_gate)}"
        yield f"  gates not evaluated: {_counts(summary.not_evaluated_by_gate)}"
        yield (
            f"  rename matching: G5 left out {counted(summary.columns_excluded_by_g5, 'column')},"
            f" G6 found {summary.ambiguities_by_g6:,} ambiguous"
        )
    if report.taken_back:
        yield f"G7 cleared {counted(len(report.taken_back), 'finding')}: the change was taken back."
    if report.precision is not None:
        yield f"Precision: {report.precision:.0%} upstream. Resolved: {_counts(report.resolved)}."


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "none"


def _more(total: int, shown: int) -> list[str]:
    return [f"and {total - shown:,} more; {_ALL}"] if total > shown else []
