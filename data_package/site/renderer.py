"""Render the site's templates, with every value escaped for HTML, XML or Markdown."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from urllib.parse import quote

import jinja2
import msgspec
from markupsafe import Markup

from data_package.cell_text import exact_text
from data_package.maps.legend import meanings
from data_package.paragraphs import paragraphs
from data_package.site import formatting
from data_package.site.isolation import isolated, marks_as_markup
from ridescore_core import counted, markdown_text, printable, span


class _Verbatim(str):
    """Markdown that needs no escaping."""


def render(template: str, **values: object) -> bytes:
    is_markdown = ".md" in template
    text = _environment(is_markdown).get_template(f"{template}.j2").render(values)
    return (text if is_markdown else marks_as_markup(text, ".html" in template)).encode()


@cache
def _environment(is_markdown: bool) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=not is_markdown,
        finalize=_markdown if is_markdown else _markup,
        undefined=jinja2.StrictUndefined,
        optimized=False,  # which would take longer than it saves in one rendering
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals |= {
        "formatting": formatting,
        "meanings": meanings,
        "span": span,
        "asset": _asset,
    }
    environment.filters |= {
        "counted": counted,
        "exact": exact_text,
        "grouped": "{:,}".format,
        "paragraphs": paragraphs,
        "printable": printable,
        "link": lambda address: _Verbatim(f"<{quote(address, safe=':/%')}>"),
        "verbatim": _Verbatim,
        "script_hash": _script_hash,
        "script_data": _script_data,
    }
    return environment


def _markdown(value: object) -> str:
    if isinstance(value, _Verbatim):
        return value
    return "" if value is None else isolated(markdown_text(value))


def _markup(value: object) -> object:
    return isolated(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _asset(name: str) -> Markup:
    """Return one of our style sheets or scripts, for a page to embed."""
    return Markup((files(__package__) / "templates" / name).read_text(encoding="utf-8"))


def _script_hash(script: str) -> str:
    """Return the hash by which a page's Content Security Policy allows this one script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def _script_data(value: object) -> Markup:
    return Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c"))
