"""The model of `package.yaml`: a package's name, publisher, licence, datasets and map."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    PrivateAttr,
)

from data_package.coverage import Frequency, Period, Place
from descriptions import (
    Description,
    Document,
    FieldPath,
    Malformed,
    Names,
    Problem,
    did_you_mean,
    model_problems,
)
from ridescore_core import CannotRun
from table_io import NUMERIC_TYPES

_CC, _ODC = "https://creativecommons.org", "https://opendatacommons.org/licenses"
_LICENCES = {
    "CC0-1.0": ("Creative Commons Zero 1.0 (CC0 1.0)", f"{_CC}/publicdomain/zero/1.0/"),
    "CC-BY-4.0": ("Creative Commons Attribution 4.0 (CC BY 4.0)", f"{_CC}/licenses/by/4.0/"),
    "CC-BY-SA-4.0": (
        "Creative Commons Attribution-ShareAlike 4.0 (CC BY-SA 4.0)",
        f"{_CC}/licenses/by-sa/4.0/",
    ),
    "ODbL-1.0": ("Open Database License 1.0 (ODbL)", f"{_ODC}/odbl/1-0/"),
    "ODC-By-1.0": ("Open Data Commons Attribution License 1.0", f"{_ODC}/by/1-0/"),
    "PDDL-1.0": ("Open Data Commons Public Domain Dedication and License 1.0", f"{_ODC}/pddl/1-0/"),
}
"""The title and URL of the usual open-data licences, by SPDX identifier."""


def _known_licence(given: object) -> object:
    """Return a licence's fields, with the title and URL filled in for a known licence."""
    fields = {"name": given} if isinstance(given, str) else given
    if not isinstance(fields, dict) or not isinstance(name := fields.get("name"), str):
        return fields
    if not re.fullmatch(r"[A-Za-z0-9._-]+", name):
        raise ValueError(
            "expected an identifier such as CC-BY-4.0; for other terms, give {name, title, url}"
        )
    for identifier, (title, url) in _LICENCES.items():
        if identifier.lower() == name.lower():
            return {"title": title, "url": url} | fields | {"name": identifier}
    return fields


def _package_name(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,99}", name):
        raise ValueError("expected up to 100 lower-case letters, digits, '-', '_' and '.'")
    return name


def _web_address(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/@]+(/\S*)?", url):
        raise ValueError("expected an http:// or https:// address, with no login in it")
    return url


def _date_or_column(value: object) -> object:
    if isinstance(value, str) and re.fullmatch(r"[0-9./-]+", value):
        try:
            return date.fromisoformat(value)
        except ValueError:
            raise ValueError("expected a date such as 2000-01-31, or a column's name") from None
    return value


def _keywords(given: object) -> object:
    """Return a list of keywords as text, each once. One string is split at its commas."""
    words = given.split(",") if isinstance(given, str) else given
    if isinstance(words, list | tuple) and all(isinstance(w, str | int | date) for w in words):
        return tuple(dict.fromkeys(filter(None, (" ".join(str(w).split()) for w in words))))
    raise ValueError("expected a list of words, such as [trees, parks]")


def _shorthand_for(field: str) -> BeforeValidator:
    """Return a validator that reads a plain string as a mapping with this one field."""
    return BeforeValidator(lambda value: {field: value} if isinstance(value, str) else value)


Text = Annotated[str, Field(min_length=1)]
Address = Annotated[str, AfterValidator(_web_address)]


