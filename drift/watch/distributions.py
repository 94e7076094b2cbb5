"""A catalogue's links, and which of them are one table in several formats."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from urllib.parse import parse_qs, unquote

from descriptions import name_words

LAYER, UNKNOWN = "layer", "data"
_FORMATS = {
    "csv": "csv comma",
    "tsv": "tsv tab",
    "parquet": "parquet geoparquet",
    "geojson": "geojson geo",
    "xlsx": "xlsx xlsm spreadsheetml",
    "ods": "ods",
    "xls": "xls excel spreadsheet",
    "jsonl": "jsonl ndjson",
    "gpkg": "gpkg geopackage",
    "json": "json",
    "shp": "shp shapefile",
    "zip": "zip gtfs",
    "gz": "gz gzip",
}
"""The words by which publishers name each format that we read, from the one that we read best."""
_RANKS = (*_FORMATS, LAYER, UNKNOWN)
_NO_TABLE = frozenset(
    name_words(
        "html htm pdf doc docx xml rdf kml kmz wms wfs gdb geodatabase tif tiff png jpg ld stat"
    )
)
_FILLER = frozenset(name_words("data dataset download export file format rows query version as in"))
_FILLER |= {word for names in _FORMATS.values() for word in names.split()} - {"tab", "comma"}
_FILLER |= set(name_words("arcgis esri geoservice geoservices rest api zipped unnamed resource"))
_PLAIN_TEXT = frozenset(name_words("text txt plain"))
_VAGUE = _PLAIN_TEXT | set(name_words("application octet stream"))
"""The words of a format that may or may not be a table's."""
_A_LAYER = re.compile(r"/(Feature|Map)Server/\d+/?$", re.IGNORECASE)
_A_SERVICE = re.compile(r"/(Feature|Map|Image)Server/?$", re.IGNORECASE)
_YEAR = re.compile(r"(?<![0-9a-f])(?:19|20)\d\d(?![0-9a-f])")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass(frozen=True)
class Distribution:
    """One link of a dataset, in its publisher's words."""

    id: str
    url: str
    title: str
    formats: tuple[str, ...]
    """What the catalogue says of its format, the most reliable first."""
    modified: datetime | None = None
    is_upload: bool = False
    """Whether the site stores the file itself, and so renews `modified` when it is replaced."""
    table: str = ""
    """Which table of its dataset this is a format of, if the platform says."""
    is_shared: bool = False
    """Whether it is listed for several tables, so that nobody knows which one it holds."""
    is_web_app: bool = False

    @cached_property
    def path(self) -> str:
        return unquote(re.sub(r"^[^/]*//[^/]*|[?#].*", "", self.url))

    @property
    def file_name(self) -> str:
        return "" if _A_LAYER.search(self.path) else self.path.rstrip("/").rpartition("/")[2]

    @cached_property
    def format(self) -> str | None:
        """Return the link's format, or None if it is plainly no table that we read."""
        if _A_LAYER.search(self.path):
            return LAYER
        ending = self.file_name.rpartition(".")[2].lower()
        if _A_SERVICE.search(self.path) or ("." in self.file_name and ending in _NO_TABLE):
            return None
        asked = parse_qs(self.url.partition("?")[2]).get("format", [])
        for text in (ending * (ending in _FORMATS), *self.formats, *asked):
            text_words = set(name_words(text.lower()))
            named = (name for name, names in _FORMATS.items() if text_words & {*names.split()})
            name = next(named, None)
            if text_words & _NO_TABLE and name in (None, "json", "zip"):
                return None
            if name:
                return name
        is_unsaid = ending == "txt" or set(name_words(" ".join(self.formats).lower())) <= _VAGUE
        return UNKNOWN if is_unsaid and self.url else None

    @property
    def is_plain_text(self) -> bool:
        return not _PLAIN_TEXT.isdisjoint(name_words(" ".join(self.formats).lower()))

    @cached_property
    def subject(self) -> tuple[str, ...]:
        """Return the words of its title, without those about its format."""
        return _content_words(self.title)

    @cached_property
    def match_keys(self) -> list[tuple[object, ...]]:
        """Return keys, one of which two formats of a table share. Two years' files share none."""
        years = frozenset(_YEAR.findall(_UUID.sub("", f"{self.title} {self.path}")))
        numbers = tuple(filter(str.isdigit, self.subject))
        stem = _content_words(self.file_name)
        match_keys: list[tuple[object, ...]] = [(self.subject, years)] if self.subject else []
        return match_keys + [(stem, years, numbers)] * bool(stem or years)


@dataclass(frozen=True)
class ListedDataset:
    name: str
    title: str
    links: Sequence[Distribution]

    @cached_property
    def layers(self) -> tuple[str, ...]:
        return tuple(sorted(link.url for link in self.links if link.format == LAYER))


def tables_among(links: Iterable[Distribution]) -> list[list[Distribution]]:
    """Group links by table, best format first."""
    by_table: defaultdict[str, list[Distribution]] = defaultdict(list)
    for link in {link.url: link for link in reversed(list(links)) if link.format}.values():
        by_table[link.table].append(link)
    guessed = _guessed_tables(by_table.pop("", []))
    return [sorted(table, key=_rank) for table in (*by_table.values(), *guessed)]


def _guessed_tables(links: Iterable[Distribution]) -> list[list[Distribution]]:
    """Group links by their titles and file names. Two links of one format are two tables."""
    ranked = sorted(links, key=lambda link: (not link.match_keys, _rank(link)))
    tables: list[list[Distribution]] = []
    by_match_key: dict[tuple[object, ...], list[Distribution]] = {}
    for link in ranked:
        same = [
            by_match_key[match_key] for match_key in link.match_keys if match_key in by_match_key
        ]
        # A bare "CSV" is the dataset itself, if that is one untitled table.
        if not link.match_keys:
            untitled = [table for table in tables if not table[0].subject]
            same = untitled if len(untitled) == 1 else []
        table = next((t for t in same if all(o.format != link.format for o in t)), None)
        if table is None:
            tables.append(table := [])
        table.append(link)
        for match_key in link.match_keys:
            by_match_key.setdefault(match_key, table)
    return tables


def _rank(link: Distribution) -> tuple[int, str]:
    return _RANKS.index(link.format), link.id


def _content_words(text: str) -> tuple[str, ...]:
    return tuple(word for word in name_words(text.lower()) if word not in _FILLER)
