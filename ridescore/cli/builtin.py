"""The project that ships with the toolkit, which the commands reach through an entry point."""

from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

import click

from ridescore_core import CannotRun

if TYPE_CHECKING:
    import dagster as dg

    from asset_checks import Datasets
    from drift import Scope


class BuiltinProject(Protocol):
    """Supplies extra commands, and the datasets and weekly job that work from any folder."""

    MODULE: str
    """The module of its definitions, by which its own `pyproject.toml` is recognized."""
    COMMANDS: list[click.Command]

    def dataset_names(self) -> Collection[str]:
        """Return the names of the datasets that it can build."""

    def descriptions_folder(self, for_writing: bool = False) -> Path:
        """Return the folder of its descriptions."""

    def built_files(self) -> Mapping[str, Path]:
        """Return the file of each dataset that is built."""

    def datasets(self, dataset: str, descriptions: Path | None, build: bool) -> "Datasets":
        """Return its built datasets, or raise if `dataset` is not among them."""

    def drift_scope(self, source: str | None) -> "Scope":
        """Return what a drift report covers."""

    def run_job(
        self, name: str, source: str | None, run_date: str | None
    ) -> "dg.ExecuteInProcessResult":
        """Run one of its jobs in this process."""


@cache
def builtin_project() -> BuiltinProject:
    """Load the module that `pyproject.toml` names as the entry point `builtin_project`."""
    from importlib.metadata import distribution

    for entry in distribution("ridescore").entry_points.select(name="builtin_project"):
        return cast(BuiltinProject, entry.load())
    raise CannotRun("this installation of ridescore is out of date: install it again")
