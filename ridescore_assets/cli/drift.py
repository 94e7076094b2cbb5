"""`ridescore drift`: run the weekly job, read its report, and close its findings."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, get_args

import click

from drift import FINDING_CLASSES, RESOLUTION_HELP, Resolution
from ridescore_assets.cli import drift_compare, options
from ridescore_assets.settings import Settings
from ridescore_core import CannotRun, counted, printable

if TYPE_CHECKING:
    from drift import Report, Scope

_resource_option = click.option(
    "--resource", metavar="PATTERN", help="Only this resource, entry or glob, such as 'portal/*'."
)
_class_option = click.option(
    "--class",
    "classes",
    type=click.Choice(FINDING_CLASSES),
    multiple=True,
    help="Only findings of this class. It may be repeated.",
)


@click.group("drift", commands=[drift_compare.command])
def command() -> None:
    """Find unexplained changes in a table's format or meaning."""


@command.command()
@options.source_option
@options.run_date_option
@options.module_option
@options.json_option
def run(source: str | None, run_date: str | None, module: str | None, as_json: bool) -> None:
    """Run the weekly job now. Exits with 1 if the policy fails, or the watch list has a mistake."""
    from asset_checks import load_definitions, step_failures
    from drift import JOB, REPORT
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
        raise CannotRun("\n".join(message for message, _ in step_failures(result)))
    _show(result.output_for_node(REPORT), as_json)
    sys.exit(0 if result.success else 1)


@command.command()
@options.source_option
@_resource_option
@_class_option
@click.option("--resolved", is_flag=True, help="Also list every closed finding, and why it closed.")
@options.json_option
def report(
    source: str | None, resource: str | None, classes: tuple[str], resolved: bool, as_json: bool
) -> None:
    """Show the open findings, and the summary of all runs so far."""
    from drift import HistoryLocation, Selection, open_history, read_report, read_watch_list

    scope = _scope(source)
    with open_history(HistoryLocation.from_environment()) as engine, engine.connect() as db:
        whole = read_report(db, scope, read_watch_list(scope.watch), all_closed=resolved)
    _show(whole.only(Selection((), resource, classes)), as_json, resolved)


@command.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@_resource_option
@_class_option
@click.option(
    "--as",
    "outcome",
    type=click.Choice(get_args(Resolution)),
    required=True,
    help=RESOLUTION_HELP,
)
@click.option("--note", metavar="T", help="Kept in the history beside the outcome.")
@options.source_option
def resolve(
    ids: tuple[str],
    resource: str | None,
    classes: tuple[str],
    outcome: Resolution,
    note: str | None,
    source: str | None,
) -> None:
    """Close findings: those with these ids, or all that match the options."""
    from drift import HistoryLocation, Selection, resolve_findings

    place, selection = HistoryLocation.from_environment(), Selection(ids, resource, classes)
    for finding in resolve_findings(place, _scope(source), selection, outcome, note):
        click.echo(f"Closed {finding.id} ({finding.resource}) as {outcome}.")


@command.command()
@click.argument("resource")
@options.source_option
@options.json_option
def history(resource: str, source: str | None, as_json: bool) -> None:
    """Show one resource's captures, verdicts, notices and findings, oldest first."""
    from drift import HistoryLocation, open_history, timeline

    histories, name = _scope(source).histories, printable(resource)
    with open_history(HistoryLocation.from_environment()) as engine, engine.connect() as db:
        events = timeline(db, histories, name)
    if not events:
        raise CannotRun(f"the history has no resource {name!r}; give its name as a report does")
    if as_json:
        options.echo_json({"resource": name, "events": list(map(asdict, events))})
        return
    for event in events:
        lines = [f"{event.date}  {event.kind}: {event.detail}", *event.changes]
        click.echo(f"\n{'':14}".join(map(printable, lines)))


@command.command()
def migrate() -> None:
    """Copy the data folder's SQLite history to RIDESCORE_DRIFT_DATABASE, if that has none yet."""
    from drift import HistoryLocation, migrate_history

    if captures := migrate_history(HistoryLocation.from_environment()):
        click.echo(f"Copied the drift history: {counted(captures, 'capture')}.")
    else:
        click.echo("No drift history to copy: there is none here, or the database has its own.")


def _scope(source: str | None) -> "Scope":
    from drift import HistoryLocation, with_watch_list
    from ridescore_assets.graph.watched import drift_scope
    from ridescore_assets.project import Project

    scope = drift_scope(Project.open(Settings.from_environment(source)))
    return with_watch_list(HistoryLocation.from_environment(), scope)


def _show(report: "Report", as_json: bool, with_closed: bool = False) -> None:
    from drift import as_text

    if as_json:
        options.echo_json(report.as_json())
    else:
        click.echo(as_text(report, with_closed))
    for warning in (*(report.watch_list.mistakes if as_json else ()), *report.unsent):
        click.echo(warning, err=True)
