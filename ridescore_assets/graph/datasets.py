"""One asset for each stage, and the check that their source is plausible."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import dagster as dg

from asset_checks.dagster_failures import plain_failures
from asset_checks.dagster_metadata import described
from descriptions.files import description_path
from ridescore_assets.graph.lineage import column_lineage
from ridescore_assets.graph.raw import dc_snapshot
from ridescore_assets.graph.resources import ProjectResource
from ridescore_assets.runner.stage import Stage
from ridescore_assets.runner.versions import normalization_version
from table_io.errors import CannotRun


def dataset_asset(stage: Stage, descriptions: Path) -> dg.AssetsDefinition:
    path = description_path(descriptions, stage.name)
    reads_datasets_only = stage.datasets and stage.datasets == stage.parameters

    @dg.asset(
        name=stage.name,
        deps=[*([] if reads_datasets_only else [dc_snapshot]), *stage.datasets],
        code_version=_code_version(stage),
        metadata={"dagster/code_references": _links(stage, path)},
        group_name="build",
        kinds={"pandas", "parquet"},
        required_resource_keys={"project", "build_lock"},
    )
    def dataset(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        from asset_checks.dagster_preview import preview
        from ridescore_assets.runner.builder import build_dataset

        resource: ProjectResource = context.resources.project
        with plain_failures():
            project = resource.open()
            snapshot = project.selected_snapshot(resource.day())
            project.select(snapshot)
            stamp, computed = build_dataset(project, stage, snapshot)
        context.log.info(f"{stage.name}: {'computed' if computed else 'current'}")
        file = project.dataset_file(stage.name)
        return dg.MaterializeResult(
            data_version=dg.DataVersion(stamp.content),
            metadata={
                **stamp.facts,
                "source": f"{project.label}, {snapshot.date}",
                "computed": computed,
                "path": dg.MetadataValue.path(file),
                **preview(file),
                # Read again, so that an edit shows without reloading the code location.
                **described(path)["metadata"],
                **column_lineage(stage, path),
            },
        )

    return dataset


def _links(stage: Stage, description: Path) -> dg.CodeReferencesMetadataValue:
    places = {"stage": (stage.path, stage.line), "description": (description, 1)}
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        return dg.CodeReferencesMetadataValue(
            code_references=[
                dg.LocalFileCodeReference(file_path=str(path), line_number=line, label=label)
                for label, (path, line) in places.items()
            ]
        )


def _code_version(stage: Stage) -> str | None:
    try:
        return normalization_version(stage)
    except CannotRun:  # The asset fails with this when it runs.
        return None


def plausibility_check(datasets: Sequence[str]) -> dg.AssetChecksDefinition:
    @dg.asset_check(
        asset="road_segment", additional_deps=[name for name in datasets if name != "road_segment"]
    )
    def source_is_plausible(project: ProjectResource) -> dg.AssetCheckResult:
        """No dataset is empty, few values were filled in, and few codes are unknown."""
        from ridescore_assets.runner.plausibility import plausibility
        from ridescore_assets.runner.stamp import read_stamp

        with plain_failures():
            opened = project.open()
            stamps = {n: stamp for n in datasets if (stamp := read_stamp(opened.dataset_file(n)))}
            if "road_segment" not in stamps:
                raise CannotRun("road_segment is not what its stage wrote\nrun: ridescore build")
        found = plausibility(stamps)
        return dg.AssetCheckResult(
            passed=not found.problems,
            description="; ".join(found.problems) or None,
            metadata=dict(found.shares),
        )

    return source_is_plausible
