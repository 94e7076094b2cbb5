"""Which built file a step reads. A check reads the one that Dagster will record it against."""

from pathlib import Path

import dagster as dg

from asset_checks import StepContext
from ridescore_assets.graph.resources import ProjectResource
from ridescore_assets.graph.ui_hints import with_reload_hint
from ridescore_assets.project import BUILD
from ridescore_core import Unavailable


def built_file(name: str, context: StepContext | None) -> Path:
    """Return a dataset's file for a check, another step or, with no context, a command."""
    with with_reload_hint(context):
        if isinstance(context, dg.AssetCheckExecutionContext) and (
            folder := _materialized_folder(context)
        ):
            if not (path := folder / f"{name}.parquet").is_file():
                raise Unavailable(f"{name} is not built in {folder}", next_step=BUILD)
            return path
        project: ProjectResource = context.resources.project if context else ProjectResource()
        return project.open().built_file(name)


def _materialized_folder(context: dg.AssetCheckExecutionContext) -> Path | None:
    """Return the folder of the checked asset's latest materialization, from any source."""
    from ridescore_assets.runner.stamp import read_stamp

    key = next(iter(context.selected_asset_check_keys)).asset_key
    event = context.instance.get_latest_materialization_event(key)
    made = event and event.asset_materialization
    if not made or "path" not in made.metadata:  # One that was reported by hand has none.
        return None
    path = Path(str(made.metadata["path"].value))
    stamp = read_stamp(path)
    if stamp and stamp.content != (made.tags or {}).get("dagster/data_version"):
        raise Unavailable(
            f"{path} was built again since this materialization, so no result would belong to it\n"
            f"materialize {key.to_user_string()}, which checks it too"
        )
    return path.parent
