"""`ridescore publish`: a package from files, with no Dagster project."""

import sys
from pathlib import Path

import click

from ridescore_assets.cli import options
from table_io.environment import path_setting
from table_io.errors import CannotRun, UserError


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
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="The folder of versions.",
)
@options.descriptions_option
@options.json_option
def command(
    manifest: Path, data: Path, into: Path, descriptions: Path | None, as_json: bool
) -> None:
    """Check files against their descriptions, and publish them if they pass."""
    from data_package.gate import Plan, publish_if_sound
    from data_package.manifest import Manifest
    from descriptions.validation import description_files
    from ridescore_assets.cli.whereabouts import in_files

    said = Manifest.read(manifest)
    folder = descriptions or path_setting("RIDESCORE_DESCRIPTIONS") or _beside(manifest)
    described = {path.stem for path in description_files(folder) if not path.samefile(manifest)}
    files = _files_in(data)
    plan = Plan(said, said.chosen(sorted({*described, *files})), into.resolve())
    published, errors, status = None, [], 0
    try:
        published = publish_if_sound(plan, in_files(files, folder, ("--descriptions", str(folder))))
    except UserError as error:
        errors, status = [str(error)], error.exit_status
    click.echo("\n".join(published.lines() if published else errors), err=as_json or not published)
    if as_json:
        options.echo_json(
            {
                "package": published and str(published.path),
                "version": published and published.version,
                "datasets": {n: str(files[n].resolve()) for n in plan.datasets if n in files},
                "ran": [],
                "source": str(data.resolve()),
                "errors": errors,
            }
        )
    sys.exit(status)


def _beside(manifest: Path) -> Path:
    folders = (manifest.with_name(name) for name in ("descriptions", "datasets"))
    return next((each for each in folders if any(each.glob("*.yaml"))), manifest.parent)


def _files_in(folder: Path) -> dict[str, Path]:
    """A table with no description is among them, so that it is not left out in silence."""
    from table_io.readers.formats import TABLE_SUFFIXES

    if not folder.is_dir():
        raise CannotRun(f"{folder} is not a folder")
    files: dict[str, Path] = {}
    for path in sorted(folder.glob("[!.~]*")):
        is_table = path.suffix.lower() in TABLE_SUFFIXES and path.is_file()
        if is_table and files.setdefault(path.stem, path) != path:
            raise CannotRun(f"{files[path.stem]} and {path} are both named for {path.stem}")
    return files
