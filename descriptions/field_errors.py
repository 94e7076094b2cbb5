"""Report the fields that a model does not accept, and those that are repeated."""

from collections.abc import Iterator
from typing import get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from descriptions.document import Document
from descriptions.model import Description
from descriptions.problems import Problem, did_you_mean
from descriptions.yaml_io.fields import FieldPath, entries
from table_io import COLUMN_TYPES, GEOMETRY_TYPES

NAME_RULE = (
    "a dataset's name is up to 100 letters, digits, '_', '-' and '.', and starts with no '-' or '.'"
)

_OTHER_TOOLS_TYPES = {
    "text": "string", "varchar": "string", "object": "string", "category": "string",
    "int": "int64", "integer": "int64", "bigint": "int64", "smallint": "int16", "int8": "int16",
    "float": "float64", "double": "float64", "number": "float64", "real": "float32",
    "datetime": "timestamp", "numeric": "decimal", "list": "json", "struct": "json",
    "uint8": "int16", "uint16": "int32", "uint32": "int64", "uint64": "decimal",
}  # fmt: skip
_MESSAGES = {
    "missing": "missing",
    "string_type": "expected text; quote it if it starts with [ or {, or holds ': '",
    "string_pattern_mismatch": NAME_RULE,
    "bool_parsing": "expected true or false",
    "bool_type": "expected true or false",
    "int_parsing": "expected a whole number",
    "tuple_type": "expected a list",
    "dict_type": "expected each value with its meaning, such as {paved: Asphalt or concrete.}",
    "model_type": "expected fields, each as `field: value`",
}


def model_problems(document: Document, model: type[BaseModel]) -> Iterator[Problem]:
    """Yield each way in which a YAML file does not fit a pydantic model, with its line."""
    yield from document.repeated_keys()
    try:
        model.model_validate(document.fields)
    except ValidationError as invalid:
        yield from (_to_problem(document, model, error) for error in invalid.errors())


def field_problems(document: Document) -> Iterator[Problem]:
    """Yield a description's invalid fields, repeated columns and wrong dataset name."""
    yield from model_problems(document, Description)
    dataset, stem = document.fields.get("dataset"), document.path.stem
    if isinstance(dataset, str) and dataset != stem:
        message = f"{dataset!r} differs from the file's name, {stem!r}; make them the same"
        yield document.problem(("dataset",), message)

    seen = set()
    for loc, column in entries(document.fields, "columns"):
        if isinstance(name := column.get("name"), str):
            if name in seen:
                yield document.problem((*loc, "name"), f"repeated column {name!r}")
            seen.add(name)


def _to_problem(document: Document, model: type[BaseModel], error: ErrorDetails) -> Problem:
    loc, kind = error["loc"], error["type"]
    if kind == "extra_forbidden" and loc == ("tolerate",):
        message = "belongs on a column, a reference or a rule; a key tolerates nothing"
        return document.problem(loc, message, at_key=True)
    if kind == "dict_type" and loc[-1] == "meta":
        kind = "model_type"
    if kind == "extra_forbidden":
        known = _model_at(model, loc[:-1]).model_fields
        hint = did_you_mean(str(loc[-1]), known) or f"; the fields are {', '.join(known)}"
        return document.problem(loc, f"unknown field{hint}", at_key=True)
    if kind == "literal_error" and "type" in loc:
        return document.problem(loc, _unknown_type(str(error["input"]), loc[0] == "geometry"))
    return document.problem(loc, _MESSAGES.get(kind, error["msg"].removeprefix("Value error, ")))


def _model_at(model: type[BaseModel], loc: FieldPath) -> type[BaseModel]:
    def models(annotation: object) -> Iterator[type[BaseModel]]:
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            yield annotation
        for inner in get_args(annotation):
            yield from models(inner)

    for step in loc:
        if field := model.model_fields.get(str(step)):
            model = next(models(field.annotation), model)
    return model


def _unknown_type(typed: str, of_geometry: bool) -> str:
    known = GEOMETRY_TYPES if of_geometry else COLUMN_TYPES
    hint = did_you_mean(_OTHER_TOOLS_TYPES.get(typed.lower(), typed), known)
    return f"unknown type {typed!r}" + (hint or f"; the types are {', '.join(known)}")
