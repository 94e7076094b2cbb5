"""Write fields as YAML that every reader, not only ours, takes for the same names and values."""

import re
from dataclasses import dataclass
from typing import Any

import yaml

_BARE = re.compile(r"[^\W\d](?:[\w./()-]|:(?=\w)| (?=[\w(]))*")
_NOT_TEXT = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}


@dataclass(frozen=True)
class Commented:
    """Text with a comment beside it."""

    text: str
    note: str


def as_read_back(value: Any) -> Any:
    """Return what reading gives once `value` is written: mappings, lists and text."""
    match value:
        case dict():
            return {as_read_back(key): as_read_back(item) for key, item in value.items()}
        case list():
            return [as_read_back(item) for item in value]
        case Commented():
            return value.text
        case bool():
            return str(value).lower()
    return None if value is None else str(value)


@dataclass(frozen=True)
class Renderer:
    """Renders values as YAML text, in block or flow style."""

    unicode: bool
    """False where the file's encoding is too narrow, so that other characters are escaped."""

    def block(self, name: object, value: Any, indent: int) -> str:
        """Render a field in block style, with its first line not indented."""
        key, inner = self.flow(name, indent), "\n" + " " * (indent + 2)
        if isinstance(value, dict):
            return f"{key}:{inner}{self.fields(value, indent + 2)}"
        if isinstance(value, list) and any(isinstance(item, dict) for item in value):
            return f"{key}:" + "".join(f"{inner}- {self.fields(v, indent + 4)}" for v in value)
        return f"{key}: {self.flow(value, indent).rstrip()}"

    def fields(self, fields: dict[Any, Any], indent: int) -> str:
        return ("\n" + " " * indent).join(self.block(k, v, indent) for k, v in fields.items())

    def flow(self, value: Any, indent: int, quote: str = "") -> str:
        match value:
            case dict():
                return "{" + ", ".join(self.pair(k, v, indent) for k, v in value.items()) + "}"
            case list():
                return "[" + ", ".join(self.flow(item, indent) for item in value) + "]"
            case Commented():
                return f"{self.flow(value.text, indent)}  # {value.note}\n" + " " * (indent + 2)
            case str():
                return self._text(value, quote)
        return "null" if value is None else str(as_read_back(value))

    def pair(self, name: object, value: Any, indent: int) -> str:
        return f"{self.flow(name, indent)}: {self.flow(value, indent)}"

    def _text(self, text: str, quote: str) -> str:
        legible = text.isprintable() and (self.unicode or text.isascii())
        if legible and not quote and _BARE.fullmatch(text) and text.lower() not in _NOT_TEXT:
            return text
        if legible and (quote == "'" or (not quote and '"' in text)):
            return "'" + text.replace("'", "''") + "'"
        return yaml.dump(text, default_style='"', width=2**30, allow_unicode=legible).rstrip()
