"""Write the pages on which a reader finds a row: the map, and a table for each dataset."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from data_package.dataset import Dataset
from data_package.descriptor import Descriptor
from data_package.joined import reachable
from data_package.manifest import MapSettings
from data_package.maps.map import Map
from data_package.site.cards import card_data
from data_package.site.listing import listing_of
from data_package.site.renderer import render
from data_package.site.tables import PAGE_ROWS, table_page, write_rows
from descriptions import Column

MAP_PAGE = "map.html"


def write_row_pages(
    folder: Path,
    package: Descriptor,
    datasets: Mapping[str, Dataset],
    settings: MapSettings | None,
    mapped: Map | None,
    values: Mapping[str, Any],
) -> dict[str, int]:
    """Write the pages with these template `values`, and return how many rows each table has."""
    joined = [each.name for each in reachable(mapped.dataset, datasets)] if mapped else []
    facts_of = {each.name: each.facts for each in package.resources}
    facts = {name: value for each in reversed(joined) for name, value in facts_of[each].items()}
    # Only a key gives a row the same address on the map and in its table.
    linked = mapped.dataset if mapped and mapped.dataset.description.key else None
    counts = {}
    for name, dataset in datasets.items():
        rows, own = write_rows(folder, dataset), settings if name in joined else None
        names, counts[name] = [column.name for column in dataset.columns], rows.count
        data = card_data(dataset.columns, dataset.description.key, own, facts) | {
            "page": table_page(name),
            "label": names.index(own.label) if own and own.label in names else None,
            "map": MAP_PAGE if dataset is linked and mapped and mapped.is_searchable else None,
            "pageRows": PAGE_ROWS,
            "isWhole": rows.count == dataset.row_count,
            **vars(rows),
        }
        page = render("table.html", dataset=dataset, data=data, **values)
        (folder / table_page(name)).write_bytes(page)
    if mapped and mapped.is_searchable:
        order, sections = listing_of(mapped)
        label = mapped.label.column if mapped.label else Column(name="Row", type="string")
        columns = [label, *(each.column for each in mapped.listed)]
        data = card_data(columns, mapped.dataset.description.key, settings, facts) | {
            "page": MAP_PAGE,
            "table": linked and table_page(linked.name),
            "shown": len(mapped.shown),
            **mapped.for_script(order),
        }
        (folder / MAP_PAGE).write_bytes(render(MAP_PAGE, data=data, sections=sections, **values))
    return counts
