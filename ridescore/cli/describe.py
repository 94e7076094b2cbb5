"""`ridescore describe`: create or merge a description, or validate them all."""

import shlex
import shutil
from collections.abc import Iterable
from pathlib import Path

import click

import asset_checks
import table_io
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
    todo_lines,
    validate,
)
from ridescore.cli import options
from ridescore.cli.dataset_lookup import descriptions_folders, find_datasets
from ridescore_core import CannotRun, DataError, NextStep, atomic_file, printable
from table_io import Format


@click.command("describe")
@click.argument("dataset", required=False)
@options.build_option
@options.data_option
@options.database_option
@options.table_option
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
    database: str | None,
    table: str | None,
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
    if dataset is None:
        for folder in descriptions_folders(module, descriptions):
            _validate(folder)
        return
    datasets = find_datasets(
        dataset, data, module, descriptions, build, database, table, for_writing=True
    )
    try:
        path = _relative(description_path(datasets.descriptions, dataset))
    except DescriptionError as error:
        raise CannotRun(error) from None
    given = {"-m": module, "--descriptions": descriptions}
    words = [word for option, value in given.items() if value for word in (option, str(value))]
    validation = NextStep(shlex.join(["ridescore", "describe", "--validate", *words]))
    _describe(path, datasets, format, validation)


def _validate(folder: Path) -> None:
    paths = description_files(folder) if folder.is_dir() else []
    if not paths:
        raise CannotRun(
            f"there are no descriptions in {folder}; name their folder with --descriptions"
        )
    if problems := validate([_relative(path) for path in paths]):
        for problem in problems:
            click.echo(printable(str(problem)))
        files = len({problem.path for problem in problems})
        raise DataError(f"problems: {len(problems)}, in {files} of {len(paths)} descriptions")
    click.echo(f"every description is valid: {len(paths)} in {_relative(folder)}")


def _describe(
    path: Path, datasets: "asset_checks.Datasets", format: Format, validation: NextStep
) -> None:
    """Merge what the data shows into the description at `path`, and print what changed."""
    from descriptions import edit_document, merge_description, new_description, resolve_likes

    before = _current(path)
    resolved = resolve_likes(before)
    if before.fields and (problems := list(field_problems(resolved))):
        raise Malformed(*problems)
    fields = resolved.fields or new_description(path.stem)
    if format.settings:
        fields = fields | {"format": {**(fields.get("format") or {}), **format.settings}}
    table = datasets.whole(path.stem, Description.model_validate(fields))
    table = table.copied() if isinstance(table, table_io.DatabaseTable) else table
    merged = merge_description(fields, table)
    after = edit_document(before, resolved.without_inherited(merged.fields))
    if after.text != before.text:
        if _current(path) != before:
            raise CannotRun(f"{path} was edited while its data was being read; run this again")
        _save(after)

    outcome = (
        "created" if not before.fields else "updated" if after.text != before.text else "unchanged"
    )
    click.echo(f"{path.stem}: {outcome} {path}")
    _print_indented(merged.changes)
    if table.assumed:
        click.echo("assumed:")
        _print_indented(table.assumed)
    after = resolve_likes(after)
    concerns = [*merged.concerns, *map(str, contradictions(after)), *todo_lines(after.fields)]
    if concerns:
        click.echo("needs a person:")
        _print_indented(concerns)
        click.echo(f"then {validation.render()}")


def _current(path: Path) -> Document:
    """Return the description on disk, or an empty one."""
    return Document.read(path) if path.exists() else Document(path, editor_comment(path.parent))


def _save(document: Document) -> None:
    target = document.path.resolve()  # so that a link is written through, not replaced
    with atomic_file(target) as partial:
        partial.write_bytes(document.to_bytes())
        if target.exists():
            shutil.copymode(target, partial)


def _print_indented(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(f"  {printable(line)}")


def _relative(path: Path) -> Path:
    """Return the path relative to the working folder, if it is inside it."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
