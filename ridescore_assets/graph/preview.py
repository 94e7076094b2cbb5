"""A look at a built dataset, for its materialization: size, first rows and a small map."""

import io
from pathlib import Path
from typing import Any

import dagster as dg
import pyarrow as pa
from PIL import Image

from asset_checks import shape_violations
from data_package import (
    Dataset,
    Manifest,
    Map,
    MapData,
    Paths,
    coloured_png,
    data_address,
    features_in,
    plain_png,
)
from descriptions import description_path, read_description
from ridescore_core import UserError, markdown_table, markdown_text
from table_io import open_parquet, shapes_of

_PIXELS = 420
_ROWS = 5


def preview(file: Path, descriptions: Path, manifest: Path) -> dict[str, Any]:
    """A dataset with no shapes of its own shows the package's map, if that is of it."""
    table = open_parquet(file)
    data = table.read()
    head = data.drop_columns(list(table.geometry)).slice(0, _ROWS)
    rows = [list(map(_shown, row.values())) for row in head.to_pylist()]
    shown = {
        "dagster/row_count": data.num_rows,
        "preview": dg.MetadataValue.md(markdown_table(head.column_names, rows)),
    }
    column, crs = next(iter(table.geometry.items()), ("", None))
    if crs and data.num_rows:
        strokes = Paths.of(shapes_of(data[column]), crs)
        shown["map"] = dg.MetadataValue.md(f"![Map]({data_address(plain_png(strokes, _PIXELS))})")
    elif chosen := _chosen_map(file, descriptions, manifest):
        shown["map"] = dg.MetadataValue.md(_with_legend(chosen))
    return shown


def _shown(value: object) -> object:
    return f"{value:.8g}" if isinstance(value, float) else value


def _chosen_map(file: Path, descriptions: Path, manifest: Path) -> Map | None:
    """None where the data or the YAML is not fit for it: the checks say why."""
    try:
        if not (choice := Manifest.read(manifest).map) or choice.dataset != file.stem:
            return None
        names, datasets = [file.stem], {}
        for name in names:
            description = read_description(description_path(descriptions, name))
            table = open_parquet(file.with_stem(name))
            if any(each.check == "types" for each in shape_violations(description, table)):
                return None
            datasets[name] = Dataset(description, table)
            names += {each.dataset for each in description.references} - {*names}
        features = features_in(datasets)
        mapped = MapData.of(choice, datasets, features)
        return Map.of(mapped, features) if mapped else None
    except (UserError, LookupError, ValueError, pa.ArrowException):
        return None


def _with_legend(chosen: Map) -> str:
    picture = coloured_png(chosen.strokes, chosen.inks, chosen.colours, chosen.frame, _PIXELS)
    lines = [f"![Map]({data_address(picture)})\n"]
    if colour := chosen.mapped.colour:
        lines.append(f"{markdown_text(colour.column.label or colour.column.name)}:\n")
        lines += (f"- {_swatch(c.colour)} {markdown_text(c.label)}" for c in chosen.legend.classes)
    return "\n".join(lines)


def _swatch(colour: str) -> str:
    Image.new("RGB", (24, 12), colour).save(png := io.BytesIO(), "PNG")
    return f"![]({data_address(png.getvalue())})"
