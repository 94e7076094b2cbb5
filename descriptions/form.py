"""Problems of form: a field that the model does not accept, or something said twice."""

from collections.abc import Iterator

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from descriptions.document import Document
from descriptions.fields import entries
from descriptions.model import GEOMETRY_TYPES, Column, Description, Geometry, Reference
from descriptions.problems import Problem, nearest
from table_io.types import COLUMN_TYPES

NAME_RULE = "a dataset's name is up to 100 letters, digits, '_', '-' and '.', starting with no sign"

_MODELS: dict[object, type[BaseModel]] = {
    "columns": Column,
    "geometry": Geometry,
    "references": Reference,
}
_OTHER_TOOLS_TYPES = {
    "text": "string", "varchar": "string", "object": "string", "category": "string",
    "int": "int64", "integer": "int64", "bigint": "int64", "smallint": "int16", "int8": "int16",
    "float": "float64", "double": "float64", "number": "float64", "real": "float32",
    "datetime": "timestamp",
}  # fmt: skip
_MESSAGES = {
    "missing": "missing",
    "string_type": "expected text; quote it if it starts with [ or {, or holds ': '",
    "string_pattern_mismatch": NAME_RULE,
    "bool_parsing": "expected true or false",
    "bool_type": "expected true or false",
    "tuple_type": "expected a list",
    "dict_type": "expected each value with its meaning, such as {paved: Asphalt or concrete.}",
    "model_type": "expected fields, each as `field: value`",
}


def form_problems(document: Document) -> Iterator[Problem]:
    yield from document.repeated_keys()
    try:
        Description.model_validate(document.fields)
    except ValidationError as invalid:
        yield from (_explained(document, error) for error in invalid.errors())

    dataset, stem = document.fields.get("dataset"), document.path.stem
    if isinstance(dataset, str) and dataset != stem:
        message = f"{dataset!r} differs from the file's name, {stem!r}; make them the same"
        yield document.problem(("dataset",), message)

    seen = set()
    for place, column in entries(document.fields, "columns"):
        if isinstance(name := column.get("name"), str):
            if name in seen:
                yield document.problem((*place, "name"), f"repeated column {name!r}")
            seen.add(name)


def _explained(document: Document, error: ErrorDetails) -> Problem:
    place, kind = error["loc"], error["type"]
    if kind == "extra_forbidden":
        known = (_MODELS[place[0]] if len(place) > 1 else Description).model_fields
        hint = nearest(str(place[-1]), known) or f"; the fields are {', '.join(known)}"
        return document.problem(place, f"unknown field{hint}", at_key=True)
    if kind == "literal_error":
        return document.problem(place, _unknown_type(str(error["input"]), place[0] == "geometry"))
    return document.problem(place, _MESSAGES.get(kind, error["msg"].removeprefix("Value error, ")))


def _unknown_type(typed: str, of_geometry: bool) -> str:
    known = GEOMETRY_TYPES if of_geometry else COLUMN_TYPES
    hint = nearest(_OTHER_TOOLS_TYPES.get(typed.lower(), typed), known)
    return f"unknown type {typed!r}" + (hint or f"; the types are {', '.join(known)}")
