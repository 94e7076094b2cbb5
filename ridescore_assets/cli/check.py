"""`ridescore check`: data against its description."""

import sys
from pathlib import Path

import click

from descriptions.files import description_path
from ridescore_assets.cli.lean import stay_lean
from ridescore_assets.cli.options import echo_json, json_option
from ridescore_assets.settings import Settings
from table_io.errors import DataError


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
    from asset_checks.file_checks import check_file
    from asset_checks.report import next_command, report
    from ridescore_assets.project import Project

    project = Project.open(Settings.from_environment())
    path = data or project.built_file(dataset)
    if data is None:
        click.echo(f"source: {project.label}", err=True)
    descriptions = project.settings.descriptions
    if not description_path(descriptions, dataset).exists():
        run = next_command("describe", dataset, data)
        raise DataError(f"{dataset} has no description in {descriptions}\n{run}")
    findings = check_file(dataset, path, descriptions, project.datasets)
    if as_json:
        listed = [finding.as_json() for finding in findings]
        echo_json({"dataset": dataset, "passed": not findings, "findings": listed})
    else:
        click.echo(report(dataset, findings, data))
    sys.exit(1 if findings else 0)
