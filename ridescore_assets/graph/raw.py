"""The `dc_snapshot` asset."""

import dagster as dg

from asset_checks.dagster_failures import plain_failures
from asset_checks.markdown import markdown_table
from ridescore_assets.graph.resources import ProjectResource
from ridescore_assets.refresh import refresh


@dg.asset(group_name="build", kinds={"json"}, required_resource_keys={"project", "build_lock"})
def dc_snapshot(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
    """**The District's raw data on one date:** roadway blocks, crashes and the city's boundary.

    It comes from the live Open Data DC layers, from a folder of snapshots, or from a made-up
    sample. A snapshot is never changed or deleted.
    """
    resource: ProjectResource = context.resources.project
    with plain_failures():
        project = resource.open()
        context.log.info(f"source: {project.label}")
        snapshot = refresh(project, resource.day(), context.log.info)
        records = snapshot.records()
        project.select(snapshot)
    context.log.info(f"snapshot: {snapshot.date}")
    files = [(name, r.url or "unknown", r.fetched_at or "unknown") for name, r in records.items()]
    return dg.MaterializeResult(
        metadata={
            "source": project.label,
            "date": str(snapshot.date),
            "path": dg.MetadataValue.path(snapshot.folder),
            "files": dg.MetadataValue.md(markdown_table(("File", "From", "Fetched"), files)),
        }
    )
