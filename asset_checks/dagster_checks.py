"""A description's rules as Dagster asset checks, one for each kind of rule."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import dagster as dg

from asset_checks.disagreements import CHECKS, Disagreement
from asset_checks.markdown import markdown_table
from asset_checks.report import example_text, report
from descriptions.files import DescriptionError, description_path, read_description

if TYPE_CHECKING:
    from table_io.table import Table

_CLAIMS = {
    "columns": "The data has every described column, and no other.",
    "types": "Each column has its described type.",
    "key": "The key is never null and never repeats.",
    "nulls": "Only nullable columns hold nulls.",
    "geometry": "Every shape has the described type, in the described coordinate system.",
    "range": "Numbers stay inside their declared range.",
    "values": "Category columns hold only their declared values.",
    "references": "Every reference names a row of the other dataset.",
}


def description_checks(
    asset: str | dg.AssetKey,
    path: Path,
    open_dataset: Callable[[dg.AssetCheckExecutionContext, str], "Table"],
    resources: set[str] | None = None,
) -> dg.AssetChecksDefinition:
    """Non-blocking checks of an asset against the description at `path`, which each run rereads.

    `open_dataset` gives the data of this dataset, or of one that it references, by name.
    """
    key = dg.AssetKey.from_coercible(asset)
    after = [dg.AssetKey([*key.path[:-1], name]) for name in _referenced(path)]

    @dg.multi_asset_check(
        name=f"{key.to_python_identifier()}_checks",
        specs=[
            dg.AssetCheckSpec(name, asset=key, description=_CLAIMS[name], additional_deps=after)
            for name in CHECKS
        ],
        can_subset=True,
        required_resource_keys=resources,
    )
    def checks(context: dg.AssetCheckExecutionContext) -> Iterator[dg.AssetCheckResult]:
        from asset_checks.checker import check_table
        from asset_checks.references import Unavailable

        selected = [check.name for check in context.selected_asset_check_keys]
        try:
            findings = check_table(
                read_description(path),
                open_dataset(context, path.stem),
                lambda name: (
                    read_description(description_path(path.parent, name)),
                    open_dataset(context, name),
                ),
            )
        except (DescriptionError, Unavailable) as error:
            context.log.warning(str(error))
            for name in selected:
                yield dg.AssetCheckResult(passed=False, check_name=name, description=str(error))
            return
        if findings:
            context.log.warning(report(path.stem, findings))
        for name in selected:
            yield _result(name, [finding for finding in findings if finding.check == name])

    return checks


def _referenced(path: Path) -> set[str]:
    try:
        return {reference.dataset for reference in read_description(path).references} - {path.stem}
    except DescriptionError:
        return set()


def _result(check: str, findings: Sequence[Disagreement]) -> dg.AssetCheckResult:
    metadata: dict[str, int | dg.MarkdownMetadataValue] = {"findings": len(findings)}
    if findings:
        rows = [(f.message, example_text(each)) for f in findings for each in f.examples]
        rows += [(f.message, "") for f in findings if not f.examples]
        table = markdown_table(("Finding", "For example"), rows)
        metadata["offending rows"] = dg.MetadataValue.md(table)
    return dg.AssetCheckResult(
        passed=not findings,
        check_name=check,
        description="\n".join(finding.message for finding in findings) or None,
        metadata=metadata,
    )
