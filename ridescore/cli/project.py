"""The projects that a command can work on: the user's own, and the built-in one."""

import os
import shlex
from contextlib import chdir
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, cast

import click

import asset_checks
from descriptions import description_path, did_you_mean
from ridescore_core import CannotRun, NextStep, Unavailable, path_setting

if TYPE_CHECKING:
    import dagster as dg

    from descriptions import Seed


@dataclass(frozen=True)
class Project:
    """The user's Dagster project. Its definitions are loaded when they are first needed."""

    location: asset_checks.CodeLocation
    options: tuple[str, ...] = ()
    """The options that another command needs to find this project."""
    _built: "set[dg.AssetKey]" = field(default_factory=set, init=False, compare=False)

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
            return [asset_checks.load_definitions(module) for module in self.location.modules]

    @cached_property
    def described(self) -> "dict[str, tuple[dg.Definitions, asset_checks.DescribedAssets]]":
        """Each described asset by its name, with the definitions that it is in."""
        return {
            name: (definitions, data)
            for definitions in self.definitions
            for name, data in asset_checks.DescribedAssets.find_in(definitions).items()
        }

    @cached_property
    def seeds(self) -> "dict[str, Seed]":
        """What each asset says of itself, for `describe` to start from."""
        from ridescore.cli.asset_seeds import asset_seeds

        return asset_seeds({name: data for name, (_, data) in self.described.items()})

    @cached_property
    def _instance(self) -> "dg.DagsterInstance":
        return click.get_current_context().with_resource(asset_checks.open_instance())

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

    def datasets(self, dataset: str, build: bool) -> "asset_checks.Datasets":
        """Return the described assets that `dataset` is among, materialized first if asked."""
        if not self.described:
            raise CannotRun(f"{self.name} has no DescribedAssets among its definitions")
        if dataset not in self.described:
            hint = (
                did_you_mean(dataset, self.described) or f"; they are {', '.join(self.described)}"
            )
            raise CannotRun(f"{dataset} is none of the described assets in {self.name}{hint}")
        (definitions, data), context = self.described[dataset], click.get_current_context()
        instance = self._instance
        self.enter()
        keeps_runs = bool(os.environ.get("DAGSTER_HOME"))
        if build:
            path = description_path(data.descriptions, dataset)
            needed = {dataset, *asset_checks.referenced_by(path)}
            keys = [data.specs[name].key for name in needed & data.specs.keys()]
            asset_checks.materialize_upstream(definitions, keys, instance, self._built)
        resources = definitions.resolve_implicit_global_asset_job_def().resource_defs
        stored = data.datasets(asset_checks.Storage(instance, resources))

        def fetch(name: str, partition: "asset_checks.Partition") -> object:
            try:
                return stored.fetch(name, partition)
            except Unavailable as error:
                note = "" if keeps_runs else "\nDAGSTER_HOME is not set, so no earlier run is known"
                words = ["ridescore", str(context.info_name), dataset, *self.options, "--build"]
                step = NextStep(shlex.join(words))
                raise Unavailable(error.message + note, next_step=step) from None

        options = (*self.options, "--build") if build and not keeps_runs else self.options
        return replace(stored, fetch=fetch, hints=lambda _: asset_checks.Hints(options))


def find_project(module: str | None) -> Project | None:
    """Return the project that `-m` names, or else that of the nearest `pyproject.toml`.

    A command gets the same one each time, and so loads its definitions only once.
    """
    meta = click.get_current_context().meta
    if (key := f"{__name__}:{module}") not in meta:
        meta[key] = _new_project(module)
    return cast(Project | None, meta[key])


def _new_project(module: str | None) -> Project | None:
    if module:
        return Project(asset_checks.CodeLocation(Path.cwd(), (module,)), ("-m", module))
    location = asset_checks.find_code_location()
    return Project(location) if location else None


@cache
def builtin_project() -> ModuleType:
    """Load the module that adds the shipped project's commands, datasets and weekly job.

    That project is in the layer above this one, so it is reached through an entry point.
    """
    from importlib.metadata import distribution

    for entry in distribution("ridescore").entry_points.select(name="builtin_project"):
        return import_module(entry.module)
    raise CannotRun("this installation of ridescore is out of date: install it again")
