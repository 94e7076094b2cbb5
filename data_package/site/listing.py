"""Every mapped row as a line of a table, in the order of the labels.

A reader with no script looks names up in it, and the script reads its values from it.
"""

import html
import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from markupsafe import Markup

from data_package.site.cells import plain, readable
from data_package.site.map_data import MapData

UNNAMED = "(no name)"
SHEET_ROWS = 250
"""A browser lays out only the sheets that are open, and this many rows take it no time."""


@dataclass(frozen=True)
class Sheet:
    first: str
    last: str
    rows: Markup


@dataclass(frozen=True)
class Listing:
    order: np.ndarray
    """The row that each line stands for."""
    sheets: tuple[Sheet, ...]


def labels_of(mapped: MapData) -> tuple[list[str], np.ndarray]:
    """The distinct labels, and which of them each row has."""
    if mapped.label:
        return _distinct(mapped.label.values, UNNAMED)
    rows = np.arange(len(mapped.feature_of_row))
    return [f"Row {n + 1}" for n in rows], rows


def listing_of(mapped: MapData) -> Listing:
    labels, label_of_row = labels_of(mapped)
    ranks = np.argsort(sorted(range(len(labels)), key=lambda n: _alphabetical(labels[n])))
    order = np.argsort(ranks[label_of_row], kind="stable")
    columns = [("<tr><th>", labels, label_of_row)]
    columns += [("<td>", *_distinct(each.values, "")) for each in mapped.shown]
    cells = [
        pa.array([tag + html.escape(text) for text in texts], pa.string()).take(of_row[order])
        for tag, texts, of_row in columns
    ]
    lines = pc.binary_join_element_wise(*cells, "").to_pylist()
    sheets = []
    for start in range(0, len(order), SHEET_ROWS):
        first, last = label_of_row[order[start : start + SHEET_ROWS][[0, -1]]]
        rows = Markup("\n".join(lines[start : start + SHEET_ROWS]))
        sheets.append(Sheet(labels[first], labels[last], rows))
    return Listing(order, tuple(sheets))


def _distinct(values: pa.ChunkedArray, missing: str) -> tuple[list[str], np.ndarray]:
    encoded = plain(values).combine_chunks().dictionary_encode("encode")
    texts = [missing if v in (None, "") else readable(v) for v in encoded.dictionary.to_pylist()]
    return texts, encoded.indices.to_numpy()


def _alphabetical(label: str) -> tuple[bool, str]:
    """Without regard to case or accents, with 2 before 10, and the unnamed last."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", label.casefold()))
    return label == UNNAMED, re.sub(r"\d+", lambda digits: digits[0].zfill(20), bare)
