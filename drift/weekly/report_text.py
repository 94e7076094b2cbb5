"""A report in plain words: the lines that a terminal, Dagster's pages and a message all share."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from drift.diff_text import classed_lines, value_free_lines
from drift.store.outbox import notify
from drift.store.records import Finding, Notice
from drift.watch.entries import ACTIONS
from drift.watch.watch_list import strictest
from drift.weekly.report import Report
from ridescore_core import and_more, counted, first_few, printable

SHOWN = 50
"""The number of findings that are shown in full. Each of the others gets one line."""
_NAMED = 3
"""The number of findings, or of a finding's changes, that a brief message names."""
_LISTED = 10
"""The number of resources of one kind that a terminal lists before it only counts the rest."""
_IN_JSON = "--json lists them all"
_CLOSED_AS = {
    "taken_back": "the publisher took the change back",
    "returned": "the table returned",
    "unwatched": "the watch list no longer names it",
}


def heading(finding: Finding) -> str:
    title = f" ({finding.title})" if finding.title else ""
    return f"{finding.resource}{title}: {', '.join(finding.classes)}"


def facts(report: Report, finding: Finding) -> str:
    owner, closure = report.watch_list.owner_of(finding.resource), finding.closure
    parts = [f"opened {finding.opened}", *([f"owner {owner}"] if owner else [])]
    if closure:
        why = _CLOSED_AS.get(closure.outcome, f"resolved as {closure.outcome}")
        parts += [f"closed {closure.closed}", ": ".join(filter(None, [why, closure.note]))]
    elif finding.resource in report.unwatched:
        parts.append(f"{_CLOSED_AS['unwatched']}, so no policy applies")
    elif (action := report.action_for(finding)) != ACTIONS[0]:
        parts.append(f"the policy is to {action}")
    return "; ".join(parts)


def changes(report: Report, finding: Finding) -> list[str]:
    """Return a line for each change of a finding, with those that break the policy first."""
    actions = report.watch_list.actions_on(finding)

    def action_on(change_class: str) -> str:
        reshapes = change_class in ("removal", "additive")
        return strictest(
            actions.get(c, ACTIONS[0]) for c in [change_class, *["reshape"] * reshapes]
        )

    lines = classed_lines(finding.verdict.diff) if finding.verdict else []
    lines.sort(key=lambda line: -ACTIONS.index(action_on(line[0])))
    return [*filter(None, [finding.detail]), *(line for _, line in lines)]


def headline(report: Report) -> str:
    """Return the report in brief: what is open, what was not seen, and what was compared."""
    summary, parts = report.summary, []
    if report.watch_list.mistakes:
        parts.append(f"The watch list has {counted(len(report.watch_list.mistakes), 'mistake')}.")
    if report.findings:
        actions = Counter(map(report.action_for, report.violations))
        asked = ", and to ".join(f"{action} on {count:,}" for action, count in actions.items())
        policy = f": the policy is to {asked}" if asked else ""
        parts.append(f"{counted(len(report.findings), 'open finding')}{policy}.")
    if report.not_seen:
        parts.append(f"{counted(len(report.not_seen), 'resource')} not seen.")
    if summary.evaluated:
        parts.append(
            f"{counted(summary.evaluated, 'pair')} compared: {_counts(summary.by_verdict)}."
        )
    elif not report.has_compared:
        parts.append(
            "Nothing is comparable yet: a resource is compared once it has a second version."
        )
    elif not parts:
        parts.append("No resource has a new version to compare.")
    if report.taken_back:
        parts.append(f"G7 cleared {counted(len(report.taken_back), 'earlier finding')}.")
    return " ".join(parts)


def policy_lines(report: Report, with_changes: bool = False) -> list[str]:
    """Return the lines that explain the result of the policy's check."""
    if mistakes := list(report.watch_list.mistakes):
        if report.watch and not report.watch.exists():
            mistakes.append("Put it back, or name another. To watch nothing, run an empty list.")
        return ["The watch list cannot be read in full, so its policy may not hold.", *mistakes]
    if not report.findings:
        return ["No finding is open."]
    if not (violations := report.violations):
        return [f"{counted(len(report.findings), 'open finding')}, and none breaks the policy."]
    lines = []
    for each in violations[:_NAMED]:
        lines.append(f"The policy is to {report.action_for(each)} on {each.id}, {heading(each)}.")
        lines += (f"  {change}" for change in changes(report, each) if with_changes)
    rest = and_more(len(violations) - _NAMED)
    return [*lines, *(f"{more}, listed with the findings" for more in rest)]


