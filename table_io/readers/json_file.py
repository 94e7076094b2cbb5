"""JSON and JSON Lines: records, rows, and the features of GeoJSON and Esri JSON.

GDAL would guess at types, and its guesses would be held against the file.
"""

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from msgspec import Raw

from ridescore_core import DataError
from table_io.crs import LON_LAT, crs_name
from table_io.readers.cells import Cells
from table_io.readers.context import ReadContext, settings
from table_io.readers.esri import as_geojson, esri_crs
from table_io.readers.features import feature_cells
from table_io.readers.grid import blocks_of, grid_cells
from table_io.readers.json_columns import columns_of, json_text
from table_io.readers.layout import head_of
from table_io.readers.numbers import float_keeps
from table_io.readers.text_file import as_utf8
from table_io.scratch import Scratch

_SLICE_SIZE = 2_000
"""Records are decoded this many at a time, as Python objects take far more memory than Arrow."""
_DEEPEST_KEY = 3
_EXTREME_NUMBER = r"[^\d.]\d{16,}[.eE]|\d[eE](\+?\d|-\d{3})|0{99}"
_CONSTANTS = {"NaN": None, "Infinity": Raw(b"1e999"), "-Infinity": Raw(b"-1e999")}

_TOTALS = ("total", "count", "total_count", "totalCount", "nhits")
_PAGING = {"limit", "offset", "page", "pages", "per_page", "next", "_links"}

_Members = dict[str, Raw]
_members = msgspec.json.Decoder(_Members).decode
_items = msgspec.json.Decoder(list[Raw]).decode


class _List(NamedTuple):
    items: list[Raw]
    siblings: _Members
    """The members of the object that contains the list."""


class _Feature(msgspec.Struct, gc=False):
    properties: dict[str, Any] | list[None] | None = None  # PHP writes no properties as []
    attributes: dict[str, Any] | None = None
    geometry: Raw = Raw(b"null")
    id: Any = None


class _Layer(msgspec.Struct, rename="camel"):
    """The top level of a GeoJSON or Esri JSON document."""

    features: list[Raw] = []
    crs: dict[str, Any] | str | None = None
    properties: Any = None
    exceeded_transfer_limit: bool | None = None
    spatial_reference: dict[str, Any] | None = None
    geometry_type: str | None = None
    has_z: bool | None = None
    fields: list[dict[str, Any]] | None = None


def json_cells(path: Path, context: ReadContext, scratch: Scratch) -> Cells:
    data = as_utf8(path, context, scratch).read_bytes().removeprefix(codecs.BOM_UTF8)
    try:
        return _cells(_document(data), path, context)
    except RecursionError:
        raise DataError("it is JSON that is nested too deeply") from None
    except json.JSONDecodeError as error:
        why = re.sub("( starting)? at$", "", error.msg)
        raise DataError(f"it is not valid JSON: line {error.lineno}: {why}") from None
    except (ValueError, TypeError, LookupError, shapely.errors.ShapelyError) as error:
        why = re.sub(r".*(Exception: |json.exception\S* )", "", str(error))
        raise DataError(f"it is not valid as features or records ({why})") from None


def _document(data: bytes) -> Raw:
    """Return the one JSON value in the text, or a list of the values on its lines."""
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(data, type=Raw)
    with suppress(msgspec.DecodeError):
        return Raw(msgspec.json.encode(msgspec.json.Decoder(Raw).decode_lines(data)))
    # The standard library's parser takes the NaN that Python itself writes, and names the line.
    decoder = json.JSONDecoder(parse_constant=_CONSTANTS.get, parse_float=Raw)
    text, values, at = data.decode(), [], 0
    while (at := json.decoder.WHITESPACE.match(text, at).end()) < len(text):  # type: ignore[attr-defined]
        value, at = decoder.raw_decode(text, at)
        values.append(msgspec.json.encode(value))
    return Raw(values[0] if len(values) == 1 else b"[%b]" % b",".join(values))


