"""Put a package's metadata into words for a reader who is no programmer."""

import re
from contextlib import suppress

from data_package.cell_text import rounded_text
from data_package.coverage import FREQUENCIES
from data_package.descriptor import Descriptor, SchemaField, SchemaRule, marked
from data_package.manifest import Manifest
from data_package.version import DRAFT
from descriptions import Column, period_text
from ridescore_core import span

_TYPE_NAMES = {
    "string": "text",
    "bool": "true or false",
    "int": "whole number",
    "float": "number",
    "decimal": "exact number",
    "time": "time of day",
    "timestamp": "date and time",
    "json": "list or record",
    "geometry": "location",
}
_FAULTS = {
    "nulls": "missing",
    "range": "out of range",
    "values": "with another value",
    "pattern": "not matching the pattern",
    "length": "of another length",
    "unique": "repeated",
}


def type_name(field: SchemaField) -> str:
    return _TYPE_NAMES.get(field.stored_as.rstrip("0123456789"), field.stored_as)


def tolerances(column: Column) -> str:
    """Describe how many rows may break each of a column's rules."""
    return "; ".join(f"up to {limit} {_FAULTS[rule]}" for rule, limit in column.tolerances.items())


def range_text(column: Column) -> str:
    return period_text(column.period) if column.period else span(column.bounds) or ""


def box_text(box: tuple[float, ...]) -> str:
    return "west {}, south {}, east {}, north {}".format(*box)


def column_rules(column: Column) -> dict[str, str]:
    """Return what else a column's description states, by heading."""
    length = span(column.length)
    stated = {
        "Pattern": column.pattern,
        "Length": length and f"{length} characters",
        "Unique": "No value repeats" if column.unique else None,
        "Optional": "Other versions may lack this column" if column.optional else None,
        "Tags": ", ".join(column.tags),
    }
    return {heading: text for heading, text in stated.items() if text}


def rule_terms(rule: SchemaRule) -> str:
    """Return the groups for which a SQL rule holds, and what it tolerates."""
    groups = f", for each {', '.join(rule.by)}" if rule.by else ""
    return groups + (f", with up to {rule.tolerate} breaking it" if rule.tolerate else "")


def fact_label(manifest: Manifest, name: str) -> str:
    """Return the manifest's label for a fact, or else its name in words."""
    labelled = manifest.facts.get(name)
    return labelled.label if labelled else name.replace("_", " ").capitalize()


def fact_value(manifest: Manifest, name: str, value: float | str) -> str:
    if name in manifest.facts and manifest.facts[name].share:
        with suppress(ValueError):
            return f"{100 * float(value):.3g}%"
    return rounded_text(value)


def credits(package: Descriptor) -> dict[str, str | None]:
    """Return the suppliers of the sources, each once, with a URL where there is one."""
    named = {each.title: each.path for each in package.credited}
    declared = [source.credit for source in package.sources or () if source.credit]
    # A source's own credit may already name someone whom the manifest credits.
    kept = {
        name: address
        for name, address in named.items()
        if address or not any(f" {name} " in f" {credit.replace(',', ' ')} " for credit in declared)
    }
    return kept | {credit: kept.get(credit) for credit in declared}


def citation(package: Descriptor) -> str:
    """Return a citation of the package, with the publisher as its author."""
    assert package.publisher
    is_draft = package.version == DRAFT
    version = "unpublished draft" if is_draft else f"version {package.version}"
    parts = [
        f"{package.publisher.title} ({package.as_of.year})",
        f"{marked(package.title, package.made_up)}, {version} [data set]",
        f"Data as of {package.as_of}",
        f"Licence: {', '.join(licence.name for licence in package.licenses)}",
    ]
    if supplied := credits(package):
        parts.append(f"Made from data of: {'; '.join(supplied)}")
    text = " ".join(re.sub(r"\.?$", ".", part, count=1) for part in parts)
    addresses = () if is_draft else (package.identifier_text, package.url(f"{package.version}/"))
    return " ".join(filter(None, (text, *addresses)))


def coverage(package: Descriptor) -> dict[str, str]:
    """Return what `package.yaml` says of the data's place, period and so on, by heading."""
    place, words = package.spatial, {code: word for word, code in FREQUENCIES.items()}
    stated = {
        "Place": box_text(place) if isinstance(place, tuple) else place,
        "Period": (package.temporal or "").replace("/..", " onward").replace("/", " to "),
        "Updates": words.get(package.frequency or "", package.frequency),
        "Keywords": ", ".join(package.keywords or ()),
    }
    return {heading: text for heading, text in stated.items() if text}