def coverage_gaps(report: Report) -> dict[str, Sequence[str]]:
    """Return the resources which were not read in full, by what kept them from it."""
    gaps = {
        "not seen": report.not_seen,
        "read only in part": [n.resource for _, n in report.notices if n.kind == "truncated"],
    }
    return {gap: names for gap, names in gaps.items() if names}


def coverage_lines(report: Report, rest: str) -> list[str]:
    """Return lines that name a few resources of each gap. `rest` says where the others are."""
    return [
        f"{counted(len(names), 'resource')} {gap}: {_few(names, rest)}."
        for gap, names in coverage_gaps(report).items()
    ]


def notice_lines(report: Report, most: int | None = None) -> Iterator[str]:
    """Yield a line for each notice, or one line with a count for more than `most` of one kind."""
    by_kind: defaultdict[str, list[tuple[str, Notice]]] = defaultdict(list)
    for day, notice in report.notices:
        by_kind[notice.kind].append((day, notice))
    for kind, notices in by_kind.items():
        lines = [f"{notice.resource}: {notice.detail} ({day})" for day, notice in notices]
        if most and len(lines) > most:
            yield f"{kind}: {counted(len(lines), 'resource')} ({_IN_JSON}), such as {lines[0]}"
        else:
            yield from (f"{kind}: {line}" for line in lines)


def send_report(report: Report) -> Report:
    """Notify people of the findings that break the policy, and add any warnings to the report."""
    news = {finding.id: _notification(report, finding) for finding in report.violations}
    return replace(report, unsent=notify(f"Drift in {report.source}: new findings", news))


def as_text(report: Report, with_closed: bool = False) -> str:
    blocks = [
        _findings(report, report.findings, "open"),
        ["To close some: ridescore drift resolve ID... --as upstream|ours|noise"]
        * bool(report.findings),
        _findings(report, report.closed, "closed") if with_closed else [],
        [*notice_lines(report, _LISTED), *coverage_lines(report, _IN_JSON)],
        _summary(report),
        policy_lines(report) if report.action != ACTIONS[0] else [],
    ]
    return "\n\n".join(filter(None, ("\n".join(map(printable, block)) for block in blocks)))


def _notification(report: Report, finding: Finding) -> list[str]:
    """Return a finding's names and counts. Its evidence can quote cells, so it is left out."""
    named = value_free_lines(finding.verdict.diff) if finding.verdict else []
    look = f"For details, run: ridescore drift report --resource {shlex.quote(finding.resource)}"
    return list(
        filter(None, [_title_line(report, finding), "; ".join(first_few(named, _NAMED)), look])
    )


def _title_line(report: Report, finding: Finding) -> str:
    return f"{finding.id}  {heading(finding)} ({facts(report, finding)})"


def _findings(report: Report, findings: Sequence[Finding], state: str) -> Iterator[str]:
    yield counted(len(findings), f"{state} finding") if findings else f"No {state} finding."
    for finding in findings[:SHOWN]:
        yield from ("", _title_line(report, finding))
        yield from (f"  {line}" for line in changes(report, finding))
    if others := findings[SHOWN:]:
        yield from ("", *(_title_line(report, finding) for finding in others))


def _summary(report: Report) -> Iterator[str]:
    summary = report.summary
    yield f"Source: {report.source}"
    yield f"Watch list: {report.watch or 'none, and so no policy'}"
    yield headline(report)
    if summary.evaluated:
        yield f"  unexplained, by class: {_counts(summary.actionable_by_class)}"
        yield f"  exonerated, by gate: {_counts(summary.exonerated_by_gate)}"
        yield f"  gates not evaluated: {_counts(summary.not_evaluated_by_gate)}"
        yield (
            f"  rename matching: G5 left out {counted(summary.columns_excluded_by_g5, 'column')},"
            f" G6 found {summary.ambiguities_by_g6:,} ambiguous"
        )
    for gate, names in report.last_run.exonerated.items() if report.last_run else ():
        yield f"In the last run, {gate} cleared {_few(names, _IN_JSON)}."
    if report.precision is not None:
        yield f"Precision: {report.precision:.0%} upstream. Resolved: {_counts(report.resolved)}."


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "none"


def _few(names: Sequence[str], rest: str) -> str:
    return ", ".join(first_few(names, _LISTED)) + (f" ({rest})" if names[_LISTED:] else "")
