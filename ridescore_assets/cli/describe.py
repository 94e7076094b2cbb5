"""`ridescore describe`: create or merge a description, or validate them all."""

import os
import shlex
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

import click

from descriptions import (
    Description,
    DescriptionError,
    Document,
    Malformed,
    contradictions,
    description_files,
    description_path,
    editor_comment,
    field_problems,
    to_write,
    validate,
)
from ridescore_assets.cli import options
from ridescore_assets.settings import SHIPPED_DESCRIPTIONS, Settings
from ridescore_core import CannotRun, DataError, atomic_file, printable
from table_io import Format

if TYPE_CHECKING:
    from asset_checks import Datasets


@click.command("describe")
@click.argument("dataset", required=False)
@options.build_option
@options.data_option
@options.module_option
@options.descriptions_option
@options.format_option
@click.option(
    "--validate", "only_validate", is_flag=True, help="Check every description, reading no data."
)
def command(
    dataset: str | None,
    build: bool,
    data: Path | None,
    module: str | None,
    descriptions: Path | None,
    format: Format,
    only_validate: bool,
) -> None:
    """Start or update DATASET's description from its data."""
    if build + only_validate + (data is not None) > 1:
        raise click.UsageError("--build, --data and --validate exclude one another")
    if only_validate == (dataset is not None):
        raise click.UsageError("give either a DATASET, or --validate to check all descriptions")
    folder = descriptions or Settings.from_environment().descriptions
    if dataset is None:
        if not (module or descriptions or os.environ.get("RIDESCORE_DESCRIPTIONS")):
            _refuse_to_overlook(Path("descriptions"))
        for each in _folders_of(module) if module else [folder]:
            _validate(each)
        return
    from ridescore_assets.cli.whereabouts import find_datasets

    if not module:
        _writable_path(folder, dataset)  # before anything is built for it
    project = find_datasets(dataset, data, module, descriptions, build)
    where = ["-m", module] if module else ["--descriptions", str(folder)] * bool(descriptions)
    _describe(_writable_path(project.descriptions, dataset), project, format, where)


def _folders_of(module: str) -> list[Path]:
    from asset_checks import load_definitions
    from ridescore_assets.cli.other_project import described_in

    described = described_in(load_definitions(module), module)
    return sorted({data.descriptions for data in described.values()})


def _refuse_to_overlook(own: Path) -> None:
    """In another project's CI, a pass for RideScore's descriptions would be taken for its own."""
    if any(own.glob("*.yaml")) and not (own / "__init__.py").exists():
        raise CannotRun(
            f"this would validate RideScore's descriptions, and not those in {own}\n"
            f"run: ridescore describe --validate --descriptions {own}"
        )


def _validate(folder: Path) -> None:
    paths = description_files(folder) if folder.is_dir() else []
    if not paths:
        raise CannotRun(f"there are no descriptions in {folder}; check RIDESCORE_DESCRIPTIONS")
    if problems := validate([_near(path) for path in paths]):
        for problem in problems:
            click.echo(printable(str(problem)))
        files = len({problem.path for problem in problems})
        raise DataError(f"problems: {len(problems)}, in {files} of {len(paths)} descriptions")
    click.echo(f"every description is valid: {len(paths)} in {_near(folder)}")


def _writable_path(folder: Path, dataset: str) -> Path:
    in_checkout = (SHIPPED_DESCRIPTIONS.parents[1] / "pyproject.toml").is_file()
    if folder.resolve() == SHIPPED_DESCRIPTIONS.resolve() and not in_checkout:
        raise CannotRun(
            f"the descriptions in {folder} belong to the installation, which is never written to\n"
            "set RIDESCORE_DESCRIPTIONS to a folder of your own, such as a copy of that one"
        )
    try:
        return _near(description_path(folder, dataset))
    except DescriptionError as error:
        raise CannotRun(error) from None


def _describe(path: Path, project: "Datasets", format: Format, where: list[str]) -> None:
    from descriptions import blank, merge_description, rewritten

    before = _current(path)
    if before.fields and (problems := list(field_problems(before))):
        raise Malformed(*problems)
    fields = before.fields or blank(path.stem)
    if format.settings:
        fields = fields | {"format": {**(fields.get("format") or {}), **format.settings}}
    table = project.whole(path.stem, Description.model_validate(fields))
    merged = merge_description(fields, table)
    after = rewritten(before, merged.fields)
    if after.text != before.text:
        if _current(path) != before:
            raise CannotRun(f"{path} was edited while its data was being read; run this again")
        _save(after)

    outcome = (
        "created" if not before.fields else "updated" if after.text != before.text else "unchanged"
    )
    click.echo(f"{path.stem}: {outcome} {path}")
    _list(merged.changes)
    if table.assumed:
        click.echo("assumed:")
        _list(list(table.assumed))
    concerns = [*merged.concerns, *map(str, contradictions(after)), *to_write(after.fields)]
    if concerns:
        click.echo("needs a person:")
        _list(concerns)
        click.echo(f"then run: {shlex.join(['ridescore', 'describe', '--validate', *where])}")


def _current(path: Path) -> Document:
    return Document.read(path) if path.exists() else Document(path, editor_comment(path.parent))


def _save(document: Document) -> None:
    target = document.path.resolve()  # so that a link is written through, not replaced
    with atomic_file(target) as partial:
        partial.write_bytes(document.to_bytes())
        if target.exists():
            shutil.copymode(target, partial)


def _list(lines: list[str]) -> None:
    for line in lines:
        click.echo(f"  {printable(line)}")


def _near(path: Path) -> Path:
    """The path from here, where that is the shorter way to say it."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
