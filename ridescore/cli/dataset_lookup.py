"""Where a command finds a dataset's data and its description."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, cast

import click

import asset_checks
import table_io
from ridescore.cli.project import Project, builtin_project, find_project
from ridescore_core import CannotRun, Unavailable, path_setting

if TYPE_CHECKING:
    from descriptions import Seed


def find_datasets(
    dataset: str,
    data: Path | None,
    module: str | None,
    descriptions: Path | None,
    build: bool,
    database: str | None = None,
    table: str | None = None,
    for_writing: bool = False,
) -> "asset_checks.Datasets":
    """Look in the file or the database, or else in the user's project, or the built-in one."""
    if data and (module or build):
        raise click.UsageError("--data excludes -m and --build")
    if database is not None:
        if data or build:
            raise click.UsageError("--database excludes --data and --build")
        folder = only_folder(module, descriptions, dataset, for_writing)
        return _datasets_in_database(database, dataset, table, module, descriptions, folder)
    if table:
        raise click.UsageError("--table needs --database")
    if data:
        folder = only_folder(None, descriptions, dataset, for_writing)
        options = ("--descriptions", str(descriptions)) if descriptions else ()
        return datasets_in_files(_files_beside(data) | {dataset: data}, folder, options)
    project, builtin = find_project(module), builtin_project()
    if (
        project
        and not project.is_builtin
        and (module or project.has_asset(dataset) or dataset not in builtin.dataset_names())
    ):
        if descriptions:
            raise click.UsageError("--descriptions needs --data: the project names its own folder")
        return project.datasets(dataset, build)
    if not descriptions and dataset in builtin.dataset_names():
        builtin.descriptions_folder(for_writing)  # It may refuse, before anything is built.
    return cast("asset_checks.Datasets", builtin.datasets(dataset, descriptions, build))


def all_datasets(
    data: Path | None,
    module: str | None,
    descriptions: Path | None,
    build: bool,
    database: str | None,
) -> "tuple[list[str], Callable[[str], asset_checks.Datasets]]":
    """Return the names of a folder's tables, or else of the project's assets, and their look-up."""
    if data and (module or database):
        raise click.UsageError("--data excludes -m and --database")
    if data:
        if not (found := table_io.datasets_in(data) if data.is_dir() else {}):
            raise CannotRun(f"{data} is no folder of tables")
        folder = only_folder(None, descriptions, None, for_writing=True)
        return sorted(found), lambda n: datasets_in_files({n: only_file(n, found[n])}, folder, ())
    project = find_project(module)
    if not project:
        raise CannotRun("there is no Dagster project here: give -m MODULE, or --data FOLDER")
    names = builtin_project().dataset_names() if project.is_builtin else project.described
    if not names:
        raise CannotRun(f"{project.name} has no asset that is wired with `with_descriptions`")
    where = None, module, descriptions, build, database
    return sorted(names), lambda name: find_datasets(name, *where, for_writing=True)


def only_file(dataset: str, paths: Sequence[Path]) -> Path:
    """Return the file that is named for a dataset, and refuse to choose between two."""
    if paths[1:]:
        raise CannotRun(f"{paths[0]} and {paths[1]} are both named for {dataset}")
    return paths[0]


def find_seeds(
    module: str | None, descriptions: Path | None, database: str | None
) -> "Mapping[str, Seed]":
    """Return what the assets say of themselves, in the project that `find_datasets` looks in."""
    project = find_project(module) if database is None else _own_project(module, descriptions)
    return project.seeds if project and not project.is_builtin else {}


def _own_project(module: str | None, descriptions: Path | None) -> Project | None:
    """Return the user's project, unless they named a folder of descriptions to do without it."""
    is_named = not module and (descriptions or path_setting("RIDESCORE_DESCRIPTIONS"))
    project = None if is_named else find_project(module)
    return None if project and project.is_builtin else project


def descriptions_folders(
    module: str | None, given: Path | None, dataset: str | None = None, for_writing: bool = False
) -> list[Path]:
    """Return the folder that the user named, or else the project's, or else `./descriptions`.

    Outside any project, a built-in description is read where `./descriptions` has none to read.
    """
    if not module and (named := given or path_setting("RIDESCORE_DESCRIPTIONS")):
        return [named]
    project, builtin = find_project(module), builtin_project()
    if project and project.is_builtin:
        return [builtin.descriptions_folder(for_writing)]
    try:
        folders = project.descriptions_folders(dataset) if project else [Path("descriptions")]
    except CannotRun as error:
        error.add_note("to do without the project, name its descriptions with --descriptions")
        raise
    if for_writing:
        return folders
    if dataset:
        is_own = (folders[0] / f"{dataset}.yaml").exists() or (
            project and project.has_asset(dataset)
        )
        use_builtin = not is_own and dataset in builtin.dataset_names()
    else:
        use_builtin = not project and not folders[0].exists()
    return [builtin.descriptions_folder()] if use_builtin else folders


def datasets_in_files(
    files: Mapping[str, Path], descriptions: Path, options: tuple[str, ...]
) -> "asset_checks.Datasets":
    """Return a dataset for each file. `options` lead another command to the descriptions."""

    def fetch(name: str, _: object) -> Path:
        if name not in files:
            raise Unavailable(f"{name} has no data: it is not built, and no file is named for it")
        return files[name]

    def hints(name: str) -> asset_checks.Hints:
        return asset_checks.Hints(("--data", str(files[name]), *options) if name in files else None)

    return asset_checks.Datasets(descriptions, fetch, hints)


def only_folder(
    module: str | None, given: Path | None, dataset: str | None, for_writing: bool
) -> Path:
    """Return the one folder of descriptions that a command works in."""
    if module and given:
        raise click.UsageError("-m excludes --descriptions: the project names its own folder")
    folder, *others = descriptions_folders(module, given, dataset, for_writing)
    if others:
        listed = ", ".join(map(str, [folder, *others]))
        raise CannotRun(f"the project has descriptions in {listed}: give one as --descriptions")
    return folder


def _datasets_in_database(
    url: str,
    dataset: str,
    table: str | None,
    module: str | None,
    descriptions: Path | None,
    folder: Path,
) -> "asset_checks.Datasets":
    """Return a dataset for each table, which is found as the project's asset of its name is.

    Without such an asset, a referenced table is first looked for in the schema of `dataset`.
    """
    database = table_io.open_database(url)
    project = _own_project(module, descriptions)
    assets = project.described if project else {}

    def fetch(name: str, _: object) -> table_io.DatabaseTable:
        if name == dataset and table:
            return database.table(table)
        if name in assets:
            return database.table(assets[name][1].table_name(name))
        if name != dataset:
            with suppress(Unavailable):
                return database.table((*fetch(dataset, None).name[:-1], name))
        return database.table((name,))

    def hints(name: str) -> asset_checks.Hints:
        given: dict[str, object] = {"--database": database, "--table": name == dataset and table}
        given |= {"-m": module, "--descriptions": descriptions}
        words = (str(word) for option in given.items() if option[1] for word in option)
        return asset_checks.Hints(tuple(words))

    return asset_checks.Datasets(folder, fetch, hints)


def _files_beside(data: Path) -> dict[str, Path]:
    """Return what a reference can name: a built dataset, or else a file beside `data`."""
    paths = data.parent.glob("[!.]*")
    tables = [path for path in paths if table_io.is_named_as_table(path.name) or path.is_dir()]
    tables.sort(key=lambda path: (path.suffix == data.suffix, bool(path.suffix)))
    beside = {table_io.stem_of(path.name): path for path in tables}
    return {**beside, **builtin_project().built_files()}
