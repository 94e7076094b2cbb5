"""Read GeoPackage layers and shapefiles through GDAL."""

import shutil
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyogrio

from ridescore_core import DataError
from table_io.crs import crs_name
from table_io.readers.archives import with_companions
from table_io.readers.cells import Cells
from table_io.readers.context import ReadContext, settings
from table_io.readers.features import feature_cells
from table_io.scratch import Scratch

_GEOMETRY_FIELDS = "table_name, column_name, geometry_type_name, srs_id, z, m"
_ROW_ID_NAMES = ("fid", "ogc_fid")
"""The names that GIS programs give to the row numbers that they add."""


def layer_names(path: Path) -> list[str]:
    with _linked(path, ".gpkg") as link:
        return [str(name) for name, _ in pyogrio.list_layers(link) if name != "layer_styles"]


def geopackage_cells(path: Path, context: ReadContext) -> Cells:
    if path.stem in (layers := layer_names(path)) and context.name not in layers:
        context = replace(context, name=path.stem)
    layer = context.choose("layer", layers)
    with _linked(path, ".gpkg") as link:
        return _cells(link, context, layer=layer, return_fids=True)


def shapefile_cells(path: Path, context: ReadContext) -> Cells:
    with _linked(path, ".shp") as link:
        if lacking := [s for s in (".shx", ".dbf") if not link.with_suffix(s).exists()]:
            raise DataError(f"it is a shapefile without its {' and '.join(lacking)} file")
        return _cells(link, context, encoding=context.format.stated_encoding)


def _cells(link: Path, context: ReadContext, **options: object) -> Cells:
    about, data = pyogrio.read_arrow(link, **options)
    try:
        data.validate(full=True)
    except pa.ArrowInvalid:
        raise DataError(
            "its text is not in the encoding that it states; "
            f"give one, as in {settings(encoding='cp1252')}"
        ) from None
    columns = dict(zip(data.column_names, data.columns, strict=True))
    wkb = columns.pop(about["geometry_name"] or "wkb_geometry") if about["geometry_type"] else None
    ids = {name: columns.pop(name)} if (name := about["fid_column"]) in _ROW_ID_NAMES else {}
    crs = about["crs"]
    crs = None if crs is None or "Undefined" in crs else crs_name(crs)
    return feature_cells(columns, ids, wkb, crs, context.declared)


def _lacks_geometry_table(path: Path) -> bool:
    """Whether `gpkg_geometry_columns` is absent, which is valid but stops GDAL from opening it."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    except sqlite3.Error as error:
        raise DataError(f"it is not a valid GeoPackage ({error})") from None
    if "gpkg_contents" not in tables:
        raise DataError("it is an SQLite database, but no GeoPackage; export its table")
    return "gpkg_geometry_columns" not in tables


@contextmanager
def _linked(path: Path, suffix: str) -> Iterator[Path]:
    """Yield a link with a safe name, since GDAL goes by suffixes and interprets some paths."""
    scratch = Scratch()
    link = scratch.path(f"layer{suffix}")
    if suffix == ".gpkg" and _lacks_geometry_table(path):
        with closing(sqlite3.connect(shutil.copyfile(path, link))) as database:
            database.execute(f"CREATE TABLE gpkg_geometry_columns ({_GEOMETRY_FIELDS})")
    else:
        link.symlink_to(path.resolve())
    if suffix == ".shp":
        for name in with_companions(path.name, [each.name for each in path.parent.iterdir()])[1:]:
            link.with_suffix(name[-4:].lower()).symlink_to(path.with_name(name).resolve())
    try:
        with warnings.catch_warnings(action="ignore"):
            yield link
    except (RuntimeError, OSError, ValueError, IndexError) as error:
        what = "shapefile" if suffix == ".shp" else "GeoPackage"
        why = str(error).replace(f"'{link}' ", "").replace(str(link), "it").partition(";")[0]
        raise DataError(f"it is not a valid {what} ({why})") from None
