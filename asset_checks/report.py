"""A dataset's violations as text, ending with what to do next."""

from collections.abc import Sequence

from asset_checks.hints import Hints
from asset_checks.violations import Example, Violation
from ridescore_core import HIDDEN, printable


def format_report(dataset: str, found: Sequence[Violation], hints: Hints) -> str:
    """Return the verdict, each violation with its examples, and the next steps."""
    if not found:
        return f"{dataset}: data and description agree"
    failures = [each for each in found if not each.tolerated]
    verdict = "disagree" if failures else "agree, but for rows that are tolerated"
    lines = [f"{dataset}: data and description {verdict}"]
    for each in found:
        mark = "" if each.check == "columns" else "~ " if each.tolerated else "! "
        lines.append(f"  {mark}{each.message}")
        lines += [f"      {example_text(example)}" for example in each.examples]
    return "\n".join(map(printable, [*lines, *next_steps(dataset, found, hints)]))


def next_steps(dataset: str, violations: Sequence[Violation], hints: Hints) -> list[str]:
    """Return the lines that say what to do about the violations that are not tolerated."""
    failures, lines = [each for each in violations if not each.tolerated], []
    if any(each.fixable_by_describe for each in failures) and (step := hints.describe(dataset)):
        lines.append(step.render(hints.in_ui))
    if checks := dict.fromkeys(each.check for each in failures if not each.fixable_by_describe):
        advice = f"correct the data or the description ({', '.join(checks)})"
        step = hints.check(dataset)
        parts = [f"{advice}, then", step.render(hints.in_ui)] if step else [advice]
        lines += [" ".join(parts)] if hints.in_ui else parts  # A command gets a line of its own.
    return lines


def example_text(example: Example) -> str:
    """Return an offending row as text, such as `row 7, segment_id 'a41': 140.0`."""
    where = [f"partition {example['partition']}"] if "partition" in example else []
    where += [f"row {example['row']}"] if example["row"] else []
    where += [f"{name} {_shown(value)}" for name, value in example["key"].items()]
    parts = list(example["key"].values())
    is_the_key = parts and parts in (example["value"], [example["value"]])
    return ": ".join(
        filter(None, [", ".join(where), "" if is_the_key else _shown(example["value"])])
    )


def _shown(value: object) -> str:
    return "null" if value is None else HIDDEN if value == HIDDEN else repr(value)
