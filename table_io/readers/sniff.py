"""Tell a file's format from its first bytes, and from its name whether it may be a table."""

import re
import zipfile
from pathlib import Path, PurePath
from typing import Literal

from ridescore_core import DataError
from table_io.encoding import marked_encoding

FileFormat = Literal["parquet", "gpkg", "shapefile", "workbook", "zip", "gzip", "json", "csv"]

START_BYTES = 4096
"""The number of bytes that are read to tell a file's format."""

_BINARY_SUFFIXES = (".parquet", ".geoparquet", ".gpkg", ".shp", ".xlsx", ".xlsm", ".ods")
_JSON_SUFFIXES = (".json", ".geojson", ".jsonl", ".ndjson", ".geojsonl")
# Servers and old programs also give these last names to plain text.
TABLE_SUFFIXES = (*_BINARY_SUFFIXES, *_JSON_SUFFIXES, ".csv", ".tsv", ".txt", ".xls", ".gz", ".zip")

_WORKBOOK_MEMBERS = {"xl/workbook.xml", "content.xml"}
_BOM = rb"(\xef\xbb\xbf)?\s*"
_SUPPORTED: dict[FileFormat, bytes] = {
    "parquet": rb"PAR1[^\w,; ]",
    "gpkg": rb"SQLite format 3\0",
    "shapefile": rb"\0\0\x27\x0a\0\0",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "gzip": rb"\x1f\x8b",
    "json": _BOM + rb'(\{\s*["}]|\[\s*[\[\]{])|(\xff\xfe|\xfe\xff)[\s\0]*(\{|\[[\s\0]*[\[{])',
}
_UNSUPPORTED = {
    "a KML file": _BOM + rb"<.*<kml\b",
    "an Excel 2003 XML workbook": _BOM + rb"<.*<Workbook\b",
    "an HTML or XML page": _BOM + rb"(?i:<(!|\?xml|html|head|body|title|h1|div|meta|script|table))",
    "a PDF document": rb"%PDF-",
    "an RTF document": rb"\{\\rtf",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*",
    "a 7-Zip archive": rb"7z\xbc\xaf",
    "a RAR archive": rb"Rar!\x1a",
    "a tar archive": rb".{257}ustar[\0 ]",
    "compressed with bzip2": rb"BZh\d1AY",
    "compressed with xz": rb"\xfd7zXZ",
    "compressed with Zstandard": rb"\x28\xb5\x2f\xfd",
    "an Arrow or Feather file": rb"ARROW1|FEA1|\xff\xff\xff\xff",
    "an Avro file": rb"Obj\x01",
    "an ORC file": rb"ORC[^\w,; ]",
    "an HDF5 or NetCDF file": rb"\x89HDF|CDF[\x01\x02\x05]",
    "a FlatGeobuf file": rb"fgb\x03",
    "an OpenStreetMap PBF file": rb".{6}OSMHeader",
    "a DuckDB database": rb".{8}DUCK.\0",
    "an Access database": rb"\0\x01\0\0Standard (Jet|ACE)",
    "a dBase table": rb"[\x03\x30\x83\x8b].[\x01-\x0c][\x01-\x1f].{8}\0\0",
    "a PC-Axis file": _BOM + rb'(CHARSET|AXIS-VERSION)="',
    "an SPSS file": rb"\$FL[23]",
    "a Stata file": rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\0",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "a Python pickle": rb"\x80[\x02-\x05]",
}
_DESCRIPTOR = re.compile(r"(?i)(data-?(package|resource)|metadata|schema|dialect)\.json$")
_CONTROL = re.compile(rb"[\x01-\x08]")
_FIELD_NAMES = re.compile(rb"[^\r\n]*[^\s,;|][,;|\t][^ \r\n]")


def sniff_format(path: Path) -> FileFormat:
    """Return the file's format, or raise if it is unsupported. Text that is not JSON is CSV."""
    with path.open("rb") as file:
        start = file.read(START_BYTES)
    if not start:
        raise DataError("it is empty")
    if start.startswith(b"version https://git-lfs"):
        raise DataError("it is a Git LFS pointer; fetch the file itself with git lfs pull")
    for name, signature in _UNSUPPORTED.items():
        if re.match(signature, start, re.DOTALL):
            raise DataError(f"it is {name}, not a table that we read; save it as CSV or Parquet")
    for kind, signature in _SUPPORTED.items():
        if re.match(signature, start):
            return "workbook" if kind == "zip" and _is_workbook(path) else kind
    if path.suffix.lower() in (*_BINARY_SUFFIXES, *_JSON_SUFFIXES, ".zip"):
        raise DataError(f"it is damaged, or not a {path.suffix} file")
    if not marked_encoding(start) and len(_CONTROL.findall(start)) > 2 + len(start) / 50:
        raise DataError("it is not text, nor in a format that we know; save it as CSV or Parquet")
    return "csv"


def _is_workbook(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise DataError("it is not a whole zip archive or workbook") from None
    if "xl/workbook.bin" in members:
        raise DataError("it is an Excel binary workbook, which we do not read; save it as xlsx")
    return not _WORKBOOK_MEMBERS.isdisjoint(members)


def is_named_as_table(name: str) -> bool:
    """Whether the name has a table's suffix, and is not a hidden file of macOS or Office."""
    path = PurePath(name)
    return path.suffix.lower() in TABLE_SUFFIXES and not path.name.startswith((".", "~$"))


def is_documentation(name: str, start: bytes) -> bool:
    """Whether this is a JSON descriptor, or a `.txt` file that does not open with fields."""
    if name.lower().endswith(".json") and re.match(_BOM + rb"\{", start):
        has_no_list = len(start) < START_BYTES and not re.search(rb"\[|\}\s*\{", start)
        return has_no_list or bool(_DESCRIPTOR.search(name))
    lines = list(filter(bytes.strip, start.splitlines()))[:2]
    return name.lower().endswith(".txt") and not (lines and all(map(_FIELD_NAMES.match, lines)))


def stem_of(name: str) -> str:
    """Return the name without its folder and table suffixes: `trees` for `out/trees.csv.gz`."""
    path = PurePath(name)
    while path.suffix.lower() in TABLE_SUFFIXES:
        path = path.with_suffix("")
    return path.name
