"""List every mapped row in an HTML table, sorted by label.

A reader with no script looks names up in it, and the script reads its values from it.
"""

import html
import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from markupsafe import Markup

from data_package.cell_text import distinct_texts
from data_package.maps.map import UNNAMED, Map

SECTION_ROWS = 250
"""A browser lays out only the sections that are open, and this many rows take it no time."""


def listing_of(mapped: Map) -> tuple[np.ndarray, list[tuple[str, str, Markup]]]:
    """Return the order of the rows, and each section's first label, last label and HTML."""
    labels, label_of_row = mapped.labels
    ranks = np.argsort(sorted(range(len(labels)), key=lambda n: _alphabetical(labels[n])))
    order = np.argsort(ranks[label_of_row], kind="stable")
    columns = [("<tr><th>", labels, label_of_row)]
    key = mapped.dataset.description.key
    columns += [
        ("<td>", *distinct_texts(each.values, "", exact=each.column.name in key))
        for each in mapped.listed
    ]
    cells = [
        pa.array([tag + html.escape(text) for text in texts], pa.string()).take(of_row[order])
        for tag, texts, of_row in columns
    ]
    lines = pc.binary_join_element_wise(*cells, "").to_pylist()
    sections = []
    for start in range(0, len(order), SECTION_ROWS):
        first, last = label_of_row[order[start : start + SECTION_ROWS][[0, -1]]]
        rows = Markup("".join(lines[start : start + SECTION_ROWS]))
        sections.append((labels[first], labels[last], rows))
    return order, sections


def _alphabetical(label: str) -> tuple[bool, str]:
    """Return a sort key that ignores case and accents, with 2 before 10 and the unnamed last."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", label.casefold()))
    return label == UNNAMED, re.sub(r"\d+", lambda digits: digits[0].zfill(20), bare)
