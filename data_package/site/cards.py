"""What a page's script needs to show a row's card, and to find a row by its address."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

from data_package.manifest import MapSettings
from data_package.maps.legend import meanings
from descriptions import Column


def address_columns(key: Sequence[str], columns: Sequence[Column]) -> Sequence[str]:
    """Return the columns whose values stand in a row's address: the key, or else all of them."""
    return key or [each.name for each in columns if each.type != "geometry"]


def row_fragment(texts: Sequence[str]) -> str:
    """Return the end of the address of the row with these `cell_texts` in its address columns."""
    return f"#{urlencode([('row', text) for text in texts])}"


def card_data(
    columns: Sequence[Column],
    key: Sequence[str],
    settings: MapSettings | None,
    facts: Mapping[str, float],
) -> dict[str, Any]:
    """Describe the cells of a page's rows. One column refers to another by its position."""
    position = {column.name: n for n, column in enumerate(columns)}
    assumed = settings.assumed if settings else {}
    return {
        "columns": [
            {
                "label": column.label or column.name,
                "unit": column.unit,
                "meanings": meanings(column),
                "recorded": position.get(assumed.get(column.name, "")),
                "parts": _parts(columns, settings.parts, facts)
                if settings and column.name == settings.colour
                else [],
            }
            for column in columns
        ],
        "key": [position[name] for name in address_columns(key, columns)],
    }


def _parts(
    columns: Sequence[Column], weights: Mapping[str, float | str], facts: Mapping[str, float]
) -> list[dict[str, float | None]]:
    """Return each part's position, weight and most points, or no parts if any is unknown."""
    position = {column.name: n for n, column in enumerate(columns)}
    parts = []
    for name, given in weights.items():
        weight = facts.get(given) if isinstance(given, str) else given
        if weight is None or name not in position:
            return []
        low, high = columns[position[name]].bounds or (None, None)
        best = high if weight > 0 else low
        most = None if best is None else weight * best
        parts.append({"at": position[name], "weight": weight, "most": most})
    return parts
