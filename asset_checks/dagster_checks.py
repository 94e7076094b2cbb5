"""A description's rules as Dagster asset checks, one for each kind of rule."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import dagster as dg

from asset_checks.disagreements import CHECKS, Disagreement
from asset_checks.hints import Hints
from asset_checks.markdown import markdown_table
from asset_checks.report import example_text, report
from descriptions.files import DescriptionError, read_description
from table_io.errors import UserError

if TYPE_CHECKING:
    from asset_checks.datasets import Datasets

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
    open_dataset: Callable[[dg.AssetCheckExecutionContext, str], object],
    resources: set[str] | None = None,
) -> dg.AssetChecksDefinition:
    """The checks of one asset on its own, against the description at `path`.

    `open_dataset` gives the data of this dataset, or of one that it references, by name.
    """
    key = dg.AssetKey.from_coercible(asset)

    def datasets(context: dg.AssetCheckExecutionContext) -> "Datasets":
        from asset_checks.datasets import Datasets
        from table_io.errors import Unavailable

        files = {}

        def fetch(name: str, _: object) -> object:
            try:
                data = open_dataset(context, name)
            except OSError as error:
                raise Unavailable(f"{name} has no data: {error}") from None
            files[name] = data if isinstance(data, str | Path) else getattr(data, "file", None)
            return data

        def hints(name: str) -> Hints:
            file = files.get(name)
            return Hints(
                ("--data", str(file), "--descriptions", str(path.parent)) if file else None
            )

        return Datasets(path.parent, fetch, hints)

    beside = {name: dg.AssetKey([*key.path[:-1], name]) for name in referenced_by(path)}
    return dataset_checks(dg.AssetSpec(key), path, datasets, beside, resources)


def dataset_checks(
    asset: dg.AssetSpec,
    path: Path,
    datasets: Callable[[dg.AssetCheckExecutionContext], "Datasets"],
    keys: Mapping[str, dg.AssetKey],
    resources: set[str] | None,
) -> dg.AssetChecksDefinition:
    """Non-blocking checks, which reread the description on each run.

    They wait for each asset among `keys` that the description references.
    """
    name = path.stem
    after = [keys[other] for other in sorted(referenced_by(path)) if other in keys]

    def checks(context: dg.AssetCheckExecutionContext) -> Iterator[dg.AssetCheckResult]:
        selected = [check.name for check in context.selected_asset_check_keys]
        in_partitions = context.has_partition_key or context.has_partition_key_range
        only = context.partition_keys if asset.partitions_def and in_partitions else None
        project = datasets(context)
        try:
            found = project.check(name, only)
        except (UserError, OSError) as error:
            context.log.warning(str(error))
            for check in selected:
                yield dg.AssetCheckResult(passed=False, check_name=check, description=str(error))
            return
        if found:
            context.log.warning(report(name, found, project.hints(name)))
        for check in selected:
            yield _result(check, [each for each in found if each.check == check])

    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        specs = [
            dg.AssetCheckSpec(
                check,
                asset=asset.key,
                description=_CLAIMS[check],
                additional_deps=after,
                partitions_def=asset.partitions_def,
            )
            for check in CHECKS
        ]
        return dg.multi_asset_check(
            name=f"{asset.key.to_python_identifier()}_checks".replace(".", "_"),
            specs=specs,
            can_subset=True,
            required_resource_keys=resources,
        )(checks)


def referenced_by(path: Path) -> set[str]:
    """The other datasets that a description references; none while it cannot be read."""
    try:
        return {reference.dataset for reference in read_description(path).references} - {path.stem}
    except DescriptionError:
        return set()


def _result(check: str, found: Sequence[Disagreement]) -> dg.AssetCheckResult:
    metadata: dict[str, int | dg.MarkdownMetadataValue] = {"findings": len(found)}
    if found:
        rows = [(f.message, example_text(each)) for f in found for each in f.examples]
        rows += [(f.message, "") for f in found if not f.examples]
        table = markdown_table(("Finding", "For example"), rows)
        metadata["offending rows"] = dg.MetadataValue.md(table)
    return dg.AssetCheckResult(
        passed=not found,
        check_name=check,
        description="\n".join(each.message for each in found) or None,
        metadata=metadata,
    )