def _cells(document: Raw, path: Path, context: ReadContext) -> Cells:
    names: list[list[str]] = []
    if _first_byte(document) != b"{":
        items = _items(document)
    else:
        members = _members(document)
        if _first_byte(members.get("features")) == b"[":
            return _features(msgspec.json.decode(document, type=_Layer), context)
        if _is_feature(members):
            layer = msgspec.json.decode(document, type=_Layer)
            return _features(msgspec.structs.replace(layer, features=[document]), context)
        if path.suffix.lower() in (".jsonl", ".ndjson"):
            items = [document]
        else:
            items, names = _records_in(members, context)
    if list(map(_first_byte, items[:3])) == [b"{", b"["]:  # An API describes its page first.
        context.assume("the records are those of the inner list")
        about, items = _members(items[0]), _items(items[1])
        _check_paging(about, len(items), context)
    if _first_byte(first := next(iter(items), None)) == b"[":
        return _rows(items, names, context)
    if first and _is_feature(_members(first)):
        return _features(_Layer(items), context)
    columns = columns_of(_decoded(items, dict[str, Any], context), context)
    nothing = {name: pa.chunked_array([], pa.string()) for name in context.declared if not items}
    return Cells.of(columns or nothing, {})


def _first_byte(value: Raw | None) -> bytes:
    return bytes(memoryview(value or b"")[:1])


def _is_feature(members: _Members) -> bool:
    return "geometry" in members and members.get("type") == Raw(b'"Feature"')


def _records_in(members: _Members, context: ReadContext) -> tuple[list[Raw], list[list[str]]]:
    """Return the records in a wrapper such as `{"result": {"records": []}}`, and any name lists."""
    for key in {"error", "errors"} & members.keys():
        if fault := msgspec.json.decode(members[key]):
            raise DataError(
                f"it has no records or features, only the server's error {json_text(fault)}"
            )
    if members.get("type") == Raw(b'"Topology"'):
        raise DataError("it is TopoJSON, not a table that we read; save it as GeoJSON")
    lists = dict(_lists(members))
    if {"dimension", "value"} <= members.keys() or "dataset.dimension.id" in lists:
        raise DataError("it is JSON-stat, not a table that we read; save it as CSV")
    names = [key for key in lists if key.rpartition(".")[2] in ("columns", "fields")]
    tables = [key for key, (items, _) in lists.items() if items and _first_byte(items[0]) in b"{["]
    if not tables:
        raise DataError("it is JSON, but holds no list of features or records")
    rivals = [key for key in tables if key not in names]
    rivals.sort(key=lambda key: -len(lists[key].items))
    if context.watching and rivals[1:] and not context.format.layer:
        del rivals[1:]
        context.doubt(f"it has several lists; choose one, as in {settings(layer=rivals[0])}")
    name = context.choose("layer", tables, rivals)
    context.assume(f"the records are those under {name!r}")
    records, siblings = lists[name]
    _check_paging(siblings, len(records), context)
    return records, [[_name(msgspec.json.decode(c)) for c in lists[key].items] for key in names]


def _check_paging(about: _Members, records: int, context: ReadContext) -> None:
    """Raise a doubt if an API's response states a total above its number of records."""
    totals = [int(digits) for key in _TOTALS if (digits := bytes(about.get(key, b""))).isdigit()]
    if not _PAGING.isdisjoint(about) and (total := max(totals, default=0)) > records:
        context.flags.add("truncated")
        context.doubt(f"it is only one page, with {records:,} of {total:,} records; fetch them all")


def _name(column: Any) -> str:
    return str(column.get("name") or column.get("id") or "" if isinstance(column, dict) else column)


def _lists(members: _Members, keys: tuple[str, ...] = ()) -> Iterator[tuple[str, _List]]:
    """Yield each nested list with its dotted key, also looking inside lists of a single object."""
    for key, value in members.items():
        if _first_byte(value) == b"[":
            items = _items(value)
            yield ".".join((*keys, key)), _List(items, members)
            value = items[0] if len(items) == 1 else value
        if _first_byte(value) == b"{" and len(keys) + 1 < _DEEPEST_KEY:
            yield from _lists(_members(value), (*keys, key))


def _rows(items: list[Raw], names: list[list[str]], context: ReadContext) -> Cells:
    """Read lists of cells. The first is the header, unless the document names the columns."""
    parts = _decoded(items, list[Any], context)
    rows = [[json_text(cell) or "" for cell in row] for part in parts for row in part]
    if header := next((each for each in names if len(each) == len(rows[0]) and all(each)), None):
        rows = [header, *rows]
        context = replace(context, format=context.format.with_settings(header_row=1, header_rows=1))
    head = head_of(rows, context.format)
    return grid_cells(head, lambda skip, width: blocks_of(rows[skip:], width), context)


