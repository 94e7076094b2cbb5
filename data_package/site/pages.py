"""The package's README and its one HTML page, both read off the descriptor."""

from collections.abc import Callable, Mapping
from urllib.parse import quote

import jinja2

from asset_checks.markdown import markdown_text
from data_package.dataset import Dataset
from data_package.descriptor import Descriptor, SchemaField
from data_package.manifest import Manifest
from data_package.site.charts import chart_of, exact
from data_package.site.facts import in_words
from data_package.site.maps import coloured_map, small_map
from table_io.plurals import counted

_KINDS = {
    "string": "text",
    "boolean": "true or false",
    "integer": "whole number",
    "number": "number",
    "date": "date",
    "datetime": "date and time",
    "any": "location",
}
"""Each Table Schema type, for a reader who is no programmer."""


class _Link(str):
    """Markdown that needs no escaping."""


def readme(package: Descriptor, manifest: Manifest) -> str:
    template = _template("README.md.j2", finalize=_markdown)
    return template.render(package=package, manifest=manifest, link=_link)


def page(package: Descriptor, manifest: Manifest, datasets: Mapping[str, Dataset]) -> str:
    return _template("index.html.j2").render(
        package=package,
        datasets=datasets,
        manifest=manifest,
        map=manifest.map and coloured_map(manifest.map, datasets),
        small_map=small_map,
        chart_of=chart_of,
        kinds=_KINDS,
    )


def _template(name: str, finalize: Callable[[object], str] | None = None) -> jinja2.Template:
    """Whatever a template prints is escaped, for HTML or else by `finalize`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=finalize is None,
        finalize=finalize,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"counted": counted, "exact": exact, "span": _span}
    environment.filters["grouped"] = "{:,}".format
    return environment.get_template(name, globals={"in_words": in_words})


def _markdown(value: object) -> str:
    if isinstance(value, _Link):
        return value
    return "" if value is None else markdown_text(value)


def _link(address: str) -> _Link:
    return _Link(f"<{quote(address, safe=':/%')}>")


def _span(field: SchemaField) -> str | None:
    low, high = field.constraints.minimum, field.constraints.maximum
    if low is None:
        return None if high is None else f"at most {high}"
    return f"at least {low}" if high is None else f"{low} to {high}"
