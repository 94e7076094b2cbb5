"""An entry of a watch list or a list of sources: where some data lies, and how it is read."""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from descriptions import Document, Malformed, Node, Problem, as_bool, as_fields, did_you_mean, parse
from drift.changes import FINDING_CLASSES
from ridescore_core import is_web_address, public_url
from table_io import DEFAULT_FORMAT, Format

ACTIONS = ("report", "warn", "fail")
"""What a policy may ask for, from the most lenient."""
_ON_THE_WEB = ("url", "arcgis", "catalog")
_LOCATION_FIELDS = (*_ON_THE_WEB, "path", "database_env")
_GOES_WITH = {"where": ("arcgis",), "query": ("catalog",), "headers_env": _ON_THE_WEB}
_NAME = re.compile(r"\w[\w. -]{0,99}")
_HEADER = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")


@dataclass(frozen=True)
class Entry:
    id: str
    url: str | None = field(default=None, repr=False)
    arcgis: str | None = field(default=None, repr=False)
    where: str | None = None
    catalog: str | None = field(default=None, repr=False)
    query: str | None = None
    headers_env: Mapping[str, str] = field(default_factory=dict)
    """For each header, the variable that holds its value."""
    path: str | None = None
    database_env: str | None = None
    tables: str | None = None
    series: bool = False
    format: Format = DEFAULT_FORMAT
    key: tuple[str, ...] = ()
    owner: str | None = None
    policy: Mapping[str, str] = field(default_factory=dict)
    extra: Mapping[str, str] = field(default_factory=dict)
    """The fields of text that only the list's reader knows, such as a source's title."""

    @property
    def address(self) -> str | None:
        """Return the entry's URL, with any secret in it."""
        return self.url or self.arcgis or self.catalog

    @property
    def location(self) -> str:
        """Return a hash of what the entry points at."""
        address = self.address and public_url(self.address)
        part = self.tables or self.where or self.query
        return short_hash(address, self.path, self.database_env, part)


def entry_id(resource: str) -> str:
    return resource.partition("/")[0]


def parent_paths(resource: str) -> Iterator[str]:
    """Return `a`, `a/b.zip` and `a/b.zip/c.csv` for the last of these."""
    return accumulate(resource.split("/"), lambda outer, inner: f"{outer}/{inner}")


