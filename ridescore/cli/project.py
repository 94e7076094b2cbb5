"""The user's own Dagster project: the one that `-m` names, or the one that we are inside."""

import os
import shlex
from contextlib import chdir
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import click

from asset_checks import CodeLocation, Hints, find_code_location, load_definitions
from descriptions import description_path, did_you_mean
from ridescore.cli.builtin import builtin_project
from ridescore_core import CannotRun, NextStep, Unavailable, path_setting

if TYPE_CHECKING:
    import dagster as dg

    from asset_checks import Datasets, DescribedAssets, Partition


@dataclass(frozen=True)
class Project:
    """A project whose definitions are loaded when they are first needed."""

    location: CodeLocation
    options: tuple[str, ...] = ()
    """The options that another command needs to find this project."""

    @property
    def name(self) -> str:
        return ", ".join(filter(None, self.location.modules)) or str(self.location.root)

    @property
    def is_builtin(self) -> bool:
        """Whether this is the checkout of the built-in project."""
        return not self.options and self.location.modules == (builtin_project().MODULE,)

    @cached_property
    def definitions(self) -> "list[dg.Definitions]":
        """The definitions of each of its modules."""
        with chdir(self.location.root):
            return [load_definitions(module) for module in self.location.modules]

    @cached_property
    def described(self) -> "dict[str, tuple[dg.Definitions, DescribedAssets]]":
        """Each described asset by its name, with the definitions that it is in."""
        from asset_checks import DescribedAssets

        return {
            name: (definitions, data)
            for definitions in self.definitions
            for name, data in DescribedAssets.find_in(definitions).items()
        }

    def has_asset(self, name: str) -> bool:
        """Whether any asset has this name, described or not."""
        keys = (key for each in self.definitions for key in each.resolve_all_asset_keys())
        return any(key.path[-1] == name for key in keys)

    def descriptions_folders(self, dataset: str | None = None) -> list[Path]:
        """Return the folder of one described asset, or else all of the project's folders."""
        names = [dataset] if dataset and dataset in self.described else self.described
        folders = {self.described[name][1].descriptions for name in names}
        return sorted(folders) or [self.location.root / "descriptions"]

    def enter(self) -> None:
        """Work in the project's root until the command ends, since its paths start there."""
        if data := path_setting("RIDESCORE_DATA"):
            os.environ["RIDESCORE_DATA"] = str(data)
        click.get_current_context().with_resource(chdir(self.location.root))

    def datasets(self, dataset: str, build: bool) -> "Datasets":
        """Return the described assets that `dataset` is among, materialized first if asked."""
        from asset_checks import Storage, materialize_upstream, open_instance, referenced_by

        if not self.described:
            raise CannotRun(f"{self.name} has no DescribedAssets among its definitions")
        if dataset not in self.described:
            hint = (
                did_you_mean(dataset, self.described) or f"; they are {', '.join(self.described)}"
            )
            raise CannotRun(f"{dataset} is none of the described assets in {self.name}{hint}")
        (definitions, data), context = self.described[dataset], click.get_current_context()
        instance = context.with_resource(open_instance())
        self.enter()
        keeps_runs = bool(os.environ.get("DAGSTER_HOME"))
        if build:
            needed = {dataset, *referenced_by(description_path(data.descriptions, dataset))}
            keys = [data.specs[name].key for name in needed & data.specs.keys()]
            materialize_upstream(definitions, keys, instance)
        resources = definitions.resolve_implicit_global_asset_job_def().resource_defs
        stored = data.datasets(Storage(instance, resources))

        def fetch(name: str, partition: "Partition") -> object:
            try:
                return stored.fetch(name, partition)
            except Unavailable as error:
                note = "" if keeps_runs else "\nDAGSTER_HOME is not set, so no earlier run is known"
                words = ["ridescore", str(context.info_name), dataset, *self.options, "--build"]
                step = NextStep(shlex.join(words))
                raise Unavailable(error.message + note, next_step=step) from None

        hints = Hints((*self.options, "--build") if build and not keeps_runs else self.options)
        return replace(stored, fetch=fetch, hints=lambda _: hints)


def find_project(module: str | None) -> Project | None:
    """Return the project that `-m` names, or else that of the nearest `pyproject.toml`."""
    if module:
        return Project(CodeLocation(Path.cwd(), (module,)), ("-m", module))
    location = find_code_location()
    return Project(location) if location else None
