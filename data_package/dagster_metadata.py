"""The description and metadata that the package asset shows in Dagster's UI.

An asset's Overview shows its last materialization, however old that is. A package that is withheld
or held must not be one, or the assets downstream would take it for published. So the Overview says
which package it shows and links to the check, whose page is always of the last run.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import dagster as dg

from asset_checks import next_steps
from data_package.refusals import FailedDataset, Held, Reason, Withheld, reason_text
from ridescore_core import UserError, markdown_list, markdown_text

if TYPE_CHECKING:
    from data_package.bundle import Plan
    from data_package.publisher import Published

_LINES_SHOWN = 60
"""The limit on the lines of reasons that a check shows. The run's failure has them all."""
_DRAFT = "This is only a draft, which has no version and is not for publication."


def asset_description(asset: str, problem: UserError | None) -> str:
    """Return what the asset is, or else the `problem` with its manifest."""
    if problem:
        return markdown_text(" ".join(str(problem).split()))
    return (
        "Every dataset with its description, as one versioned folder. It is withheld unless every"
        " check passes, and held if it looks damaged beside the last version.\n\n"
        f"If the status above is red, the last run published nothing: {_why_link(asset)}"
    )


def plan_metadata(plan: "Plan") -> dict[str, str]:
    """Return the source and date of the data, that a run checked."""
    credited = ", ".join(each.title for each in plan.manifest.sources)
    source = plan.origin or credited or f"the assets {', '.join(plan.datasets)}"
    as_of = plan.manifest.dated_by or plan.as_of
    dated = f"the latest {as_of}" if isinstance(as_of, str) else str(as_of)
    return {"source": source, "date of the data checked": dated}


def release_metadata(published: "Published", asset: str, source: str) -> dict[str, Any]:
    """Return the metadata of the materialization of a published package."""
    about = "These rows are of the last package that was written. If a later run failed,"
    draft = f"{_DRAFT} " if published.descriptor.draft_because else ""
    accepted = published.descriptor.accepted
    return {
        "about": dg.MetadataValue.md(f"{draft}{about} {_why_link(asset)}"),
        "name": published.descriptor.name,
        "version": published.version,
        "source": source,
        "snapshot date": str(published.descriptor.as_of),
        **({"accepted": accepted.id} if accepted and published.written else {}),
        "why": dg.MetadataValue.md(markdown_list([*published.reasons, *published.tolerated])),
        "written": published.written,
        "path": dg.MetadataValue.path(published.path),
        "digest": published.digest,
    }


def check_result(draft_because: Sequence[str], origin: dict[str, str]) -> dg.AssetCheckResult:
    """Return the result for data that was neither withheld nor held. A draft gives a warning."""
    if not draft_because:
        return dg.AssetCheckResult(passed=True, metadata=origin)
    return dg.AssetCheckResult(
        passed=False,
        severity=dg.AssetCheckSeverity.WARN,
        description=f"{_DRAFT}\n\n{_listed(draft_because)}",
        metadata=origin,
    )


def refusal_report(error: Exception, asset: str, in_ui: bool) -> tuple[str, dict[str, Any]]:
    """Return, in Markdown, why nothing was published, and the metadata of a hold."""
    if not isinstance(error, Held):
        single = error if isinstance(error, UserError) else str(error)
        reasons = error.reasons if isinstance(error, Withheld) else [single]
        lines = [line for reason in reasons for line in _summary(reason, in_ui)]
        return f"The package is withheld.\n\n{_listed(lines)}", {}
    paragraphs = [
        "The package is held.",
        _listed(error.details),
        markdown_text(error.wrong_id or ""),
        "To see which rows, open *lost or changed* in the metadata." if error.rows else "",
        "If the data is right, open the launchpad from the arrow beside Materialize, and"
        f" under `{asset}` set `accept: {error.hold.id}`.",
    ]
    metadata: dict[str, Any] = {}
    if error.rows:
        page = markdown_text(str(error.changes / "index.html"))
        rows = f"{markdown_list(error.rows)}\n\nEvery row is listed in {page}, on the server."
        metadata["lost or changed"] = dg.MetadataValue.md(rows)
    return "\n\n".join(filter(None, paragraphs)), metadata | {
        "held": dg.MetadataValue.json(error.hold.model_dump(mode="json")),
        "held package": dg.MetadataValue.path(error.path),
    }


def _summary(reason: Reason, in_ui: bool) -> list[str]:
    """Return a reason's lines without example rows, which would push the others out of sight."""
    if not isinstance(reason, FailedDataset):
        return reason_text(reason, in_ui).splitlines()
    return [
        f"{reason.name}: data and description disagree",
        *(f"  {'tolerated: ' * each.tolerated}{each.message}" for each in reason.violations),
        *next_steps(reason.name, reason.violations, reason.hints),
    ]


def _listed(lines: Sequence[str]) -> str:
    more = ["The run's log has the rest."] if len(lines) > _LINES_SHOWN else []
    return markdown_list([*lines[:_LINES_SHOWN], *more])


def _why_link(asset: str) -> str:
    return f"[see whether it was withheld or held, and why](/assets/{asset}?view=checks)."
