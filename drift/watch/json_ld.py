"""Read one page of a DCAT feed, whether it is a data.json or JSON-LD in any of its layouts.

A property is known by the last part of its name, so no remote context has to be fetched.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from msgspec import Raw, ValidationError
from msgspec.json import Decoder, decode

Node = dict[str, Any]
"""An object whose keys are local names in lower case: `dcat:accessURL` becomes `accessurl`."""

_HOLDS_NODES = ("@graph", "@included", "catalog", "dataset", "distribution", "member", "view")
_HOLDS_TEXT = ("@value", "label", "value", "@id")
_READ = {
    *(*_HOLDS_NODES, *_HOLDS_TEXT, "@type", "@language", "@list", "@set"),
    *("identifier", "title", "keyword", "modified", "downloadurl", "accessurl"),
    *("format", "mediatype", "next", "nextpage", "totalitems"),
}
"""Only these are decoded, since descriptions and the like are most of a catalogue."""
_CONTAINERS: dict[bytes, Decoder[Any]] = {b"{": Decoder(dict[str, Raw]), b"[": Decoder(list[Raw])}


@dataclass(frozen=True)
class FeedPage:
    datasets: list[Node]
    """Each has its distributions in place, as a list."""
    next_page: str
    total: int
    """The number of datasets on all pages, or 0 if the feed does not say."""


def read_page(document: Raw) -> FeedPage:
    """Return a page's datasets and its Hydra paging. Raise `ValidationError` if it is no feed."""
    try:
        top = _decoded(document, {})
    except RecursionError:
        raise ValidationError from None
    nodes = list(_nodes_in(top))
    by_id = {text_of(node["@id"]): node for node in nodes if node.keys() - {"@type"} > {"@id"}}

    def resolved(value: Any) -> Any:
        name = value.get("@id") if _is_reference(value) else value
        return by_id.get(name, value) if isinstance(name, str) else value

    def with_links(dataset: Node) -> Node:
        links = objects_in(list(map(resolved, _each(dataset.get("distribution")))))
        for link in links:
            for name in link.keys() & {"format", "mediatype"}:
                link[name] = list(map(resolved, _each(link[name])))
        return dataset | {"distribution": links}

    datasets = [with_links(node) for node in nodes if _is_dataset(node)]
    if not datasets and not any(node.keys() & {"dataset", "totalitems"} for node in nodes):
        raise ValidationError
    total = text_of([node.get("totalitems") for node in nodes])
    next_page = text_of([node.get("next") or node.get("nextpage") for node in nodes])
    return FeedPage(datasets, next_page, int(total) if total.isdecimal() else 0)


def text_of(value: Any) -> str:
    """Return a JSON value as text, taking the first of several values or languages."""
    if isinstance(value, dict):
        value = [value[name] for name in _HOLDS_TEXT if name in value] or list(value.values())
    if isinstance(value, list):
        return next(filter(None, map(text_of, value)), "")
    return "" if value is None else str(value).strip()


def objects_in(value: Any) -> list[Node]:
    return [each for each in _each(value) if isinstance(each, dict)]


def _each(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _decoded(raw: Raw, terms: Mapping[str, str]) -> Any:
    """Decode the properties that we read. `terms` are the names that inline contexts define."""
    if not (decoder := _CONTAINERS.get(bytes(memoryview(raw)[:1]))):
        return decode(raw)
    if isinstance(parts := decoder.decode(raw), list):
        # A graph's languages come in no fixed order, and a resource's name depends on its title.
        return sorted((_decoded(each, terms) for each in parts), key=_language_rank)
    for context in objects_in(decode(parts.get("@context", b"null"))):
        meanings = {k: v.get("@id", k) if isinstance(v, dict) else v for k, v in context.items()}
        terms = {**terms, **{k: v for k, v in meanings.items() if isinstance(v, str)}}
    names = {key: _local_name(terms.get(key, key)) for key in parts}
    node = {name: _decoded(parts[key], terms) for key, name in names.items() if name in _READ}
    if "@type" in node:
        node["@type"] = [_local_name(terms.get(t, t)) for t in map(text_of, _each(node["@type"]))]
    return node.get("@list") or node.get("@set") or node or decode(raw)


@lru_cache(maxsize=1024)
def _local_name(name: str) -> str:
    """Return "" for the ADMS vocabulary, whose `identifier` is not the dataset's own."""
    return "" if re.search(r"\badms[:#]", name) else re.split("[#/:]", name)[-1].lower()


def _language_rank(value: Any) -> tuple[bool, str]:
    language = text_of(value.get("@language")) if isinstance(value, dict) else ""
    return language not in ("", "en"), language


def _nodes_in(value: Any) -> Iterator[Node]:
    for node in objects_in(value):
        yield node
        for name in _HOLDS_NODES:
            yield from _nodes_in(node.get(name))


def _is_reference(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() <= {"@id", "@type"}


def _is_dataset(node: Node) -> bool:
    if _is_reference(node):
        return False
    if "distribution" in node or "dataset" in node.get("@type", ()):
        return True
    return "identifier" in node and not node.keys() & {"@type", "accessurl", "downloadurl"}
