"""Edit a YAML file by changing only the characters that have to change."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from descriptions.document import Document, as_fields
from descriptions.problems import DescriptionError, Malformed
from descriptions.yaml_io.renderer import Renderer, as_read_back
from descriptions.yaml_io.syntax import Node

_Splices = Iterator[tuple[int, int, str]]
"""Edits, each as a start and an end in the old text, and the text that replaces that span."""

_NEWLINE = re.compile(r"\r\n?|\n")
_BLANK_LINE = re.compile(r"\n[ \t]*\r?\n")
_COMMENT = re.compile(r"#[^\r\n]*")
_COMMENT_LINE = re.compile(r"( *)#[^\r\n]*(?:\r\n?|\n)")
_PASSES = 4
"""Editing an anchor changes its aliases too, and the next pass writes those out as they were."""


def edit_document(document: Document, fields: dict[str, Any]) -> Document:
    """Return the document edited to hold `fields`, after reading it back to verify that."""
    wanted = as_read_back(fields)
    newline = found[0] if (found := _NEWLINE.search(document.text)) else "\n"
    unended = document.root is not None and not document.text.endswith(("\n", "\r"))
    try:
        for _ in range(_PASSES):
            if document.fields == wanted:
                return document
            text = document.text
            if text and not text.endswith(("\n", "\r")):
                text += newline
            editor = _Editor(text, Renderer(unicode=document.encoding.startswith("utf")))
            text = editor.spliced(document.root, fields, newline)
            edited = replace(document, text=text.rstrip("\r\n") if unended else text)
            document = Document.from_bytes(document.path, edited.to_bytes())
        cause = "the result would say something else"
    except Malformed as error:
        cause = error.problems[0].message
    raise DescriptionError(f"{document.path} could not be updated and is unchanged: {cause}")


@dataclass(frozen=True)
class _Editor:
    text: str
    render: Renderer

    def spliced(self, root: Node | None, fields: dict[str, Any], newline: str) -> str:
        if root is None:
            return self.text + self.render.fields(fields, 0).replace("\n", newline) + newline
        pieces, done = [], 0
        # The sort is stable, so where additions meet, the innermost comes first.
        for start, end, new in sorted(self._mapping(root, fields), key=lambda splice: splice[:2]):
            pieces += [self.text[done:start], new.replace("\n", newline)]
            done = end
        return "".join(pieces) + self.text[done:]

    def _mapping(self, node: Node, fields: dict[Any, Any], under: str = "") -> _Splices:
        own = {key.text: (key, value) for key, value in node.pairs}
        old, wanted = as_fields(node, under), as_read_back(fields)
        # What `<<` brings in cannot be deleted, only overridden.
        fields = fields | dict.fromkeys(n for n in old if n not in wanted and n not in own)
        for name in own.keys() & old.keys() - wanted.keys():
            yield self._deletion(node, *own[name])

        indent = node.children[0].indent
        before = next(v for k, v in reversed(node.pairs) if k.text in wanted or k.text not in old)
        for name, value in fields.items():
            text = as_read_back(name)
            changed = old.get(text) != wanted.get(text)
            if text in own:
                key, before = own[text]
                if changed:
                    yield from self._field(node, key, before, value)
            elif changed and node.is_flow:
                yield before.end, before.end, ", " + self.render.pair(name, value, indent)
            elif changed:
                yield self._lines_after(before, indent, self.render.block(name, value, indent))

    def _field(self, parent: Node, key: Node, node: Node, value: Any) -> _Splices:
        old = as_fields(node, key.text)
        if node.is_mapping and node.children and isinstance(value, dict):
            yield from self._mapping(node, value, key.text)
        elif node.is_list and isinstance(value, list) and _grows(old, value):
            yield from self._list(key, node, value)
        elif node.is_list or node.is_mapping or old is None:
            write = self.render.pair if parent.is_flow else self.render.block
            end = self._end(node)
            comments = self._comments(key.start, end, key, node)
            yield key.start, end, comments + write(key.text, value, key.indent)
        else:
            yield self._replacement(node, value)

    def _list(self, key: Node, node: Node, items: list[Any]) -> _Splices:
        old = as_fields(node, key.text)
        kept, index = len(old) == len(items), 0
        for item in items:
            if index < len(old) and (kept or _identity(item) == _identity(old[index])):
                child = node.children[index]
                if child.is_mapping:
                    yield from self._mapping(child, item)
                elif old[index] != as_read_back(item):
                    yield self._replacement(child, item)
                index += 1
            else:
                yield self._insertion(key, node, index, item)

    def _insertion(self, key: Node, node: Node, index: int, item: Any) -> tuple[int, int, str]:
        first = node.children[0]
        if node.is_flow:
            own_lines = first.event.start_mark.line > node.event.start_mark.line
            comma = ",\n" + " " * first.indent if own_lines else ", "
            new = self.render.flow(item, first.indent)
            at = node.children[index - 1].end if index else first.start
            return at, at, comma + new if index else new + comma

        # The parser puts a list's opening either just before or just after its first dash.
        opening = node.event.end_mark
        indent = opening.column - (self.text[opening.index] != "-")
        dash = "-".ljust(first.indent - indent - 1) + " "
        if isinstance(item, dict):
            new = dash + self.render.fields(item, indent + len(dash))
        else:
            new = dash + self.render.flow(item, indent)
        at, _, new = self._lines_after(node.children[index - 1] if index else key, indent, new)
        if node.children[1:] and _BLANK_LINE.search(
            self.text, self._end(first), node.children[1].start
        ):
            new = "\n" + new if index else new + "\n"
        return at, at, new

    def _replacement(self, node: Node, value: Any) -> tuple[int, int, str]:
        style = getattr(node.event, "style", "")
        anchor = f"&{node.event.anchor} " if node.event.anchor and not node.target else ""
        new = self.render.flow(value, node.indent, quote=style if style in ("'", '"') else "")
        return node.start, self._end(node), anchor + new

    def _deletion(self, parent: Node, key: Node, value: Node) -> tuple[int, int, str]:
        index, margin = parent.children.index(key), key.start - key.indent
        if not parent.is_flow and not self.text[margin : key.start].strip():
            end = self._next_line(value)
            comments = self._comments(margin, end, key, value)
            return margin, end, (" " * key.indent + comments).rstrip(" ")
        if index == 0:
            start, end = key.start, parent.children[2].start
        else:
            start, end = parent.children[index - 1].end, value.end
        comments = self._comments(start, end, key, value)
        return start, end, f"  {comments}" if comments and index else comments

    def _comments(self, start: int, end: int, key: Node, value: Node) -> str:
        """Return the comments in a span that is being replaced, each ending at the key's indent."""
        leaves = [n for n in (key, *value.walk()) if not n.is_list and not n.is_mapping]
        edges = [start, *(edge for leaf in leaves for edge in (leaf.start, leaf.end)), end]
        gaps = zip(edges[::2], edges[1::2], strict=True)
        found = (comment for gap in gaps for comment in _COMMENT.findall(self.text, *gap))
        return "".join(f"{comment}\n" + " " * key.indent for comment in found)

    def _lines_after(self, node: Node, indent: int, new: str) -> tuple[int, int, str]:
        """Insert lines after a node, and after any more deeply indented comments below it."""
        at = self._next_line(node)
        while (comment := _COMMENT_LINE.match(self.text, at)) and len(comment[1]) > indent:
            at = comment.end()
        return at, at, " " * indent + new + "\n"

    def _next_line(self, node: Node) -> int:
        return next(_NEWLINE.finditer(self.text, self._end(node))).end()

    def _end(self, node: Node) -> int:
        """Return where a node's text ends, without the blank lines after a `>` block."""
        end = node.end
        while self.text[end - 1] in " \t\r\n":
            end -= 1
        return end


def _identity(item: Any) -> object:
    return item.get("name") if isinstance(item, dict) else item


def _grows(old: list[Any], new: list[Any]) -> bool:
    """Return whether the new list only changes items in place, or only adds some."""
    remaining = map(_identity, new)
    return bool(old) and (len(old) == len(new) or all(_identity(o) in remaining for o in old))
