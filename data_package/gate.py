"""What may be published: datasets that match their descriptions, checked afresh."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from asset_checks.datasets import Datasets
from asset_checks.report import report
from data_package.bundle import Bundle, BundledDataset, Facts, RawFile
from data_package.hold import Held
from data_package.manifest import Manifest
from data_package.publisher import Published, publish, rehearse
from drift.weekly.outbox import tell
from table_io.errors import DataError, UserError


@dataclass(frozen=True)
class Plan:
    """What one run is to publish, and what it knows of how the data was made."""

    manifest: Manifest
    datasets: Sequence[str]
    into: Path
    as_of: date = field(default_factory=date.today)
    raw_files: Sequence[RawFile] = ()
    facts: Mapping[str, Facts] = field(default_factory=dict)
    code: Mapping[str, str | None] = field(default_factory=dict)
    """By dataset, the fingerprint of the code that made it."""
    origin: str | None = None
    """Where the data came from, for the asset's page."""
    accept: str | None = None
    """The id of a held package that a person has looked at."""
    is_main: bool = True
    """Whether it is the package that RIDESCORE_PREVIOUS is about, of a project's several."""
    objections: Sequence[str] = ()
    """The project's own reasons to withhold the package."""


def publish_if_sound(plan: Plan, project: Datasets, say: Callable[[str], None]) -> Published:
    """`say` is told of any notification that could not be sent, which the next run sends."""
    bundle, news = _checked(plan, project), {}
    try:
        return publish(bundle, plan.into, plan.accept, plan.is_main)
    except Held as held:
        news[f"held {plan.manifest.name} {held.hold.id}"] = str(held).splitlines()
        raise
    finally:
        for warning in tell(f"{plan.manifest.name}: a package is held", news):
            say(warning)


def require_fit(plan: Plan, project: Datasets) -> None:
    """Raise whatever would keep the package from being published."""
    rehearse(_checked(plan, project), plan.into, plan.accept, plan.is_main)


def _checked(plan: Plan, project: Datasets) -> Bundle:
    """Trust no earlier step: check one fixed copy of everything, and hand over that copy."""
    project, problems, tolerated = replace(project, hold=True), [], {}
    for name in plan.datasets:
        try:
            found = project.check(name)
            tolerated[name] = tuple(each.message for each in found if each.tolerated)
            if not all(each.tolerated for each in found):
                problems.append(report(name, found, project.hints(name)))
        except UserError as error:
            problems.append(str(error))
    if not problems:
        described = {name: project.description(name) for name in plan.datasets}
        problems += map(str, plan.manifest.problems_with(described))
    if problems := [*problems, *plan.objections]:
        raise DataError("\n\n".join([*problems, "The package was withheld."]))
    datasets = tuple(
        BundledDataset(
            described[n],
            project.document(n),
            project.whole(n),
            plan.facts.get(n, {}),
            plan.code.get(n),
            tolerated[n],
        )
        for n in plan.datasets
    )
    return Bundle(plan.manifest, plan.as_of, datasets, tuple(plan.raw_files))
