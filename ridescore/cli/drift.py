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
_name_option = click.option("--name", metavar="N", help="The weekly job that was made with name=N.")
_note_option = click.option("--note", metavar="T", help="Kept in the history.")
_resource_option = click.option(
    "--resource", metavar="PATTERN", help="Only this resource, entry or glob, such as 'portal/*'."
)
_class_option = click.option(
    "--class",
    "classes",
    type=click.Choice(drift.FINDING_CLASSES),
    multiple=True,
    help="Only findings of this class; to resolve, those with no other. It may be repeated.",
)


@click.group("drift", commands=[drift_compare.command])
def command() -> None:
    """Find unexplained changes in a table's format or meaning."""


@command.command()
@_source_option
@click.option("--run-date", metavar="D", help="As for `ridescore build`.")
@_name_option
@options.module_option
@options.json_option
def run(
    source: str | None, run_date: str | None, name: str | None, module: str | None, as_json: bool
) -> None:
    """Run the weekly job now. Exits with 1 if the policy fails, or the watch list has a mistake."""
    if (module or name) and (source or run_date):
        raise click.UsageError(f"{'-m' if module else '--name'} excludes --source and --run-date")
    project = None if source or run_date else _enter_project(module)
    repositories = []
    if project and (module or name or not path_setting("RIDESCORE_WATCH")):
        repositories = [definitions.get_repository_def() for definitions in project.definitions]
    job, step = (
        (f"{name}_{drift.JOB}", f"{name}__{drift.REPORT}") if name else (drift.JOB, drift.REPORT)
    )
    jobs = [each.get_job(job) for each in repositories if each.has_job(job)]
    named = [n for each in repositories for n in each.job_names if n.endswith(f"_{drift.JOB}")]
    if jobs:
        with asset_checks.open_instance() as instance:
            result = asset_checks.run_quietly(jobs[0], instance)
    elif named or name:
        names = ", ".join(f"--name {n.removesuffix(f'_{drift.JOB}')} for {n}" for n in named)
        raise CannotRun(f"the project has no job {job}" + (f": give {names}" if named else ""))
    elif module:
        raise CannotRun(f"{module} has no drift_definitions among its definitions")
    else:
        result = builtin_project().run_job(drift.JOB, source, run_date)
    if not result.asset_materializations_for_node(step):
        raise CannotRun("\n".join(message for message, _ in asset_checks.step_failures(result)))
    _show(result.output_for_node(step), as_json)
    sys.exit(0 if result.success else 1)


@command.command()
@_source_option
@_resource_option
@_class_option
@_name_option
@click.option("--resolved", is_flag=True, help="Also list every closed finding, and why it closed.")
@options.json_option
def report(
    source: str | None,
    resource: str | None,
    classes: tuple[str],
    name: str | None,
    resolved: bool,
    as_json: bool,
) -> None:
    """Show the open findings, and the summary of all runs so far."""
    whole = drift.current_report(_scope(source, name), all_closed=resolved)
    _show(whole.only(drift.Selection((), resource, classes)), as_json, resolved)


@command.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@_resource_option
@_class_option
@click.option(
    "--as",
    "outcome",
    type=click.Choice(get_args(drift.Resolution)),
    help=drift.RESOLUTION_HELP,
)
@_note_option
@click.option("--dry-run", is_flag=True, help="Show what would close, and close nothing.")
@_source_option
@_name_option
def resolve(
    ids: tuple[str],
    resource: str | None,
    classes: tuple[str],
    outcome: drift.Resolution | None,
    note: str | None,
    dry_run: bool,
    source: str | None,
    name: str | None,
) -> None:
    """Close findings: those with these ids, or all that match the options."""
    if not (outcome or dry_run):
        raise click.UsageError("Missing option '--as': upstream, ours or noise.")
    scope, selection = _scope(source, name), drift.Selection(ids, resource, classes)
    click.echo("\n".join(drift.resolve_findings(scope, selection, outcome, note, dry_run)))


@command.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@_note_option
@_source_option
@_name_option
def reopen(ids: tuple[str], note: str | None, source: str | None, name: str | None) -> None:
    """Undo the resolution of findings, so that they are open again."""
    click.echo("\n".join(drift.reopen_findings(_scope(source, name), ids, note)))


@command.command()
@click.argument("resource")
@_source_option
@_name_option
@options.json_option
def history(resource: str, source: str | None, name: str | None, as_json: bool) -> None:
    """Show one resource's captures, verdicts, notices and findings, oldest first."""
    histories, table = _scope(source, name).histories, printable(resource)
    if not (events := drift.timeline(histories, table)):
        raise CannotRun(f"the history has no resource {table!r}; give its name as a report does")
    if as_json:
        options.echo_json({"resource": table, "events": list(map(asdict, events))})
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


def _scope(source: str | None, name: str | None) -> "drift.Scope":
    """Return the histories and the watch list that the commands on findings cover."""
    if not source:
        _enter_project()
    if name:
        return drift.named_scope(name)
    return cast("drift.Scope", builtin_project().drift_scope(source))


def _show(report: "drift.Report", as_json: bool, with_closed: bool = False) -> None:
    if as_json:
        options.echo_json(report.as_json())
    else:
        click.echo(drift.as_text(report, with_closed))
    for warning in (*(report.watch_list.mistakes if as_json else ()), *report.unsent):
        click.echo(warning, err=True)
