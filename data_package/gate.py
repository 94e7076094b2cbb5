"""What may be published: datasets that match their descriptions, checked afresh."""

from collections.abc import Callable
from dataclasses import replace

from asset_checks import Datasets, format_report
from data_package.bundle import CheckedData, Plan
from data_package.dataset import Dataset
from data_package.hold import Held
from data_package.publisher import Published, dry_run, publish
from drift import notify
from ridescore_core import DataError, UserError


def publish_if_valid(plan: Plan, project: Datasets, say: Callable[[str], None]) -> Published:
    """`say` is told of any notification that could not be sent, which the next run sends."""
    checked, news = _checked(plan, project), {}
    try:
        return publish(checked)
    except Held as held:
        news[f"held {plan.manifest.name} {held.hold.id}"] = str(held).splitlines()
        raise
    finally:
        for warning in notify(f"{plan.manifest.name}: a package is held", news):
            say(warning)


def require_publishable(plan: Plan, project: Datasets) -> None:
    """Raise whatever would keep the package from being published."""
    dry_run(_checked(plan, project))


def _checked(plan: Plan, project: Datasets) -> CheckedData:
    """Trust no earlier step: check one fixed copy of everything, and hand over that copy."""
    project, problems, tolerated = replace(project, in_memory=True), [], {}
    for name in plan.datasets:
        try:
            found = project.check(name)
            tolerated[name] = [each.message for each in found if each.tolerated]
            if not all(each.tolerated for each in found):
                problems.append(format_report(name, found, project.hints(name)))
        except UserError as error:
            problems.append(str(error))
    if not problems:
        described = {name: project.description(name) for name in plan.datasets}
        problems += map(str, plan.manifest.problems_with(described))
    if problems := [*problems, *plan.objections]:
        raise DataError("\n\n".join([*problems, "The package was withheld."]))
    datasets = {name: Dataset.of(described[name], project.whole(name)) for name in described}
    return CheckedData(
        plan, datasets, {name: project.document(name) for name in described}, tolerated
    )