class _Fields(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Publisher(_Fields):
    name: Text
    url: Address | None = None
    email: str | None = None


class LicenceTerms(_Fields):
    name: Text
    title: str | None = None
    url: Address | None = None


class Credit(_Fields):
    title: Text
    url: Address | None = None


class MapSettings(_Fields):
    """The dataset to map, and the columns that colour and label its rows."""

    dataset: str
    colour: str | None = None
    label: str | None = None
    show: Names = ()
    """The columns that a row shows besides those two. By default, all of the dataset's own."""
    parts: dict[str, Annotated[FiniteFloat | str, Field(union_mode="left_to_right")]] = {}
    """The columns that add up to `colour`, each with its weight or the fact that records it."""
    assumed: dict[str, str] = {}
    """For a column with filled-in values, the column that has them as they were recorded."""


class FactLabel(_Fields):
    label: Text
    share: bool = False
    """Whether the fact is shown as a percentage."""


class Manifest(_Fields):
    name: Annotated[str, AfterValidator(_package_name)]
    title: str | None = None
    description: str | None = None
    publisher: Annotated[Publisher, _shorthand_for("name")]
    licence: Annotated[LicenceTerms, BeforeValidator(_known_licence)]
    url: Address | None = None
    datasets: Names = ()
    exclude: Names = ()
    sources: tuple[Annotated[Credit, _shorthand_for("title")], ...] = ()
    map: MapSettings | None = None
    facts: dict[str, Annotated[FactLabel, _shorthand_for("label")]] = {}
    keywords: Annotated[tuple[str, ...], BeforeValidator(_keywords)] = ()
    identifier: Text | None = None
    """A lasting name for the package as a whole, such as a DOI."""
    frequency: Frequency | None = None
    spatial: Place | None = None
    temporal: Period | None = None
    as_of: Annotated[date | str | None, BeforeValidator(_date_or_column)] = None
    """The data's date, or the column whose latest value it is."""
    made_up: bool = False
    """Whether the data is invented. Such a package says so, and never replaces real data."""

    _document: Document = PrivateAttr(Document(Path("package.yaml")))

    @property
    def dated_by(self) -> date | str | None:
        """`as_of`, or else the end of `temporal` if that is past. Otherwise the run dates it."""
        end = self.temporal and self.temporal[1]
        return self.as_of or (end if end and end < date.today() else None)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            document = Document.read(path)
        except FileNotFoundError:
            raise CannotRun(
                f"{path}: no such file; a package needs one, with its name, publisher and licence"
            ) from None
        if problems := list(model_problems(document, cls)):
            raise Malformed(*problems)
        manifest = cls.model_validate(document.fields)
        manifest._document = document
        return manifest

    def edited(self, **fields: object) -> Self:
        """Return a copy with other values for some fields, each given as in the file."""
        manifest = self.model_validate(self.model_dump() | fields)
        manifest._document = self._document
        return manifest

    def chosen(self, available: Iterable[str]) -> list[str]:
        """Return the names of the available datasets that the package includes."""
        names = list(available)
        problems = [
            self.problem((field, index), f"{name!r} names no dataset{did_you_mean(name, names)}")
            for field, listed in (("datasets", self.datasets), ("exclude", self.exclude))
            for index, name in enumerate(listed)
            if name not in names
        ]
        chosen = [
            name for name in dict.fromkeys(self.datasets or names) if name not in self.exclude
        ]
        if problems or not chosen:
            raise Malformed(*problems or [self.problem(("datasets",), "the package includes none")])
        return chosen

    def problems_with(self, included: Mapping[str, Description]) -> Iterator[Problem]:
        """Yield each conflict between the manifest and the included datasets' descriptions."""
        for name, description in included.items():
            for other in sorted({r.dataset for r in description.references} - included.keys()):
                message = f"{name} references {other}, which the package lacks"
                yield self.problem(("exclude" if other in self.exclude else "datasets",), message)
        if not (settings := self.map):
            return
        if settings.dataset not in included:
            hint = did_you_mean(settings.dataset, included)
            message = f"{settings.dataset!r} is not in the package{hint}"
            yield self.problem(("map", "dataset"), message)
            return
        reachable = [included[settings.dataset]]
        for each in reachable:
            others = dict.fromkeys(r.dataset for r in each.references if r.dataset in included)
            reachable += [included[name] for name in others if included[name] not in reachable]
        if not any(each.geometry for each in reachable):
            message = f"neither {settings.dataset} nor a dataset that it references has geometry"
            yield self.problem(("map", "dataset"), message)
        types = {c.name: c.type for each in reversed(reachable) for c in each.expected_columns}
        columns = [name for name, kind in types.items() if kind != "geometry"]
        removed = [c.name for each in reachable for c in each.columns if c.removed]
        named: list[tuple[FieldPath, str | None]] = [
            (("map", "colour"), settings.colour),
            (("map", "label"), settings.label),
            *((("map", "show", n), c) for n, c in enumerate(settings.show) if c not in removed),
            *((("map", "parts", c), c) for c in settings.parts if c not in removed),
            *(
                (("map", "assumed", pair[0]), c)
                for pair in settings.assumed.items()
                for c in pair
                if c not in removed
            ),
        ]
        for field_path, column in named:
            if column and column not in columns:
                message = f"{column!r} names no column that a map can show"
                yield self.problem(field_path, message + did_you_mean(column, columns))
        yield from self._problems_of_parts(settings, types)

    def _problems_of_parts(
        self, settings: MapSettings, types: Mapping[str, str]
    ) -> Iterator[Problem]:
        if settings.parts and types.get(settings.colour or "") not in NUMERIC_TYPES:
            yield self.problem(("map", "parts"), "they add up to `colour`, which must be a number")
        for name, weight in settings.parts.items():
            if name in types and types[name] not in NUMERIC_TYPES:
                yield self.problem(("map", "parts", name), f"{name!r} is not a column of numbers")
            if isinstance(weight, str) and weight not in self.facts:
                hint = did_you_mean(weight, self.facts)
                message = f"{weight!r} is neither a number nor listed under `facts`{hint}"
                yield self.problem(("map", "parts", name), message)

    def problem(self, field_path: FieldPath, message: str) -> Problem:
        return self._document.problem(field_path, message)
