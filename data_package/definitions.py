"""The `data_package` asset, and the one check that gates it beside the descriptions' own."""

from collections.abc import Sequence

import dagster as dg

from asset_checks.dagster_failures import plain_failures
from ridescore_assets.graph.resources import ProjectResource
from table_io.errors import CannotRun


def package_asset(datasets: Sequence[str]) -> dg.AssetsDefinition:
    @dg.asset(
        deps=datasets or ["dc_snapshot"],
        group_name="build",
        kinds={"parquet", "json"},
        required_resource_keys={"project", "build_lock"},
    )
    def data_package(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        """**Every dataset with its description, as one versioned folder.**

        It is withheld, and the run fails, unless every check passes. The version is
        `shape.values.description`, and each part moves only when that has changed.
        """
        from data_package.gate import publish_if_sound

        resource: ProjectResource = context.resources.project
        with plain_failures():
            project = resource.open()
            published = publish_if_sound(project, project.selected_snapshot(resource.day()))
        outcome = "written to" if published.written else "already at"
        context.log.info(f"{project.name} {published.version}: {outcome} {published.path}")
        for reason in published.reasons:
            context.log.info(f"  {reason}")
        return dg.MaterializeResult(
            data_version=dg.DataVersion(published.digest),
            metadata={
                "name": project.name,
                "version": published.version,
                "why": "\n".join(published.reasons),
                "written": published.written,
                "path": dg.MetadataValue.path(published.path),
                "digest": published.digest,
            },
        )

    return data_package


def plausibility_check(datasets: Sequence[str]) -> dg.AssetChecksDefinition:
    @dg.asset_check(
        asset="road_segment", additional_deps=[name for name in datasets if name != "road_segment"]
    )
    def source_is_plausible(project: ProjectResource) -> dg.AssetCheckResult:
        """No dataset is empty, few values were filled in, and few codes are unknown."""
        from data_package.gate import plausibility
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
