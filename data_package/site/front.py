"""The front of a packages folder: the list of versions, the way to the newest, and the feed."""

from datetime import UTC, datetime, time
from pathlib import Path
from uuid import NAMESPACE_URL, uuid5

from data_package.index import Index, Release
from data_package.site.pages import MAP_PAGE
from data_package.site.renderer import render
from table_io.whole_files import write_if_changed

_TEMPLATES = {"index.html": "front.html", "latest.html": "latest.html", "feed.xml": "feed.xml"}


def write_front(packages: Path, index: Index) -> None:
    """These files alone change from one version to the next. They follow from the index."""
    values = {
        "index": index,
        "has_map": (packages / index.latest / MAP_PAGE).is_file(),
        "base": f"{index.homepage.rstrip('/')}/" if index.homepage else "",
        "moment": _moment,
        "urn": lambda *parts: uuid5(NAMESPACE_URL, " ".join([index.name, *parts])).urn,
    }
    for name, template in _TEMPLATES.items():
        write_if_changed(packages / name, render(template, **values))


def _moment(entry: Release) -> str:
    """A version that is older than the index has only the date of its data."""
    moment = entry.issued or datetime.combine(entry.as_of, time(), UTC)
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
