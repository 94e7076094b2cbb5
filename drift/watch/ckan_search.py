"""Turn any address within a CKAN site into a search through its API."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

_WITHIN_SITE = re.compile(
    r"(/api(/3)?(/action(/package_search)?)?"
    r"|/(?P<page>dataset|organization|group)(/(?P<name>[\w-]+))?)?/*$"
)
_FIELD_OF_PAGE = {"dataset": "name", "organization": "organization", "group": "groups"}
_NOT_A_FILTER = re.compile(r"sort|rows|start|page|_.*|utm_.*")
_OF_THE_API = re.compile(r"fq|fq_list|ext_.*|include_.*")


class Search(NamedTuple):
    site: str
    """The address of the site's root."""
    parameters: list[tuple[str, str]]

    def url(self, start: int, rows: int) -> str:
        # The usual order is by last change, in which one edit shifts every page.
        paging = [("sort", "name asc"), ("rows", rows), ("start", start)]
        return f"{self.site}/api/3/action/package_search?{urlencode([*self.parameters, *paging])}"


def search_of(address: str, query: str | None) -> Search:
    """Return the search for `query` among the datasets that the page at `address` shows."""
    parts = urlsplit(address)
    within = _WITHIN_SITE.search(parts.path)
    assert within  # Every part of the pattern is optional.
    page, name = within["page"], within["name"]
    joined = {"q": [query] if query else [], "fq": []}
    facets = [(_FIELD_OF_PAGE[page], name)] if name else []
    others: list[tuple[str, str]] = []
    for key, value in parse_qsl(parts.query):
        if key in joined:
            joined[key].append(value)
        elif not _NOT_A_FILTER.fullmatch(key):
            (facets if page and not _OF_THE_API.fullmatch(key) else others).append((key, value))
    for key, value in facets:
        escaped = re.sub(r'["\\]', r"\\\g<0>", value)
        joined["fq"].append(f'{key}:"{escaped}"')
    site = parts._replace(path=parts.path[: within.start()], query="", fragment="").geturl()
    return Search(site, others + [(key, " ".join(each)) for key, each in joined.items() if each])
