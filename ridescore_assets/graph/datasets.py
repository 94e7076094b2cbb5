"""Define an asset for each stage and the check `source_is_plausible`, and find built files."""

import warnings
from collections.abc import Collection, Mapping
from pathlib import Path

import dagster as dg

from asset_checks import RECHECKED, StepContext, plain_failures
from descriptions import description_path
from ridescore_assets.graph.lineage import column_lineage
from ridescore_assets.graph.raw import dc_snapshot
from ridescore_assets.graph.resources import ProjectResource
from ridescore_assets.graph.ui_hints import reload_hint, with_reload_hint
from ridescore_assets.project import BUILD
from ridescore_assets.runner.plausibility import LIMITS, ROADS, plausibility_problems
from ridescore_assets.runner.stage import Stage, normalization_version
from ridescore_core import CannotRun, Unavailable, markdown_lines, markdown_text

_DECIMALS = 4
"""The UI shows a share to a hundredth of a percent."""


def dataset_asset(
    stage: Stage, descriptions: Path, tags: Mapping[str, str] | None = None
) -> dg.AssetsDefinition:
    path = description_path(descriptions, stage.name)
    reads_datasets_only = stage.datasets and stage.datasets == stage.parameters

    @dg.asset(
        name=stage.name,
        deps=[*([] if reads_datasets_only else [dc_snapshot]), *stage.datasets],
        code_version=_code_version(stage),
        metadata={"dagster/code_references": _code_references(stage, path)},
        group_name="build",
        op_tags=tags,
        kinds={"pandas", "parquet"},
        required_resource_keys={"project", "build_lock"},
    )
    def dataset(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        from ridescore_assets.graph.preview import preview
        from ridescore_assets.runner.builder import build_dataset
        from ridescore_assets.runner.untracked_inputs import untracked_input

        resource: ProjectResource = context.resources.project
        with plain_failures(context), with_reload_hint(context):
            project = resource.open()
            snapshot = project.selected_snapshot(resource.day())
            project.select(snapshot)
            stamp, computed = build_dataset(project, stage, snapshot, resource.force)
        context.log.info(f"{stage.name}: {'computed' if computed else 'current'}")
        if reason := untracked_input(stage):
            context.log.info(f"{stage.name} runs on every build, because {reason}")
        if hint := reload_hint(context):
            context.log.warning(hint)
        file = project.dataset_file(stage.name)
        return dg.MaterializeResult(
            data_version=dg.DataVersion(stamp.content),
            metadata={
                **({"reload": hint} if hint else {}),
                **({"always runs, because": reason} if reason else {}),
                **_rounded(stamp.facts),
                "source": f"{project.label}, {snapshot.date}",
                "computed": computed,
                "path": dg.MetadataValue.path(file),
                **preview(file, descriptions, project.settings.package),
                **column_lineage(stage, path),
            },
        )

    return dataset


def _rounded(facts: Mapping[str, int | float]) -> dict[str, int | float]:
    return {name: round(fact, _DECIMALS) for name, fact in facts.items()}


def _code_references(stage: Stage, description: Path) -> dg.CodeReferencesMetadataValue:
    files = {"stage": (stage.path, stage.line), "description": (description, 1)}
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        return dg.CodeReferencesMetadataValue(
            code_references=[
                dg.LocalFileCodeReference(file_path=str(path), line_number=line, label=label)
                for label, (path, line) in files.items()
            ]
        )


def _code_version(stage: Stage) -> str | None:
    try:
        return normalization_version(stage)
    except CannotRun:  # The asset shows this, and fails with it when it runs.
        return None


def with_stage_error(stages: Mapping[str, Stage], spec: dg.AssetSpec) -> dg.AssetSpec:
    """Return the spec with the reason why its stage cannot run, if any, before its description."""
    try:
        if spec.code_version is None:
            normalization_version(stages[spec.key.path[0]])
    except CannotRun as error:
        problem = markdown_text(f"This cannot be built: {' '.join(str(error).split())}")
        return spec.replace_attributes(description=f"{problem}\n\n{spec.description or ''}")
    return spec


def plausibility_check(datasets: Collection[str]) -> dg.AssetChecksDefinition:
    @dg.asset_check(
        asset=ROADS,
        additional_deps=sorted({*datasets} - {ROADS}),
        required_resource_keys={"project"},
        metadata={RECHECKED: True},
    )
    def source_is_plausible(context: dg.AssetCheckExecutionContext) -> dg.AssetCheckResult:
        """No dataset is empty, few values were filled in, and few codes are unknown."""
        from ridescore_assets.runner.stamp import read_stamp

        with plain_failures(context), with_reload_hint(context):
            roads = built_file(ROADS, context)
            stamps = {
                n: stamp for n in sorted(datasets) if (stamp := read_stamp(roads.with_stem(n)))
            }
            if ROADS not in stamps:
                raise CannotRun(f"{ROADS} is not what its stage wrote", next_step=BUILD)
        problems, facts = plausibility_problems(stamps), stamps[ROADS].facts
        shares = {name: facts[name] for name in LIMITS if name in facts}
        return dg.AssetCheckResult(
            passed=not problems,
            description=markdown_lines(problems) or None,
            metadata={"checked": dg.MetadataValue.path(roads), **_rounded(shares)},
        )

    return source_is_plausible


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
    """Return the folder of the latest materialization, which Dagster records the check against."""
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