def _features(layer: _Layer, context: ReadContext) -> Cells:
    flags = layer.properties if isinstance(layer.properties, dict) else {}
    if layer.exceeded_transfer_limit or flags.get("exceededTransferLimit"):
        context.flags.add("truncated")
        context.doubt("it is only one page of its layer (exceededTransferLimit is set)")
    shapes, ids = [], list[dict[str, Any]]()
    is_esri = bool(layer.fields and layer.features) and b'"attributes"' in bytes(layer.features[0])

    def attributes() -> Iterator[list[dict[str, Any]]]:
        for features in _decoded(layer.features, _Feature, context):
            shapes.append(_wkb([bytes(each.geometry) for each in features], bool(layer.has_z)))
            ids.extend({"id": each.id} for each in features if "id" in context.declared)
            yield [each.properties or each.attributes or {} for each in features]

    columns = columns_of(attributes(), context)
    for field in layer.fields or ():
        name = field.get("name", "")
        is_date = field.get("type") == "esriFieldTypeDate" and not context.verbatim
        if not layer.features:
            columns[name] = pa.chunked_array([], pa.string())
        elif is_date and name in columns and columns[name].type == pa.int64():
            columns[name] = columns[name].cast(pa.timestamp("ms")).cast(pa.timestamp("us"))
    wkb = pa.chunked_array(shapes, pa.binary())
    is_plain_table = is_esri and not layer.geometry_type and wkb.null_count == len(wkb)
    own_ids = columns_of([ids], replace(context, verbatim=True))
    return feature_cells(
        columns, own_ids, None if is_plain_table else wkb, _crs(layer), context.declared
    )


def _wkb(geometries: list[bytes], has_z: bool) -> pa.Array:
    def esri(geometry: bytes) -> bytes | None:
        shape = as_geojson(msgspec.json.decode(geometry, type=dict[str, Any] | None), has_z)
        return msgspec.json.encode(shape) if shape else None

    texts = [each if b'"type"' in each else esri(each) for each in geometries]
    try:
        shapes = shapely.from_geojson(texts)
    except shapely.errors.GEOSException:
        flat = [text and msgspec.json.encode(_without_m(json.loads(text))) for text in texts]
        shapes = shapely.from_geojson(flat)
    return pa.array(shapely.to_wkb(shapes), pa.binary())


def _without_m(value: Any) -> Any:
    """Drop M values and ArcGIS's null heights from positions, since GEOS refuses both."""
    if isinstance(value, dict):
        return {key: _without_m(member) for key, member in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], int | float):
        return value[:2] if None in value[2:3] else value[:3]
    return list(map(_without_m, value)) if isinstance(value, list) else value


def _crs(layer: _Layer) -> str | None:
    if layer.spatial_reference:
        return esri_crs(layer.spatial_reference)
    if isinstance(layer.crs, dict) and layer.crs:
        about = dict(layer.crs.get("properties") or {})
        return crs_name(about.get("name") or about.get("code"))
    return crs_name(layer.crs) if layer.crs else LON_LAT


def _decoded(items: Sequence[Raw], kind: Any, context: ReadContext) -> Iterator[list[Any]]:
    """Yield the items in slices, with a `Decimal` for a number that a float would change."""
    is_exact = "decimal" in context.declared.values()

    def number(digits: str) -> float | Decimal:
        value = float(digits)
        if is_exact:
            return value if Decimal(repr(value)) == Decimal(digits) else Decimal(digits)
        is_usual = 1e-307 < abs(value) < 2**53 or digits in ("0.0", "1e999", "-1e999")
        return value if is_usual or float_keeps(digits, value) else Decimal(digits)

    for start in range(0, len(items), _SLICE_SIZE):
        part = items[start : start + _SLICE_SIZE]
        extreme = pc.match_substring_regex(pa.array([b",".join(part)]), _EXTREME_NUMBER)
        hook = number if is_exact or extreme.true_count else None  # The hook is slow.
        yield list(map(msgspec.json.Decoder(kind, float_hook=hook).decode, part))
