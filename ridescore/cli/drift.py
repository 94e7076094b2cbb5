"""`ridescore drift`: run the weekly job, read its report, and close its findings."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import cast, get_args

import click

import asset_checks
import drift
from ridescore.cli import drift_compare, options
from ridescore.cli.project import Project, builtin_project, find_project
from ridescore_core import CannotRun, counted, path_setting, printable

_source_option = click.option("--source", metavar="S", help="As for `ridescore build`.")
_resource_option = click.option(
    "--resource", metavar="PATTERN", help="Only this resource, entry or glob, such as 'portal/*'."
)
_class_option = click.option(
    "--class",
    "classes",
    type=click.Choice(drift.FINDING_CLASSES),
    multiple=True,
    help="Only findings of this class. It may be repeated.",
)


@click.group("drift", commands=[drift_compare.command])
def command() -> None:
    """Find unexplained changes in a table's format or meaning."""


@command.command()
@_source_option
@click.option("--run-date", metavar="D", help="As for `ridescore build`.")
@options.module_option
@options.json_option
def run(source: str | None, run_date: str | None, module: str | None, as_json: bool) -> None:
    """Run the weekly job now. Exits with 1 if the policy fails, or the watch list has a mistake."""
    if module and (source or run_date):
        raise click.UsageError("-m excludes --source and --run-date")
    project = None if source or run_date else _enter_project(module)
    repositories = []
    if project and (module or not path_setting("RIDESCORE_WATCH")):
        repositories = [definitions.get_repository_def() for definitions in project.definitions]
    jobs = [each.get_job(drift.JOB) for each in repositories if each.has_job(drift.JOB)]
    named = [n for each in repositories for n in each.job_names if n.endswith(f"_{drift.JOB}")]
    if jobs:
        with asset_checks.open_instance() as instance:
            result = asset_checks.run_quietly(jobs[0], instance)
    elif named:
        raise CannotRun(f"a weekly job that has a name is launched in Dagster: {', '.join(named)}")
    elif module:
        raise CannotRun(f"{module} has no drift_definitions among its definitions")
    else:
        result = builtin_project().run_job(drift.JOB, source, run_date)
    if not result.asset_materializations_for_node(drift.REPORT):
        raise CannotRun("\n".join(message for message, _ in asset_checks.step_failures(result)))
    _show(result.output_for_node(drift.REPORT), as_json)
    sys.exit(0 if result.success else 1)


@command.command()
@_source_option
@_resource_option
@_class_option
@click.option("--resolved", is_flag=True, help="Also list every closed finding, and why it closed.")
@options.json_option
def report(
    source: str | None, resource: str | None, classes: tuple[str], resolved: bool, as_json: bool
) -> None:
    """Show the open findings, and the summary of all runs so far."""
    whole = drift.current_report(_scope(source), all_closed=resolved)
    _show(whole.only(drift.Selection((), resource, classes)), as_json, resolved)


@command.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@_resource_option
@_class_option
@click.option(
    "--as",
    "outcome",
    type=click.Choice(get_args(drift.Resolution)),
    required=True,
    help=drift.RESOLUTION_HELP,
)
@click.option("--note", metavar="T", help="Kept in the history beside the outcome.")
@_source_option
def resolve(
    ids: tuple[str],
    resource: str | None,
    classes: tuple[str],
    outcome: drift.Resolution,
    note: str | None,
    source: str | None,
) -> None:
    """Close findings: those with these ids, or all that match the options."""
    scope, selection = _scope(source), drift.Selection(ids, resource, classes)
    for finding in drift.resolve_findings(scope, selection, outcome, note):
        click.echo(f"Closed {finding.id} ({finding.resource}) as {outcome}.")


@command.command()
@click.argument("resource")
@_source_option
@options.json_option
def history(resource: str, source: str | None, as_json: bool) -> None:
    """Show one resource's captures, verdicts, notices and findings, oldest first."""
    histories, name = _scope(source).histories, printable(resource)
    if not (events := drift.timeline(histories, name)):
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
    _enter_project()
    if captures := drift.migrate_history():
        click.echo(f"Copied the drift history: {counted(captures, 'capture')}.")
    else:
        click.echo("No drift history to copy: there is none here, or the database has its own.")


def _enter_project(module: str | None = None) -> Project | None:
    """Move to the root of the user's project, where its history is, and return the project.

    A folder below the root that has its own watch list or history stands alone.
    """
    project = find_project(module)
    if not project or project.is_builtin:
        return None
    has_own = Path("watch.yaml").exists() or Path("data/drift").exists()
    if project.location.root != Path.cwd() and (has_own or path_setting("RIDESCORE_WATCH")):
        return None
    project.enter()
    return project


def _scope(source: str | None) -> "drift.Scope":
    """Return the histories and the watch list that the commands on findings cover."""
    if not source:
        _enter_project()
    return cast("drift.Scope", builtin_project().drift_scope(source))


def _show(report: "drift.Report", as_json: bool, with_closed: bool = False) -> None:
    if as_json:
        options.echo_json(report.as_json())
    else:
        click.echo(drift.as_text(report, with_closed))
    for warning in (*(report.watch_list.mistakes if as_json else ()), *report.unsent):
        click.echo(warning, err=True)
