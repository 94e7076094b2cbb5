"""Where a command finds a dataset's data and its description."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, cast

import click

import asset_checks
import table_io
from ridescore.cli.project import Project, builtin_project, find_project
from ridescore_core import CannotRun, Unavailable, path_setting

if TYPE_CHECKING:
    from descriptions import Seed


@dataclass(frozen=True)
class DatasetLookup:
    """Finds data and descriptions as a command's options say."""

    module: str | None = None
    descriptions: Path | None = None
    build: bool = False
    data: Path | None = None
    database: str | None = None
    table: str | None = None
    for_writing: bool = False

    def datasets(self, dataset: str) -> "asset_checks.Datasets":
        """Look in the file or the database, or else in the user's project, or the built-in one."""
        if self.data and (self.module or self.build):
            raise click.UsageError("--data excludes -m and --build")
        if self.database is not None:
            if self.data or self.build:
                raise click.UsageError("--database excludes --data and --build")
            return self._in_database(self.database, dataset)
        if self.table:
            raise click.UsageError("--table needs --database")
        if self.data:
            folder = self.only_folder(dataset)
            files = _files_beside(self.data) | {dataset: self.data}
            return datasets_in_files(files, folder, self.project_options)
        project, builtin = find_project(self.module), builtin_project()
        if (
            project
            and not project.is_builtin
            and (
                self.module or project.has_asset(dataset) or dataset not in builtin.dataset_names()
            )
        ):
            if self.descriptions:
                raise click.UsageError(
                    "--descriptions needs --data: the project names its own folder"
                )
            return project.datasets(dataset, self.build)
        if not self.descriptions and dataset in builtin.dataset_names():
            builtin.descriptions_folder(
                self.for_writing
            )  # It may refuse, before anything is built.
        return cast(
            "asset_checks.Datasets", builtin.datasets(dataset, self.descriptions, self.build)
        )

    def all_datasets(self) -> "tuple[list[str], Callable[[str], asset_checks.Datasets]]":
        """Return the names of a folder's tables or the project's assets, and how to open each."""
        if self.data and (self.module or self.database):
            raise click.UsageError("--data excludes -m and --database")
        if self.data:
            if not (found := table_io.datasets_in(self.data) if self.data.is_dir() else {}):
                raise CannotRun(f"{self.data} is no folder of tables")
            folder = self.only_folder()
            return sorted(found), lambda n: datasets_in_files(
                {n: only_file(n, found[n])}, folder, ()
            )
        if not (project := find_project(self.module)):
            raise CannotRun("there is no Dagster project here: give -m MODULE, or --data FOLDER")
        names = builtin_project().dataset_names() if project.is_builtin else project.described
        if not names:
            raise CannotRun(f"{project.name} has no asset that is wired with `with_descriptions`")
        return sorted(names), self.datasets

    def seeds(self) -> "Mapping[str, Seed]":
        """Return what the assets say of themselves, in the project that `datasets` looks in."""
        project = find_project(self.module) if self.database is None else self._own_project()
        return project.seeds if project and not project.is_builtin else {}

    def folders(self, dataset: str | None = None) -> list[Path]:
        """Return the folder that the user named, or else the project's, or else `./descriptions`.

        Outside any project, a built-in description is read where `./descriptions` has none to read.
        """
        if named := self._named_folder():
            return [named]
        project, builtin = find_project(self.module), builtin_project()
        if project and project.is_builtin:
            return [builtin.descriptions_folder(self.for_writing)]
        try:
            folders = project.descriptions_folders(dataset) if project else [Path("descriptions")]
        except CannotRun as error:
            error.add_note("to do without the project, name its descriptions with --descriptions")
            raise
        if self.for_writing:
            return folders
        if dataset:
            is_described = (folders[0] / f"{dataset}.yaml").exists()
            is_own = is_described or (project and project.has_asset(dataset))
            use_builtin = not is_own and dataset in builtin.dataset_names()
        else:
            use_builtin = not project and not folders[0].exists()
        return [builtin.descriptions_folder()] if use_builtin else folders

    def only_folder(self, dataset: str | None = None) -> Path:
        """Return the one folder of descriptions that a command works in."""
        if self.module and self.descriptions:
            raise click.UsageError("-m excludes --descriptions: the project names its own folder")
        folder, *others = self.folders(dataset)
        if others:
            listed = ", ".join(map(str, [folder, *others]))
            raise CannotRun(f"the project has descriptions in {listed}: give one as --descriptions")
        return folder

    @property
    def project_options(self) -> tuple[str, ...]:
        """The options that lead another command to the same descriptions."""
        given = {"-m": self.module, "--descriptions": self.descriptions}
        return tuple(str(word) for option in given.items() if option[1] for word in option)

    def _named_folder(self) -> Path | None:
        return None if self.module else self.descriptions or path_setting("RIDESCORE_DESCRIPTIONS")

    def _own_project(self) -> Project | None:
        """Return the user's project, unless they named a folder of descriptions instead."""
        project = None if self._named_folder() else find_project(self.module)
        return None if project and project.is_builtin else project

    def _in_database(self, url: str, dataset: str) -> "asset_checks.Datasets":
        """Return a dataset for each table, which is found as the project's asset of its name is.

        Without such an asset, a referenced table is first looked for in the schema of `dataset`.
        """
        folder, database = self.only_folder(dataset), table_io.open_database(url)
        assets = project.described if (project := self._own_project()) else {}

        def fetch(name: str, _: object) -> table_io.DatabaseTable:
            if name == dataset and self.table:
                return database.table(self.table)
            if name in assets:
                return database.table(assets[name][1].table_name(name))
            if name != dataset:
                with suppress(Unavailable):
                    return database.table((*fetch(dataset, None).name[:-1], name))
            return database.table((name,))

        def hints(name: str) -> asset_checks.Hints:
            table = ("--table", self.table) if name == dataset and self.table else ()
            return asset_checks.Hints(("--database", str(database), *table, *self.project_options))

        return asset_checks.Datasets(folder, fetch, hints)


def only_file(dataset: str, paths: Sequence[Path]) -> Path:
    """Return the file that is named for a dataset, and refuse to choose between two."""
    if paths[1:]:
        raise CannotRun(f"{paths[0]} and {paths[1]} are both named for {dataset}")
    return paths[0]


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


def _files_beside(data: Path) -> dict[str, Path]:
    """Return what a reference can name: a built dataset, or else a file beside `data`."""
    paths = data.parent.glob("[!.]*")
    tables = [path for path in paths if table_io.is_named_as_table(path.name) or path.is_dir()]
    tables.sort(key=lambda path: (path.suffix == data.suffix, bool(path.suffix)))
    beside = {table_io.stem_of(path.name): path for path in tables}
    return {**beside, **builtin_project().built_files()}
