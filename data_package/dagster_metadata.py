"""What the package asset's page says of a run."""

from typing import Any

import dagster as dg

from asset_checks.markdown import markdown_text
from data_package.gate import Plan
from data_package.hold import Held
from data_package.publisher import Published
from table_io.printable import printable

LINES_SHOWN = 30
"""Of a refusal. The run's failure has them all."""


def of_release(published: Published) -> dict[str, Any]:
    bullets = (f"- {markdown_text(line)}" for line in (*published.reasons, *published.tolerated))
    return {
        "name": published.descriptor.name,
        "version": published.version,
        "why": dg.MetadataValue.md("\n".join(bullets)),
        "written": published.written,
        "path": dg.MetadataValue.path(published.path),
        "digest": published.digest,
    }


def of_refusal(error: Exception, asset: str) -> dict[str, Any]:
    """Each line is an entry of its own, since a check's page hides Markdown behind a link."""
    lines = error.hold.reasons if isinstance(error, Held) else str(error).splitlines()
    shown = [printable(line.strip()) for line in lines if line.strip()][:LINES_SHOWN]
    metadata: dict[str, Any] = {f"because {n:02}": line for n, line in enumerate(shown, 1)}
    if isinstance(error, Held):
        config = f"ops: {{{asset}: {{config: {{accept: {error.hold.id}}}}}}}"
        metadata |= {
            "held": dg.MetadataValue.json(error.hold.model_dump(mode="json")),
            "look at it in": dg.MetadataValue.path(error.path),
            "to release it": f"Open the launchpad beside Materialize, and set {config}",
        }
    return metadata


def of_plan(plan: Plan) -> dict[str, str]:
    credited = ", ".join(each.title for each in plan.manifest.sources)
    source = plan.origin or credited or f"the assets {', '.join(plan.datasets)}"
    return {"source": source, "snapshot date": str(plan.as_of)}
