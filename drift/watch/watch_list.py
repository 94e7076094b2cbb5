"""Read watch.yaml. A mistake is reported with its line, and costs only the entry that holds it."""

import hashlib
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args
from urllib.parse import urlsplit

from descriptions.document import Document, as_fields
from descriptions.problems import Malformed, Problem, nearest
from descriptions.syntax import Node, parse
from drift.changes import ChangeClass
from table_io.addresses import public_url

ACTIONS = ("report", "warn", "fail")
"""What a policy may ask for, from the most lenient."""

_PLACES = ("url", "path", "database_env")
_FIELDS = ("id", *_PLACES, "tables")
_NAME = re.compile(r"\w[\w. -]{0,99}")


@dataclass(frozen=True)
class Entry:
    id: str
    url: str | None = field(default=None, repr=False)
    path: str | None = None
    database_env: str | None = None
    tables: str | None = None

    @property
    def location(self) -> str:
        """What the entry points at. Hashed, since even a URL's path can hold a token."""
        place = (self.url and public_url(self.url), self.path, self.database_env, self.tables)
        return hashlib.sha256(ascii(place).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class WatchList:
    folder: Path = Path()
    entries: tuple[Entry, ...] = ()
    policy: Mapping[str, str] = field(default_factory=dict)
    mistakes: tuple[str, ...] = ()


def read_watch_list(path: Path | None) -> WatchList:
    if path is None:
        return WatchList()
    try:
        document = Document.read(path)
        root = parse(path, document.text)
    except Malformed as error:
        return WatchList(mistakes=(str(error),))
    except OSError as error:
        return WatchList(mistakes=(f"{path}: {error.strerror}",))
    reader = _Reader(path)
    top = reader.fields(root, ("resources", "policy"))
    entries = reader.entries(top.get("resources"))
    policy = reader.policy(top.get("policy"))
    return WatchList(path.parent, entries, policy, tuple(map(str, sorted(reader.problems))))


@dataclass
class _Reader:
    """Collects problems as it goes. None quotes a value, which could be a URL with its secret."""

    path: Path
    problems: list[Problem] = field(default_factory=list)

    def refuse(self, node: Node, message: str) -> None:
        self.problems.append(node.problem(self.path, message))

    def fields(self, node: Node | None, known: Collection[str]) -> dict[str, Node]:
        if node is None:
            return {}
        if not node.is_mapping:
            self.refuse(node, f"expected `field: value`, with fields among {', '.join(known)}")
            return {}
        seen = set()
        for key, _ in node.pairs:
            if key.text in seen and key.text in known:
                self.refuse(key, f"repeated key {key.text!r}")
            seen.add(key.text)
        found = {}
        for name, (key, value) in node.members.items():
            if name not in known:
                shown = f" {name!r}" if re.fullmatch(r"[A-Za-z_ -]{1,20}", name) else ""
                hint = nearest(name, known) or f"; the fields are {', '.join(known)}"
                self.refuse(key, f"unknown field{shown}{hint}")
            elif as_fields(value) is not None:
                found[name] = value.target or value
        return found

    def entries(self, node: Node | None) -> tuple[Entry, ...]:
        if node and not node.is_list:
            self.refuse(node, "resources: expected a list, each entry starting with `- `")
            return ()
        entries: dict[str, Entry] = {}
        for item in node.children if node else ():
            entry = self.entry(item.target or item)
            if entry and entries.setdefault(entry.id, entry) is not entry:
                self.refuse(item, f"repeated id {entry.id!r}")
        return tuple(entries.values())

    def entry(self, node: Node) -> Entry | None:
        before = len(self.problems)
        fields = self.fields(node, _FIELDS)
        for name, value in fields.items():
            if value.is_list or value.is_mapping:
                self.refuse(value, f"{name}: expected one piece of text; try quoting it")
            elif fault := _fault(name, value.text):
                self.refuse(value, f"{name}: {fault}")
        if len(self.problems) == before:
            if "id" not in fields:
                self.refuse(node, "id: missing")
            if sum(place in fields for place in _PLACES) != 1:
                self.refuse(node, f"an entry takes exactly one of {', '.join(_PLACES)}")
            elif ("tables" in fields) != ("database_env" in fields):
                self.refuse(node, "database_env and tables go together")
        if len(self.problems) > before:
            return None
        return Entry(**{name: value.text for name, value in fields.items()})

    def policy(self, node: Node | None) -> dict[str, str]:
        policy = {}
        for change_class, value in self.fields(node, get_args(ChangeClass)).items():
            if (action := as_fields(value)) in ACTIONS:
                policy[change_class] = action
            else:
                hint = nearest(str(action), ACTIONS)
                self.refuse(value, f"{change_class}: expected one of {', '.join(ACTIONS)}{hint}")
        return policy


def _fault(name: str, text: str) -> str | None:
    if name == "id" and not _NAME.fullmatch(text):
        return "expected up to 100 letters, digits, spaces, '_', '-' and '.'"
    if name == "database_env" and not text.isidentifier():
        return "expected the name of an environment variable that holds the URL"
    if name == "url" and not _is_web_address(text):
        return "expected an http:// or https:// address; a local file goes under `path`"
    if name == "path" and "://" in text:
        return "expected a file or a pattern; an address goes under `url`"
    return None if text.strip() else "is empty"


def _is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
