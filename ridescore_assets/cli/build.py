"""`ridescore build`."""

import shlex
import sys

import click

from ridescore_assets.cli import options


@click.command("build")
@options.source_option
@options.run_date_option
@click.option("--force", is_flag=True, help="Compute every stage, even if it is current.")
@options.accept_option
@options.json_option
def command(
    source: str | None, run_date: str | None, force: bool, accept: str | None, as_json: bool
) -> None:
    """Build RideScore's datasets, and publish them if they pass."""
    from asset_checks import step_failures
    from data_package import held_in
    from ridescore_assets.cli.runs import run_job

    result = run_job("build", source, run_date, force, accept)
    made = {}
    for event in result.get_asset_materialization_events():
        metadata = event.materialization.metadata
        made[event.materialization.asset_key.path[0]] = {k: v.value for k, v in metadata.items()}
    package = made.get("data_package", {})
    packages = [metadata for metadata in made.values() if "digest" in metadata]
    datasets = {name: metadata for name, metadata in made.items() if "computed" in metadata}
    failed = step_failures(result)
    for message, _ in failed:
        click.echo(f"\n{message}", err=True)
    if isinstance(held := held_in(result), dict):
        given = {"--source": source, "--run-date": run_date, "--accept": held["id"]}
        words = (word for option, value in given.items() if value for word in (option, value))
        click.echo(f"run: ridescore build {shlex.join(words)}", err=True)
    if as_json:
        options.echo_json(
            {
                "package": package.get("path"),
                "version": package.get("version"),
                "held": held,
                "packages": {each["name"]: each["path"] for each in packages},
                "datasets": {name: metadata["path"] for name, metadata in datasets.items()},
                "ran": [name for name, metadata in datasets.items() if metadata["computed"]],
                "source": made.get("dc_snapshot", {}).get("source"),
                "errors": [message for message, _ in failed],
            }
        )
    sys.exit(max((status for _, status in failed), default=0))
