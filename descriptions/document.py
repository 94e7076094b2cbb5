"""A description file as its author saved it: its text, its encoding, and where each field is."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from descriptions.model import Column, Description, Geometry, Reference, SqlRule
from descriptions.problems import Malformed, Problem
from descriptions.yaml_io.fields import FieldPath, display_name
from descriptions.yaml_io.syntax import MAX_SIZE, Node, parse
from table_io import Format, encoding_of, marked_encoding

_FIELDS = {
    name
    for model in (Description, Format, Geometry, Reference, Column, SqlRule)
    for name in model.model_fields
}
_NULLS = ("", "~", "null", "Null", "NULL")
_NAME_FIELDS = (
    "name",
    "column",
    "dataset",
    "key[]",
    "columns[]",
    "to[]",
    "by[]",
    "values[]",
    "missing[]",
)
"""The fields and list items that hold a name, where `null` is a name like any other."""


@dataclass(frozen=True)
class Document:
    """A YAML file's text, parsed on demand into fields that know their line and column."""

    path: Path
    text: str = ""
    encoding: str = "utf-8"

    @classmethod
    def read(cls, path: Path) -> Self:
        with path.open("rb") as file:
            return cls.from_bytes(path, file.read(MAX_SIZE + 1))

    @classmethod
    def from_bytes(cls, path: Path, raw: bytes) -> Self:
        if len(raw) > MAX_SIZE:
            raise Malformed(Problem(path, 1, 1, f"larger than the limit of {MAX_SIZE:,} bytes"))
        encoding = marked_encoding(raw) or encoding_of(raw, among=("utf-8", "cp1252"))
        try:
            return cls(path, raw.decode(encoding), encoding)
        except UnicodeDecodeError as error:
            line = 1 + raw.count(b"\n", 0, error.start)
            message = "not text in a known encoding; save it as UTF-8"
            raise Malformed(Problem(path, line, 1, message)) from None

    def to_bytes(self) -> bytes:
        return self.text.encode(self.encoding)

    @cached_property
    def root(self) -> Node | None:
        root = parse(self.path, self.text)
        if root and not root.is_mapping:
            message = "expected fields, each as `field: value`"
            raise Malformed(root.problem(self.path, message))
        return root

    @cached_property
    def fields(self) -> dict[str, Any]:
        return as_fields(self.root) if self.root else {}

    def problem(self, loc: FieldPath, message: str, at_key: bool = False) -> Problem:
        """Return a problem at a field's value, or at its nearest parent if it is absent."""
        message = f"{name}: {message}" if (name := display_name(self.fields, loc)) else message
        if self.root is None:
            return Problem(self.path, 1, 1, message)
        key = node = self.root
        for step in loc:
            parent = node.target or node
            if parent.is_list and isinstance(step, int):
                key = node = parent.children[step]
            elif parent.is_mapping and step in parent.members:
                key, node = parent.members[str(step)]
        return (key if at_key else node).problem(self.path, message)

    def repeated_keys(self) -> Iterator[Problem]:
        for node in self.root.walk() if self.root else ():
            first: dict[str, Node] = {}
            for key, _ in node.pairs if node.is_mapping else ():
                if (earlier := first.setdefault(key.text, key)) is not key:
                    line = earlier.event.start_mark.line + 1
                    yield key.problem(self.path, f"repeated key {key.text!r}, first on line {line}")


def as_fields(node: Node, under: str = "") -> Any:
    """Convert a node to mappings, lists and text, dropping known fields that are empty or null."""
    node = node.target or node
    if node.is_list:
        return [as_fields(item, f"{under}[]") for item in node.children]
    if node.is_mapping and under == "values":
        return {name: as_fields(value) or "" for name, (_, value) in node.members.items()}
    if node.is_mapping:
        fields = {name: as_fields(value, name) for name, (_, value) in node.members.items()}
        return {name: v for name, v in fields.items() if v is not None or name not in _FIELDS}
    nulls = ("",) if under in _NAME_FIELDS else _NULLS
    return None if not node.event.style and node.text in nulls else node.text
