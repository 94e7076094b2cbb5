"""What may be published: datasets that match their descriptions and were built from one another."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from asset_checks.file_checks import check_file
from asset_checks.report import report
from data_package.bundle import Bundle, BundledDataset, BundledSource
from data_package.publisher import Published, publish
from descriptions.files import DescriptionError, description_path, read_description
from ridescore_assets.project import Project
from ridescore_assets.runner.plausibility import Plausibility, judge
from ridescore_assets.runner.stage import Stage, all_stages
from ridescore_assets.runner.stamp import Stamp, inputs_of, read_stamp
from ridescore_assets.sources.raw_snapshot import SOURCE_FILES, RawSnapshot
from table_io.errors import DataError


def publish_if_sound(project: Project, snapshot: RawSnapshot) -> Published:
    """Check everything afresh, trusting no earlier step, and publish only if all is well."""
    stages = all_stages()
    with project.lock(), TemporaryDirectory() as scratch:
        # An author may save a description at any moment: check and bundle one fixed copy.
        descriptions = Path(scratch)
        stamps = {name: stamp for name in stages if (stamp := read_stamp(project.built_file(name)))}
        problems = [p for name in stages for p in _copy_description(project, name, descriptions)]
        problems += [p for name in stages for p in _disagreement(project, name, descriptions)]
        problems += _mismatches(stages, stamps, snapshot)
        if (plausible := plausibility(stamps)).problems:
            problems.append(plausible.report())
        if problems:
            raise DataError("\n\n".join([*problems, "The package was withheld."]))
        return publish(_bundle(project, snapshot, stamps, descriptions), project.packages)


def plausibility(stamps: Mapping[str, Stamp]) -> Plausibility:
    facts = {name: fact for stamp in stamps.values() for name, fact in stamp.facts.items()}
    return judge({name: stamp.rows for name, stamp in stamps.items()}, facts)


def _copy_description(project: Project, dataset: str, folder: Path) -> list[str]:
    path = description_path(project.settings.descriptions, dataset)
    try:
        read_description(path)
    except DescriptionError as error:
        return [str(error)]
    shutil.copyfile(path, description_path(folder, dataset))
    return []


def _disagreement(project: Project, dataset: str, descriptions: Path) -> list[str]:
    if not description_path(descriptions, dataset).exists():
        return []
    try:
        findings = check_file(
            dataset, project.dataset_file(dataset), descriptions, project.datasets
        )
    except DataError as error:
        return [str(error)]
    return [report(dataset, findings)] if findings else []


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


def _bundle(
    project: Project, snapshot: RawSnapshot, stamps: Mapping[str, Stamp], descriptions: Path
) -> Bundle:
    datasets = []
    for name, stamp in stamps.items():
        path = description_path(descriptions, name)
        datasets.append(
            BundledDataset(read_description(path), path, project.dataset_file(name), stamp.facts)
        )
    titles = {source.name: source.title for source in SOURCE_FILES.values()}
    sources = tuple(
        BundledSource(file, titles[file], record.sha256, record.url, record.fetched_at)
        for file, record in snapshot.records().items()
    )
    return Bundle(project.name, project.sample, snapshot.date, tuple(datasets), sources)
