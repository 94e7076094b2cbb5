"""What RideScore DC adds to the `ridescore` command: `build`, its datasets and its weekly job.

This module is the entry point `builtin_project`, and the commands in `ridescore.cli` use its public
names. Most of them load it, so each function imports its own libraries.
"""

import json
import shlex
import sys
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

import asset_checks
import data_package
import drift
from ridescore_assets.settings import SHARED_ACCEPT, SHIPPED_DESCRIPTIONS, Settings
from ridescore_core import CannotRun, NextStep, Unavailable, printable

if TYPE_CHECKING:
    import dagster as dg


@click.command("build")
@click.option("--source", metavar="S", help="sample, live, or a folder of dated snapshots.")
@click.option(
    "--run-date",
    metavar="D",
    help="Use the newest snapshot on or before this date, as YYYY-MM-DD. Default: today.",
)
@click.option("--force", is_flag=True, help="Compute every stage, even if it is current.")
@click.option("--accept", metavar="ID", help="Release the held package with this id.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document and nothing else.")
def build_command(
    source: str | None, run_date: str | None, force: bool, accept: str | None, as_json: bool
) -> None:
    """Build RideScore's datasets, and publish them if they pass."""
    result = run_job("build", source, run_date, force, accept)
    made = {}
    for event in result.get_asset_materialization_events():
        metadata = event.materialization.metadata
        made[event.materialization.asset_key.path[0]] = {k: v.value for k, v in metadata.items()}
    package = made.get("data_package", {})
    packages = [metadata for metadata in made.values() if "digest" in metadata]
    datasets = {name: metadata for name, metadata in made.items() if "computed" in metadata}
    failed = asset_checks.step_failures(result)
    if accept and not (failed or any("accepted" in each for each in packages)):
        failed = [(f"accept {printable(accept)} released nothing: no package is held", 1)]
    for message, _ in failed:
        click.echo(f"\n{message}", err=True)
    if isinstance(held := data_package.held_in(result), dict):
        given = {"--source": source, "--run-date": run_date, "--accept": held["id"]}
        words = (word for option, value in given.items() if value for word in (option, value))
        click.echo(NextStep(f"ridescore build {shlex.join(words)}").render(), err=True)
    if as_json:
        summary = {
            "package": package.get("path"),
            "version": package.get("version"),
            "held": held,
            "packages": {each["name"]: each["path"] for each in packages},
            "datasets": {name: metadata["path"] for name, metadata in datasets.items()},
            "ran": [name for name, metadata in datasets.items() if metadata["computed"]],
            "source": made.get("dc_snapshot", {}).get("source"),
            "errors": [message for message, _ in failed],
        }
        click.echo(json.dumps(summary, indent=2))
    sys.exit(max((status for _, status in failed), default=0))


MODULE = "ridescore_assets.definitions"
"""The definitions' module, by which the commands recognize this project's `pyproject.toml`."""
COMMANDS = [build_command]


def dataset_names() -> Collection[str]:
    """Return the names of the datasets that the stages build."""
    from ridescore_assets.runner.stage import all_stages

    return all_stages()


def descriptions_folder(for_writing: bool = False) -> Path:
    """Return the folder of RideScore's descriptions, which an installed copy only reads."""
    folder = Settings.from_environment().descriptions
    is_installed = not (SHIPPED_DESCRIPTIONS.parents[1] / "pyproject.toml").is_file()
    if for_writing and is_installed and folder == SHIPPED_DESCRIPTIONS:
        raise CannotRun(
            f"the descriptions in {folder} belong to the installation, which is never written to\n"
            "set RIDESCORE_DESCRIPTIONS to a folder of your own, such as a copy of that one"
        )
    return folder


def built_files() -> dict[str, Path]:
    """Return the file of each dataset that is built from the current source."""
    from ridescore_assets.project import Project

    folder = Project.open(Settings.from_environment()).datasets
    return {path.stem: path for path in folder.glob("[!.]*.parquet")}


def datasets(dataset: str, descriptions: Path | None, build: bool) -> "asset_checks.Datasets":
    """Return the built datasets, after bringing `dataset` up to date if `build` is set."""
    from ridescore_assets.project import BUILD, HINTS, Project
    from ridescore_assets.runner.stage import stage_named

    project = Project.open(Settings.from_environment())
    click.echo(f"source: {project.label}", err=True)
    if build:
        from ridescore_assets.runner.builder import bring_up_to_date

        ran = ", ".join(bring_up_to_date(project, dataset))
        click.echo(f"ran: {ran or 'no stage, all are current'}", err=True)
    if not project.dataset_file(dataset).is_file():
        stage_named(dataset)  # It raises if no build could make the dataset.
        is_describe = click.get_current_context().info_name == "describe"
        step = NextStep(f"ridescore describe {dataset} --build") if is_describe else BUILD
        raise Unavailable(f"{dataset} is not built", next_step=step)
    hints = replace(HINTS, options=("--descriptions", str(descriptions)) if descriptions else ())
    folder = descriptions or project.settings.descriptions
    return asset_checks.Datasets(folder, lambda name, _: project.built_file(name), lambda _: hints)


def drift_scope(source: str | None) -> "drift.Scope":
    """Return the histories and the watch list that a drift report covers."""
    from ridescore_assets.graph.drift_scope import scope_of
    from ridescore_assets.project import Project

    return scope_of(Project.open(Settings.from_environment(source)))


def run_job(
    name: str,
    source: str | None = None,
    run_date: str | None = None,
    force: bool = False,
    accept: str | None = None,
) -> "dg.ExecuteInProcessResult":
    """Run one of RideScore DC's jobs in this process."""
    from ridescore_assets.definitions import gather
    from ridescore_assets.project import data_lock

    settings = Settings.from_environment()
    data_lock(settings.data)  # It raises a plain error if the data folder cannot be used.
    project = {"source": source, "run_date": run_date, "force": force}
    config = {
        "resources": {"project": {"config": project}},
        "ops": {asset: {"config": {"accept": accept}} for asset in settings.packages if accept},
    }
    tags = {SHARED_ACCEPT: accept} if accept and len(settings.packages) > 1 else {}
    with asset_checks.open_instance() as instance:
        return asset_checks.run_quietly(gather().resolve_job_def(name), instance, config, tags=tags)
