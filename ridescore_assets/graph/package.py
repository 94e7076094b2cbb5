"""What RideScore DC adds to the package's plan: where it goes, its making, and two more gates."""

from collections.abc import Mapping
from dataclasses import replace

import dagster as dg

from data_package.bundle import RawFile
from data_package.gate import Plan
from data_package.manifest import Manifest
from ridescore_assets.graph.resources import ProjectResource
from ridescore_assets.runner.plausibility import plausibility
from ridescore_assets.runner.stage import Stage, all_stages, stages_behind
from ridescore_assets.runner.stamp import Stamp, inputs_of, read_stamp
from ridescore_assets.sources.raw_snapshot import SOURCE_FILES, RawSnapshot


def prepare_package(context: dg.AssetExecutionContext, plan: Plan) -> Plan:
    resource: ProjectResource = context.resources.project
    project = resource.open()
    snapshot = project.selected_snapshot(resource.day())
    needed = {stage.name for dataset in plan.datasets for stage in stages_behind(dataset)}
    stages = {name: stage for name, stage in all_stages().items() if name in needed}
    stamps = {name: stamp for name in stages if (stamp := read_stamp(project.built_file(name)))}
    objections = _mismatches(stages, stamps, snapshot)
    if (plausible := plausibility(stamps)).problems:
        objections.append(plausible.report())
    titles = {source.name: source.title for source in SOURCE_FILES.values()}
    return replace(
        plan,
        manifest=_of_the_sample(plan.manifest) if project.sample else plan.manifest,
        into=project.packages,
        as_of=snapshot.date,
        raw_files=[
            RawFile(file, titles[file], record.sha256, record.url, record.fetched_at)
            for file, record in snapshot.records().items()
        ],
        facts={name: stamp.facts for name, stamp in stamps.items()},
        objections=objections,
    )


def _of_the_sample(real: Manifest) -> Manifest:
    return real.edited(
        name=f"{real.name}-sample",
        title=f"{real.title or real.name} sample (made-up data)",
        description="This sample is made up. Its streets, crashes and scores come from a generator,"
        " in the form of the real datasets, and say nothing about any real place.",
        licence="CC0-1.0",
        url=None,
        sources=(),
        made_up=True,
    )


def _mismatches(
    stages: Mapping[str, Stage], stamps: Mapping[str, Stamp], snapshot: RawSnapshot
) -> list[str]:
    lines = [f"{name} is not what its stage wrote" for name in stages if name not in stamps]
    for name, stamp in stamps.items():
        if all(upstream in stamps for upstream in stages[name].datasets):
            now = inputs_of(stages[name], snapshot, stamps)
            if moved := [each for each in now if now[each] != stamp.inputs.get(each)]:
                lines.append(f"{name} was built from another {' and '.join(moved)}")
    return ["\n".join([*lines, "run: ridescore build"])] if lines else []
