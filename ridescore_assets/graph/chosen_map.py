"""The package's map in small, for the materialization of a dataset with no shapes of its own."""

import io
from pathlib import Path

import dagster as dg
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from PIL import Image

from asset_checks.dagster_preview import MAP_PIXELS
from asset_checks.map_picture import coloured_png, data_address
from asset_checks.map_plane import Frame, Strokes
from asset_checks.markdown import markdown_text
from data_package.joined import JoinedColumn
from data_package.manifest import Manifest
from data_package.site.legend import legend_of
from descriptions.files import read_description
from table_io.errors import UserError
from table_io.readers.parquet import open_parquet


def chosen_map(
    file: Path, description: Path, manifest: Path
) -> dict[str, dg.MarkdownMetadataValue]:
    """Nothing where the data or the YAML is not fit for it: the checks say why."""
    try:
        choice, described = Manifest.read(manifest).map, read_description(description)
        if not choice or choice.dataset != described.dataset or described.geometry:
            return {}
        [column] = (each for each in described.columns if each.name == choice.colour)
        reference = described.references[0]
        [ours] = reference.columns
        [theirs] = read_description(description.with_stem(reference.dataset)).key
        places = open_parquet(file.with_stem(reference.dataset))
        [(geometry, crs)] = places.geometry.items()
        rows, shapes = open_parquet(file).read(), places.read()
        wkb = shapes[geometry].take(pc.index_in(rows[ours], shapes[theirs]))
        legend = legend_of(JoinedColumn(column, rows[column.name]))
    except (UserError, LookupError, ValueError, pa.ArrowException):
        return {}
    strokes = Strokes.of(shapely.from_wkb(wkb.to_numpy()), str(crs))
    strokes = strokes.take(np.argsort(-legend.class_of_row[strokes.owners], kind="stable"))
    colours = [each.colour for each in legend.classes]
    inks = legend.class_of_row[strokes.owners]
    picture = coloured_png(strokes, inks, colours, Frame.around(strokes), MAP_PIXELS)
    lines = [
        f"![Map]({data_address(picture)})\n",
        f"{markdown_text(column.label or column.name)}:\n",
        *(f"- ![]({_swatch(each.colour)}) {markdown_text(each.label)}" for each in legend.classes),
    ]
    return {"map": dg.MetadataValue.md("\n".join(lines))}


def _swatch(colour: str) -> str:
    Image.new("RGB", (24, 12), colour).save(png := io.BytesIO(), "PNG")
    return data_address(png.getvalue())
