"""Column lineage, read from each column's `source`: `dataset.column`, or `field NAME`."""

import re
from pathlib import Path

import dagster as dg

from descriptions import DescriptionError, read_description
from ridescore_assets.graph.raw import dc_snapshot
from ridescore_assets.runner.stage import Stage


def column_lineage(stage: Stage, path: Path) -> dict[str, dg.TableColumnLineage]:
    try:
        sources = {c.name: c.source or "" for c in read_description(path).expected_columns}
    except DescriptionError:
        return {}

    def origins(column: str, seen: frozenset[str]) -> list[tuple[str, str]]:
        """Return the asset and column of each upstream column that this one is made from."""
        text = sources.get(column, "")
        fields = re.split(r"\bfields? ", text, maxsplit=1)[1:] if stage.sources else []
        found = [(dc_snapshot.key.path[0], f) for f in re.findall(r"\b[A-Z]\w*", "".join(fields))]
        for dataset, name in re.findall(r"(\w+)\.(\w+)", text):
            if dataset in stage.datasets:
                found.append((dataset, name))
            elif dataset == stage.name and name not in seen:  # Dagster draws links between assets.
                found += origins(name, seen | {name})
        return found

    lineage = {
        column: [dg.TableColumnDep(dg.AssetKey(asset), name) for asset, name in sorted(set(found))]
        for column in sources
        if (found := origins(column, frozenset()))
    }
    return {"dagster/column_lineage": dg.TableColumnLineage(lineage)}
