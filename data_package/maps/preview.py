"""A small map of one dataset, as Markdown for a Dagster materialization."""

from collections.abc import Callable
from pathlib import Path

import duckdb
import pyarrow as pa

from asset_checks import shape_violations
from data_package.dataset import Dataset
from data_package.manifest import Manifest
from data_package.maps.features import features_in
from data_package.maps.map import Map
from data_package.maps.png import data_url, plain_png, swatch_png
from data_package.maps.projection import Paths
from descriptions import Description
from ridescore_core import UserError, markdown_text
from table_io import Table, shapes_of

_PIXELS = 420

LoadDataset = Callable[[str], tuple[Description, Table]]


def map_preview(name: str, table: Table, manifest: Path, load: LoadDataset) -> str | None:
    """Draw a dataset's own shapes, or else the manifest's map if that is of this dataset.

    `load` reads the datasets that the manifest's map needs. Returns None if there is no map.
    """
    column, crs = next(iter(table.geometry.items()), ("", None))
    if crs and len(shapes := shapes_of(table.read([column])[column])):
        return f"![Map]({data_url(plain_png(Paths.of(shapes, crs), _PIXELS))})"
    try:
        found = _manifest_map(name, Manifest.read(manifest), load)
        return _with_legend(found) if found else None
    except (UserError, LookupError, ValueError, pa.ArrowException, duckdb.Error):
        return None  # The data or the YAML is at fault, and the checks report that.


def _manifest_map(name: str, manifest: Manifest, load: LoadDataset) -> Map | None:
    if not manifest.map or manifest.map.dataset != name:
        return None
    names, datasets = [name], {}
    for needed in names:
        description, table = load(needed)
        description = description.narrowed_to(table.schema.names)
        if any(set(each.columns) - set(table.schema.names) for each in description.references):
            return None
        if any(each.check == "types" for each in shape_violations(description, table)):
            return None
        datasets[needed] = Dataset(description, table)
        names += {each.dataset for each in description.references} - {*names}
    return Map.of(manifest.map, datasets, features_in(datasets))


def _with_legend(found: Map) -> str:
    lines = [f"![Map]({found.picture(_PIXELS)})", ""]
    if colour := found.colour:
        lines.append(f"{markdown_text(colour.column.label or colour.column.name)}:\n")
        for each in found.legend.classes:
            lines.append(f"- ![]({data_url(swatch_png(each.colour))}) {markdown_text(each.label)}")
    return "\n".join(lines)
