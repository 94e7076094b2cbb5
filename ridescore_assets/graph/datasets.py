"""One asset for each stage, with its description's metadata and checks."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import dagster as dg

from asset_checks.dagster_checks import description_checks
from asset_checks.dagster_failures import plain_failures
from asset_checks.dagster_metadata import described
from descriptions.files import description_path
from ridescore_assets.graph.lineage import column_lineage
from ridescore_assets.graph.raw import dc_snapshot
from ridescore_assets.graph.resources import ProjectResource
from ridescore_assets.runner.stage import Stage
from table_io.errors import UserError

if TYPE_CHECKING:
    from table_io.table import Table


def dataset_asset(stage: Stage, descriptions: Path) -> dg.AssetsDefinition:
    path = description_path(descriptions, stage.name)
    about = described(path)
    reads_datasets_only = stage.datasets and stage.datasets == stage.parameters

    @dg.asset(
        name=stage.name,
        deps=[*([] if reads_datasets_only else [dc_snapshot]), *stage.datasets],
        description=about["description"],
        metadata={**about["metadata"], "dagster/code_references": _links(stage, path)},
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


def dataset_checks(stage: Stage, descriptions: Path) -> dg.AssetChecksDefinition:
    path = description_path(descriptions, stage.name)
    return description_checks(stage.name, path, _open_built, resources={"project"})


def _links(stage: Stage, description: Path) -> dg.CodeReferencesMetadataValue:
    places = {"stage": (stage.path, stage.line), "description": (description, 1)}
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        return dg.CodeReferencesMetadataValue(
            code_references=[
                dg.LocalFileCodeReference(file_path=str(path), line_number=line, label=label)
                for label, (path, line) in places.items()
            ]
        )


def _open_built(context: dg.AssetCheckExecutionContext, dataset: str) -> "Table":
    from asset_checks.references import Unavailable
    from table_io.readers.parquet import open_parquet

    try:
        return open_parquet(context.resources.project.open().built_file(dataset))
    except UserError as error:
        raise Unavailable(error) from None
