"""Findings as the terminal shows them, ending with the command to run next."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from asset_checks.disagreements import Disagreement, Example
from table_io.printable import printable


def report(dataset: str, findings: Sequence[Disagreement], data: Path | None = None) -> str:
    """`data` is the file that was checked, where that is not the built dataset."""
    if not findings:
        return f"{dataset}: data and description agree"
    lines = [f"{dataset}: data and description disagree"]
    for finding in findings:
        lines.append(f"  {'' if finding.check == 'columns' else '! '}{finding.message}")
        lines += [f"      {example_text(example)}" for example in finding.examples]

    if any(finding.describe_mends for finding in findings):
        lines.append(next_command("describe", dataset, data))
    if unmended := dict.fromkeys(f.check for f in findings if not f.describe_mends):
        lines.append(f"correct the data or the description ({', '.join(unmended)}), then")
        lines.append(next_command("check", dataset, data) if data else next_command("build"))
    return "\n".join(map(printable, lines))


def next_command(name: str, dataset: str | None = None, data: Path | None = None) -> str:
    words = [name, *([dataset] if dataset else []), *(["--data", str(data)] if data else [])]
    return f"run: ridescore {shlex.join(words)}"


def example_text(example: Example) -> str:
    """Such as `row 7, segment_id 'a41': 140.0`."""
    key = "".join(f", {name} {_shown(value)}" for name, value in example["key"].items())
    parts = list(example["key"].values())
    is_the_key = parts and parts in (example["value"], [example["value"]])
    return f"row {example['row']}{key}" + ("" if is_the_key else f": {_shown(example['value'])}")


def _shown(value: object) -> str:
    return "null" if value is None else repr(value)
