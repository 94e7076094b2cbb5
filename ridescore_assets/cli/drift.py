"""`ridescore drift`: run the weekly job, read its report, and close its findings."""

import sys
from typing import TYPE_CHECKING

import click

from ridescore_assets.cli import drift_compare
from ridescore_assets.cli.options import (
    echo_json,
    json_option,
    module_option,
    run_date_option,
    source_option,
)
from ridescore_assets.settings import Settings
from table_io.errors import CannotRun

if TYPE_CHECKING:
    from drift.store.records import Resolution
    from drift.weekly.report import Report


@click.group("drift", commands=[drift_compare.command])
def command() -> None:
    """Find the changes in a table's format or meaning that nothing explains."""


@command.command()
@source_option
@run_date_option
@module_option
@json_option
def run(source: str | None, run_date: str | None, module: str | None, as_json: bool) -> None:
    """Run the weekly job now. Exits with 1 if the policy fails, or the watch list has a mistake."""
    from asset_checks.code_location import load_definitions
    from asset_checks.dagster_failures import failures
    from drift.definitions import JOB, REPORT
    from ridescore_assets.cli.runs import open_instance, run_job, run_quietly

    if not module:
        result = run_job(JOB, source, run_date)
    elif source or run_date:
        raise click.UsageError("-m excludes --source and --run-date")
    elif not (definitions := load_definitions(module)).get_repository_def().has_job(JOB):
        raise CannotRun(f"{module} has no drift_definitions among its definitions")
    else:
        with open_instance() as instance:
            result = run_quietly(definitions.resolve_job_def(JOB), instance)
    if not result.asset_materializations_for_node(REPORT):
        raise CannotRun("\n".join(message for message, _ in failures(result)))
    _show(result.output_for_node(REPORT), as_json)
    sys.exit(0 if result.success else 1)


@command.command()
@source_option
@json_option
def report(source: str | None, as_json: bool) -> None:
    """Show the open findings, and the summary of all runs so far."""
    from drift.watch.watch_list import read_watch_list
    from drift.weekly.history import HistoryPlace, open_history
    from drift.weekly.report import read_report
    from ridescore_assets.graph.watched import drift_scope
    from ridescore_assets.project import Project

    scope = drift_scope(Project.open(Settings.from_environment(source)))
    with open_history(HistoryPlace.from_environment()) as engine, engine.connect() as db:
        _show(read_report(db, scope.label, scope.histories, read_watch_list(scope.watch)), as_json)


@command.command()
@click.argument("finding", metavar="ID")
@click.option(
    "--as",
    "outcome",
    type=click.Choice(["upstream", "ours", "noise"]),
    required=True,
    help="The publisher changed it; we did; or nothing of substance changed.",
)
@click.option("--note", metavar="T", help="Kept in the history beside the outcome.")
def resolve(finding: str, outcome: "Resolution", note: str | None) -> None:
    """Close a finding."""
    from drift.store import findings
    from drift.weekly.history import HistoryPlace, open_history
    from table_io.printable import printable

    with open_history(HistoryPlace.from_environment()) as engine, engine.begin() as db:
        try:
            name = findings.resolve(
                db, printable(finding).lower(), outcome, note and printable(note)
            )
        except LookupError as error:
            raise CannotRun(f"{error}\nrun: ridescore drift report") from None
    click.echo(f"Closed {finding} ({name}) as {outcome}.")


@command.command()
def migrate() -> None:
    """Copy the data folder's SQLite history to RIDESCORE_DRIFT_DATABASE, if that has none yet."""
    from drift.weekly.history import HistoryPlace, migrate_history

    if captures := migrate_history(HistoryPlace.from_environment()):
        click.echo(f"Copied the drift history: {captures:,} captures.")
    else:
        click.echo("No drift history to copy: there is none here, or the database has its own.")


def _show(report: "Report", as_json: bool) -> None:
    from drift.weekly.report_text import as_text

    if as_json:
        echo_json(report.as_json())
        for mistake in report.watch_list.mistakes:
            click.echo(mistake, err=True)
    else:
        click.echo(as_text(report))