def short_hash(*parts: str | None) -> str:
    """Return a hash to store in place of the parts, since even a URL's path can hold a token."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


@dataclass
class EntryReader:
    """Reads entries and collects their problems, which quote no value in case it is secret."""

    path: Path
    problems: list[Problem] = field(default_factory=list)

    @property
    def mistakes(self) -> tuple[str, ...]:
        return tuple(map(str, sorted(self.problems)))

    def sections(self, known: Collection[str]) -> dict[str, Node]:
        """Return the file's top-level fields. Raise OSError if it cannot be read."""
        try:
            return self._fields(parse(self.path, Document.read(self.path).text), known)
        except Malformed as error:
            self.problems += error.args
            return {}

    def entries(self, node: Node | None, known: Collection[str]) -> tuple[Entry, ...]:
        """Return the valid entries. Any `known` field that `Entry` lacks goes to `extra`."""
        if node and not node.is_list:
            self._add_problem(node, "expected a list, each entry starting with `- `")
            return ()
        entries: dict[str, Entry] = {}
        for item in node.children if node else ():
            entry = self._entry(item.target or item, known)
            if entry and entries.setdefault(entry.id, entry) is not entry:
                self._add_problem(item, f"repeated id {entry.id!r}")
        return tuple(entries.values())

    def policy(self, node: Node | None) -> dict[str, str]:
        policy = {}
        for change_class, value in self._fields(node, FINDING_CLASSES).items():
            if (action := as_fields(value)) in ACTIONS:
                policy[change_class] = action
            else:
                hint = did_you_mean(str(action), ACTIONS)
                self._add_problem(
                    value, f"{change_class}: expected one of {', '.join(ACTIONS)}{hint}"
                )
        return policy

    def _add_problem(self, node: Node, message: str) -> None:
        self.problems.append(node.problem(self.path, message))

    def _fields(self, node: Node | None, known: Collection[str]) -> dict[str, Node]:
        if node is None:
            return {}
        if not node.is_mapping:
            self._add_problem(
                node, f"expected `field: value`, with fields among {', '.join(known)}"
            )
            return {}
        seen = set()
        for key, _ in node.pairs:
            if key.text in seen and key.text in known:
                self._add_problem(key, f"repeated key {key.text!r}")
            seen.add(key.text)
        found = {}
        for name, (key, value) in node.members.items():
            if name not in known:
                shown = f" {name!r}" if re.fullmatch(r"[A-Za-z_ -]{1,20}", name) else ""
                hint = did_you_mean(name, known) or f"; the fields are {', '.join(known)}"
                self._add_problem(key, f"unknown field{shown}{hint}")
            elif as_fields(value) is not None:
                found[name] = value.target or value
        return found

    def _entry(self, node: Node, known: Collection[str]) -> Entry | None:
        before, values = len(self.problems), dict[str, Any]()
        for name, value in self._fields(node, known).items():
            try:
                values[name] = self._value(name, value)
            except ValueError as fault:
                self._add_problem(value, f"{name}: {fault}")
        if len(self.problems) == before:
            places = [each for each in _LOCATION_FIELDS if each in known]
            if "id" not in values:
                self._add_problem(node, "id: missing")
            if sum(each in values for each in places) != 1:
                self._add_problem(node, f"an entry takes exactly one of {', '.join(places)}")
            elif ("tables" in values) != ("database_env" in values):
                self._add_problem(node, "database_env and tables go together")
            for name, hosts in _GOES_WITH.items():
                if name in values and values.keys().isdisjoint(hosts):
                    self._add_problem(node, f"{name} goes with {' or '.join(hosts)}")
        if len(self.problems) > before:
            return None
        extra = {name: values.pop(name) for name in values.keys() - Entry.__annotations__.keys()}
        return Entry(**values, extra=extra)

    def _value(self, name: str, node: Node) -> object:
        if name == "policy":
            return self.policy(node)
        if name == "format":
            return _format(self._fields(node, Format.model_fields))
        if name == "key":
            return tuple(map(_text, node.children if node.is_list else [node]))
        return _headers(node) if name == "headers_env" else _scalar(name, _text(node))


def _format(settings: Mapping[str, Node]) -> Format:
    try:
        return Format.model_validate({name: as_fields(node) for name, node in settings.items()})
    except ValidationError as error:
        fault = error.errors()[0]
        why = fault["msg"].removeprefix("Value error, ")
        raise ValueError(f"{fault['loc'][0]}: {why}") from None


def _scalar(name: str, text: str) -> object:
    if name == "series":
        if (truth := as_bool(text)) is None:
            raise ValueError("expected true or false")
        return truth
    if name == "id" and not _NAME.fullmatch(text):
        raise ValueError("expected up to 100 letters, digits, spaces, '_', '-' and '.'")
    if name == "database_env" and not text.isidentifier():
        raise ValueError("expected the name of an environment variable that holds the URL")
    if name in _ON_THE_WEB and not is_web_address(text):
        raise ValueError("expected an http:// or https:// address; a local file goes under `path`")
    if name == "path" and "://" in text:
        raise ValueError("expected a file or a pattern; an address goes under `url`")
    return text


def _text(node: Node) -> str:
    node = node.target or node
    if node.is_list or node.is_mapping:
        raise ValueError("expected one piece of text; try quoting it")
    if not node.text.strip():
        raise ValueError("is empty")
    return node.text


def _headers(node: Node) -> dict[str, str]:
    members = node.members if node.is_mapping else {}
    headers = {name: _text(value) for name, (_, value) in members.items()}
    valid = (_HEADER.fullmatch(name) and text.isidentifier() for name, text in headers.items())
    if not (node.is_mapping and all(valid)):
        raise ValueError(
            "expected each header with the name of the environment variable that holds its value,"
            " as {Authorization: PORTAL_TOKEN}"
        )
    return headers
