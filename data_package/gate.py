"""The publishing gate, which checks every dataset afresh and trusts no earlier step."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import pyarrow as pa

from asset_checks import Datasets
from data_package.as_of import as_of, first_and_last_days
from data_package.bundle import CheckedData, Plan
from data_package.dataset import Dataset
from data_package.limits import exhaustion_reported
from data_package.publisher import Published, publish
from data_package.refusals import FailedDataset, Held, Reason, Withheld
from data_package.staging import staged
from descriptions import Description
from drift import notify
from ridescore_core import UserError
from table_io import Table


def publish_if_valid(plan: Plan, project: Datasets, log: Callable[[str], None]) -> Published:
    """Publish the plan's datasets if they pass their checks, and notify of a hold.

    `log` gets a warning for each notification that could not be sent, which the next run sends.
    """
    checked, notifications = check_datasets(plan, project), {}
    try:
        with exhaustion_reported():
            return publish(checked)
    except Held as held:
        notifications[f"held {plan.manifest.name} {held.hold.id}"] = held.notification
        raise
    finally:
        for warning in notify(f"{plan.manifest.name}: a package is held", notifications):
            log(warning)


@exhaustion_reported()
def check_datasets(plan: Plan, project: Datasets) -> CheckedData:
    """Stage every dataset to Parquet and check it, and return that copy or raise `Withheld`."""
    project, tolerated = replace(project, keep=_staged_if_possible), {}
    reasons: list[Reason] = []
    try:
        plan = replace(plan, as_of=as_of(plan, project))
    except UserError as error:
        raise Withheld([error, *plan.objections]) from None
    for name in plan.datasets:
        try:
            violations = project.check(name, today=plan.as_of)
            tolerated[name] = [each.message for each in violations if each.tolerated]
            if not all(each.tolerated for each in violations):
                reasons.append(FailedDataset(name, violations, project.hints(name)))
            else:
                for column in project.description(name).types:
                    first_and_last_days(project, name, column)
            reasons += _partly_absent(name, project)
            guesses = (table.encoding_guess for table in project.parts(name).values())
            reasons += [f"{name}: {guess}" for guess in guesses if guess][:1]
        except UserError as error:
            reasons.append(error)
    if not reasons:
        described = {
            name: project.description(name).narrowed_to(project.whole(name).schema.names)
            for name in plan.datasets
        }
        reasons += map(str, plan.manifest.problems_with(described))
    if reasons := [*reasons, *plan.objections]:
        raise Withheld(reasons)
    datasets = {name: Dataset.of(described[name], project.whole(name)) for name in described}
    documents = {name: project.document(name) for name in described}
    return CheckedData(plan, datasets, documents, tolerated)


def _partly_absent(name: str, project: Datasets) -> Iterator[str]:
    """Report each optional column that only some partitions have, if it may not hold nulls."""
    schemas = [set(table.schema.names) for table in project.parts(name).values()]
    for column in project.description(name).expected_columns:
        lacking = sum(column.name not in names for names in schemas)
        if column.optional and not column.nullable and 0 < lacking < len(schemas):
            yield (
                f"{name}.{column.name} is absent from {lacking:,} of {len(schemas):,} partitions,"
                " so the package would hold nulls there: make it nullable, or fill it in"
            )


def _staged_if_possible(table: Table, description: Description) -> Table:
    """Stage the columns to publish, unless they have values that will fail their checks anyway."""
    described = [name for name in table.schema.names if name in description.types]
    if description.extra_columns == "allow" and described:
        table = table.projected(described)
    try:
        return table if table.cast_failures else staged(table)
    except pa.ArrowNotImplementedError:
        return table
