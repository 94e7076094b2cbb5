"""`ridescore publish`: a package from files, with no Dagster project."""

import shlex
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

import data_package
import table_io
from descriptions import description_files
from ridescore.cli import options
from ridescore.cli.dataset_lookup import datasets_in_files, only_file
from ridescore_core import CannotRun, NextStep, UserError, path_setting


@click.command("publish")
@click.argument("manifest", metavar="PACKAGE.yaml", type=click.Path(path_type=Path))
@click.option(
    "--data",
    required=True,
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="Holds one file for each dataset, named as it is.",
)
@click.option(
    "--into",
    default="packages",
    show_default=True,
    metavar="PLACE",
    help="The folder of versions: a path, or an s3://, gs:// or az:// URL.",
)
@click.option("--accept", metavar="ID", help="Release the held package with this id.")
@options.descriptions_option
@options.json_option
def command(
    manifest: Path,
    data: Path,
    into: str,
    accept: str | None,
    descriptions: Path | None,
    as_json: bool,
) -> None:
    """Publish plain files, if they agree with their descriptions."""
    package = data_package.Manifest.read(manifest)
    folder = (
        descriptions or path_setting("RIDESCORE_DESCRIPTIONS") or _descriptions_beside(manifest)
    )
    described = {path.stem for path in description_files(folder) if not path.samefile(manifest)}
    place = data_package.resolve_location(into)
    files = {name: path for name, path in _files_in(data).items() if path.resolve() != place}
    plan = data_package.Plan(
        package, package.chosen(sorted({*described, *files})), place, accept=accept
    )
    published, held, errors, status = None, None, [], 0
    try:
        datasets = datasets_in_files(files, folder, ("--descriptions", str(folder)))
        datasets = replace(datasets, opened=table_io.print_assumptions)
        published = data_package.publish_if_valid(plan, datasets, partial(click.echo, err=True))
    except data_package.Held as error:
        held, errors, status = error.hold, [str(error)], error.exit_status
    except UserError as error:
        errors, status = [str(error)], error.exit_status
    click.echo("\n".join(published.lines() if published else errors), err=as_json or not published)
    if held:
        words = [manifest, "--data", data, "--into", into, "--descriptions", folder]
        step = NextStep(f"ridescore publish {shlex.join(map(str, words))} --accept {held.id}")
        click.echo(step.render(), err=True)
    if as_json:
        options.echo_json(
            {
                "package": published and str(published.path),
                "version": published and published.version,
                "datasets": {n: str(files[n].resolve()) for n in plan.datasets if n in files},
                "ran": [],
                "source": str(data.resolve()),
                "held": held and held.model_dump(),
                "errors": errors,
            }
        )
    sys.exit(status)


def _descriptions_beside(manifest: Path) -> Path:
    """Return the first usual folder that has YAML files, or else the manifest's own."""
    folders = (manifest.with_name(name) for name in ("descriptions", "datasets"))
    return next((each for each in folders if any(each.glob("*.yaml"))), manifest.parent)


def _files_in(folder: Path) -> dict[str, Path]:
    """Return every table in the folder by name, so that one with no description is noticed."""
    if not folder.is_dir():
        raise CannotRun(f"{folder} is not a folder")
    return {name: only_file(name, paths) for name, paths in table_io.datasets_in(folder).items()}
