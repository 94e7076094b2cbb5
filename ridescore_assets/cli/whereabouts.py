"""Where a command finds a dataset and its description: in a file, a project, or our own build."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import click

from asset_checks import Datasets, Hints
from ridescore_assets.project import HINTS, Project
from ridescore_assets.runner.stage import stage_named
from ridescore_assets.settings import Settings
from ridescore_core import Unavailable
from table_io import is_named_as_table, stem_of


def find_datasets(
    dataset: str, data: Path | None, module: str | None, descriptions: Path | None, build: bool
) -> Datasets:
    if data and (module or build):
        raise click.UsageError("--data excludes -m and --build")
    if module:
        if descriptions:
            raise click.UsageError("with -m, the project says where its descriptions are")
        from ridescore_assets.cli.other_project import datasets_of

        return datasets_of(module, dataset, build)
    project = Project.open(Settings.from_environment())
    folder = descriptions or project.settings.descriptions
    options = ("--descriptions", str(descriptions)) if descriptions else ()
    if data:
        return _beside(dataset, data, project, folder, options)
    click.echo(f"source: {project.label}", err=True)
    if build:
        from ridescore_assets.runner.builder import bring_up_to_date

        ran = ", ".join(bring_up_to_date(project, dataset))
        click.echo(f"ran: {ran or 'no stage, all are current'}", err=True)
    if not project.dataset_file(dataset).is_file():
        stage_named(dataset)  # which says so, if no build could make it
        is_describe = click.get_current_context().info_name == "describe"
        command = f"describe {dataset} --build" if is_describe else "build"
        raise Unavailable(f"{dataset} is not built\nrun: ridescore {command}")
    hints = replace(HINTS, options=options)
    return Datasets(folder, lambda name, _: project.built_file(name), lambda _: hints)


def in_files(files: Mapping[str, Path], descriptions: Path, options: tuple[str, ...]) -> Datasets:
    """`options` lead a command to the descriptions."""

    def fetch(name: str, _: object) -> Path:
        if name not in files:
            raise Unavailable(f"{name} has no data: it is not built, and no file is named for it")
        return files[name]

    def hints(name: str) -> Hints:
        return Hints(("--data", str(files[name]), *options) if name in files else None)

    return Datasets(descriptions, fetch, hints)


def _beside(
    dataset: str, data: Path, project: Project, descriptions: Path, options: tuple[str, ...]
) -> Datasets:
    """A referenced dataset is the built one, or else a file of its name beside this one."""
    alike = [p for p in data.parent.glob("[!.]*") if is_named_as_table(p.name) or p.is_dir()]
    alike.sort(key=lambda path: (path.suffix == data.suffix, bool(path.suffix)))
    files = {stem_of(path.name): path for path in alike}
    files |= {path.stem: path for path in project.datasets.glob("[!.]*.parquet")}
    return in_files(files | {dataset: data}, descriptions, options)
