"""The `dc_snapshot` asset."""

import dagster as dg

from asset_checks import plain_failures
from ridescore_assets.graph.resources import ProjectResource
from ridescore_assets.raw_data import ensure_snapshot, ensure_source
from ridescore_assets.sources.declared import declared_sources
from ridescore_core import CannotRun, markdown_list


@dg.asset(group_name="build", kinds={"json"}, required_resource_keys={"project", "build_lock"})
def dc_snapshot(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
    """The raw data on one date: roadway blocks, crashes, the boundary and any other source.

    It comes from the live Open Data DC layers, from a folder of snapshots, or from a made-up
    sample. To choose, set source in the launchpad. No file of a snapshot is ever replaced.
    """
    resource: ProjectResource = context.resources.project
    with plain_failures(context):
        project = resource.open()
        context.log.info(f"source: {project.label}")
        snapshot = ensure_snapshot(project, resource.day(), context.log.info)
        sources = declared_sources().values()
        for source in sources:
            try:
                ensure_source(project, snapshot, source, context.log.info)
            except CannotRun as error:  # It stops only the stages that read it.
                context.log.warning(str(error))
        records = {s.file: snapshot.record(s) for s in sources if s.is_required or snapshot.find(s)}
        project.select(snapshot)
    context.log.info(f"snapshot: {snapshot.date}")
    files = (
        f"{name}: from {record.url}, at {record.fetched_at}"
        if record.url
        else f"{name}: origin unknown"
        for name, record in records.items()
    )
    return dg.MaterializeResult(
        metadata={
            "source": project.label,
            "date": str(snapshot.date),
            "path": dg.MetadataValue.path(snapshot.folder),
            "files": dg.MetadataValue.md(markdown_list(files)),
        }
    )
