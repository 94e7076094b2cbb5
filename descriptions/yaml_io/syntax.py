"""Parse YAML into nodes that keep their text as typed and their position in the file.

PyYAML's loaders would read `No` as false and `010` as 8, and keep the last of two equal keys.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from descriptions.problems import Malformed, Problem

MAX_SIZE = 20_000_000
"""Bytes in a file; also characters once every alias is written out.

That is 1,000 for each column of the widest table that is read.
"""
MAX_NODES = 1_500_000
"""Names, values, lists and mappings: enough for 20 categories in each column of that table."""
MAX_DEPTH = 20

_TOO_DEEP = f"nesting is deeper than the limit of {MAX_DEPTH} levels"
_SYNTAX_HINTS = {
    r"(?m)^ *\t": "indent with spaces, not tabs",
    r"(?m)^```": "delete the Markdown code fence",
    "\N{NO-BREAK SPACE}": "retype the no-break space on or above this line as a plain space",
    r"(?m)^[ -]*\w+:\S": "put a space after the colon",
}
_DEFAULT_HINT = "check the indentation and brackets, and quote text that holds ': '"


@dataclass(eq=False)
class Node:
    """A scalar, list, mapping or alias, with its position in the file."""

    event: Any
    """The parser's first event for it, which holds its kind, style, anchor and start."""
    end: int
    children: list["Node"] = field(default_factory=list)
    """A list's items, or a mapping's keys and values in turn."""
    target: "Node | None" = None
    """What an alias stands for."""
    size: int = 1
    nodes: int = 1
    depth: int = 1

    @property
    def start(self) -> int:
        return int(self.event.start_mark.index)

    @property
    def indent(self) -> int:
        return int(self.event.start_mark.column)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.event, yaml.MappingStartEvent)

    @property
    def is_list(self) -> bool:
        return isinstance(self.event, yaml.SequenceStartEvent)

    @property
    def is_flow(self) -> bool:
        return bool(getattr(self.event, "flow_style", False))

    @property
    def text(self) -> str:
        """A scalar's text. The line end that closes a `>` or `|` block is layout, not content."""
        event = (self.target or self).event
        return str(event.value.rstrip() if event.style in (">", "|") else event.value)

    @property
    def pairs(self) -> list[tuple["Node", "Node"]]:
        """A mapping's own keys and values."""
        return list(zip(self.children[::2], self.children[1::2], strict=True))

    @cached_property
    def members(self) -> dict[str, tuple["Node", "Node"]]:
        """A mapping's keys and values by name, with those that it takes in through `<<`."""
        own, taken = {}, dict[str, tuple[Node, Node]]()
        for key, value in self.pairs:
            sources = [
                node.target or node for node in (value.children if value.is_list else [value])
            ]
            if key.text == "<<" and all(source.is_mapping for source in sources):
                for source in sources:
                    taken = source.members | taken
            else:
                own[key.text] = key, value
        return taken | own

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def problem(self, path: Path, message: str) -> Problem:
        return _problem(path, self.event.start_mark, message)


def parse(path: Path, text: str) -> Node | None:
    """Return the file's one document, or None if it holds only comments and blank lines."""
    events = yaml.parse(text, yaml.CBaseLoader)
    try:
        roots = [
            _compose(path, event, events, {}, 1)
            for event in events
            if isinstance(event, yaml.NodeEvent)
        ]
    except yaml.MarkedYAMLError as error:
        raise Malformed(_syntax_problem(path, text, error)) from None
    except yaml.reader.ReaderError as error:
        lines = text.encode()[: error.position].decode(errors="ignore").split("\n")
        message = f"holds the control character U+{error.character:04X}"
        raise Malformed(Problem(path, len(lines), len(lines[-1]) + 1, message)) from None
    roots = [root for root in roots if root.end > root.start]
    if len(roots) > 1:
        raise Malformed(roots[1].problem(path, "a second YAML document; a file holds one"))
    return roots[0] if roots else None


def _compose(
    path: Path, event: Any, events: Iterator[Any], anchors: dict[str, Node], level: int
) -> Node:
    """Build a node from events, applying the limits as they arrive so that none is exceeded."""
    node = Node(event, event.end_mark.index, size=1 + len(getattr(event, "value", "")))

    def refuse(message: str) -> Malformed:
        return Malformed(node.problem(path, message))

    if isinstance(event, yaml.AliasEvent):
        if event.anchor not in anchors:
            raise refuse(
                f"the alias *{event.anchor} names no anchor before it; quote it if it is text"
            )
        node.target = anchors[event.anchor]
        node.size, node.nodes, node.depth = node.target.size, node.target.nodes, node.target.depth
    elif event.tag not in (None, "tag:yaml.org,2002:str"):
        raise refuse(f"the YAML tag {event.tag!r} has no meaning here; quote it if it is text")
    if level + node.depth - 1 > MAX_DEPTH:
        raise refuse(_TOO_DEEP)

    if node.is_mapping or node.is_list:
        while not isinstance(inner := next(events), yaml.CollectionEndEvent):
            child = _compose(path, inner, events, anchors, level + 1)
            named = child.target or child
            is_key = node.is_mapping and len(node.children) % 2 == 0
            if is_key and (named.is_mapping or named.is_list):
                raise Malformed(child.problem(path, "a field's name must be text; quote it"))
            node.children.append(child)
            node.size += child.size
            node.nodes += child.nodes
            node.depth = max(node.depth, child.depth + 1)
            if node.size > MAX_SIZE:
                raise refuse(f"its aliases expand past the limit of {MAX_SIZE:,} characters")
            if node.nodes > MAX_NODES:
                raise refuse(f"it and its aliases expand past the limit of {MAX_NODES:,} values")
        closing: Any = inner.end_mark
        node.end = closing.index if node.is_flow else node.children[-1].end
    if event.anchor and not node.target:
        anchors[event.anchor] = node
    return node


def _syntax_problem(path: Path, text: str, error: yaml.MarkedYAMLError) -> Problem:
    mark: Any = error.problem_mark
    cause = str(error.problem)
    if "nesting depth" in cause:  # the scanner reads ahead, and can reach its own limit first
        return _problem(path, mark, _TOO_DEEP)
    if (began := error.context_mark) and began.line != mark.line:
        cause += f" ({error.context} from line {began.line + 1})"
    nearby = "\n".join(text.splitlines()[max(mark.line - 1, 0) : mark.line + 1])
    advice = next(
        (hint for sign, hint in _SYNTAX_HINTS.items() if re.search(sign, nearby)), _DEFAULT_HINT
    )
    return _problem(path, mark, f"not valid YAML: {cause}; {advice}")


def _problem(path: Path, mark: Any, message: str) -> Problem:
    return Problem(path, mark.line + 1, mark.column + 1, message)
