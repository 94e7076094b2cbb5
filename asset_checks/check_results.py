"""Violations as the results of Dagster checks, each tied to the data that was checked."""

from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData,
)

from asset_checks.report import example_text
from asset_checks.violations import Violation, offending_rows
from ridescore_core import markdown_lines, markdown_list

_SHAPE_CHECKS = ("columns", "rows")
"""The checks that count no offending rows."""


def latest_materialization(
    instance: dg.DagsterInstance, key: dg.AssetKey, partition: str | None = None
) -> dg.EventLogRecord | None:
    """Return the record of the last materialization of an asset, or of one of its partitions."""
    wanted = dg.AssetRecordsFilter(key, asset_partitions=[partition] if partition else None)
    return next(iter(instance.fetch_materializations(wanted, limit=1).records), None)


def evaluation(
    spec: dg.AssetCheckSpec,
    partition: str | None,
    checked: dg.EventLogRecord | None,
    result: Mapping[str, Any],
) -> dg.AssetCheckEvaluation:
    """Return a result as an event. Unlike an `AssetCheckResult`, it can name its partition."""
    target = checked and AssetCheckEvaluationTargetMaterializationData(
        storage_id=checked.storage_id, run_id=checked.run_id, timestamp=checked.timestamp
    )
    return dg.AssetCheckEvaluation(
        spec.asset_key,
        spec.name,
        target_materialization_data=target or None,
        blocking=spec.blocking,
        partition=partition,
        **result,
    )


def concerns(found: Violation, partition: str | None) -> bool:
    """Return whether a violation counts against a partition. None stands for the whole dataset."""
    if not partition or found.partition:
        return partition in (None, found.partition)
    named = [example["partition"] for example in found.examples if "partition" in example]
    # Where the examples name every offending row's partition, the other partitions are sound.
    return partition in named or not 0 < found.rows == len(named)


def result_of(check: str, found: Sequence[Violation], common: Mapping[str, str]) -> dict[str, Any]:
    """Return a check's result: a summary as its description, and examples as its metadata."""
    metadata: dict[str, object] = dict(common)
    if check not in _SHAPE_CHECKS:
        things = "groups" if any(each.groups is not None for each in found) else "rows"
        metadata[f"offending {things}"] = offending_rows(found)
    if not found:
        return {"passed": True, "metadata": metadata}
    found = sorted(found, key=lambda each: each.tolerated)
    lines = []
    for each in found:
        lines += [_sentence(each), *(f"    {example_text(example)}" for example in each.examples)]
    severity = dg.AssetCheckSeverity.WARN if found[0].tolerated else dg.AssetCheckSeverity.ERROR
    return {
        "passed": False,
        "severity": severity,
        "description": markdown_lines([*map(_sentence, found)]),
        "metadata": {"findings": dg.MetadataValue.md(markdown_list(lines)), **metadata},
    }


def _sentence(found: Violation) -> str:
    """Return the message without the sign that leads a column's line in the terminal."""
    is_signed = found.check == "columns" and found.message.startswith(("+ ", "- "))
    return found.message[2:] if is_signed else found.message
