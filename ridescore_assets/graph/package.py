"""Add RideScore DC's own parts to the package's plan: its folder, provenance and objections."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import dagster as dg

from asset_checks import is_ui
from data_package import Manifest, Plan, RawFile, resolve_location
from ridescore_assets.graph.resources import ProjectResource
from ridescore_assets.graph.ui_hints import reload_hint
from ridescore_assets.project import BUILD, DRIFT_RUN
from ridescore_assets.runner.plausibility import ROADS, plausibility_problems
from ridescore_assets.runner.stage import Stage, all_stages, required_stages
from ridescore_assets.runner.stamp import Stamp, input_hashes, read_stamp
from ridescore_assets.settings import MAIN_PACKAGE, SHARED_ACCEPT
from ridescore_assets.sources.declared import Source, declared_sources
from ridescore_assets.sources.raw_snapshot import RawSnapshot
from ridescore_core import DataError
from table_io import encoding_guess


def prepare_package(asset: str, context: dg.AssetExecutionContext, plan: Plan) -> Plan:
    """Return the plan with the build's raw files and facts, and any reason to withhold it."""
    resource: ProjectResource = context.resources.project
    project = resource.open()
    snapshot = project.selected_snapshot(resource.day())
    needed = {stage.name for dataset in plan.datasets for stage in required_stages(dataset)}
    stages = {name: stage for name, stage in all_stages().items() if name in needed}
    stamps = {name: stamp for name in stages if (stamp := read_stamp(project.built_file(name)))}
    objections: list[str | DataError] = []
    if outdated := _outdated(stages, stamps, snapshot):
        objections.append(DataError("\n".join(outdated), next_step=BUILD))
    checked = {name: stamp for name, stamp in stamps.items() if name in (*plan.datasets, ROADS)}
    if problems := plausibility_problems(checked):
        message = "\n  ".join(["the source looks broken", *problems])
        objections.append(DataError(message, next_step=DRIFT_RUN))
    if objections and is_ui(context) and (hint := reload_hint(context)):
        objections.append(hint)
    source_names = {name for stage in stages.values() for name in stage.sources}
    sources = [source for name, source in declared_sources().items() if name in source_names]
    tables = {n for stage in stages.values() for n in stage.sources if not stage.takes_path(n)}
    objections += [
        f"the source {source.entry.id} in sources.yaml: {guess}"
        for source in sources
        if source.entry.id in tables
        and (guess := encoding_guess(snapshot.path(source), source.entry.format))
    ]
    return replace(
        plan,
        manifest=_sample_manifest(plan.manifest, sources) if project.sample else plan.manifest,
        into=resolve_location(project.packages(asset)),
        is_main=asset == MAIN_PACKAGE,
        shares_accept=SHARED_ACCEPT in context.run.tags,
        as_of=snapshot.date,
        raw_files=[_raw_file(source, snapshot) for source in sources],
        origin=project.label,
        code={name: stamp.normalization_version for name, stamp in stamps.items()},
        facts={name: stamp.facts for name, stamp in stamps.items()},
        objections=objections,
    )


def _raw_file(source: Source, snapshot: RawSnapshot) -> RawFile:
    record = snapshot.record(source)
    is_made_up = snapshot.is_sample and source.is_required
    credit = None if is_made_up else source.credit
    return RawFile(source.file, source.title, record.sha256, record.url, record.fetched_at, credit)


def _sample_manifest(real: Manifest, sources: Sequence[Source]) -> Manifest:
    """Return the manifest for the made-up sample.

    It is CC0 only if every source is made up. Any other source is real data, with its own terms.
    """
    is_all_made_up = all(source.is_required for source in sources)
    return real.edited(
        name=f"{real.name}-sample",
        title=f"{real.title or real.name} sample (made-up data)",
        description="This sample is made up. Its streets, crashes and scores come from a generator,"
        " in the form of the real datasets, and say nothing about any real place.",
        licence="CC0-1.0" if is_all_made_up else real.licence.model_dump(),
        url=None,
        identifier=None,
        spatial=None,
        sources=(),
        made_up=True,
    )


def _outdated(
    stages: Mapping[str, Stage], stamps: Mapping[str, Stamp], snapshot: RawSnapshot
) -> list[str]:
    """Return a line for each built file that is out of date with its stage or its inputs."""
    lines = [f"{name} is not what its stage wrote" for name in stages if name not in stamps]
    for name, stamp in stamps.items():
        if all(upstream in stamps for upstream in stages[name].datasets):
            now = input_hashes(stages[name], snapshot, stamps)
            if changed := [each for each in now if now[each] != stamp.inputs.get(each)]:
                lines.append(f"{name} was built from another {' and '.join(changed)}")
    return lines
