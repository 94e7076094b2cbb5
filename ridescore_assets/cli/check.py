"""`ridescore check`: data against its description."""

import sys
from pathlib import Path

import click

from ridescore_assets.cli.lean import stay_lean
from ridescore_assets.cli.output import echo_json, json_option
from ridescore_assets.settings import Settings


@click.command("check")
@click.argument("dataset")
@click.option(
    "--data",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Check this Parquet, GeoJSON, GeoPackage, CSV or xlsx file instead of the built data.",
)
@json_option
def command(dataset: str, data: Path | None, as_json: bool) -> None:
    """Check built data, or any file, against its description."""
    stay_lean()
    from asset_checks.report import report
    from ridescore_assets.checking import check_file
    from ridescore_assets.project import Project

    project = Project.open(Settings.from_environment())
    path = data or project.built_file(dataset)
    if data is None:
        click.echo(f"source: {project.label}", err=True)
    findings = check_file(dataset, path, project.settings.descriptions, project.datasets)
    if as_json:
        listed = [finding.as_json() for finding in findings]
        echo_json({"dataset": dataset, "passed": not findings, "findings": listed})
    else:
        click.echo(report(dataset, findings, data))
    sys.exit(1 if findings else 0)
