"""`ridescore describe`: create or merge descriptions, or validate them all."""

import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import asset_checks
import table_io
from descriptions import (
    Description,
    DescriptionError,
    Document,
    description_files,
    description_path,
    read_description,
    validate,
)
from ridescore.cli import options
from ridescore.cli.dataset_lookup import DatasetLookup
from ridescore_core import CannotRun, DataError, NextStep, UserError, counted, printable
from table_io import Format

if TYPE_CHECKING:
    from descriptions import Draft


@click.command("describe")
@click.argument("dataset", required=False)
@click.option(
    "--all", "every", is_flag=True, help="Describe every asset, or every table in --data FOLDER."
)
@click.option(
    "--from",
    "schema",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Start from a Table Schema, a Data Package, an ODCS contract or dbt's manifest.json.",
)
@options.lookup_options
@options.format_option
@click.option(
    "--validate", "only_validate", is_flag=True, help="Check every description, reading no data."
)
def command(
    dataset: str | None,
    every: bool,
    schema: Path | None,
    format: Format,
    only_validate: bool,
    **where: Any,
) -> None:
    """Start or update DATASET's description, from its data or from another tool's schema."""
    lookup = DatasetLookup(**where, for_writing=not only_validate)
    if lookup.build + only_validate + (lookup.data is not None) > 1:
        raise click.UsageError("--build, --data and --validate exclude one another")
    if only_validate == (dataset is not None or every or schema is not None):
        raise click.UsageError("give either a DATASET, --all or --from, or else --validate")
    if every and (dataset or lookup.table):
        raise click.UsageError("--all excludes a DATASET and --table")
    if only_validate:
        for folder in lookup.folders():
            _validate(folder)
        return
    from descriptions import Draft, read_seeds

    reads_data = not schema or bool(lookup.build or lookup.data or lookup.database or lookup.table)
    if reads_data and dataset is None and not every:
        raise click.UsageError("to read data too, give --from a DATASET or --all")
    seeds = {seed.dataset: seed for seed in read_seeds(schema, dataset)} if schema else {}
    names = list(seeds) if dataset is None else [dataset]
    find: Callable[[str], asset_checks.Datasets] = lookup.datasets
    if every and reads_data:
        names, find = lookup.all_datasets()

    def draft(name: str) -> Draft:
        if not reads_data:
            path = _path(lookup.only_folder(name), name)
            if not (seeds[name].columns or path.exists()):
                why = seeds[name].skipped_lines() or ["it lists no columns"]
                raise _NothingToDescribe("; ".join(why))
            return Draft.of(path, format, None, seeds[name])
        datasets = find(name)
        path = _path(datasets.descriptions, name)
        known = seeds if schema or lookup.data else lookup.seeds()
        return Draft.of(path, format, partial(_read, datasets), known.get(name), bool(schema))

    validation = NextStep(
        shlex.join(["ridescore", "describe", "--validate", *lookup.project_options])
    )
    _describe(names, draft, validation, is_one=dataset is not None, is_import=bool(schema))


class _NothingToDescribe(DataError):
    """A schema names a table and none of its columns, which is no fault among other tables."""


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
    names: list[str],
    draft_of: "Callable[[str], Draft]",
    validation: NextStep,
    is_one: bool,
    is_import: bool,
) -> None:
    """Update each description and print what changed. One that fails does not stop the others."""
    from descriptions import link_drafts

    failures: dict[str, int] = {}

    @contextmanager
    def reporting_failure(name: str) -> Iterator[None]:
        try:
            yield
        except (UserError, OSError) as error:
            if is_one:
                raise
            click.echo(f"{printable(name)}: not described: {error}", err=True)
            if not isinstance(error, _NothingToDescribe):
                failures[name] = getattr(error, "exit_status", CannotRun.exit_status)

    drafts, saved, is_unfinished = [], [], False
    for name in names:
        with reporting_failure(name):
            drafts.append(draft_of(name))
    for folder in () if is_one else {draft.path.parent for draft in drafts}:
        together = [draft for draft in drafts if draft.path.parent == folder]
        link_drafts(together, _others_in(folder, {draft.name for draft in together}))
    for draft in drafts:
        with reporting_failure(draft.name):
            saved.append((draft, draft.save()))
    for draft, document in saved:
        with reporting_failure(draft.name):
            is_unfinished |= _report(draft, document, is_import)
    if is_unfinished:
        click.echo(f"then {validation.render()}")
    if failures or not saved:
        click.echo(f"described {len(saved)} of {counted(len(names), 'dataset')}", err=True)
        sys.exit(max(failures.values(), default=DataError.exit_status))


def _path(folder: Path, dataset: str) -> Path:
    try:
        return _relative(description_path(folder, dataset))
    except DescriptionError as error:
        raise CannotRun(error) from None


def _read(datasets: "asset_checks.Datasets", description: Description) -> "table_io.Table":
    table = datasets.whole(description.dataset, description)
    return table.copied() if isinstance(table, table_io.DatabaseTable) else table


def _others_in(folder: Path, names: set[str]) -> list[Description]:
    """Return the folder's other descriptions that can be read."""
    others = []
    for path in description_files(folder) if folder.is_dir() else ():
        with suppress(DescriptionError):
            others += [] if path.stem in names else [read_description(path)]
    return others


def _report(draft: "Draft", after: Document, is_import: bool) -> bool:
    """Print what happened to a description, and return whether a person has more to do."""
    before, concerns = draft.before, draft.concerns(after)
    outcome = (
        "created" if not before.fields else "updated" if after.text != before.text else "unchanged"
    )
    click.echo(f"{draft.name}: {outcome} {draft.path}")
    _print_indented(draft.result.changes)
    sections = {
        "assumed": draft.table.assumed if draft.table else (),
        "not carried over": draft.seed.skipped_lines() if is_import or not before.fields else (),
        "needs a person": concerns,
    }
    for heading, lines in sections.items():
        if lines:
            click.echo(f"{heading}:")
            _print_indented(lines)
    return bool(concerns)


def _print_indented(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(f"  {printable(line)}")


def _relative(path: Path) -> Path:
    """Return the path relative to the working folder, if it is inside it."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
